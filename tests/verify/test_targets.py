"""The built-in targets pass the conformance kit, and the sweep of each example."""

import pytest

import revl as api
from revl.testing import assert_conforms, assert_verified
from tests.support.cli import EXAMPLES, revl
from tests.support.targets import each_temporal

pytestmark = pytest.mark.slow

KEYED = """
service Ledger {
  emission idempotent(key: id) fn post(id: Str)
  emission idempotent(key: id) fn void(id: Str)
}
component Post requires debit: Ledger, credit: Ledger {
  emit debit.post("d") compensate debit.void("d")
  emit credit.post("c") compensate credit.void("c")
}
"""


@each_temporal
def test_temporal_conforms_with_no_refusal_and_no_limit(target):
    verified, refused = assert_conforms(target)

    assert refused == {}
    assert {case.verdict for each in verified.values() for case in each.cases} == {"ok"}


def test_grove_conforms_in_what_it_maps():
    verified, refused = assert_conforms("grove")

    assert list(verified) == ["Sequence", "Keyed", "Results", "Branches"]
    assert "approval" in refused["Waits"]


@each_temporal
def test_the_examples_agree_with_the_interpreter(target, tmp_path):
    texts = [(EXAMPLES / f"{n}.revl").read_text() for n in ("trip", "tenant", "order")]
    # One file, so that one worker serves all three. Two of them have a `payments`.
    texts[2] = texts[2].replace("ayments", "ayouts")
    (tmp_path / "examples.revl").write_text("\n".join(texts))

    call = revl("verify", tmp_path / "examples.revl", "--target", target)

    assert call.status == 0, call.out + call.err
    assert call.out.count(f"{target} agrees with the interpreter\n") == 3


@each_temporal
def test_local_dispatch_keeps_the_promise(target):
    program = api.compile_source(KEYED)

    result = assert_verified(program, target=target, options={"dispatch": "local"})

    # Only in a local group is a rejection no proof that nothing was applied.
    rejected = next(c for c in result.cases[1:] if c.scenario[0].failure == "rejected")
    assert rejected.cause == "step-failed"


@pytest.mark.parametrize("name", ["trip", "tenant"])
def test_the_limits_of_grove_are_shown_and_do_not_fail_it(name):
    call = revl("verify", EXAMPLES / f"{name}.revl", "--target", "grove")

    assert call.status == 0, call.out
    assert "limit [no reports]: Grove has no reports" in call.out
    assert "not run" in call.out


def test_short_timers_and_rival_signal_waits_do_not_race_the_sweep(temporal_server):
    program = api.compile_source("""
      component Rivals -> List[Int] {
        deadline 10ms
        let got = parallel for (n of [1, 2]) {
          let paid = await signal paid: Int within 1ms
          yield paid ?? 0
        }
        return got
      }
    """)

    result = assert_verified(
        program, target="temporal-py", address=temporal_server.address
    )

    assert {case.cause for case in result.cases} == {None, "cancelled", "deadline"}
