"""What a generated worker does with each attempt, and what it tells the workflow."""

import asyncio
from pathlib import Path

import pytest
from temporalio import activity
from temporalio.api.common.v1 import Payload, WorkflowExecution
from temporalio.api.workflowservice.v1 import (
    PauseActivityRequest,
    ResetActivityRequest,
    UnpauseActivityRequest,
)
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

from tests.support.lab import cause, outstanding
from tests.support.ledger import (
    Pause,
    commits_then_fails,
    fails,
    loses_its_reply,
    rejects,
    takes,
)
from tests.support.probe import probe
from tests.support.scenarios import scenario

SOURCE = Path(__file__).with_name("attempts.revl")
FIRST_ATTEMPT = {"revlFirstAttempt": True}
NOT_JSON = RawValue(Payload(metadata={"encoding": b"json/plain"}, data=b"{"))


async def call(lab, name, behaviours, queue=None, **options):
    """Gives the world of one probed call, and the probe's handle."""
    queue = queue or await lab.served(SOURCE)
    world = queue.expect({name: behaviours})
    id = world.handle.id
    return world, await probe(lab, queue.name, name, "a", workflow_id=id, **options)


async def operate(lab, handle, request, **more):
    method = request.__name__.removesuffix("ActivityRequest").lower() + "_activity"
    await getattr(lab.client.workflow_service, method)(
        request(
            namespace=lab.client.namespace,
            execution=WorkflowExecution(workflow_id=handle.id),
            id="1:do",
            **more,
        )
    )


async def has_failed(handle):
    while True:
        pending = (await handle.describe()).raw_description.pending_activities
        if pending and pending[0].HasField("last_failure"):
            return
        await asyncio.sleep(0.1)


@scenario
@pytest.mark.parametrize(
    ("id", "direction", "key"),
    [
        ("2.0/1:undo", "undo", "2.0/1:undo"),
        ("3:read", "read", "3:read"),
        ("3:lookup", "lookup", "3:do"),
        ("3:abort", "abort", "3:do"),
    ],
)
async def test_a_step_has_the_key_of_its_call(lab, id, direction, key):
    world, handle = await call(lab, "w.put", [], id=id)
    await handle.result()

    [request] = world.requests
    run = handle.result_run_id
    assert (request.direction, request.run_id) == (direction, run)
    assert (request.key, request.step_id) == (
        f"{run}:{key}",
        f"{run}:{id.split(':')[0]}",
    )


@scenario
async def test_a_recovery_uses_the_ids_of_the_run_that_it_rolls_back(lab):
    world, handle = await call(lab, "w.take", [], id="1:undo@earlier")
    await handle.result()

    [request] = world.requests
    assert (request.step_id, request.key) == ("earlier:1", "earlier:1:undo")


@scenario
async def test_a_failure_says_that_every_attempt_has_ended(lab):
    _, handle = await call(lab, "w.book", fails, attempts=3)
    failure = await handle.result()

    assert (failure["attempt"], failure["reported"]) == (3, True)
    assert (failure["message"], failure["final"]) == ("the host is down", False)


@scenario
async def test_an_attempt_on_a_worker_that_died_is_never_counted_as_ended(lab):
    queue, first = lab.queue(), Pause()
    async with lab.worker(queue, SOURCE) as worker:
        script = [fails, first, fails, fails]
        _, handle = await call(lab, "w.book", script, queue, attempts=4, heartbeat=3)
        await first.reached()
        worker.kill()
    async with lab.worker(queue, SOURCE):
        failure = await handle.result()

    assert (failure["attempt"], failure["reported"]) == (4, False)


@scenario
async def test_a_host_that_stops_when_it_is_told_to_has_ended(lab):
    _, handle = await call(lab, "w.put", loses_its_reply, timeout=6)
    failure = await handle.result()

    assert (failure["type"], failure["reported"]) == ("TimedOut", True)


@scenario
@pytest.mark.parametrize(
    ("script", "details"), [([rejects], [FIRST_ATTEMPT]), ([fails, rejects], [])]
)
async def test_only_a_first_attempt_marks_its_rejection(lab, script, details):
    _, handle = await call(lab, "w.book", script, attempts=5)
    failure = await handle.result()

    assert (failure["type"], failure["details"]) == ("Rejected", details)


