"""Processes that hold a client and its workers, and time the batches we send them."""

import json
import os
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from temporalio.client import Client

import revl
from benchmarks.processes import NODE, Process, TemporalServer, dbos_database
from revl_temporal_ts.toolchain import link_packages

HERE = Path(__file__).parent
TEMPORAL = {
    "temporal-py": ("python", sys.executable, "on_temporal.py"),
    "temporal-ts": ("typescript", *NODE, "worker.ts"),
}


class Batch(NamedTuple):
    saga: str
    config: dict[str, Any]
    by_hand: bool = False
    runs: int = 1
    lanes: int = 1
    """How many run at a time."""
    id: str | None = None


class Timing(NamedTuple):
    """Each is for one run."""

    seconds: float
    cpu: float
    server_cpu: float
    events: float


class Runner(Process):
    server: TemporalServer | None = None

    def send(self, batch: Batch) -> None:
        assert self.child.stdin
        self.child.stdin.write(json.dumps(batch._asdict()).encode() + b"\n")

    async def time(self, batch: Batch) -> Timing:
        server, server_cpu, events = self.server, 0.0, 0
        before = server.cpu_seconds() if server else 0
        self.send(batch)
        found = json.loads(await self.read())
        aborts = batch.config.get("id") == "abort"
        if found["completed"] != (0 if aborts else batch.runs):
            raise RuntimeError(f"{found['completed']} runs completed of {batch}")
        if server:
            server_cpu = server.cpu_seconds() - before
            run = (await Client.connect(server.address)).get_workflow_handle(
                found["id"]
            )
            events = (await run.describe()).history_length
        each = (
            total / batch.runs for total in (found["seconds"], found["cpu"], server_cpu)
        )
        return Timing(*each, events)

    def another(self, **environment: str) -> "Runner":
        """On the same server, not yet started."""
        runner = Runner(self.command, self.log, {**self.environment, **environment})
        runner.server = self.server
        return runner


@asynccontextmanager
async def on_temporal(target: str) -> AsyncIterator[Runner]:
    """With a server of its own. The runner is not yet started."""
    language, *command = TEMPORAL[target]
    with TemporaryDirectory() as scratch:
        folder = _prepared(target, language, Path(scratch))
        async with TemporalServer(folder) as server:
            runner = Runner(command, folder / "log", server.environment)
            runner.server = server
            yield runner


@asynccontextmanager
async def on_dbos(name: str) -> AsyncIterator[Runner]:
    with TemporaryDirectory() as scratch:
        folder = _prepared("dbos", "python", Path(scratch))
        with dbos_database(name, folder) as url:
            environment = os.environ | {"DBOS_SYSTEM_DATABASE_URL": url}
            yield Runner([sys.executable, "on_dbos.py"], folder / "log", environment)


def _prepared(target: str, language: str, folder: Path) -> Path:
    shutil.copytree(HERE / language, folder, dirs_exist_ok=True)
    revl.emit(revl.compile_file(HERE / "bench.revl"), target, folder / "bench")
    if language == "typescript":
        link_packages(folder)
    return folder
