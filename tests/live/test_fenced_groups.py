"""Fenced steps run in the worker, with no record until their workflow task ends.

A worker that dies takes that record with it. The rerun may go another way, and must
still reverse all that the lost run did.
"""

from pathlib import Path
from uuid import UUID

import pytest

from revl.bridge.protocol import SKIP
from revl_temporal.outcome import ending
from tests.support.crashes import crash, crashed
from tests.support.lab import cause, outstanding
from tests.support.ledger import commits_then_fails, fails, rejects
from tests.support.scenarios import scenario

SOURCE = Path(__file__).with_name("fenced.revl")
CLOCK = "test-clock=20s"
LONG = [f"n{n}" for n in range(120)]
POINTS = [
    *((shape, step) for shape in ("Five", "InOrder") for step in "abcde"),
    *(("SideBySide", step) for step in "ace"),
    *(("AfterQueued", step) for step in "bcd"),
    *(("Branches", step) for step in "be"),
]
LONG_POINTS = [
    (shape, step) for shape in ("Long", "LongSideBySide") for step in ("n30", "n70")
]
RERUNS = {
    "succeeds": {},
    "fails": {"w.add": fails},
    "is-cancelled": {"meanwhile": lambda run: run.cancel()},
    "is-overdue": {"meanwhile": lambda run: run.signal(SKIP, "deadline")},
}
CAUSES = {
    "fails": "step-failed",
    "is-cancelled": "cancelled",
    "is-overdue": "deadline",
}
LONG_RERUNS = ["succeeds", "fails", "is-cancelled"]


async def queued(run):
    return [
        event.activity_task_scheduled_event_attributes.activity_id
        for event in await run.history()
        if event.HasField("activity_task_scheduled_event_attributes")
    ]


@scenario
@pytest.mark.parametrize("shape", ["Five", "InOrder", "SideBySide"])
async def test_fenced_steps_that_open_a_run_need_no_queue(lab, shape):
    run, end = await (await lab.served(SOURCE, CLOCK)).run(shape)

    assert (end.status, run.world) == ("completed", list("abcde"))
    assert await queued(run) == []


@scenario
@pytest.mark.parametrize("shape", ["Long", "LongSideBySide"])
async def test_a_long_loop_queues_one_call_for_each_later_batch(lab, shape):
    run, end = await (await lab.served(SOURCE, CLOCK)).run(shape)

    assert (end.status, run.world) == ("completed", sorted(LONG))
    assert await queued(run) == ["1.50:do"]


@scenario
async def test_dispatch_queue_sends_every_call_through_the_queue(lab):
    queue = await lab.served(SOURCE, f"dispatch=queue {CLOCK}")
    run, _ = await queue.run("Five")

    assert await queued(run) == [f"{step}:do" for step in range(1, 6)]


@scenario
async def test_an_abort_reverses_the_whole_group_and_leaves_no_doubt(lab):
    queue = await lab.served(SOURCE, CLOCK)
    run, end = await queue.run("Five", {"do b": commits_then_fails})

    assert run.calls == ["do a", *["do b"] * 5, *(f"undo {step}" for step in "edcba")]
    assert (run.world, outstanding(end)) == ([], [])


@scenario
async def test_a_rejection_is_trusted_on_any_attempt(lab):
    queue = await lab.served(SOURCE, CLOCK)
    run, end = await queue.run("Five", {"do b": [fails, rejects]})

    assert (cause(end), run.world, outstanding(end)) == ("rejected", [], [])
    assert "undo b" not in run.calls


@scenario
@pytest.mark.parametrize(
    ("script", "status"),
    [
        ({"do d": [fails] * 7}, "completed"),
        ({"do b": fails, "undo a": [fails] * 7}, "aborted"),
    ],
    ids=["after-commit", "inverse"],
)
async def test_long_retries_leave_the_worker_for_the_queue(lab, script, status):
    run, end = await (await lab.served(SOURCE, CLOCK)).run("Committed", script)

    assert end.status == status
    assert run.world == (list("abcd") if status == "completed" else [])
    assert ("4:do" if status == "completed" else "1:undo") in await queued(run)


