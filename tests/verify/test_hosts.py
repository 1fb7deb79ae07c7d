"""Sweeping the user's own hosts."""

import json
import shlex
import sqlite3
from contextlib import closing

import pytest

import revl as api
from revl.testing import assert_verified, sweep
from tests.support.cli import EXAMPLES, revl

SHOP, HOSTS = EXAMPLES / "sqlite" / "shop.revl", EXAMPLES / "sqlite" / "hosts.py"
SAGA = """
service Desk { fn hold(id: Str) -> Int  fn release(id: Str) }
component Hold requires desk: Desk {
  effect desk.hold("a") undo desk.release("a")
}
"""


def edited_hosts(folder, old, new):
    text = HOSTS.read_text()
    assert old in text
    (folder / "hosts.py").write_text(text.replace(old, new))
    return folder / "hosts.py"


def unfenced(name):
    """An edit after which this host takes each call for one of a step of its own."""
    host = f"    @fence\n    def {name}("
    wrapper = "lambda host: lambda *args: host(*args[:-1], Step(str(uuid4())))"
    imports = "    global Step, uuid4\n    from uuid import uuid4\n"
    imports += "    from revl.codegen.python.runtime.hosts import Step\n"
    return host, f"{imports}    @({wrapper})\n{host}"


def test_fenced_hosts_pass_and_touch_no_real_database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    call = revl("verify", SHOP, "--host", HOSTS)

    assert call.status == 0, call.out
    assert "with your hosts" in call.out
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        (*unfenced("book"), "parcels.book@3=fails-once"),
        (*unfenced("refund"), "wallets.charge@2=fails"),
        (*unfenced("cancel"), "parcels.book@3=times-out"),
    ],
    ids=["a repeat", "an inverse with no forward", "a late forward"],
)
def test_each_hole_in_the_fence_is_found(old, new, fault, tmp_path):
    hosts = edited_hosts(tmp_path, old, new)

    call = revl("verify", SHOP, "--host", hosts, "--format", "json")

    (saga,) = json.loads(call.out)["sagas"]
    failed = [case["faults"] for case in saga["cases"] if case["verdict"] == "failed"]
    assert call.status == 1
    assert [fault] in [[each["fail"] for each in faults] for faults in failed]


def test_an_order_that_is_run_twice_is_charged_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    runs = [
        revl("run", SHOP, "--host", HOSTS, "--input", '{"order": "o"}') for _ in "12"
    ]

    with closing(sqlite3.connect("shop.db")) as db:
        [left] = db.execute("SELECT cents, quantity FROM wallets, stock")
    assert ([run.status for run in runs], left) == ([0, 1], (15_000, 8))


def test_a_failure_comes_with_a_command_that_shows_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hosts = edited_hosts(tmp_path, *unfenced("put_back"))

    out = revl("verify", SHOP, "--host", hosts).out
    command = out.split("to see it: ")[1].splitlines()[0]
    again = revl(*shlex.split(command)[1:])

    assert "`check_world` failed: AssertionError: 12 kettles, not 10 (hosts.py:" in out
    assert "undo  stock.put_back" in again.out


class Forgetful:
    """Made anew for each case."""

    def __init__(self):
        self.desk, self.held = self, set()

    async def hold(self, id, step):
        self.held.add(id)
        return 1

    async def release(self, id, step):
        self.held.remove(id)


def test_an_inverse_that_raises_when_its_forward_never_landed_fails_a_test():
    with pytest.raises(AssertionError, match="must be harmless when its forward never"):
        assert_verified(api.compile_source(SAGA), hosts=Forgetful)


def test_hosts_that_turn_later_cases_away_from_their_faults_do_not_pass():
    class SoldOut:
        def __init__(self):
            self.desk, self.stock = self, 1

        def hold(self, id, step):
            if id == "a" and not self.stock:
                raise type("Rejected", (Exception,), {})("sold out")
            self.stock = 0
            return 1

        def release(self, id, step):
            pass

    second = 'effect desk.hold("b") undo desk.release("b")\n}'
    program = api.compile_source(SAGA.removesuffix("}\n") + second)

    with pytest.raises(AssertionError, match="never reached `desk.hold@2=fails`"):
        assert_verified(program, hosts=SoldOut())


def test_a_reply_of_the_wrong_type_is_named():
    class Wordy(Forgetful):
        def hold(self, id, step):
            return "one"

    baseline = sweep(api.compile_source(SAGA), hosts=Wordy).cases[0]

    assert "the reply of `desk.hold` does not fit" in baseline.problems[0]


def test_hosts_are_checked_against_an_engine_too():
    result = assert_verified(EXAMPLES / "trip.revl", hosts=Agency, target="grove")

    assert [case.verdict for case in result.cases][:1] == ["ok"]


class Agency:
    """`settle` is left to its `@py` body."""

    def __init__(self):
        self.flights = self.payments = self.notify = self
        self.reserve = self.charge = lambda trip, detail, step: step.id
        self.cancel = self.send = self.refund = lambda *args: None


@pytest.mark.parametrize("command", ["run", "verify"])
@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("absent.py", "", "there is no such file"),
        ("hosts.ts", "", "there is no file"),
        ("no_such_module", "", "no module `no_such_module`"),
        ("hosts.py", "def f(:", "importing `hosts.py` failed"),
        ("hosts.py", "1 / 0", "division by zero (hosts.py:1)"),
        ("hosts.py", "raise SystemExit", "importing `hosts.py` failed"),
        ("hosts.py:Shop", "", "has no attribute `Shop`"),
        ("hosts.py", "", "define `hold(id, step)` on the hosts' `desk`"),
        ("hosts.py", "class desk:\n  def hold(id): ...", "must take 2 arguments"),
        ("hosts.py:H", "class H:\n  def __init__(self, db): ...", "`H()` failed"),
    ],
)
def test_bad_hosts_say_what_is_wrong(
    command, name, text, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "hold.revl").write_text(SAGA)
    (tmp_path / "hosts.py").write_text(text)

    call = revl(command, "hold.revl", "--host", name)

    assert (call.status, call.out) == (1, "")
    assert message in call.err
