"""One branch of a run as the world meets it: its clock, and what can be done to it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from revl.engine import Hold, Wait
from revl.ir import Json
from revl.model import wire
from revl.model.builtins import Value
from revl.model.state import CANCELLED, DEADLINE, Cause, RunState

T = TypeVar("T")


class Order(NamedTuple):
    """What an operator has said about a held call."""

    action: str
    by: str
    applied: bool = False
    result: Json = None


class Branch:
    """Calls take no time. Only timeouts, pauses and waits move the clock."""

    def __init__(self, state: RunState, now_ms: int = 0) -> None:
        self.state = state
        self.now_ms = now_ms
        self.was_interrupted = False
        """The world cancelled the run, or passed its deadline, from this branch."""
        self.awaited: dict[str, list[Value]] = {}
        """A signal sent to a branch's own wait is offered to that wait first."""
        self.orders: dict[str, Order] = {}

    def advance(self, milliseconds: int) -> None:
        if not self.state.observed:
            self.now_ms += max(milliseconds, 0)

    async def in_lanes(
        self,
        items: Iterable[T],
        lanes: int,
        work: Callable[["Branch", T], Awaitable[bool]],
    ) -> None:
        """Start `items` in order, each lane until `work` is false or none is left."""
        waiting = iter(items)

        async def drive(branch: Branch) -> None:
            for item in waiting:
                if not await work(branch, item):
                    break

        if lanes == 1:
            return await drive(self)
        branches = [Branch(self.state, self.now_ms) for _ in range(lanes)]
        await asyncio.gather(*map(drive, branches))
        self.now_ms = max(branch.now_ms for branch in (self, *branches))
        self.was_interrupted |= any(branch.was_interrupted for branch in branches)

    # What follows is `engine.HoldingRun`.

    async def cancel(self) -> None:
        self._interrupt(CANCELLED)

    async def pass_deadline(self) -> None:
        if self.state.deadline_ms is not None:
            self._interrupt(DEADLINE)

    async def expire(self, wait: Wait) -> None:
        self.state.expired.add(wait.step)
        self.state.wake()

    async def decide(self, wait: Wait, *, approve: bool, by: str, note: str) -> None:
        self.state.decisions.setdefault(wait.step, (approve, {"by": by, "note": note}))
        self.state.wake()

    async def signal(self, name: str, payload: Json) -> None:
        if type_ := self.state.component.signals.get(name):
            inbox = self.awaited.get(name, self.state.signals[name])
            with suppress(wire.TypeMismatch):
                inbox.append(wire.decode(type_, payload))
            self.state.wake()

    async def end_retries(self, step: str) -> None:
        self.state.out_of_retries.add(step)

    async def retry(self, hold: Hold, *, by: str) -> None:
        self.orders[hold.step] = Order("retry", by)

    async def dismiss(self, hold: Hold, *, by: str) -> None:
        self.orders[hold.step] = Order("dismiss", by)

    async def resolve(
        self, hold: Hold, *, applied: bool, result: Json, by: str
    ) -> None:
        self.orders[hold.step] = Order("resolve", by, applied, result)

    def _interrupt(self, cause: Cause) -> None:
        self.was_interrupted = True
        self.state.requested.add(cause)
        self.state.wake()
