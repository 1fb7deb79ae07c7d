"""Workers that are killed, stopped or replaced in the middle of their runs."""

import asyncio
import signal

import pytest
from temporalio.api.enums.v1 import EventType
from temporalio.api.workflowservice.v1 import ResetWorkflowExecutionRequest

from revl.bridge.protocol import RETRY, SKIP
from revl_temporal.outcome import ending
from tests.support.crashes import crash, crashed
from tests.support.lab import HOLDING, cause, outstanding
from tests.support.ledger import Pause, commits_then_fails, fails, rejects
from tests.support.scenarios import scenario, with_and_without_cache

# The server notices a dead worker only when its call times out.
CLOCK = "test-clock=10s"
LOCAL = f"dispatch=local {CLOCK}"
FIRST_TASK_ENDS = (
    EventType.EVENT_TYPE_WORKFLOW_TASK_COMPLETED,
    EventType.EVENT_TYPE_WORKFLOW_TASK_FAILED,
    EventType.EVENT_TYPE_WORKFLOW_TASK_TIMED_OUT,
)


async def ordinary_crash(lab, cache):
    cases = {
        "step": ("Three", "do b", {}, {}),
        "keyed step": ("Keyed", "do b", {}, {}),
        "inverse": ("Three", "undo b", {"do c": rejects}, {}),
        "keyed inverse": ("Keyed", "undo b", {"do c": rejects}, {}),
        "sink": ("Three", "sink", {"do c": rejects, "undo a": fails}, {}),
        "pivot": ("Wire", "do wire", {}, {}),
        "branch": ("Branches", "do d", {}, {}),
    }
    return await crash(lab, CLOCK, cache, cases)


@scenario
@with_and_without_cache
async def test_a_step_lost_with_its_worker_is_reversed_and_reported(lab, cache):
    run, rerun, end = await crashed(lab, ordinary_crash, cache, case="step")

    assert (rerun, run.world) == (["undo b", "undo a"], [])
    assert outstanding(end) == ["in-doubt w.put b"]


@scenario
@with_and_without_cache
async def test_a_keyed_step_lost_with_its_worker_is_made_again(lab, cache):
    _, rerun, end = await crashed(lab, ordinary_crash, cache, case="keyed step")

    assert (rerun, end.status) == (["do b", "do c"], "completed")


@scenario
@with_and_without_cache
async def test_an_inverse_lost_with_its_worker_is_reported(lab, cache):
    run, rerun, end = await crashed(lab, ordinary_crash, cache, case="inverse")

    assert (rerun, run.world) == (["undo a"], ["b"])
    assert outstanding(end) == ["inverse-failed w.take b"]


@scenario
@with_and_without_cache
async def test_a_keyed_inverse_lost_with_its_worker_is_made_again(lab, cache):
    run, rerun, end = await crashed(lab, ordinary_crash, cache, case="keyed inverse")

    assert (rerun, run.world, outstanding(end)) == (["undo b", "undo a"], [], [])


@scenario
@with_and_without_cache
async def test_a_sink_lost_with_its_worker_hides_nothing(lab, cache):
    _, rerun, end = await crashed(lab, ordinary_crash, cache, case="sink")

    assert (rerun, outstanding(end)) == ([], ["inverse-failed w.take a"])


@scenario
@with_and_without_cache
async def test_a_pivot_lost_with_its_worker_reverses_nothing(lab, cache):
    _, rerun, end = await crashed(lab, ordinary_crash, cache, case="pivot")

    assert rerun == []
    assert outstanding(end) == ["in-doubt w.send wire", "held w.take charge"]


@scenario
@with_and_without_cache
async def test_a_branch_lost_with_its_worker_is_reversed_with_its_sibling(lab, cache):
    run, rerun, end = await crashed(lab, ordinary_crash, cache, case="branch")

    assert (rerun[-1], run.world) == ("undo a", [])
    assert "in-doubt w.put d" in outstanding(end)


@scenario
async def test_waits_and_holds_outlive_their_worker(lab):
    queue = lab.queue()
    async with lab.worker(queue, options=HOLDING) as worker:
        gated = await queue.start("Gated")
        hooked = await queue.start("Webhook")
        held = await queue.start("Three", {"do b": rejects, "undo a": [fails]})
        await gated.until("waiting")
        await hooked.until("waiting")
        await held.until("holding")
        worker.kill()
        await worker.wait()

    await hooked.handle.signal("paid", {"cents": 1})
    async with lab.worker(queue, options=HOLDING):
        await gated.decide(True)
        await held.handle.execute_update(RETRY, {"step": "1", "by": "ops"})

        assert ((await gated.end()).result, gated.calls) == ("ops/", ["do a", "do b"])
        assert (await hooked.end()).result == [1, -1]
        assert (outstanding(await held.end()), held.world) == ([], [])


RERUNS = {
    "succeeds": {},
    "fails": {"w.book": fails},
    "is-rejected": {"w.book": rejects},
    "is-cancelled": {"meanwhile": lambda run: run.cancel()},
    "is-overdue": {"meanwhile": lambda run: run.signal(SKIP, "deadline")},
}
DRAIN_POINTS = [("b", "b"), ("b", "a"), *(("e", step) for step in "edcba")]
"""The step that fails, and the one whose inverse the worker dies in."""
DRAIN_RERUNS = {
    "succeeds": {},
    "fails": {"w.unbook": rejects},
    "is-cancelled": RERUNS["is-cancelled"],
}


