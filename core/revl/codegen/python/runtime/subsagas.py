"""Running another component inside this run."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Self, TypeVar

from .drain import Drain
from .engine import CALLEE_ROLLBACK
from .frame import Abort, Frame
from .holds import Hold
from .pure import Result, err, ok
from .release import release_on_return
from .scope import Scope
from .stack import Fork, Stack, entries

C = TypeVar("C")
R = TypeVar("R")


class SubSagas(Scope):
    async def run(self, callee: Callable[[Self, C], Awaitable[R]], config: C) -> R:
        frame, results = await self._enter(callee, config, is_attempt=False)
        if frame.cause:
            raise frame.cause.with_traceback(None)
        self.checkpoint()
        return results[0]

    async def attempt_run(
        self, callee: Callable[[Self, C], Awaitable[R]], config: C
    ) -> Result[R, str]:
        """If the callee aborts, it alone is rolled back, so long as nothing is left."""
        run = self._run
        frame, results = await self._enter(callee, config, is_attempt=True)
        cause = frame.cause
        if not cause:
            self.checkpoint()
            return ok(results[0])
        if cause.kind == "limit" or self._frame.pending_stop():
            raise cause.with_traceback(None)
        await Drain(run).unwind(frame.stack)
        must_abort = cause in run.unfinished or self._frame.pending_stop()
        holds = [] if must_abort else _find_pending_holds(frame.stack)
        if holds and run.engine.follows(CALLEE_ROLLBACK):
            await self._wait_for_rollback(holds, cause)
        if cause in run.unfinished or any(e.is_left for e in entries(frame.stack)):
            raise cause.with_traceback(None)
        run.drop(frame.stack, lambda _: True)
        self.checkpoint()
        return err(cause.message)

    async def _enter(
        self, body: Callable[[Self, C], Awaitable[R]], config: C, *, is_attempt: bool
    ) -> tuple[Frame, list[R]]:
        self.checkpoint()
        run = self._run
        frame = Frame(run, self._frame, is_attempt=is_attempt)
        self._stack.append(Fork(1, [frame.stack]))
        callee = type(self)(run, frame, frame.stack)
        callee._caller_step, callee._caller_at = f"{self._step}/", f"{self._at} > "
        results = []
        run.frames[frame] = None
        with callee.stopping_on_error():
            results.append(await body(callee, config))
            callee.checkpoint()
        del run.frames[frame]
        if not frame.cause:
            await release_on_return(run, frame.stack)
        return frame, results

    async def _wait_for_rollback(self, holds: list[Hold], cause: Abort) -> None:
        """Wait for the callee's inverses that are retried or held."""
        run = self._run
        run.setback = run.setback or cause
        await run.holds.announce()
        for hold in holds:
            hold.on_end = run.wake
            while not (hold.ending or self._frame.pending_stop()):
                await run.wait_for_change()
        if run.is_abandoned:
            await asyncio.Future()  # The run's own rollback has taken over this stack.
        self.checkpoint()


def _find_pending_holds(stack: Stack) -> list[Hold]:
    """The open holds in `stack`, or none if it has other outstanding entries."""
    holds = []
    for entry in entries(stack):
        hold = None if entry.hold and entry.hold.ending else entry.hold
        if entry.get_doubt(is_reversed=True) if hold else entry.is_left:
            return []
        if hold:
            holds.append(hold)
    return holds
