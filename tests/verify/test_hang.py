"""A workflow is called stuck only if it has not moved while it was being asked."""

import asyncio
from datetime import timedelta
from uuid import uuid4

import pytest
from temporalio import workflow
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from revl.bridge.protocol import STATUS
from revl_temporal import outcome


@workflow.defn
class Idle:
    """Waits for a signal, on no timer, and never says that it is waiting."""

    is_woken = False

    @workflow.run
    async def run(self, pause: int) -> None:
        if pause:
            await workflow.sleep(timedelta(seconds=pause))
        await workflow.wait_condition(lambda: self.is_woken)

    @workflow.signal
    def wake(self) -> None:
        self.is_woken = True

    @workflow.query(name=STATUS)
    def status(self) -> dict:
        return {"phase": "draining"}


async def verdict(server, monkeypatch, *, pause=0, moves_on=False):
    """What `hang` says of an idle run by the time it has looked three more times."""
    monkeypatch.setattr(outcome, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(outcome, "IDLE_LOOKS", 2)
    client, id = await server.connect(), str(uuid4())
    runner = UnsandboxedWorkflowRunner()
    async with Worker(client, task_queue=id, workflows=[Idle], workflow_runner=runner):
        handle = await client.start_workflow(Idle.run, pause, id=id, task_queue=id)
        query, describe = handle.query, handle.describe
        asked, looks_since = False, asyncio.Semaphore(0)

        async def slow_query(name):
            nonlocal asked
            if moves_on:
                await handle.signal(Idle.wake)
                await handle.result()
            asked = True
            return await query(name)

        async def counted_describe():
            if asked:
                looks_since.release()
            return await describe()

        async def three_more_looks():
            for _ in range(3):
                await looks_since.acquire()

        handle.query, handle.describe = slow_query, counted_describe
        tasks = [
            asyncio.create_task(t) for t in (outcome.hang(handle), three_more_looks())
        ]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        said = tasks[0].result().message if tasks[0].done() else None
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if not moves_on:
            await handle.terminate()
    return said


async def test_a_run_with_nothing_to_wake_it_is_stuck(temporal_server, monkeypatch):
    assert "no call or wait pending" in await verdict(temporal_server, monkeypatch)


@pytest.mark.parametrize("how", [{"moves_on": True}, {"pause": 600}], ids=str)
async def test_one_that_moves_on_or_sits_out_a_pause_is_not(
    how, temporal_server, monkeypatch
):
    assert await verdict(temporal_server, monkeypatch, **how) is None
