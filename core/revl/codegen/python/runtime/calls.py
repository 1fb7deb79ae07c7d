"""Crossings, and the calls that a saga makes of them."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, Literal, ParamSpec, TypeVar

from .wire import Codec, Json, size_of

P = ParamSpec("P")
R = TypeVar("R")

RESIDUE_SINK = "revl:recordResidue"
LOCATE = "revl:locate:"
"""With a scope's name after it, asks a worker for the name of its own queue."""
COUNT_SIGNALS = "revl:countSignals"
"""Given a signal name and a time, counts the run's signals received before it."""

# Failure types by which a worker tells the workflow what happened to a call.
REJECTED = "Rejected"
TIMED_OUT = "TimedOut"
BAD_REPLY = "BadReply"
TOO_LARGE = "PayloadsTooLarge"
WINDOW_CLOSED = "WindowClosed"
NOT_FOUND = "NotFoundError"
RUN_CANCELLED = "RunCancelled"
FIRST_ATTEMPT = {"revlFirstAttempt": True}
"""The detail that marks a rejection before which no attempt can have committed."""

Purpose = Literal["do", "undo", "read", "lookup", "abort"]
"""What a call is to its step. `abort` is the call of an `on abort`."""

FIRST_PAUSE = timedelta(seconds=1)
LONGEST_PAUSE = timedelta(seconds=30)


def step_id(run_id: str, step: str) -> str:
    return f"{run_id}:{step}"


def step_key(run_id: str, step: str, purpose: str) -> str:
    """A lookup gets its forward's key, and `on abort` counts as a forward."""
    direction = purpose if purpose in ("undo", "read") else "do"
    return f"{step_id(run_id, step)}:{direction}"


@dataclass(frozen=True, kw_only=True)
class Retry:
    first: int
    """The attempts of the first round, after which an owed call holds the run."""
    attempts: int | None = None
    """The attempts in all, if they are counted."""
    window: timedelta | None = None
    """No attempt starts later than this after the first."""
    every: timedelta | None = None
    """The pause between attempts. Without it, pauses double up to 30 s."""

    def pause(self, attempts_made: int) -> timedelta:
        doublings = min(max(attempts_made - 1, 0), 5)
        return self.every or min(FIRST_PAUSE * (1 << doublings), LONGEST_PAUSE)


@dataclass(frozen=True, eq=False)
class Crossing(Generic[P, R]):
    """A service method or an extern. Calling it only builds a `Call`."""

    name: str
    host: Sequence[str]
    """The attributes that lead from the hosts to its function."""
    params: Sequence[Codec[Any]]
    reply: Codec[R]
    timeout: timedelta
    retry: Retry | None
    """None means at most once."""
    owed_retry: Retry | None = None
    """Applies instead where the run cannot end well without the call."""
    reasks: int = 0
    """Further asks after a reply that does not fit its type."""
    key: int | None = None
    """The position of the parameter on which the provider drops repeats."""
    keyed: bool = False
    """A key is what makes it safe to repeat, and providers forget keys in time."""
    fenced: bool = False
    reverses: Sequence[str] = ()
    """Of a fenced inverse: the names of the forwards that it reverses."""
    settles: timedelta | None = None
    """No request lands later than this after its host gave it up."""
    scope: str | None = None
    """All of a run's calls in one scope go to one machine."""

    def __call__(self, *args: P.args, **_: P.kwargs) -> "Call[R]":
        return self.call(args)

    def call(self, args: Sequence[object]) -> "Call[R]":
        pairs = zip(self.params, args, strict=True)
        return Call(self, [codec.encode(arg) for codec, arg in pairs])

    def from_result(
        self, arguments: Callable[[Any], list[Any] | Awaitable[list[Any]]]
    ) -> "LateCall":
        return LateCall(self, arguments)


class Call(Generic[R]):
    """A crossing with its arguments, fixed and in the wire format."""

    def __init__(self, crossing: Crossing[..., R], args: list[Json]) -> None:
        self.crossing = crossing
        self.name = crossing.name
        self.args = args
        self.size = size_of(args)


@dataclass(frozen=True)
class LateCall:
    """An inverse whose arguments need its forward's result."""

    crossing: Crossing[..., Any]
    arguments: Callable[[Any], list[Any] | Awaitable[list[Any]]]
