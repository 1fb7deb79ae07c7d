"""Showing a world what a workflow waits for, and passing on what it does about that."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Container, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Protocol

from revl import ir
from revl.codegen.options import TEST_CLOCK
from revl.engine import Hold, Outcome, Request, Session, Wait, World
from revl.ir import Json
from revl.operating import Refused

from .protocol import DECIDE, DISMISS, RESOLVE, RETRY, SKIP

MAX_OPEN_RUNS = 24
"""More would queue behind each other for long enough to trip a short timeout."""
FIRST_POLL_SECONDS = 0.05
LAST_POLL_SECONDS = 0.4
SHORT_CLOCK = "2s"
UNCAPPED_CLOCK = "36500d"


def emit_for_tests(session: Session) -> Path:
    clock = SHORT_CLOCK if session.short_timeouts else UNCAPPED_CLOCK
    return session.emit({TEST_CLOCK.name: clock})


class Channel(Protocol):
    """Each returns once the run has it, and does nothing to a run that has ended."""

    async def status(self) -> Json: ...

    async def request(self, name: str, request: Json) -> None:
        """Raises `Refused`."""

    async def signal(self, name: str, payload: Json) -> None: ...

    async def cancel(self) -> None: ...


class WorkflowRun:
    """What a world can do to one workflow, which was emitted with a test clock."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.has_held = asyncio.Event()

    async def cancel(self) -> None:
        await self.channel.cancel()

    async def pass_deadline(self) -> None:
        await self.signal(SKIP, "deadline")

    async def expire(self, wait: Wait) -> None:
        await self.signal(SKIP, wait.step)

    async def decide(self, wait: Wait, *, approve: bool, by: str, note: str) -> None:
        decision = {"gate": wait.name, "approve": approve, "by": by, "note": note}
        await self.channel.request(DECIDE, decision)

    async def signal(self, name: str, payload: Json) -> None:
        await self.channel.signal(name, payload)

    async def end_retries(self, step: str) -> None:
        await self.signal(SKIP, step)

    async def retry(self, hold: Hold, *, by: str) -> None:
        await self._order(RETRY, hold, by=by)

    async def dismiss(self, hold: Hold, *, by: str) -> None:
        await self._order(DISMISS, hold, by=by)

    async def resolve(
        self, hold: Hold, *, applied: bool, result: Json, by: str
    ) -> None:
        await self._order(RESOLVE, hold, by=by, applied=applied, result=result)

    async def _order(self, update: str, hold: Hold, **fields: Json) -> None:
        order = {"step": hold.step, "note": "", **fields}
        await self.channel.request(update, order)


class Worlds:
    """Hands each call to the world of the run that made it."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[World, WorkflowRun]] = {}
        self._room = asyncio.Semaphore(MAX_OPEN_RUNS)

    @asynccontextmanager
    async def open(
        self, workflow_id: str, world: World, channel: Channel
    ) -> AsyncIterator[WorkflowRun]:
        """Wait for room for one more run, which is to start and end in the block."""
        run = WorkflowRun(channel)
        async with self._room:
            self._open[workflow_id] = world, run
            try:
                yield run
            finally:
                del self._open[workflow_id]

    async def answer(self, workflow_id: str, request: Request) -> Json:
        world, run = self._open[workflow_id]
        return await world.answer(request, run)

    async def record_residue(self, workflow_id: str, report: Json) -> None:
        world, run = self._open[workflow_id]
        if report["phase"] == "holding":
            run.has_held.set()
        await world.record_residue(report)


async def attend(component: ir.Component, run: WorkflowRun, world: World) -> Outcome:
    """Show the world each wait and hold. Returns only if the run refuses an answer."""
    if not component.reached(ir.Wait):
        await run.has_held.wait()
    forks = component.reached(ir.Parallel) or any(
        loop.limit for loop in component.reached(ir.For)
    )
    waits: dict[str, asyncio.Task[None]] = {}
    holds: dict[str, asyncio.Task[None]] = {}
    pause = FIRST_POLL_SECONDS
    try:
        while True:
            await asyncio.sleep(pause)
            answered, settled = _done(waits), _done(holds)
            status = await run.channel.status()
            pause = min(2 * pause, LAST_POLL_SECONDS)
            for wait in _new_waits(status, waits, answered if forks else None):
                waits[wait.step] = asyncio.create_task(world.attend(wait, run))
                pause = FIRST_POLL_SECONDS
            for item in status["held"]:
                step = item["step"]
                if not item["retryingUntil"] and (step not in holds or step in settled):
                    hold = Hold(
                        kind=item["kind"], step=step, at=item["at"], call=item["call"]
                    )
                    holds[step] = asyncio.create_task(world.operate(hold, run))
                    pause = FIRST_POLL_SECONDS
    except Refused as refusal:
        why = f"the workflow refused an answer that it had asked for: {refusal}"
        return Outcome(status="broken", message=why)
    finally:
        tasks = [*waits.values(), *holds.values()]
        for task in tasks:
            task.cancel()
        # An SDK may turn the cancel of an update into an error, to be collected.
        await asyncio.gather(*tasks, return_exceptions=True)


def _done(tasks: dict[str, asyncio.Task[None]]) -> set[str]:
    done = {step for step, task in tasks.items() if task.done()}
    for step in done:
        tasks[step].result()  # The world's own errors belong to our caller.
    return done


def _new_waits(
    status: Json, shown: Container[str], answered: set[str] | None
) -> Iterator[Wait]:
    """`answered` is None if no branches run side by side."""
    seen: set[str] = set()
    for item in status["waits"]:
        is_new = item["step"] not in shown
        if answered is not None and item["kind"] == "signal":
            # A branch can take a signal that was meant for another. So they take
            # turns, and one that is still waiting is shown again.
            is_new |= item["step"] in answered
            is_new &= item["name"] not in seen
            seen.add(item["name"])
        if is_new:
            fields = status["gate"]["fields"] if item["kind"] == "approval" else None
            place = {key: item[key] for key in ("kind", "step", "at", "name")}
            yield Wait(**place, fields=fields)


async def first_outcome(*watches: Awaitable[Outcome]) -> Outcome:
    tasks = [asyncio.ensure_future(watch) for watch in watches]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
