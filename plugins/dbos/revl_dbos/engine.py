"""DBOS as an engine for `revl run` and `revl verify`."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from uuid import uuid4

from revl import ir
from revl.bridge.attending import Worlds, attend, emit_for_tests, first_outcome
from revl.bridge.hosts import Bridge, Hosts
from revl.engine import Engine, Outcome, Session, World
from revl.ir import Json
from revl.operating import Refused

from .operating.runs import opened
from .runtime.database import PREFIX, URL_VARIABLE, Client
from .runtime.link import RunLink
from .runtime.starting import start
from .runtime.turns import CANCEL


def bridged_worker(
    folder: Path, url: str, task_queue: str, hosts: Hosts, **mode: Json
) -> Bridge:
    """`mode` may have `omit`, `machine` and `lingers`."""
    command = [sys.executable, "-P", "-m", f"{__package__}.driver", str(folder)]
    first_line = {"taskQueue": task_queue, **mode}
    environment = {**os.environ, URL_VARIABLE: url}
    return Bridge(command, environment, first_line, hosts, code="dbos")


@asynccontextmanager
async def dbos_engine(session: Session) -> AsyncIterator[Engine]:
    folder = emit_for_tests(session)
    url = session.address or f"sqlite:///{folder.parent / 'runs.sqlite'}"
    queue, worlds = f"revl-run-{uuid4()}", Worlds()
    async with (
        opened(url, create=True) as client,
        bridged_worker(folder, url, queue, worlds, lingers=True) as worker,
    ):
        yield _DbosEngine(client, queue, worker, worlds)


class Channel:
    def __init__(self, link: RunLink) -> None:
        self._link = link
        self.status = link.status

    async def request(self, name: str, request: Json) -> None:
        try:
            await self._link.request(name, request)
        except Refused:
            if (await self._link.row()).is_open:
                raise

    async def signal(self, name: str, payload: Json) -> None:
        with suppress(Refused):
            await self._link.deliver(name, payload, None)

    async def cancel(self) -> None:
        await self.signal(CANCEL, None)


async def ending(link: RunLink) -> Outcome:
    output = await link.output()
    report, status = output["report"], output.get("status")
    if not status:
        return Outcome(status="broken", message=output["message"])
    has_completed = output["phase"] == "completed"
    return Outcome(
        status=output["phase"],
        result=output["result"] if has_completed else report and report["result"],
        report=None if has_completed else report,
        message=output["message"],
        run_id=status["run"],
        recorded=status.get("recorded", {}),
        progress=status["progress"],
    )


class _DbosEngine:
    def __init__(
        self, client: Client, queue: str, worker: Bridge, worlds: Worlds
    ) -> None:
        self._client, self._queue = client, queue
        self._worker, self._worlds = worker, worlds

    async def run(self, component: ir.Component, config: Json, world: World) -> Outcome:
        client, id = self._client, f"revl-run-{component.full_name}-{uuid4()}"
        link = RunLink(client, id)
        async with self._worlds.open(id, world, Channel(link)) as run:
            try:
                name = PREFIX + component.full_name
                await start(client, name, id, self._queue, {"config": config})
                return await first_outcome(
                    ending(link), self._worker.loss(), attend(component, run, world)
                )
            except BaseException:
                # No other worker will ever serve this queue, so leave nothing open.
                await client.call(lambda: client.dbos.cancel_workflow(id))
                raise

    async def crash(self) -> None:
        await self._worker.crash()
