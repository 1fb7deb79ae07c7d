"""`dispatch=local` on a worker that stays up. test_crashes.py kills it."""

from tests.support.lab import cause, outstanding
from tests.support.ledger import (
    Pause,
    commits_then_fails,
    loses_its_reply,
    rejects,
    replies,
)
from tests.support.scenarios import scenario

LOCAL = "dispatch=local test-clock=1m"
UNDO_ALL = [f"undo {step}" for step in "edcba"]
UNSTARTED = ["in-doubt w.draw"] * 3
"""A worker that was lost may have begun them, and they are not fenced."""


@scenario
async def test_a_group_that_opens_the_run_schedules_no_activity(lab):
    queue = await lab.served(options=LOCAL)
    run, end = await queue.run("OneGroup")

    assert (end.status, run.world) == ("completed", list("abcde"))
    kinds = {event.WhichOneof("attributes") for event in await run.history()}
    assert "activity_task_scheduled_event_attributes" not in kinds


@scenario
async def test_an_abort_also_reverses_the_steps_that_never_started(lab):
    queue = await lab.served(options=LOCAL)
    run, end = await queue.run("OneGroup", {"do b": commits_then_fails})

    assert run.calls == ["do a", *["do b"] * 5, *UNDO_ALL]
    assert (run.world, outstanding(end)) == ([], [*UNSTARTED, "in-doubt w.draw b"])


@scenario
async def test_a_rejection_is_not_retried_and_not_trusted(lab):
    queue = await lab.served(options=LOCAL)
    run, end = await queue.run("OneGroup", {"do a": rejects})

    assert run.calls == ["do a", *UNDO_ALL]
    assert (cause(end), outstanding(end)[-1]) == ("step-failed", "in-doubt w.draw a")


@scenario
async def test_a_call_whose_reply_is_lost_is_made_again(lab):
    queue = await lab.served(options=LOCAL)
    run, end = await queue.run("RushedKeyed", {"do a": [loses_its_reply]})

    assert (end.status, run.calls) == ("completed", ["do a", "do a"])


@scenario
async def test_a_cancel_during_a_call_reverses_the_whole_group(lab):
    queue, call = await lab.served(options=LOCAL), Pause()
    run = await queue.start("OneGroup", {"do c": call})
    await call.reached()
    await run.handle.cancel()
    call.resume()

    assert ((await run.end()).status, run.world) == ("cancelled", [])


@scenario
async def test_large_replies_are_spread_over_workflow_tasks(lab):
    queue = await lab.served(options=LOCAL)
    run, end = await queue.run("OneGroup", {"w.draw": replies("x" * 1_500_000)})

    assert (end.status, len(run.calls)) == ("completed", 5)


@scenario
async def test_a_run_that_is_evicted_after_every_task_keeps_the_promise(lab):
    queue = await lab.served(options=LOCAL, cache=False)
    run, end = await queue.run("TwoGroups", {"do d": commits_then_fails})

    assert (run.world, outstanding(end)) == (
        [],
        ["in-doubt w.book", "in-doubt w.book d"],
    )
