"""What a worker knows of a call's earlier attempts, and whether it may make another.

The server hands each attempt the last heartbeat of the one before. A note at the end of
that heartbeat carries what is known, and the same note ends every failure.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self

from temporalio import activity

from revl.codegen.python.runtime.calls import Crossing
from revl.codegen.python.runtime.wire import Json

SAME_MOMENT = timedelta(milliseconds=50)


@dataclass(frozen=True)
class Attempt:
    info: activity.Info
    is_first: bool
    """No host can have seen this call before."""
    first_ms: int
    """When the first attempt started, or a time before that."""
    follows_reports: bool
    """Every earlier attempt is known to have ended."""

    @classmethod
    def current(cls) -> Self:
        info = activity.info()
        _, note = split_note(info.heartbeat_details)
        is_next = note.get("attempt") == info.attempt - 1
        if note:
            is_first = is_next and note.get("tried") is False
        else:
            # An operator's reset counts from 1 again, but is scheduled anew. A local
            # call counts from 1 again after its worker dies.
            delay = info.current_attempt_scheduled_time - info.scheduled_time
            is_first = info.attempt == 1 and delay <= SAME_MOMENT and not info.is_local
        if is_first:
            return cls(info, True, _milliseconds(info.started_time), True)
        first = note.get("first", _milliseconds(info.scheduled_time))
        return cls(info, False, first, is_next and note.get("reported") is True)

    def note(self, *, has_ended: bool, **more: bool) -> Json:
        facts = {
            "attempt": self.info.attempt,
            "first": self.first_ms,
            "reported": has_ended and self.follows_reports,
        }
        return {"revl": facts | more}

    def is_past_window(self, crossing: Crossing[..., Any]) -> bool:
        """By the server's clock, which also counts the time that no worker was up."""
        info = self.info
        window = crossing.retry and crossing.retry.window
        age = timedelta(milliseconds=_milliseconds(info.started_time) - self.first_ms)
        if window and age > window and (info.attempt > 1 or not info.is_local):
            return True
        # The workflow gives a later round what is left of the window, plus one timeout.
        whole, one = info.schedule_to_close_timeout, info.start_to_close_timeout
        if whole and one and whole > one:
            return info.started_time > info.scheduled_time + whole - one
        return False


def split_note(details: Any) -> tuple[list[Any], Json]:
    """A heartbeat's details as those of the host, and our note."""
    match details:
        case [*theirs, {"revl": {"first": int()} as note}]:
            return theirs, note
    return list(details), {}


def _milliseconds(time: datetime) -> int:
    return int(time.timestamp() * 1000)
