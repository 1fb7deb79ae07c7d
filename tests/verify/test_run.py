"""`revl run`"""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest

from tests.support.cli import EXAMPLES, revl

TRIP, ORDER = EXAMPLES / "trip.revl", EXAMPLES / "order.revl"
INPUT = '{"trip": "t-1", "route": "OSL-LIS"}'
SAGA = """
service Desk { fn hold(id: Str) -> Str  fn release(id: Str) }
component Hold requires desk: Desk {
  effect desk.hold("a") undo desk.release("a")
}
"""


def run_json(*args):
    return json.loads(revl("run", *args, "--format", "json").out)


def test_a_fault_shows_the_calls_the_drain_and_the_report():
    call = revl("run", TRIP, "--input", INPUT, "--fail", "notify.send")

    assert (call.status, call.err) == (0, "")
    assert call.out.splitlines() == [
        "BookTrip on the interpreter, with stand-in hosts",
        f"input: {INPUT}",
        "",
        'trip.revl:20  do    flights.reserve("t-1", "OSL-LIS") -> "reserve-1"',
        'trip.revl:21  do    payments.charge("t-1", 12900) -> "charge-2"',
        'trip.revl:22  do    settle("t-1", 12900) -> "settle-3"',
        'trip.revl:23  do    notify.send("t-1"): failed (injected)',
        'trip.revl:21  undo  payments.refund("t-1", 12900)',
        'trip.revl:20  undo  flights.cancel("t-1")',
        "",
        "aborted: step-failed in notify.send at trip.revl:23: injected by revl",
        "compensated: payments.refund, flights.cancel",
        "outstanding:",
        '  in-doubt      notify.send("t-1") at trip.revl:23',
        '  irreversible  settle("t-1", 12900) at trip.revl:22',
    ]


def test_made_up_values_get_past_guards_and_into_branches():
    ran = run_json(ORDER)

    assert ran["status"] == "completed"
    assert "fraud.review" in [event["name"] for event in ran["timeline"]]


def test_a_fault_can_strike_one_iteration():
    ran = run_json(ORDER, "--fail", "stock.reserve@1.1=rejected")

    endings = [(e["name"], e["step"], e["ending"]) for e in ran["timeline"]]
    assert endings == [
        ("stock.reserve", "1.0", "ok"),
        ("stock.reserve", "1.1", "rejected"),
        ("stock.release", "1.0", "ok"),
    ]


def test_an_abort_that_nobody_asked_for_exits_1():
    call = revl("run", ORDER, "--input", '{"order": "o", "email": "e", "items": []}')

    assert call.status == 1
    assert "the order is empty" in call.out


def test_a_fault_that_never_strikes_is_pointed_out():
    call = revl("run", TRIP, "--fail", "flights.cancel")

    assert "did nothing" in call.err
    assert "fail a later step too" in call.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fail", "notify.sned"], "did you mean `notify.send`?"),
        (["--fail", "send"], "did you mean `notify.send`?"),
        (["--fail", "settle=timeout"], "did you mean `times-out`?"),
        (["--fail", "settle=deadline"], "has no fault `deadline`"),
        (["--fail", "settle@1"], "its steps are: 3"),
        (["--fail", ""], "write `--fail CALL`"),
        (["--address", "localhost:1"], "needs `--target`"),
        (["--option", "dispach=local"], "did you mean `dispatch`?"),
        (["-t", "grove", "--fail", "settle=cancelled"], "grove has no cancellation"),
    ],
)
def test_a_wrong_call_says_what_to_write(flags, message):
    call = revl("run", TRIP, *flags)

    assert (call.status, call.out) == (2, "")
    assert message in call.err


def test_a_file_of_several_sagas_needs_one_chosen(tmp_path):
    path = tmp_path / "two.revl"
    path.write_text(SAGA + "component Other { }")

    assert "`--component NAME`: Hold, Other" in revl("run", path).err
    assert run_json(path, "--component", "Other")["saga"] == "Other"


def test_what_no_target_maps_is_refused(tmp_path):
    path = tmp_path / "bytes.revl"
    path.write_text("component Raw { config { data: Bytes } }")

    call = revl("run", path)

    assert call.status == 1
    assert "no target can map `Bytes`" in call.err


def start(*args, **popen):
    command = [sys.executable, "-m", "revl", "run", *map(str, args)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes, **popen)


@pytest.mark.parametrize(("answer", "ending"), [("y", "completed"), ("", "denied")])
def test_a_gate_asks_on_a_terminal(answer, ending):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    with start(ORDER, stdin=terminal) as process:
        out, err = process.communicate(timeout=60)
    os.close(keyboard)
    os.close(terminal)

    assert "approve `fraud.review` for {" in err
    assert ending in out.split("\n\n")[-1]


SLOW_HOSTS = """
import sys

class desk:
    def hold(id, step):
        print("holding", flush=True)
        sys.stdin.buffer.raw.read(1)
        return id

    def release(id, step):
        print("released")
"""


@pytest.fixture
def slow_run(tmp_path):
    """Starts a run, and returns once its host is waiting for standard input."""
    (tmp_path / "hold.revl").write_text(SAGA)
    (tmp_path / "hosts.py").write_text(SLOW_HOSTS)
    (tmp_path / "tmp").mkdir()
    env = os.environ | {"TMPDIR": str(tmp_path / "tmp")}

    def begin(*flags):
        args = "hold.revl", "--host", "hosts.py", *flags
        process = start(*args, stdin=subprocess.PIPE, cwd=tmp_path, env=env)
        assert "holding\n" in process.stdout, process.stderr.read()
        return process

    return begin


def interrupt(process):
    process.send_signal(signal.SIGINT)
    assert any("cancelling the run" in line for line in process.stderr)


def test_ctrl_c_rolls_the_run_back(slow_run):
    with slow_run() as process:
        interrupt(process)
        out, _ = process.communicate("go", timeout=60)

    assert process.returncode == 130
    assert "released" in out
    assert "compensated: desk.release" in out


@pytest.mark.slow
def test_a_second_ctrl_c_stops_the_server_and_leaves_no_files(slow_run, tmp_path):
    with slow_run("--target", "temporal-py") as process:
        listing = ["ps", "-o", "pid=", "--ppid", str(process.pid)]
        children = subprocess.check_output(listing).split()
        interrupt(process)
        process.send_signal(signal.SIGINT)
        process.wait(timeout=60)
        assert "Traceback" not in process.stderr.read()

    assert process.returncode == 130
    assert list((tmp_path / "tmp").iterdir()) == []
    assert children
    for child in children:
        with pytest.raises(ProcessLookupError):
            os.kill(int(child), 0)


def test_a_hosts_own_timeout_leaves_its_step_in_doubt(tmp_path):
    (tmp_path / "hold.revl").write_text(SAGA)
    hosts = SLOW_HOSTS.replace("sys.stdin.buffer.raw.read(1)", "raise TimeoutError")
    (tmp_path / "hosts.py").write_text(hosts)

    ran = run_json(tmp_path / "hold.revl", "--host", tmp_path / "hosts.py")

    assert [entry["reason"] for entry in ran["report"]["outstanding"]] == ["in-doubt"]
