"""What can go wrong with a call or a wait, and where to make it happen."""

from enum import StrEnum
from typing import NamedTuple

from revl.durations import format_duration
from revl.engine import Request, Wait


class Failure(StrEnum):
    """Each value is what `--fail CALL=FAULT` takes."""

    REJECTED = "rejected"
    FAILS = "fails"
    COMMITS_THEN_FAILS = "commits-then-fails"
    FAILS_ONCE = "fails-once"
    """The first attempt commits and fails. Any other succeeds."""
    REJECTED_ON_RETRY = "rejected-on-retry"
    """The first attempt commits and fails, so the rejection of the next is no proof."""
    DOWN_FOR = "down-for"
    """Attempts fail until the pauses between them add up to the outage."""
    TIMES_OUT = "times-out"
    """The first attempt gets no answer and lands after the run. Any other fails."""
    LANDS_LATE = "lands-late"
    """Every attempt fails, and the first lands as late as `settles` allows."""
    LATE_DUPLICATE = "late-duplicate"
    """The first attempt fails and lands after the run. The retry meets a cancel."""
    BAD_REPLY = "bad-reply"
    LOST_REJECTION = "lost-rejection"
    """The host gets arguments that it should reject, and its answer is lost."""
    FAILS_IN_SECOND_RUN = "fails-in-second-run"
    """As `FAILS`, after another run with the same input has used the same hosts."""
    CANCELLED = "cancelled"
    DEADLINE = "deadline"
    DENIED = "denied"
    EXPIRES = "expires"


INTERRUPTIONS = (Failure.CANCELLED, Failure.DEADLINE)
OF_WAITS = (Failure.DENIED, Failure.EXPIRES, *INTERRUPTIONS)
OF_CALLS = tuple(each for each in Failure if each not in OF_WAITS) + INTERRUPTIONS
HOST_PROBES = (Failure.LOST_REJECTION, Failure.FAILS_IN_SECOND_RUN)
"""These test a host's evidence, and leave more in its world than the run has done."""

PHRASES = {
    Failure.REJECTED: "is rejected",
    Failure.FAILS: "fails before committing",
    Failure.COMMITS_THEN_FAILS: "commits, then fails",
    Failure.FAILS_ONCE: "fails once",
    Failure.REJECTED_ON_RETRY: "is rejected on a retry",
    Failure.DOWN_FOR: "is down for",
    Failure.TIMES_OUT: "times out, lands late",
    Failure.LANDS_LATE: "fails, lands late",
    Failure.LATE_DUPLICATE: "lands after its retry",
    Failure.BAD_REPLY: "gives a bad reply",
    Failure.LOST_REJECTION: "loses a rejection",
    Failure.FAILS_IN_SECOND_RUN: "fails in a second run",
    Failure.CANCELLED: "meets a cancel",
    Failure.DEADLINE: "meets the deadline",
    Failure.DENIED: "is denied",
    Failure.EXPIRES: "expires",
}


def suffix_of(direction: str) -> str:
    """What follows a step's id to name one of its calls. Its main call has none."""
    return f":{direction}" if direction in ("undo", "lookup") else ""


class Injection(NamedTuple):
    name: str
    """A call, a gate, a signal, or `sleep`."""
    failure: Failure
    step: str | None = None
    """None for every call or wait that has that name."""
    suffix: str = ""
    outage_ms: int = 0

    def __str__(self) -> str:
        """As `--fail` takes it."""
        step = f"@{self.step}{self.suffix}" if self.step else ""
        return f"{self.name}{step}={self.failure}{self._outage(':')}"

    @property
    def phrase(self) -> str:
        return f"{self.name} {PHRASES[self.failure]}{self._outage(' ')}"

    def hits(self, request: Request) -> bool:
        site = request.step, suffix_of(request.direction)
        return (
            self.name == request.call
            and (self.step is None or (self.step, self.suffix) == site)
            and self.failure in OF_CALLS
        )

    def ends(self, wait: Wait) -> bool:
        return (
            self.name == (wait.name or wait.kind)
            and self.step in (None, wait.step)
            and self.failure in OF_WAITS
        )

    def _outage(self, separator: str) -> str:
        return f"{separator}{format_duration(self.outage_ms)}" if self.outage_ms else ""


Scenario = tuple[Injection, ...]
"""The last is the one under test. Those before it lead the run there."""