@scenario
async def test_no_attempt_starts_after_the_window(lab):
    world, handle = await call(lab, "w.brief", fails, attempts=5, pause=1.5)
    failure = await handle.result()

    assert (failure["type"], failure["final"]) == ("WindowClosed", True)
    assert (len(world.calls), failure["reported"]) == (1, True)


@scenario
async def test_no_attempt_starts_that_the_end_of_its_round_would_cut_off(lab):
    options = {"attempts": 5, "pause": 9, "timeout": 60, "in_all": 68}
    world, handle = await call(lab, "w.book", fails, **options)

    assert ((await handle.result())["type"], len(world.calls)) == ("WindowClosed", 1)


@scenario
async def test_a_worker_that_lacks_a_call_says_that_it_was_never_tried(lab):
    _, handle = await call(lab, "w.newer", [], attempts=2)
    failure = await handle.result()

    assert (failure["type"], failure["attempt"]) == ("NotFoundError", 2)
    assert (failure["missing"], failure["tried"]) == (True, False)


@scenario
async def test_the_worker_beats_for_a_call_that_outlasts_its_heartbeat_timeout(lab):
    _, handle = await call(lab, "w.book", takes(8), heartbeat=5)

    assert await handle.result() == {"reply": "a"}


@scenario
async def test_a_cancel_lets_the_running_attempt_finish(lab):
    running = Pause(then=takes(4))  # Long enough for a heartbeat to bring the cancel.
    _, handle = await call(lab, "w.book", running, heartbeat=5, attempts=5)
    await running.reached()
    await handle.execute_update("cancel_call")
    running.resume()

    assert await handle.result() == {"reply": "a"}


@scenario
@pytest.mark.parametrize("reset", [False, True], ids=["unpause", "unpause-and-reset"])
async def test_a_pause_never_applies_an_unkeyed_call_twice(lab, reset):
    first = Pause(then=commits_then_fails)
    run = await (await lab.served(SOURCE)).start("Once", {"do a": [first, rejects]})
    await first.reached()
    await operate(lab, run.handle, PauseActivityRequest)
    first.resume()
    await has_failed(run.handle)
    resets = {"reset_attempts": reset, "reset_heartbeat": reset}
    await operate(lab, run.handle, UnpauseActivityRequest, **resets)
    end = await run.end()

    assert (run.calls, run.world) == (["do a", "undo a"], [])
    assert outstanding(end) == ["in-doubt w.put a"]


@scenario
@pytest.mark.parametrize("forget", [False, True], ids=["reset", "reset-heartbeats"])
async def test_a_rejection_after_a_reset_is_not_trusted(lab, forget):
    script = [commits_then_fails, rejects]
    _, handle = await call(lab, "w.book", script, attempts=5, pause=600)
    await has_failed(handle)
    await operate(lab, handle, ResetActivityRequest, reset_heartbeat=forget)
    failure = await handle.result()

    assert (failure["type"], failure["attempt"]) == ("Rejected", 1)
    assert (failure["details"], failure["reported"]) == ([], False)


@scenario
async def test_a_failure_with_details_that_cannot_be_decoded_rolls_the_run_back(lab):
    @activity.defn(name="w.put")
    async def put(name):
        raise ApplicationError("odd", NOT_JSON, non_retryable=True)

    @activity.defn(name="w.take")
    async def take(name):
        pass

    @activity.defn(name="revl:recordResidue")
    async def sink(report):
        return NOT_JSON

    queue = lab.queue()
    plain = Worker(lab.client, task_queue=queue.name, activities=[put, take, sink])
    async with lab.worker(queue, SOURCE, serve="workflows"), plain:
        _, end = await queue.run("Once")

    assert (cause(end), end.report["cause"]["message"]) == ("step-failed", "odd")
    assert [entry["call"] for entry in end.report["compensated"]] == ["w.take"]


@scenario
async def test_an_input_that_cannot_be_decoded_is_refused(lab):
    run = await (await lab.served(SOURCE)).start_with("Once", [NOT_JSON])

    assert ((await run.end()).status, run.calls) == ("invalid-input", [])
