"""Floods, resets, recoveries and sibling branches that strike in the midst of a run."""

from contextlib import suppress

from temporalio.api.enums.v1 import EventType
from temporalio.api.workflowservice.v1 import ResetWorkflowExecutionRequest
from temporalio.service import RPCError

from tests.support.finishing import QUICK_CLOCK, left
from tests.support.lab import SAGAS, cause, outstanding
from tests.support.ledger import Pause, fails, rejects, replies
from tests.support.scenarios import scenario

SOURCE = SAGAS.with_name("races.revl")


async def start(lab, saga, script):
    return await (await lab.served(SOURCE, QUICK_CLOCK)).start(saga, script)


async def flood(run):
    with suppress(RPCError):  # The run may end before the last of them.
        for _ in range(8):
            await run.handle.signal("noise", "x" * 1_900_000)
            await run.status()


@scenario
async def test_a_sub_saga_returns_while_its_sibling_is_half_rolled_back(lab):
    last, undoing = Pause(), Pause()
    script = {"do x3": last, "do y3": rejects, "undo y2": fails, "undo y1": undoing}
    run = await start(lab, "Parts", script)
    await undoing.reached()
    last.resume()
    last_step = ("1.0/4", "applied")
    await run.until(
        lambda s: last_step in [(e["step"], e["state"]) for e in s["standing"]]
    )
    undoing.resume()
    end = await run.dismissed()

    assert (cause(end), outstanding(end)) == ("rejected", ["inverse-failed w.take y2"])
    assert run.world == ["y2"]


@scenario
async def test_a_flood_ends_a_run_that_is_retrying_its_pivot(lab):
    run = await start(lab, "Wire", {"do b": fails})
    await run.until("holding")
    await flood(run)
    end = await run.end()

    assert cause(end) == "limit"
    assert outstanding(end) == ["in-doubt w.wire b", "held w.take a"]
    assert run.reports[-1]["phase"] == "aborted"


@scenario
async def test_after_a_flood_no_inverse_waits_for_a_call_that_was_abandoned(lab):
    call = Pause(committed=True)
    run = await start(lab, "Bulky", {"do b": call})
    await call.reached()
    await flood(run)
    end = await run.end()
    call.resume()

    assert (cause(end), run.calls[2:]) == ("limit", ["undo b", "undo a"])


@scenario
async def test_a_run_can_be_reset_to_after_a_sub_saga_that_was_rolled_back(lab):
    call = Pause()
    run = await start(lab, "GoesOn", {"do x2": rejects, "do a": [call]})
    await call.reached()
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
    report = (await run.until("completed"))["report"]
    call.resume()

    assert (left(report), run.world) == (["reset None"], ["a"])


@scenario
async def test_a_pivot_that_was_asked_twice_and_did_not_apply_is_rolled_back(lab):
    async def misfit(_):
        return "seven"

    run = await start(lab, "Guess", {"do b": misfit})
    await run.until("holding")
    await run.order("resolve", step="2", applied=False)

    assert (outstanding(await run.end()), run.world) == ([], [])


@scenario
async def test_an_order_for_no_step_that_comes_as_a_signal_is_dropped(lab):
    run = await start(lab, "Ship", {"do a": rejects})
    await run.until("holding")
    await run.handle.signal("revl:resolve", {"step": "", "applied": True, "by": "ops"})

    assert outstanding(await run.dismissed()) == ["unfinished w.put a"]


@scenario
async def test_a_reply_that_is_too_large_is_not_looked_up(lab):
    run = await start(lab, "Fetch", {"do a": replies("x" * 2_000_001)})
    end = await run.end()

    assert (cause(end), run.calls) == ("limit", ["do a", "undo a"])
