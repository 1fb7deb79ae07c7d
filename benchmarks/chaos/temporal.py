"""Two workers in either language, and a Temporal server on a database file."""

import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from benchmarks.processes import NODE, Process, TemporalServer
from revl_temporal_ts.toolchain import link_packages

from .engines import HERE, Engine, client_module, emit
from .judging import Ending


class Temporal(Engine):
    def __init__(self, server: TemporalServer) -> None:
        self._server = server

    async def restart_server(self) -> None:
        await self._server.end()
        await self._server.start()

    async def start_by_hand(self, order: str) -> None:
        once = WorkflowIDReusePolicy.REJECT_DUPLICATE
        with suppress(WorkflowAlreadyStartedError):
            await self.client.start_workflow(
                "Order", order, id=order, task_queue="by-hand", id_reuse_policy=once
            )

    async def cancel_by_hand(self, order: str) -> None:
        await self.client.get_workflow_handle(order).cancel()

    async def cancel(self, order: str) -> None:
        try:
            await super().cancel(order)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:  # It has closed.
                raise

    async def ending_by_hand(self, order: str) -> Ending | None:
        status = (await self.client.get_workflow_handle(order).describe()).status
        if status is WorkflowExecutionStatus.RUNNING:
            return None
        is_done = status is WorkflowExecutionStatus.COMPLETED
        return Ending("completed" if is_done else "aborted", is_done)


@asynccontextmanager
async def temporal(target: str, folder: Path, port: int) -> AsyncIterator[Engine]:
    emit(target, folder / "orders")
    if target == "temporal-py":
        shutil.copytree(HERE / "python", folder, dirs_exist_ok=True)
        command = [sys.executable, "on_temporal.py"]
    else:
        shutil.copytree(HERE / "typescript", folder, dirs_exist_ok=True)
        link_packages(folder)
        command = [*NODE, "worker.ts"]
    async with AsyncExitStack() as stack:
        server = await stack.enter_async_context(TemporalServer(folder, on_disk=True))
        environment = {**server.environment, "LEDGER_PORT": str(port)}
        engine = Temporal(server)
        engine.workers = [
            await stack.enter_async_context(Process(command, folder / log, environment))
            for log in ("first.log", "second.log")
        ]
        # Both languages' workers speak one protocol, so one client drives them.
        engine.sagas = client_module("temporal-py", folder)
        engine.client = await Client.connect(server.address)
        yield engine
