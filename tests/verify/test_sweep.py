"""What a sweep covers, and what it says."""

import json
import os
import pty
import subprocess
import sys

import pytest

import revl as api
from revl.testing import assert_verified
from revl.testing.conformance import KIT
from tests.support.cli import EXAMPLES, revl

TRIP, ORDER = EXAMPLES / "trip.revl", EXAMPLES / "order.revl"


def by_fault(result):
    """Each case by the fault that it is about."""
    return {str(case.scenario[-1]): case for case in result.cases if case.scenario}


def left(case):
    return [(each.call, each.reason) for each in case.left]


@pytest.mark.parametrize("name", ["trip", "tenant", "order"])
def test_the_examples_keep_the_promise(name):
    call = revl("verify", EXAMPLES / f"{name}.revl")

    assert (call.status, call.err) == (0, "")
    assert "cases: every effect was reversed or reported\n" in call.out
    assert "never reached" not in call.out


def test_each_case_shows_what_is_left_in_the_world():
    cases = by_fault(assert_verified(TRIP))

    assert left(cases["payments.charge@2=commits-then-fails"]) == []
    assert left(cases["payments.charge@2=times-out"]) == [
        ("payments.charge", "in-doubt")
    ]
    assert left(cases["notify.send@4=rejected"]) == [("settle", "irreversible")]
    assert ("flights.reserve", "inverse-failed") in left(
        cases["flights.cancel@1:undo=fails"]
    )
    assert cases["settle@3=fails-once"].status == "completed"
    assert cases["notify.send@4=cancelled"].status == "cancelled"


def test_gates_and_the_deadline_are_swept_without_waiting():
    cases = by_fault(assert_verified(ORDER))

    faults = ["denied", "expires", "cancelled", "deadline"]
    causes = [cases[f"fraud.review@3={fault}"].cause for fault in faults]
    assert causes == ["denied", "expired", "cancelled", "deadline"]
    assert cases["payments.charge@4=deadline"].cause == "deadline"
    assert cases["mail.send@6=deadline"].status == "completed"


def test_a_step_that_only_a_fault_leads_to_is_swept_too():
    result = assert_verified(KIT, component="Fallback")

    lead, _ = by_fault(result)["desk.is_urgent@2=fails"].scenario
    assert (str(lead), result.unreached) == ("bank.charge@1=rejected", ())


def test_a_long_loop_is_swept_at_its_start_middle_and_end():
    ids = [f"id-{n}" for n in range(41)]

    result = assert_verified(KIT, component="FanOut", input={"ids": ids})

    steps = {case.scenario[-1].step for case in result.cases[1:]}
    assert steps == {"1.0", "1.20", "1.40"}


def test_steps_that_the_input_never_reaches_are_named():
    call = revl("verify", ORDER, "--input", '{"order": "o", "email": "e", "items": []}')

    assert call.status == 0
    assert "never reached with this input: payments.charge (order.revl:48)" in call.out


def test_every_component_of_a_file_is_swept():
    found = json.loads(revl("verify", KIT, "--format", "json").out)

    names = [saga.name for saga in api.compile_file(KIT).components]
    assert found["ok"]
    assert [saga["saga"] for saga in found["sagas"]] == names


def test_a_terminal_gets_a_progress_bar():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "revl", "verify", TRIP]
    env = os.environ | {"TERM": "xterm"}
    out = subprocess.check_output(command, stderr=terminal, env=env, text=True)
    drawn = os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)

    assert b"verifying on the interpreter" in drawn
    assert out == revl("verify", TRIP).out
