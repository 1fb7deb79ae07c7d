"""`--host hosts.ts`: the user's TypeScript hosts, really called."""

import json

import pytest

import revl
from revl.testing import sweep
from tests.support import cli

pytestmark = pytest.mark.slow

SOURCE = """
service Bank {
  emission fn charge(cents: Int, tags: Map[Str, Int]) -> Int
  emission fn refund(cents: Int)
}
extern emission fn stamp(n: Int) -> Str = @ts {
  return require("node:path").join("r", `${n}`)
}
component Pay requires bank: Bank -> Str {
  config { cents: Int, tags: Map[Str, Int] }
  let left = emit bank.charge(config.cents, config.tags)
    compensate bank.refund(config.cents)
  let text = emit stamp(left)
  return text
}
"""
INPUT = {"cents": 30, "tags": {"fee": 2}}

HOSTS = """
import assert from "node:assert";
import { Rejected, type Hosts } from "./interfaces.js";

class NoFunds extends Rejected {}
let balance = 100n;
const seen = new Map<string, string>();

export const hosts: Hosts = {
  bank: {
    async charge(cents, tags, step) {
      if (cents > balance || seen.get(step.id) === "undo") throw new NoFunds();
      assert.equal(step.key, `${step.id}:do`);
      seen.set(step.id, step.direction);
      balance -= cents;
      console.log("charged");
      return balance + tags.get("fee")!;
    },
    refund(cents, step) {
      if (seen.get(step.id) === "do") balance += cents;
      seen.set(step.id, step.direction);
    },
  },
};

export function resetWorld() {
  balance = 100n;
  seen.clear();
}

export function checkWorld(ending: { stands(call: string): number }) {
  const charged = 30n * BigInt(ending.stands("bank.charge"));
  assert.equal(balance, 100n - charged, `${balance}`);
}
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An emitted package in which nothing has been installed."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pay.revl").write_text(SOURCE)
    revl.emit(revl.compile_file("pay.revl"), "temporal-ts", tmp_path / "pay")
    return tmp_path / "pay"


def run(*flags, config=INPUT):
    return cli.revl("run", "pay.revl", "--input", json.dumps(config), *flags)


@pytest.mark.parametrize("module_system", ["commonjs", "module"])
def test_right_hosts_pass_the_sweep(project, module_system):
    (project / "package.json").write_text(json.dumps({"type": module_system}))
    (project / "hosts.ts").write_text(HOSTS)

    result = sweep("pay.revl", hosts="pay/hosts.ts", input=INPUT)

    assert len(result.cases) > 5
    assert [case.problems for case in result.cases if case.problems] == []


def test_check_world_catches_a_refund_of_a_charge_that_never_landed(project):
    (project / "hosts.ts").write_text(
        HOSTS.replace('if (seen.get(step.id) === "do") ', "")
    )

    result = sweep("pay.revl", hosts="pay/hosts.ts", input=INPUT)

    problems = {problem for case in result.cases for problem in case.problems}
    assert "`checkWorld` failed: AssertionError: 130 (hosts.ts:33)" in problems


def test_a_run_gives_typed_values_and_keeps_printing_out_of_its_json(project):
    (project / "hosts.ts").write_text(HOSTS)
    flags = ("--host", "pay/hosts.ts", "--format", "json")

    paid = json.loads(run(*flags).out)
    declined = json.loads(run(*flags, config={**INPUT, "cents": 101}).out)

    assert paid["result"] == "r/72"
    assert declined["report"]["cause"]["kind"] == "rejected"


def test_a_reply_of_the_wrong_type_is_named(project):
    (project / "hosts.ts").write_text(HOSTS.replace("return balance +", "return {} ||"))

    assert (
        "does not fit its type: it is not an Int" in run("--host", "pay/hosts.ts").out
    )


@pytest.mark.parametrize(
    ("hosts", "flag", "said"),
    [
        (HOSTS, "pay/nothing.ts", "there is no file `pay/nothing.ts`"),
        (HOSTS, "pay/hosts.ts:Other", "it has no export `Other`"),
        (
            HOSTS.replace("refund(", "refnd("),
            "pay/hosts.ts",
            "`bank.refund` is missing",
        ),
        (
            "\nthrow new RangeError('no');",
            "pay/hosts.ts",
            "RangeError: no (hosts.ts:2)",
        ),
        ("process.exit(3);", "pay/hosts.ts", "the hosts' process has exited"),
    ],
    ids=["no-file", "no-export", "no-function", "throws", "exits"],
)
def test_hosts_that_cannot_be_loaded_get_one_error(project, hosts, flag, said):
    (project / "hosts.ts").write_text(hosts)

    done = run("--host", flag)

    assert (done.status, said in done.err) == (1, True), done.err
