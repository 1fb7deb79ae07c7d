"""The steps that a run has started, and the states that each can be in."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

import attrs

from revl import ir
from revl.ir import Construct, Json

if TYPE_CHECKING:
    from revl.model.calls import Call


class State(Enum):
    REGISTERED = auto()
    """Its inverse is on the stack, and its forward has not started."""
    STARTED = auto()
    APPLIED = auto()
    UNKNOWN = auto()
    NOT_APPLIED = auto()
    """A lookup has shown that. Its inverse still runs, if it needs no result."""
    DROPPED = auto()
    """It leaves nothing to reverse or report."""
    COMMITTED = auto()
    """A commit has taken its inverse away."""
    WAITING = auto()
    """Its inverse waits for a newer one that is being retried."""
    RETRYING = auto()
    INVERSE_FAILED = auto()
    BUDGET_EXPIRED = auto()
    HELD = auto()
    """Its inverse was not called, because a later pivot may have gone through."""
    REVERSED = auto()


UNDRAINED = {State.REGISTERED, State.APPLIED, State.UNKNOWN, State.NOT_APPLIED}
RETRIED = {State.WAITING, State.RETRYING}
STUCK = {State.INVERSE_FAILED, State.BUDGET_EXPIRED, State.HELD}

_CALLED = {State.REVERSED, State.RETRYING, State.INVERSE_FAILED}
_DRAINED = _CALLED | STUCK | {State.WAITING}
_NEXT = {
    State.REGISTERED: {State.STARTED, State.DROPPED, *_DRAINED},
    State.STARTED: {State.APPLIED, State.UNKNOWN, State.NOT_APPLIED, State.DROPPED},
    State.APPLIED: {State.COMMITTED, State.DROPPED, *_DRAINED},
    State.UNKNOWN: {State.COMMITTED, State.DROPPED, *_DRAINED},
    State.NOT_APPLIED: {State.DROPPED, *_DRAINED},
    State.REVERSED: {State.DROPPED},
    State.WAITING: _CALLED,
    State.RETRYING: {State.REVERSED, State.INVERSE_FAILED, State.BUDGET_EXPIRED},
    **dict.fromkeys(STUCK, frozenset({State.REVERSED, State.INVERSE_FAILED})),
}


class Doubt(NamedTuple):
    """Why the world may hold a step's effect."""

    message: str
    ends_when_reversed: bool = False


@attrs.define(kw_only=True, eq=False)
class Entry:
    """An action or an `on abort`. It is on the stack before its forward starts."""

    node: ir.Action | ir.OnAbort
    step: str
    at: str
    state: State = State.REGISTERED
    forward: "Call | None" = None
    """None until it starts."""
    inverse: "Call | None" = None
    """None if there is none, or its arguments have not been worked out."""
    doubt: Doubt | None = None
    problem: str | None = None
    """Why its inverse has not reversed it."""
    is_dismissed: bool = False
    is_deferred: bool = False
    """It is a `finally` whose callee has returned, leaving a newer inverse."""

    def become(self, state: State, problem: str | None = None) -> None:
        assert state in _NEXT[self.state], f"{self.state} cannot become {state}"
        self.state, self.problem = state, problem
        if state is State.REVERSED and self.doubt and self.doubt.ends_when_reversed:
            self.doubt = None

    @property
    def inverse_kind(self) -> Construct | None:
        if isinstance(self.node, ir.OnAbort):
            return Construct.COMPENSATE
        return self.node.inverse.kind if self.node.inverse else None

    @property
    def is_finally(self) -> bool:
        return self.inverse_kind is Construct.FINALLY

    @property
    def needs_no_inverse(self) -> bool:
        return isinstance(self.node, ir.Action) and self.node.no_inverse is not None

    @property
    def forward_args(self) -> Json:
        return self.forward.args if self.forward else []


class Fork(NamedTuple):
    """A parallel group with a stack for each branch, or the stack of a sub-saga."""

    branches: list["Stack"]
    limit: int


Stack = list[Entry | Fork]


def entries(stack: Stack) -> Iterator[Entry]:
    """Oldest first, taking a group's branches in order."""
    for item in stack:
        if isinstance(item, Fork):
            for branch in item.branches:
                yield from entries(branch)
        else:
            yield item
