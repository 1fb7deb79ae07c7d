"""Temporal as an engine for `revl run` and `revl verify`, in either language."""

from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, nullcontext, suppress
from datetime import timedelta
from uuid import uuid4

import attrs
from temporalio.client import Client, WorkflowUpdateFailedError
from temporalio.service import RPCError, RPCStatusCode

from revl import ir
from revl.bridge.attending import Worlds, attend, emit_for_tests, first_outcome
from revl.bridge.hosts import Bridge
from revl.engine import Engine, Outcome, Session, World
from revl.ir import Json
from revl.operating import Refused

from .bridge import Driver, Mode, bridged_worker
from .connection import Server, temporal_error
from .dev_server import QUICK, dev_server
from .outcome import Handle, ending, hang, status_of

TERMINATE_TIMEOUT = timedelta(seconds=2)


@asynccontextmanager
async def temporal_engine(session: Session, driver: Driver) -> AsyncIterator[Engine]:
    command = driver(emit_for_tests(session))
    mode = Mode(task_queue=f"revl-run-{uuid4()}", lingers=True)
    worlds = Worlds()
    address = session.address
    async with (
        nullcontext(Server.configured(address)) if address else dev_server(QUICK)
    ) as server:
        client = await server.connect()
        async with bridged_worker(command, server, mode, worlds) as worker:
            yield _TemporalEngine(client, mode.task_queue, worker, worlds)


class _Channel:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def status(self) -> Json:
        return await status_of(self._handle)

    async def request(self, name: str, request: Json) -> None:
        try:
            await _unless_closed(self._handle.execute_update(name, request))
        except WorkflowUpdateFailedError as error:
            raise Refused(str(error.cause)) from None

    async def signal(self, name: str, payload: Json) -> None:
        await _unless_closed(self._handle.signal(name, args=[payload]))

    async def cancel(self) -> None:
        await _unless_closed(self._handle.cancel())


async def _unless_closed(request: Awaitable[object]) -> None:
    try:
        await request
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise


class _TemporalEngine:
    def __init__(
        self, client: Client, queue: str, worker: Bridge, worlds: Worlds
    ) -> None:
        self._client, self._queue = client, queue
        self._worker, self._worlds = worker, worlds

    async def run(self, component: ir.Component, config: Json, world: World) -> Outcome:
        id = f"revl-run-{component.full_name}-{uuid4()}"
        handle = self._client.get_workflow_handle(id)
        async with self._worlds.open(id, world, _Channel(handle)) as run:
            try:
                started = await self._client.start_workflow(
                    component.full_name, args=[config], id=id, task_queue=self._queue
                )
                outcome = await first_outcome(
                    ending(handle),
                    hang(handle),
                    self._worker.loss(),
                    attend(component, run, world),
                )
                outcome = attrs.evolve(outcome, run_id=started.result_run_id)
                return await _with_status(outcome, component, handle)
            except RPCError as error:
                raise temporal_error(f"Temporal refused: {error.message}") from None
            finally:
                # No other worker will ever poll this queue, so leave nothing open.
                with suppress(RPCError):
                    await handle.terminate(
                        reason="revl stopped", rpc_timeout=TERMINATE_TIMEOUT
                    )

    async def crash(self) -> None:
        await self._worker.crash()


async def _with_status(
    outcome: Outcome, component: ir.Component, handle: Handle
) -> Outcome:
    """Add what only the status tells. A query of a closed run costs a replay."""
    has_any = any([component.reached(ir.Recorded), component.reached(ir.Progress)])
    if not has_any or outcome.status in ("broken", "invalid-input"):
        return outcome
    status = await status_of(handle)
    return attrs.evolve(
        outcome, recorded=status["recorded"], progress=status["progress"]
    )
