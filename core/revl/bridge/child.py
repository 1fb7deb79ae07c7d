"""Child processes that speak JSON lines, and that cannot outlive this one.

A child must exit when its standard input closes. That happens however its parent ends,
even by SIGKILL.
"""

import asyncio
import json
import os
import signal
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import IO

from revl.ir import Json

EXIT_SECONDS = 5
MAX_LINE_BYTES = 2**30
LOG_TAIL_LINES = 12


class Child:
    def __init__(self, process: Process, log: IO[bytes]) -> None:
        assert process.stdin and process.stdout
        self.process = process
        self._input, self._output, self._log = process.stdin, process.stdout, log

    def send(self, message: Json) -> None:
        line = json.dumps(message, allow_nan=False).encode() + b"\n"
        if not self._input.is_closing():
            self._input.write(line)

    async def receive(self) -> Json:
        """The next message, or None once the child has gone."""
        line = await self._output.readline()
        return json.loads(line) if line.endswith(b"\n") else None

    def log_tail(self) -> tuple[str, ...]:
        """The end of its standard error."""
        file = self._log.fileno()
        text = os.pread(file, os.fstat(file).st_size, 0).decode(errors="replace")
        return last_lines(text)

    async def end(self) -> None:
        self._input.close()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.process.wait(), EXIT_SECONDS)
        finally:
            if self.process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(self.process.pid, signal.SIGKILL)
        await self.process.wait()


@asynccontextmanager
async def child_process(
    command: Sequence[str], environment: Mapping[str, str]
) -> AsyncIterator[Child]:
    with tempfile.TemporaryFile() as log:
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE,
            stdout=PIPE,
            stderr=log,
            env=environment,
            limit=MAX_LINE_BYTES,
            start_new_session=True,  # Ctrl-C reaches only us, and we end it in order.
        )
        child = Child(process, log)
        try:
            yield child
        finally:
            await child.end()


def take_output() -> IO[str]:
    """In a child: keep standard output for messages, and log all else that prints."""
    messages = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8")
    os.dup2(2, 1)
    return messages


def last_lines(log: str) -> tuple[str, ...]:
    return tuple(line for line in log.splitlines() if line)[-LOG_TAIL_LINES:]
