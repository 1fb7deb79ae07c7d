"""What the rules of a run need from an engine: calls, timers, messages, a clock, room.

The rules use only this interface and asyncio's own primitives. So a run repeats itself
exactly if its engine gives it the same answers in the same order.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, Protocol

from .calls import Call
from .room import Room
from .wire import Json

# Changes to the rules that add or drop calls. See `Engine.follows`.
FINISHING = "revl-finishing"
LIMITS = "revl-limits"
LATE_STOP = "revl-late-stop"
LATE_MESSAGE = "revl-late-message"
FINALLY_ORDER = "revl-finally-order"
CALLEE_ROLLBACK = "revl-callee-rollback"
DECLARED_ID = "revl-declared-id"


@dataclass(frozen=True, kw_only=True)
class Round:
    """Some attempts of one call, which the engine makes until one of them succeeds."""

    call: Call[Any]
    id: str
    """`<step>:<purpose>`, and then `@<run id>` if the step is another run's."""
    at: str | None = None
    timeout: timedelta
    """Of each attempt."""
    attempts: int | None
    first_pause: timedelta
    longest_pause: timedelta
    """Pauses between attempts double up to this."""
    window: timedelta | None = None
    """No attempt starts later than this from now."""
    local: bool = False
    """It is safe to run again, so the engine need not record it before going on."""
    queue: str | None = None
    """The one machine that may take it, by the name that `LOCATE` gave."""
    waits_for_host: bool = False
    """A worker without the host does not end the round."""
    is_cancellable: bool = False
    """If the run is cancelled before the first attempt, end with `NOT_STARTED`."""
    start_deadline: datetime | None = None
    """If the first attempt has not started by this time, end with `NOT_STARTED`."""


FailureKind = Literal[
    "rejected", "failed", "bad-reply", "too-large", "missing", "closed", "stopped"
]


@dataclass(frozen=True)
class Failure:
    """How a round ended without a reply.

    `missing`: no worker has the host. `closed`: the window ended. `stopped`: the run
    asked for no more attempts.
    """

    kind: FailureKind
    message: str
    error: BaseException | None = None
    is_final: bool = False
    """The host said that another attempt is of no use."""
    attempts: int = 1
    """How many attempts may have reached a host, at least."""
    first_at: datetime | None = None
    """When the first of them started, if the engine knows."""
    is_reported: bool = False
    """Each attempt's host is known to have ended, or to have given its request up."""
    is_first: bool = False
    """No attempt of this round can have come before the one that failed."""


NOT_STARTED = Failure(
    "stopped", "the run stopped before the call started", is_final=True, attempts=0
)


class Pending(Protocol):
    async def outcome(self) -> Json | Failure:
        """The reply in the wire format, or why there is none."""

    def stop(self) -> None:
        """Start no further attempt. One that is running still ends by itself."""


class Timer(Protocol):
    def cancel(self) -> None: ...


class Refused(Exception):
    """An operator's request is turned away, and has changed nothing."""


class WorkerError(Exception):
    """This worker cannot go on with the run. That is no reason to roll it back."""


@dataclass(frozen=True)
class Update:
    check: Callable[[Sequence[Json]], None]
    """Raises `Refused`, and changes nothing."""
    apply: Callable[[Sequence[Json]], Awaitable[Json]]


class Listener(Protocol):
    """What an engine passes its messages on to."""

    @property
    def queries(self) -> Mapping[str, Callable[..., Json]]:
        """They change nothing."""

    @property
    def updates(self) -> Mapping[str, Update]: ...

    def signal(self, name: str, args: Sequence[Json], size: int) -> None: ...

    def notice_cancel(self) -> None:
        """Call this once `Engine.is_cancelled` has become true."""


class Engine(Protocol):
    """One run's view of its engine."""

    workflow_id: str
    run_id: str
    original_run_id: str
    """Differs from `run_id` if an operator restarted the run from an earlier point."""
    room: Room

    @property
    def is_cancelled(self) -> bool: ...

    def now(self) -> datetime: ...

    def start(self, round: Round) -> Pending: ...

    def start_timer(self, delay: timedelta, fire: Callable[[], None]) -> Timer: ...

    def listen(self, listener: Listener) -> None: ...

    def follows(self, change: str) -> bool:
        """False only in a run that passed this point before the rules had `change`."""

    def flag(self, needs: list[Json]) -> None:
        """Make the run findable by what it needs from a person. Empty: nothing."""

    def show(self, text: str) -> None:
        """Describe the run in the engine's own console."""

    def count(self, metric: str, amount: int, labels: Mapping[str, str]) -> None: ...

    def warn(self, message: str) -> None: ...
