"""Two workers on one DBOS database. SQLite has no server to restart."""

import asyncio
import os
import shutil
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import psycopg

from benchmarks.processes import Process, dbos_database
from revl_dbos.runtime.starting import application_of

from .engines import HERE, Engine, client_module, emit
from .judging import Ending

QUEUE = "orders"


class Dbos(Engine):
    @property
    def has_server(self) -> bool:
        return not self.client.is_sqlite

    async def restart_server(self) -> None:
        """When one of its processes is killed, PostgreSQL ends all and recovers."""
        with suppress(psycopg.OperationalError):
            async with await psycopg.AsyncConnection.connect(self.client.url) as db:
                os.kill(db.info.backend_pid, signal.SIGKILL)
        await asyncio.sleep(1)

    async def start_by_hand(self, order: str) -> None:
        options = {
            "workflow_name": "order",
            "workflow_id": order,
            "queue_name": QUEUE,
            "application_name": application_of(QUEUE),
        }
        await self.client.call(lambda: self.client.dbos.enqueue(options, order))

    async def cancel_by_hand(self, order: str) -> None:
        await self.client.call(lambda: self.client.dbos.send(order, True, "cancel"))

    async def ending_by_hand(self, order: str) -> Ending | None:
        row = await self.client.row(order)
        is_done = row.state == "SUCCESS"
        phase = "completed" if is_done else "aborted"
        return None if row.is_open else Ending(phase, is_done)


@asynccontextmanager
async def dbos(name: str, folder: Path, port: int) -> AsyncIterator[Engine]:
    emit("dbos", folder / "orders")
    shutil.copytree(HERE / "python", folder, dirs_exist_ok=True)
    engine, command = Dbos(), [sys.executable, "on_dbos.py"]
    async with AsyncExitStack() as stack:
        url = stack.enter_context(dbos_database(name, folder))
        engine.sagas = client_module("dbos", folder)
        engine.client = await engine.sagas.connect(url)
        stack.callback(engine.client.close)
        shared = os.environ | {
            "DBOS_SYSTEM_DATABASE_URL": url,
            "LEDGER_PORT": str(port),
        }
        engine.workers = [
            await stack.enter_async_context(
                Process(
                    command, folder / f"{name}.log", shared | {"REVL_MACHINE": name}
                )
            )
            for name in ("first", "second")
        ]
        yield engine
