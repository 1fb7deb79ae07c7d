"""A query that waits for a worker brings events that no task has taken yet."""

import asyncio
from datetime import timedelta
from functools import partial

import pytest
from temporalio.api.workflowservice import v1 as service
from temporalio.client import WorkflowQueryFailedError

from tests.support.clients import CLOCK, OPERATING, client_of, eventually
from tests.support.lab import POLL_SECONDS, outstanding
from tests.support.ledger import Pause, fails, rejects
from tests.support.scenarios import scenario

RUNS = 6
PATIENCE = timedelta(minutes=2)


async def until_no_call_is_pending(run):
    while (await run.handle.describe()).raw_description.pending_activities:
        await asyncio.sleep(POLL_SECONDS)


async def until_nothing_is_pending(run):
    while True:
        state = (await run.handle.describe()).raw_description
        if not (state.pending_activities or state.HasField("pending_workflow_task")):
            return
        await asyncio.sleep(POLL_SECONDS)


@scenario
@pytest.mark.parametrize(
    "serve, query", [("both", "revl:status"), ("workflows", "__stack_trace")]
)
async def test_a_run_that_is_queried_between_two_workers_still_holds(lab, serve, query):
    queue, calls = lab.queue(), [Pause(then=fails) for _ in range(RUNS)]
    async with lab.worker(queue, serve="activities"):
        async with lab.worker(queue, serve="workflows") as worker:
            scripts = ({"do b": rejects, "undo a": call} for call in calls)
            runs = [await queue.start("Three", script) for script in scripts]
            for call in calls:
                await call.reached()
            worker.kill()
            await worker.wait()

        queries = []

        async def send_queries():
            for run in runs:
                sending = run.handle.query(query, rpc_timeout=PATIENCE)
                queries.append(asyncio.create_task(sending))
            # Nothing shows that a query is waiting. One that is late only tests less.
            await asyncio.sleep(3)
            for run, call in zip(runs, calls, strict=True):
                call.resume()
                await until_no_call_is_pending(run)

        async with lab.worker(queue, serve=serve, before_start=send_queries) as worker:
            await asyncio.gather(*queries, return_exceptions=True)
            for run in runs:
                await run.until("holding")
            worker.kill()
            await worker.wait()

        async with lab.worker(queue, serve="workflows"):
            for run in runs:
                assert outstanding(await run.dismissed()) == ["inverse-failed w.take a"]


@scenario
async def test_a_query_that_overtakes_a_task_which_has_started_is_refused(lab):
    queue, call = lab.queue(), Pause(then=fails)
    rpc, namespace = lab.client.workflow_service, lab.client.namespace
    run = queue.expect({"do b": rejects, "undo a": call})
    async with (
        lab.worker(queue, serve="activities"),
        lab.worker(queue, serve="workflows", sticky_timeout_ms=15_000) as worker,
    ):
        query = task = None

        async def overtake_task():
            nonlocal query, task
            await queue.begin(run, "Three", task_timeout=PATIENCE)
            await call.reached()
            worker.kill()
            await worker.wait()
            # The query waits for the dead worker, while this test takes the next
            # task. What the caller saw to be settled is out of date by then.
            settled = (await run.handle.describe()).history_length
            asking = run.handle.query("revl:status", settled, rpc_timeout=PATIENCE)
            query = asyncio.create_task(asking)
            await asyncio.sleep(3)
            await rpc.reset_sticky_task_queue(
                service.ResetStickyTaskQueueRequest(
                    namespace=namespace, execution={"workflow_id": run.handle.id}
                )
            )
            call.resume()
            task = await rpc.poll_workflow_task_queue(
                service.PollWorkflowTaskQueueRequest(
                    namespace=namespace, task_queue={"name": queue.name}
                )
            )

        async with lab.worker(queue, serve="workflows", before_start=overtake_task):
            with pytest.raises(WorkflowQueryFailedError, match="ran ahead"):
                await query
            await rpc.respond_workflow_task_failed(
                service.RespondWorkflowTaskFailedRequest(
                    namespace=namespace, task_token=task.task_token
                )
            )
            assert outstanding(await run.dismissed()) == ["inverse-failed w.take a"]


@scenario
async def test_a_run_that_was_terminated_before_its_next_task_gives_its_status(lab):
    queue, call = lab.queue(), Pause(then=fails)
    worker_for = partial(lab.worker, queue, OPERATING, CLOCK)
    async with worker_for(serve="activities"):
        async with worker_for(serve="workflows") as worker:
            run = await queue.start("Three", {"do b": rejects, "undo a": call})
            await call.reached()
            worker.kill()
            await worker.wait()
        call.resume()
        await until_no_call_is_pending(run)
        await run.handle.terminate()

        async with worker_for(serve="workflows"):
            client = await client_of(lab)
            status = await client("Three", "status", run.handle.id)
            recovery = await client("Three", "recover", run.handle.id)
            look = partial(client, "Three", "status", recovery)
            held = await eventually(look, lambda each: each["phase"] == "holding")

    assert status["phase"] == "terminated"
    assert [each["step"] for each in status["standing"]] == ["1"]
    assert [each["step"] for each in held["held"]] == ["1"]


@scenario
async def test_a_plain_query_is_answered_by_a_run_that_is_replayed_for_it(lab):
    queue = await lab.served(OPERATING, CLOCK, cache=False)
    run = await queue.start("Three", {"do b": rejects, "undo a": fails})
    await run.until("holding")
    await until_nothing_is_pending(run)
    held = await run.handle.query("revl:status")
    await run.dismissed()
    closed = await run.handle.query("revl:status")

    assert (held["phase"], closed["phase"]) == ("holding", "aborted")
