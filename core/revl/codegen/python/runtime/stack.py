"""What a run has done to the world, and what has become of each of those steps."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from .calls import Crossing
from .delivery import Delivery
from .room import Reserve

if TYPE_CHECKING:
    from .holds import Hold

T = TypeVar("T")

InverseKind = Literal["undo", "compensate", "finally", "none"]

ENTRY_BYTES = 500
LOST = "a worker that was lost may have begun it"


class State(Enum):
    REGISTERED = "registered"
    """Its forward has not started, or it has none."""
    CALLING = "calling"
    APPLIED = "applied"
    FAILED = "failed"
    REJECTED = "rejected"
    """Its forward applied nothing, so there is nothing to reverse."""
    WAITING = "waiting"
    """Its inverse must wait for a newer one."""
    REVERSING = "reversing"
    OWED = "owed"
    """Its inverse has failed, or was not called."""
    REVERSED = "reversed"
    DISMISSED = "dismissed"
    """An operator has dealt with it, so its inverse must never be called again."""


UNREVERSED = (State.WAITING, State.OWED, State.DISMISSED)
_DRAINED = {State.WAITING, State.REVERSING, State.OWED}
_MOVES = {
    State.REGISTERED: {State.CALLING, *_DRAINED},
    State.CALLING: {State.APPLIED, State.FAILED, State.REJECTED},
    State.APPLIED: _DRAINED,
    State.FAILED: _DRAINED,
    State.REJECTED: set(),
    # A recovery puts back an inverse that had not started.
    State.WAITING: {State.REVERSING, State.REGISTERED},
    State.REVERSING: {State.REVERSED, State.OWED, State.REGISTERED},
    State.OWED: {State.REVERSED, State.OWED, State.DISMISSED},
    State.DISMISSED: set(),
    State.REVERSED: set(),
}


class Problem(NamedTuple):
    reason: Literal["inverse-failed", "budget-expired", "held"]
    message: str


BEHIND_PIVOT = Problem("held", "nobody knows whether the pivot went through")


@dataclass(eq=False)
class Group:
    """Steps whose inverses are all registered before the first of them starts."""

    is_open: bool
    """Its calls may run locally, so a lost worker may have made any of them."""
    takes_turns: bool = False
    """Its other calls wait for the first, so that they can be local."""
    first_ended: asyncio.Event | None = None


@dataclass(eq=False, kw_only=True)
class Entry:
    """One step. It is on the stack from before its forward starts."""

    step: str
    at: str
    kind: InverseKind | None
    forward_crossing: Crossing[..., Any] | None
    inverse_crossing: Crossing[..., Any] | None
    forward: Delivery[Any] | None = None
    inverse: Delivery[Any] | None = None
    """None until, or unless, the result that its arguments need arrives."""
    keep: str | None = None
    group: Group | None = None
    is_open_pivot: bool = False
    """It is a pivot, and the run has yet to decide which way to go from it."""
    pivot: Entry | None = None
    """The pivot that commits it, once that has started."""

    is_committed: bool = False
    is_deferred: bool = False
    """It is a `finally` whose callee has returned, leaving a newer inverse."""
    state: State = State.REGISTERED
    problem: Problem | None = None
    unknown: str | None = None
    """A reason for doubt that its forward's attempts do not show."""
    hold: Hold | None = None
    reserved: Reserve = field(default_factory=Reserve)

    def move(self, state: State, problem: Problem | None = None) -> None:
        assert state in _MOVES[self.state], (self.state, state)
        self.state, self.problem = state, problem

    @property
    def is_fenced(self) -> bool:
        pair = (self.forward_crossing, self.inverse_crossing)
        return all(crossing and crossing.fenced for crossing in pair)

    @property
    def is_behind_doubt(self) -> bool:
        """Nobody knows whether the pivot that would commit it went through."""
        return bool(self.inverse_crossing and self.pivot and self.pivot.doubt)

    @property
    def doubt(self) -> str | None:
        """Why the world may hold an effect of it that the run has not reversed."""
        return self.get_doubt(is_reversed=self.state is State.REVERSED)

    def get_doubt(self, *, is_reversed: bool) -> str | None:
        forward = self.forward
        if self.kind == "none" or self.state is State.REJECTED:
            return None
        if self.unknown or not forward:
            return self.unknown
        if forward.discarded and not forward.crossing.fenced:
            return "a reply that did not fit its type was discarded"
        if not (forward.failure and forward.may_have_applied):
            return None
        if is_reversed and (self.is_fenced or forward.is_settled):
            return None
        return forward.failure.message or "it failed"

    @property
    def is_irreversible(self) -> bool:
        stands = self.state is State.APPLIED and not self.is_committed
        return stands and not self.inverse_crossing and self.kind != "none"

    @property
    def is_left(self) -> bool:
        """After a drain, whether a report would have to name it."""
        return bool(self.problem or self.doubt or self.is_irreversible)

    def needed_room(self) -> Reserve:
        if self.state is State.REJECTED:
            return Reserve()
        if self.state is State.REVERSED and not self.doubt:
            return Reserve(report_bytes=ENTRY_BYTES)
        size = self.inverse.call.size if self.inverse else 0
        reasks = self.inverse.crossing.reasks if self.inverse else 0
        asks = 1 + reasks if self.inverse_crossing else 0
        reported = max(size, self.forward.call.size if self.forward else 0)
        return Reserve(asks, asks * size, reported + ENTRY_BYTES)


@dataclass(eq=False)
class Fork:
    """A parallel group, with a stack for each branch. Or a sub-saga, with one."""

    limit: int
    branches: list[Stack] = field(default_factory=list)


Stack = list[Entry | Fork]


def entries(stack: Stack) -> Iterator[Entry]:
    """Oldest first, and branch by branch."""
    for item in stack:
        if isinstance(item, Entry):
            yield item
        else:
            for branch in item.branches:
                yield from entries(branch)


def retain(stack: Stack, wanted: Callable[[Entry], bool]) -> None:
    stack[:] = [item for item in stack if isinstance(item, Fork) or wanted(item)]
    for item in stack:
        if isinstance(item, Fork):
            for branch in item.branches:
                retain(branch, wanted)


async def in_lanes(
    items: Iterable[T], lanes: int, work: Callable[[T], Awaitable[None]]
) -> None:
    """Do `work` for each item, starting them in order and `lanes` at a time."""
    remaining = iter(items)

    async def lane() -> None:
        for item in remaining:
            await work(item)

    await asyncio.gather(*(lane() for _ in range(lanes)))
