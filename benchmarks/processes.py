"""Servers and workers of our own, which can be signalled and do not outlive us."""

import asyncio
import ctypes
import os
import shutil
import socket
import sys
from asyncio.subprocess import PIPE
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from signal import SIGKILL, Signals
from typing import Self

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError

from revl_temporal.connection import Server
from tests.support.postgres import postgres_server

INSTALLED = Path(__file__).parent.parent / ".tools" / "temporal" / "bin" / "temporal"
NODE = ("node", "--require", "tsx/cjs")
PR_SET_PDEATHSIG = 1
START_SECONDS = 120


class Process:
    """It runs in the folder of its log, and can be started again after it has ended."""

    def __init__(
        self, command: Sequence[str], log: Path, environment: Mapping[str, str]
    ) -> None:
        self.command, self.log, self.environment = command, log, environment

    async def __aenter__(self) -> Self:
        try:
            await self.start()
        except BaseException:
            await self.end()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.end()

    async def start(self) -> None:
        with self.log.open("ab") as log:
            self.child = await asyncio.create_subprocess_exec(
                *self.command,
                cwd=self.log.parent,
                env=self.environment,
                stdin=PIPE,
                stdout=PIPE,
                stderr=log,
                limit=2**24,
                start_new_session=True,  # Ctrl-C reaches only us, and we end it.
                preexec_fn=_die_with_parent,
            )
        self._messages: asyncio.Queue[bytes] = asyncio.Queue()
        self._sorting = asyncio.create_task(self._sort_output(self._messages))
        await asyncio.wait_for(self.ready(), START_SECONDS)

    async def ready(self) -> None:
        """A worker says so."""
        await self.read()

    async def read(self) -> bytes:
        if message := await self._messages.get():
            return message
        raise self.failure()

    async def _sort_output(self, messages: asyncio.Queue[bytes]) -> None:
        """A line for us starts with `@`. Temporal's SDKs log to the same stream."""
        assert self.child.stdout
        with self.log.open("ab", buffering=0) as log:
            async for line in self.child.stdout:
                if line.startswith(b"@"):
                    messages.put_nowait(line[1:])
                else:
                    log.write(line)
        messages.put_nowait(b"")

    def failure(self) -> RuntimeError:
        return RuntimeError(f"{self.command} ended:\n{self.log.read_text()[-3000:]}")

    def signal(self, number: Signals) -> None:
        with suppress(ProcessLookupError):
            self.child.send_signal(number)

    async def end(self, number: Signals = SIGKILL) -> None:
        self.signal(number)
        await self.child.wait()

    def cpu_seconds(self) -> float:
        stat = Path(f"/proc/{self.child.pid}/stat").read_text().rpartition(")")[2]
        return sum(map(int, stat.split()[11:13])) / os.sysconf("SC_CLK_TCK")


class TemporalServer(Process):
    """A dev server with its stock settings. With `on_disk` it survives a restart."""

    def __init__(self, folder: Path, *, on_disk: bool = False) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.address = f"127.0.0.1:{port}"
        command = [shutil.which("temporal") or str(INSTALLED), "server", "start-dev"]
        command += ["--headless", "--ip=127.0.0.1", f"--port={port}"]
        command += ["--log-level=error"]
        if on_disk:
            command += ["--db-filename=temporal.db", "--sqlite-pragma=journal_mode=wal"]
        environment = Server.local(self.address).environment
        super().__init__(command, folder / "server.log", environment)

    async def ready(self) -> None:
        request = DescribeNamespaceRequest(namespace="default")
        while self.child.returncode is None:
            with suppress(RuntimeError, RPCError):
                client = await Client.connect(self.address)
                await client.workflow_service.describe_namespace(request)
                return
            await asyncio.sleep(0.1)
        raise self.failure()


@contextmanager
def dbos_database(name: str, folder: Path) -> Iterator[str]:
    """The URL of a new one. PostgreSQL has its stock settings, so it syncs to disk."""
    if name == "dbos-sqlite":
        yield f"sqlite:///{folder}/revl.sqlite"
    else:
        with postgres_server() as server:
            yield server.new_database()


def _die_with_parent() -> None:
    """A process that is stopped would not notice its input closing."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, SIGKILL)
