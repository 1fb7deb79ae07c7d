"""Telling the sink what a run has left. A sink that is down delays nothing for long."""

from __future__ import annotations

import asyncio
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from .calls import FIRST_PAUSE, LONGEST_PAUSE, RESIDUE_SINK, Call, Crossing
from .engine import LIMITS, Failure, Pending, Round
from .report import LISTS, PAGE_BYTES, fitted, pages, with_short_values
from .reporting import report_of
from .wire import IGNORED, Json, size_of

if TYPE_CHECKING:
    from .run import Run

SINK: Crossing[..., Any] = Crossing(
    RESIDUE_SINK, (), (), IGNORED, timedelta(minutes=1), None
)
WINDOW = timedelta(minutes=20)
SHORT_VALUE_BYTES = 100


class Sink:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._turn = asyncio.Lock()
        self._asked = self._told = 0
        self._phase = ""
        self._retries: asyncio.Task[None] | None = None
        self._pending: Pending | None = None
        self._is_outdated = False

    async def tell(self, phase: str, *, local: bool = False) -> None:
        """Make one attempt. A report with anything outstanding is retried meanwhile."""
        self._asked = number = self._asked + 1
        self._phase = phase
        async with self._turn:
            if self._told >= number:
                return  # A report that was made since has said it all.
            self._told = self._asked
            self.stop()
            await self.wait()
            run = self._run
            report = report_of(run, self._phase)
            has_residue = bool(report["outstanding"])
            end = run.engine.now() + run.settings.hurried(WINDOW)
            failed = []
            for page in self._pages(report):
                failure = await self._send(page, 1, WINDOW, local and not has_residue)
                if failure:
                    run.engine.warn(f"{run.name}: the residue sink failed")
                    if failure.kind != "missing" and not failure.is_final:
                        failed.append(page)
            if failed and has_residue and not run.holds.must_end and run.finishes():
                self._is_outdated = False
                self._retries = run.spawn(self._retry(failed, end))

    def stop(self) -> None:
        self._is_outdated = True
        if self._retries and self._pending:
            self._pending.stop()

    async def wait(self) -> None:
        if self._retries:
            await self._retries
            self._retries = None

    async def _retry(self, failed: list[Json], end: datetime) -> None:
        run = self._run
        for page in failed:
            left = end - run.engine.now()
            has_room = run.room.report_bytes() >= size_of(page)
            if self._is_outdated or left <= timedelta(0) or not has_room:
                return
            await self._send(page, None, left, False)

    async def _send(
        self, page: Json, attempts: int | None, window: timedelta, local: bool
    ) -> Failure | None:
        settings = self._run.settings
        self._pending = self._run.engine.start(
            Round(
                call=Call(SINK, [page]),
                id="residue",
                timeout=settings.timeout(SINK.timeout),
                attempts=attempts,
                first_pause=settings.hurried(FIRST_PAUSE),
                longest_pause=settings.hurried(LONGEST_PAUSE),
                window=window,
                local=local,
            )
        )
        outcome = await self._pending.outcome()
        self._pending = None
        return outcome if isinstance(outcome, Failure) else None

    def _pages(self, report: Json) -> list[Json]:
        run = self._run
        room, size = run.room.report_bytes(), size_of(report)
        if size <= min(room, PAGE_BYTES):
            return [report]
        if not run.engine.follows(LIMITS):
            return pages(_as_first_released(report))
        if size > room:
            report = with_short_values(report, SHORT_VALUE_BYTES)
        return pages(report if size_of(report) <= room else fitted(report))


def _as_first_released(report: Json) -> Json:
    """An earlier run must send as many pages on replay, so they must be as large."""
    added = {"id", "run", "phase", "unread", "step", "stepId", "key", "reversed"}

    def earlier(record: Json) -> Json:
        return {name: value for name, value in record.items() if name not in added}

    lists = [name for name in LISTS if name in report and name != "operator"]
    return earlier(report | {name: list(map(earlier, report[name])) for name in lists})
