"""Sizes and floods at which Temporal would terminate a run, or leave it stuck."""

import asyncio

import pytest
from temporalio.api.enums.v1 import EventType
from temporalio.api.workflowservice.v1 import ResetWorkflowExecutionRequest
from temporalio.service import RPCError

from revl_temporal.dev_server import QUICK, dev_server
from tests.support.finishing import FINISHING, QUICK_CLOCK, left, served
from tests.support.lab import Lab, cause, outstanding
from tests.support.ledger import Pause, rejects, replies, takes
from tests.support.scenarios import scenario

NO_WAITING = f"residue=report {QUICK_CLOCK}"


def names(count):
    return [f"{index:04}" for index in range(count)]


def fails_at_length(length):
    async def behaviour(apply):
        raise RuntimeError("x" * length)

    return behaviour


@scenario
@pytest.mark.parametrize("delay", [0.02, 0.1])
@pytest.mark.parametrize(
    ("size", "status"), [(1_400_000, "aborted"), (990_000, "completed")]
)
async def test_a_large_reply_during_a_task_of_large_calls_ends_no_run(
    lab, delay, size, status
):
    """The server writes a task's commands with the replies that came meanwhile."""

    async def large_and_late(apply):
        await takes(delay)(apply)
        return "x" * 1_900_000

    script = {"do a": replies("x" * size), "do b": large_and_late}
    run, end = await (await served(lab)).run("Race", script)

    assert end.status == status
    assert len(run.world) == (4 if status == "completed" else 0)


async def small_state(lab):
    """A tenth of the usual limit on a run's state, for a tenth as many calls."""
    limits = {
        f"limit.mutableStateSize.{level}": 2**23 // 10 for level in ("error", "warn")
    }
    server = await lab.keep(dev_server(QUICK | limits))
    small = Lab(lab.target, server, await server.connect(), lab.folder())
    queue = small.queue()
    # With the real pauses, all of the calls wait for a retry at once.
    await lab.keep(small.worker(queue, FINISHING, "residue=report"))
    return queue


@scenario
async def test_long_errors_of_many_retried_calls_fit_the_state_of_a_run(lab):
    queue, attempts = await lab.once(small_state), [fails_at_length(4_500)] * 3
    script = {f"do {name}": list(attempts) for name in names(200)}
    run, end = await queue.run("Wide", script, names=names(200))

    assert (end.status, len(run.world)) == ("completed", 200)


@scenario
async def test_long_errors_of_many_inverses_take_only_the_room_kept_for_them(lab):
    queue = await served(lab, NO_WAITING)
    run, end = await queue.run(
        "Many", {"w.take": fails_at_length(18_000)}, names=names(100)
    )
    size = (await run.handle.describe()).raw_info.history_size_bytes

    assert end.report["worldRemaining"] == len(run.reports[0]["outstanding"]) == 100
    assert size < 100 * 2 * 4_000


@scenario
async def test_an_argument_that_a_codec_could_not_double_aborts_before_its_step(lab):
    run, end = await (await served(lab)).run("BigUndo", n=1_700_000)

    assert (cause(end), run.calls) == ("limit", [])


@scenario
async def test_a_flood_of_signals_during_a_call_rolls_the_run_back(lab):
    call = Pause(committed=True)
    run = await (await served(lab)).start("Charge", {"do c": call})
    await call.reached()
    with pytest.raises(RPCError, match="already completed"):
        for _ in range(29):
            await run.handle.signal("noise", "x" * 1_900_000)
            await run.status()
        await asyncio.wait([asyncio.create_task(run.end())])
        await run.handle.signal("noise")
    end = await run.end()
    call.resume()

    assert (cause(end), run.world) == ("limit", [])
    assert outstanding(end) == ["in-doubt w.put c"]


@scenario
async def test_a_run_that_was_reset_to_its_start_reports_the_earlier_run(lab):
    call = Pause()
    script = {"do a": [takes(0), rejects], "do c": call}
    run = await (await served(lab)).start("Charge", script)
    await call.reached()
    completed = EventType.EVENT_TYPE_WORKFLOW_TASK_COMPLETED
    first, *_ = (e.event_id for e in await run.history() if e.event_type == completed)
    await lab.client.workflow_service.reset_workflow_execution(
        ResetWorkflowExecutionRequest(
            namespace=lab.client.namespace,
            workflow_execution={"workflow_id": run.handle.id},
            workflow_task_finish_event_id=first,
            request_id=run.handle.id,
        )
    )
    report = (await run.until("aborted"))["report"]
    call.resume()

    assert (report["cause"]["kind"], left(report)) == ("rejected", ["reset None"])
    assert {"a", "b"} <= set(run.world)
