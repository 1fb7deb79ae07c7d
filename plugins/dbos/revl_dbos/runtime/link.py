"""Reaching one run through the database."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from contextvars import Context
from typing import Any
from uuid import uuid4

from dbos import error

from revl.codegen.python.runtime.engine import Refused
from revl.codegen.python.runtime.handle import Aborted, Outcome
from revl.codegen.python.runtime.status import blank_status, status_after_stop
from revl.codegen.python.runtime.wire import MAX_PAYLOAD_BYTES, Json, size_of

from .database import PREFIX, Client, Row
from .starting import INSPECT, start
from .turns import CANCEL

FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.01, 0.5
BRIEF_SECONDS = 2.0
"""How long a status or a cancel waits for a worker, which need not be running."""
RECENT_CHECKPOINTS = 200


class NotFound(LookupError):
    """No run has that id."""


class NoWorker(TimeoutError):
    """No worker has answered within the link's patience."""


class Ended(Exception):
    """The run has no result. `outcome` has its phase, and its report if it has one."""

    def __init__(self, message: str, outcome: Outcome[Json]) -> None:
        super().__init__(message)
        self.outcome = outcome


class RunLink:
    def __init__(self, client: Client, id: str, handle: Any = None) -> None:
        """`handle` is DBOS's, for a run that this process has started."""
        self.client, self.id, self._handle = client, id, handle
        self.patience: float | None = None
        """Seconds to wait for a worker to take a request."""

    async def row(self) -> Row:
        row = await self.client.row(self.id)
        if not (row and row.name.startswith(PREFIX)):
            raise NotFound(f"there is no run `{self.id}`")
        return row

    async def status(self) -> Json:
        async for _ in _looks(BRIEF_SECONDS):
            row = await self.row()
            if row.is_terminated:
                return await self._stopped_status(row)
            if not row.is_open:
                return _blank(row, row.output["phase"]) | row.output.get("status", {})
            if status := await self._saved_status(1):
                return status
        # With no worker, this is the last that one has said.
        return await self._saved_status(RECENT_CHECKPOINTS) or _blank(row, "running")

    async def request(self, name: str, request: Json) -> Json:
        seen = max(await self.client.checkpoints(self.id, last=1), default=-1)
        key, sent_at = await self._send(name, request), time.monotonic()
        async for _ in _looks():
            row = await self.row()
            saved = await self.client.checkpoints(self.id, after=seen)
            seen = max(saved, default=seen)
            for part in (*saved.values(), row.output or {}):
                if answer := part.get("answers", {}).get(key):
                    if "refused" in answer:
                        raise Refused(answer["refused"])
                    return answer["reply"]
            if not row.is_open:
                break
            is_late = self.patience and time.monotonic() > sent_at + self.patience
            if is_late and await self.client.is_unread(self.id, key):
                why = "the next worker that does will carry the request out"
                raise NoWorker(f"no worker has `{self.id}`; {why}")
        raise Refused("the run has ended")

    async def signal(self, name: str, payload: Json) -> None:
        await self._send(name, payload)

    async def cancel(self) -> None:
        with suppress(Refused):
            await self.deliver(CANCEL, None, BRIEF_SECONDS)

    async def deliver(self, name: str, payload: Json, seconds: float | None) -> None:
        """Send a message, and wait that long for the run to take it."""
        key = await self._send(name, payload)
        async for _ in _looks(seconds):
            if not await self.client.is_unread(self.id, key):
                return
            if not (await self.row()).is_open:
                return

    async def result(self) -> Json:
        output = await self.output()
        if output["phase"] == "completed":
            return output["result"]
        if output["phase"] == "aborted":
            raise Aborted(output["message"], output["report"])
        raise Ended(output["message"], _outcome(output))

    async def ending(self) -> Outcome[Json]:
        return _outcome(await self.output())

    async def output(self) -> Json:
        """Wait for the end, and give its `phase`, `message`, `report` and `result`."""
        if handle := self._handle:
            # DBOS's handle does not notice if another worker ends a run that waits.
            here = asyncio.create_task(handle.get_result(), context=Context())
            here.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.wait([here], timeout=BRIEF_SECONDS)
            while not here.done() and (await self.row()).is_open:
                await asyncio.wait([here], timeout=BRIEF_SECONDS)
            if here.done() and not (here.cancelled() or here.exception()):
                return here.result()
        async for _ in _looks():
            if not (row := await self.client.insist(self.row)).is_open:
                break
        why = f"DBOS ended the run as {row.state}: `revl recover` rolls it back"
        stopped = {"phase": "terminated", "message": why, "report": None}
        return stopped if row.is_terminated else row.output

    async def recover(self) -> "RunLink":
        row = await self.row()
        id = row.recovery_id
        if not row.is_terminated and not await self.client.row(id):
            state = "is still open" if row.is_open else "ended by itself"
            raise Refused(f"it {state}; only a terminated run is recovered")
        return await self._started(row.name, id, row, {"recovers": row.id})

    async def _started(self, name: str, id: str, row: Row, given: Json) -> "RunLink":
        with suppress(error.DBOSWorkflowIDInUseError):
            await start(self.client, name, id, row.input["queue"], given)
        link = RunLink(self.client, id)
        link.patience = self.patience
        return link

    async def _send(self, name: str, payload: Json) -> str:
        if size_of(payload) > MAX_PAYLOAD_BYTES:
            raise ValueError(f"a message may have {MAX_PAYLOAD_BYTES:,} bytes")
        if not (await self.row()).is_open:
            raise Refused("the run has ended")
        key = f"{time.time_ns()}-{uuid4().hex}"
        await self.client.send(self.id, key, name, payload)
        return key

    async def _saved_status(self, last: int) -> Json:
        saved = await self.client.checkpoints(self.id, last=last)
        found = (
            part["status"] for part in reversed(saved.values()) if "status" in part
        )
        return next(found, None)

    async def _stopped_status(self, row: Row) -> Json:
        status = await self._saved_status(1) or await self._replayed_status(row)
        recovery = await self.client.row(row.recovery_id)
        blank = _blank(row, "terminated")
        return status_after_stop(blank, status, recovery.id if recovery else None)

    async def _replayed_status(self, row: Row) -> Json:
        id = f"{row.id}:status:{row.closed_at}"
        await self._started(INSPECT, id, row, {"name": row.name, "input": row.input})
        async for _ in _looks(self.patience):
            if (answer := await self.client.row(id)) and not answer.is_open:
                return answer.output or {}
        raise NoWorker(f"no worker answered for `{self.id}`")


async def _looks(seconds: float | None = None) -> AsyncIterator[None]:
    """At once, and then ever less often, for that long."""
    pause, began = FIRST_PAUSE_SECONDS, time.monotonic()
    while seconds is None or time.monotonic() < began + seconds:
        yield
        await asyncio.sleep(pause)
        pause = min(pause * 1.5, LONGEST_PAUSE_SECONDS)


def _outcome(output: Json) -> Outcome[Json]:
    phase, report = output["phase"], output["report"]
    if phase == "completed":
        return Outcome(phase, True, report, output["result"])
    reasons = [entry["reason"] for entry in report["outstanding"]] if report else []
    return Outcome(phase, "unfinished" in reasons, report)


def _blank(row: Row, phase: str) -> dict[str, Json]:
    return blank_status(row.name.removeprefix(PREFIX), row.id, row.input["run"], phase)