async def local_crash(lab):
    cases = {
        (step, rerun): ("TwoGroups", f"do {step}", {}, script)
        for step in "abcde"
        for rerun, script in RERUNS.items()
    }
    for step in "bd":
        cases[step] = ("AroundUnkeyed", f"do {step}", {}, {})
    for failing, step in DRAIN_POINTS:
        for rerun, script in DRAIN_RERUNS.items():
            first = {f"do {failing}": [commits_then_fails, rejects]}
            cases[failing, step, rerun] = ("TwoGroups", f"undo {step}", first, script)
    return await crash(lab, LOCAL, True, cases)


@scenario
@pytest.mark.parametrize("rerun", RERUNS)
@pytest.mark.parametrize("step", "abcde")
async def test_a_local_rerun_orphans_nothing_that_the_lost_run_did(lab, step, rerun):
    run, calls, end = await crashed(lab, local_crash, case=(step, rerun))

    if rerun == "succeeds":
        assert (end.status, run.world) == ("completed", list("abcde"))
    else:
        kind = {"is-cancelled": "cancelled", "is-overdue": "deadline"}
        assert cause(end) == kind.get(rerun, "step-failed")
        registered = "ba" if step in "ab" else "edcba"
        assert [c for c in calls if "undo" in c] == [f"undo {s}" for s in registered]
        assert run.world == []


@scenario
@pytest.mark.parametrize("step", "cde")
async def test_a_crash_in_one_local_group_never_reruns_the_one_before(lab, step):
    case = (step, "succeeds")
    _, calls, _ = await crashed(lab, local_crash, case=case)

    assert f"do {step}" in calls
    assert not {"do a", "do b"} & set(calls)


@scenario
@pytest.mark.parametrize(("step", "status"), [("b", "aborted"), ("d", "completed")])
async def test_an_unkeyed_step_between_local_groups_is_made_once(lab, step, status):
    run, _, end = await crashed(lab, local_crash, case=step)

    assert (run.calls.count("do b"), end.status) == (1, status)


@scenario
@pytest.mark.parametrize("rerun", DRAIN_RERUNS)
@pytest.mark.parametrize(("failing", "step"), DRAIN_POINTS)
async def test_a_local_drain_cannot_be_rerun_into_a_success(lab, failing, step, rerun):
    run, calls, end = await crashed(lab, local_crash, case=(failing, step, rerun))

    assert (end.status, cause(end)) == ("aborted", "step-failed")
    assert all(call.startswith("undo") for call in calls)
    if rerun == "fails":
        assert run.world == list("abcde"[: "abcde".index(step) + 1])
        assert {f"inverse-failed w.unbook {s}" for s in run.world} <= {
            *outstanding(end)
        }
    else:
        assert run.world == []


@scenario
async def test_local_groups_schedule_only_the_call_that_parts_them(lab):
    run, _, _ = await crashed(lab, local_crash, case=("a", "succeeds"))

    assert [
        event.activity_task_scheduled_event_attributes.activity_id
        for event in await run.history()
        if event.HasField("activity_task_scheduled_event_attributes")
    ] == ["3:do"]


@scenario
async def test_a_worker_without_the_hosts_of_a_local_group_loses_nothing(lab):
    queue = lab.queue()
    async with lab.worker(queue, options=LOCAL, serve="workflows"):
        run = await queue.start("TwoGroups")
        async for event in run.handle.fetch_history_events(wait_new_event=True):
            if event.event_type in FIRST_TASK_ENDS:
                break
    async with lab.worker(queue, options=LOCAL):
        # Not `run.end`, to which the server's pause after a failed task is a hang.
        end = await ending(run.handle)

    assert (end.status, run.world) == ("completed", list("abcde"))


V1 = """
service World { emission fn put(name: Str)  emission fn take(name: Str) }
component Order requires w: World {
  emit w.put("old") compensate w.take("old")
  let review = await approval[review]
  emit w.put("last")
}
"""
V2 = """
component Order v2 requires w: World {
  emit w.put("new") compensate w.take("new")
  emit w.put("last")
}
"""


@scenario
async def test_a_deploy_lets_calls_finish_and_old_runs_end_on_their_own_plan(lab):
    old, new = lab.folder() / "order.revl", lab.folder() / "order.revl"
    old.write_text(V1)
    new.write_text(V1 + V2)
    queue, call = lab.queue(), Pause()
    async with lab.worker(queue, old) as worker:
        waiting = await queue.start("Order")
        await waiting.until("waiting")
        calling = await queue.start("Order", {"do old": call})
        await call.reached()
        worker.send_signal(signal.SIGTERM)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(worker.wait(), 2)
        call.resume()
        assert await worker.wait() == 0

    async with lab.worker(queue, new):
        for run in (waiting, calling):
            await run.until("waiting")
            await run.decide(True)
            assert (await run.end()).status == "completed"
            assert run.calls == ["do old", "do last"]
        run, _ = await queue.run("Order_v2")
        assert run.calls == ["do new", "do last"]


@scenario
async def test_a_run_that_was_reset_doubts_what_it_reverses(lab):
    """A reset changes the step ids, so a fenced inverse finds nothing to reverse."""
    run = await (await lab.served()).start("Gated")
    await run.until("waiting")
    completed = EventType.EVENT_TYPE_WORKFLOW_TASK_COMPLETED
    *_, last = (e.event_id for e in await run.history() if e.event_type == completed)
    await lab.client.workflow_service.reset_workflow_execution(
        ResetWorkflowExecutionRequest(
            namespace=lab.client.namespace,
            workflow_execution={"workflow_id": run.handle.id},
            workflow_task_finish_event_id=last,
            request_id=run.handle.id,
        )
    )
    await run.until("waiting")
    await run.decide(False)
    end = await run.end()

    assert (run.calls, run.world) == (["do a", "undo a"], ["a"])
    assert outstanding(end) == ["in-doubt w.put a", "reset"]