@scenario
async def test_a_worker_without_the_hosts_sends_the_calls_to_the_queue(lab):
    queue = lab.queue()
    async with (
        lab.worker(queue, SOURCE, CLOCK, serve="workflows"),
        lab.worker(queue, SOURCE, CLOCK, serve="activities"),
    ):
        done, end = await queue.run("InOrder")
        undone, aborted = await queue.run("Five", {"do c": rejects})

    assert (end.status, done.calls) == ("completed", [f"do {s}" for s in "abcde"])
    assert (undone.world, outstanding(aborted)) == ([], [])
    # The history is all that a worker with the hosts has to go on.
    async with lab.worker(queue, SOURCE, CLOCK):
        assert (await done.status())["phase"] == "completed"
        assert (await ending(undone.handle)).report == (await undone.status())["report"]


async def lost_groups(lab):
    cases = {
        (shape, step, rerun): (shape, f"do {step}", {}, script)
        for shape, step in POINTS
        for rerun, script in RERUNS.items()
    }
    for step in "edba":
        for rerun in ("succeeds", "is-cancelled"):
            first = {"do c": fails}
            cases["drain", step, rerun] = ("Five", f"undo {step}", first, RERUNS[rerun])
    for step in "cd":
        for rerun in ("succeeds", "is-cancelled"):
            cases["commit", step, rerun] = (
                "Committed",
                f"do {step}",
                {},
                RERUNS[rerun],
            )
    for step in "be":
        cases["stamped", step] = ("Stamped", f"do {step}", {}, {})
    return await crash(lab, CLOCK, True, cases, SOURCE)


async def lost_loops(lab):
    cases = {
        (shape, step, rerun): (shape, f"do {step}", {}, RERUNS[rerun])
        for shape, step in LONG_POINTS
        for rerun in LONG_RERUNS
    }
    return await crash(lab, CLOCK, True, cases, SOURCE)


def check_all_or_nothing(run, end, rerun, everything):
    if rerun == "succeeds":
        assert (end.status, run.world) == ("completed", sorted(everything))
    else:
        assert (cause(end), run.world, outstanding(end)) == (CAUSES[rerun], [], [])


@scenario
@pytest.mark.parametrize("rerun", RERUNS)
@pytest.mark.parametrize(("shape", "step"), POINTS)
async def test_a_rerun_orphans_nothing_that_the_lost_run_did(lab, shape, step, rerun):
    run, _, end = await crashed(lab, lost_groups, case=(shape, step, rerun))

    check_all_or_nothing(run, end, rerun, "abcde")


@scenario
@pytest.mark.parametrize("rerun", LONG_RERUNS)
@pytest.mark.parametrize(("shape", "step"), LONG_POINTS)
async def test_a_rerun_orphans_nothing_in_any_batch_of_a_loop(lab, shape, step, rerun):
    run, _, end = await crashed(lab, lost_loops, case=(shape, step, rerun))

    check_all_or_nothing(run, end, rerun, LONG)


@scenario
@pytest.mark.parametrize("rerun", ["succeeds", "is-cancelled"])
@pytest.mark.parametrize("step", "edba")
async def test_a_lost_drain_cannot_be_rerun_into_a_success(lab, step, rerun):
    run, calls, end = await crashed(lab, lost_groups, case=("drain", step, rerun))

    assert (cause(end), run.world, outstanding(end)) == ("step-failed", [], [])
    assert all(call.startswith("undo") for call in calls)


@scenario
@pytest.mark.parametrize("rerun", ["succeeds", "is-cancelled"])
@pytest.mark.parametrize("step", "cd")
async def test_a_commit_that_a_lost_run_acted_on_stands(lab, step, rerun):
    run, _, end = await crashed(lab, lost_groups, case=("commit", step, rerun))

    assert (end.status, run.world) == ("completed", list("abcd"))


@scenario
@pytest.mark.parametrize("step", "be")
async def test_a_rerun_sends_the_ids_and_the_time_that_the_lost_run_sent(lab, step):
    run, calls, end = await crashed(lab, lost_groups, case=("stamped", step))
    sent = {tuple(request.args) for request in run.requests}

    assert f"do {step}" in calls
    a, b, c, d, e = sorted(sent)
    assert len({UUID(each[1]) for each in (a, b, c, d)}) == 4
    assert (UUID(a[1]).version, e[1], d[2], e[2]) == (4, a[1], c[2], c[2])
    assert end.result == f"{a[1]} {c[2]}"
