"""The provider that every host calls. It fails as providers do, and keeps the truth.

A request is one line of JSON on a connection of its own, and so is its reply.
"""

import asyncio
import json
import random
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, NamedTuple

from revl.codegen.python.runtime.fence import Fence
from revl.codegen.python.runtime.fence_drivers import SqliteTransaction
from revl.codegen.python.runtime.hosts import Rejected, Step

EFFECTS = ("stock", "card", "window", "aisle", "capture", "parcel")
AFTER_COMMIT = "parcel"

FAILURES = {"error": 2, "lost reply": 2, "late": 2, "no reply": 1, None: 93}
"""Out of 100 requests."""
DECLINES = 0.03
OUTAGES = 0.02
"""The share of calls whose first four requests fail, and whose fifth is late."""
LATEST_SECONDS = 2.0
"""No `settled` request lands later than this after it was sent, whatever the load."""


class Request(NamedTuple):
    variant: str
    method: str
    order: str
    what: str
    id: str
    key: str
    sent: float


class Ledger:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.is_failing = True
        self.applied: Counter[tuple[str, str]] = Counter()
        self.standing: Counter[tuple[str, str]] = Counter()
        self.alerts: dict[str, list[Any]] = defaultdict(list)
        """By order: the reports that the sink got."""
        self.history: dict[str, list[str]] = defaultdict(list)
        self.failures: Counter[str] = Counter()
        self._requests: Counter[str] = Counter()
        self._declined_by_key: dict[str, bool] = {}
        self._serving: set[asyncio.Task[Any] | None] = set()
        self._db = sqlite3.connect(":memory:")
        fence = Fence(self._transaction)
        fence.create_table()
        self._write_fenced = fence(
            lambda request, declines, _: self._write(request, declines)
        )

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[int]:
        """Gives its port. By the time it ends, every late request has landed."""
        server = await asyncio.start_server(self._serve, "127.0.0.1", backlog=1_000)
        try:
            yield server.sockets[0].getsockname()[1]
        finally:
            server.close()
            await asyncio.gather(*filter(None, self._serving))
            self._db.close()

    def note(self, order: str, text: str) -> None:
        self.history[order].append(f"{time.time() % 3600:8.2f} {text}")

    async def _serve(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._serving.add(asyncio.current_task())
        with suppress(ConnectionError):
            if (line := await reader.readline()).endswith(b"\n"):
                message = json.loads(line)
                if report := message.get("report"):
                    self.alerts[report["id"]].append(report)
                    reply: Any = {}
                else:
                    reply = await self._answer(Request(**message), reader, writer)
                if reply is not None:
                    writer.write(json.dumps(reply).encode() + b"\n")
        writer.close()
        self._serving.remove(asyncio.current_task())

    async def _answer(
        self,
        request: Request,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> Any:
        """None if the host gets no reply."""
        failure, declines, pick = self._draw(request)
        if failure:
            self.failures[failure] += 1
        self.note(
            request.order, f"{request.method} {request.what}: {failure or 'sent'}"
        )
        if failure == "error":
            return None
        if failure == "late":
            writer.close()
        await asyncio.sleep(pick * (LATEST_SECONDS if failure == "late" else 0.3))
        if request.variant == "settled" and time.time() > request.sent + LATEST_SECONDS:
            return None
        reply = self._land(request, declines)
        self.note(request.order, f"{request.method} {request.what} landed: {reply}")
        if failure == "no reply":
            await reader.read()
        return None if failure else reply

    def _draw(self, request: Request) -> tuple[str | None, bool, float]:
        """The nth request of a call fares the same in every variant."""
        method = request.method.removesuffix("_without_key")
        self._requests[own := f"{request.order} {method} {request.what}"] += 1
        call = f"{self.seed} {request.order.partition('-')[2]} {method} {request.what}"
        nth = self._requests[own]
        draw = random.Random(f"{call} {nth}")
        [failure] = draw.choices(list(FAILURES), list(FAILURES.values()))
        if nth <= 5 and random.Random(call).random() < OUTAGES:
            failure = "late" if nth == 5 else "error"
        may_decline = method == "apply" and request.what != AFTER_COMMIT
        declines = may_decline and draw.random() < DECLINES
        return failure if self.is_failing else None, declines, draw.random()

    def _land(self, request: Request, declines: bool) -> Any:
        if request.method == "find":
            return {"value": self.applied[request.order, request.what] > 0}
        try:
            if request.variant == "fenced":
                direction: Any = "undo" if request.method == "reverse" else "do"
                step = Step(request.id, direction=direction)
                self._write_fenced(request, declines, step)
            elif request.variant == "bare" or request.method == "apply_without_key":
                self._write(request, declines)
            elif request.key not in self._declined_by_key:
                self._declined_by_key[request.key] = declines
                self._write(request, declines)
            elif self._declined_by_key[request.key]:
                raise Rejected("declined")
        except Rejected as rejection:
            return {"rejected": rejection.message}
        return {}

    def _write(self, request: Request, declines: bool) -> None:
        effect = request.order, request.what
        if declines:
            raise Rejected("declined")
        if request.method != "reverse":
            self.applied[effect] += 1
            self.standing[effect] += 1
        elif self.standing[effect] or request.variant == "fenced":
            # Behind a fence an inverse need not look first, so a repeat would show.
            self.standing[effect] -= 1

    @contextmanager
    def _transaction(self) -> Iterator[SqliteTransaction]:
        with self._db:
            yield SqliteTransaction(self._db)
