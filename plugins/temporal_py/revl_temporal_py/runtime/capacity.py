"""Keeping a run inside Temporal's limits. Past them it hangs, or is terminated."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from temporalio import workflow

from revl.codegen.python.runtime.calls import Call
from revl.codegen.python.runtime.engine import LIMITS
from revl.codegen.python.runtime.report import PAGE_BYTES
from revl.codegen.python.runtime.room import Reserve, Room, Slot
from revl.codegen.python.runtime.settings import Settings

MAX_LOCAL_REPLY_BYTES = 100_000
LARGEST_REPLY_BYTES = 2 * 2**20
SERVER_HISTORY_BYTES = 50 * 2**20
# Room for one reply of the largest size on the way forward, and one on the way back.
MAX_HISTORY_BYTES = SERVER_HISTORY_BYTES - 2 * LARGEST_REPLY_BYTES
WORST_CASE_REPLIES = 20
"""So many pending replies may all be of the largest size, whatever came before."""

EVENTS_PER_CALL = 6
COMMAND_BYTES = 500
EVENT_BYTES = 4_000
"""What a call adds to the history besides its payloads, with a failure."""


class Limits(NamedTuple):
    pending_calls: int
    """Each that is retried keeps its last failure in a record of at most 8 MB."""
    task_bytes: int
    """A task's commands share 4 MB with up to 2 MB of replies that came meanwhile."""
    growth: int
    """By how much a codec may multiply a payload."""
    spare_calls: int
    """Events for a cancel, a deadline, markers, a hold and the end of the run."""
    last_calls: int
    """Those of them that may still come after the last inverse."""


FIRST_RELEASE = Limits(2_000, 3_000_000, 1, 3, 1)


class Capacity(Room):
    def __init__(self, settings: Settings, follows: Callable[[str], bool]) -> None:
        super().__init__()
        self._follows = follows
        self._limits = Limits(1_000, settings.payload_limit, 2, 9, 5)
        self._history_limit = settings.history_limit
        self._calls = self._sent_bytes = self._reply_bytes = self._local_bytes = 0
        self._unbounded_replies = 0
        self._queue: dict[Slot, None] = {}
        self._awaited: set[Slot] = set()
        """The granted slots that may still come back."""
        self._expected: dict[Slot, int] = {}
        self._largest_reply: dict[str, int] = {}
        self._task_at, self._unrecorded = 0, Reserve()
        """The inverses started in this workflow task, which the history lacks."""

    @property
    def can_run_locally(self) -> bool:
        """Local replies all travel in one workflow task, which has a size limit."""
        return self._local_bytes <= MAX_LOCAL_REPLY_BYTES

    def note_reply(self, name: str, size: int, *, local: bool) -> None:
        self._largest_reply[name] = max(size, self._largest_reply.get(name, 0))
        self._local_bytes = self._local_bytes + size + COMMAND_BYTES if local else 0

    def request(self, call: Call[Any], *, is_urgent: bool = False) -> Slot:
        slot = Slot(call)
        self._expected[slot] = self._expected_reply(call)
        if is_urgent:
            self._grant(slot)
        else:
            self._queue[slot] = None
            self._grant_next()
        return slot

    def release(self, slot: Slot) -> None:
        if slot.is_granted:
            self._count(slot, -1)
        else:
            self._queue.pop(slot, None)
        del self._expected[slot]
        self._awaited.discard(slot)
        self._grant_next()

    def abandon(self) -> None:
        self._queue.clear()
        self._awaited.clear()

    def has_room(self, more_calls: int = 0) -> bool:
        calls = self._calls + self.open_timers + self.reserve.calls + more_calls
        calls += self._sink_calls()
        length = workflow.info().get_current_history_length()

        def fits(limits: Limits) -> bool:
            events = length + EVENTS_PER_CALL * (calls + limits.spare_calls)
            return events <= self._history_limit and self._spare_bytes(limits) >= 0

        return self._allows(fits)

    def admits_inverse(self, call: Call[Any]) -> bool:
        """Signals and large replies can use up the room that was kept for the drain."""
        info = workflow.info()
        length = info.get_current_history_length()
        if length != self._task_at:
            self._task_at, self._unrecorded = length, Reserve()
        own = Reserve(calls=1, call_bytes=call.size)
        self._unrecorded.add(own)
        # A pending call has the first of its events once it is recorded.
        events = length + (EVENTS_PER_CALL - 1) * self._calls + self._unrecorded.calls
        events += EVENTS_PER_CALL * (call.crossing.reasks + self._sink_calls())
        largest = 0 if call.crossing.reply.is_small else LARGEST_REPLY_BYTES
        size = info.get_current_history_size() + self._local_bytes
        size += max(self._reply_bytes, largest) + EVENT_BYTES * self._calls
        size += self._unrecorded.call_bytes + self.reserve.report_bytes
        # A report that a codec would make too large is shortened, and stops no inverse.
        growing = self._unrecorded.call_bytes + LARGEST_REPLY_BYTES

        def fits(limits: Limits) -> bool:
            more = (limits.growth - 1) * growing + EVENT_BYTES * limits.spare_calls
            return (
                events + EVENTS_PER_CALL * limits.last_calls <= self._history_limit
                and size + more <= SERVER_HISTORY_BYTES
            )

        if not (is_admitted := self._allows(fits)):
            self._unrecorded.add(own, -1)
        return is_admitted

    def report_bytes(self) -> float:
        """Half of what is left, since the run may have to send another."""
        info = workflow.info()
        left = SERVER_HISTORY_BYTES - LARGEST_REPLY_BYTES
        left -= info.get_current_history_size() + EVENT_BYTES * self._calls
        events = self._history_limit - info.get_current_history_length()
        pages = max(events // EVENTS_PER_CALL - 2, 1)
        return min(left / self._limits.growth / 2, pages * PAGE_BYTES)

    def _allows(self, fits: Callable[[Limits], bool]) -> bool:
        """A run that went past today's limits before they were set must replay."""
        if fits(self._limits):
            return True
        return fits(FIRST_RELEASE) and not self._follows(LIMITS)

    def _sink_calls(self) -> int:
        return 1 + 2 * self.reserve.report_bytes // PAGE_BYTES

    def _expected_reply(self, call: Call[Any]) -> int:
        """The worst, until this run has seen a reply of the same crossing."""
        if call.crossing.reply.is_small:
            return 0
        seen = self._largest_reply.get(call.name, LARGEST_REPLY_BYTES)
        return min(2 * seen + 1, LARGEST_REPLY_BYTES)

    def _grant_next(self) -> None:
        while slot := next(iter(self._queue), None):
            if self._awaited and not self._allows(partial(self._fits, slot)):
                return
            del self._queue[slot]
            self._grant(slot)

    def _grant(self, slot: Slot) -> None:
        self._count(slot, +1)
        self._awaited.add(slot)
        slot.is_granted = True
        slot.decided.set()

    def _fits(self, slot: Slot, limits: Limits) -> bool:
        expected = self._expected[slot]
        sent = self._local_bytes + self._sent_bytes + slot.call.size + COMMAND_BYTES
        unbounded = self._unbounded_replies + bool(expected)
        replies = max(
            self._reply_bytes + expected,
            min(unbounded, WORST_CASE_REPLIES) * LARGEST_REPLY_BYTES,
        )
        return (
            self._calls < limits.pending_calls
            and sent <= limits.task_bytes
            and replies <= max(0, self._spare_bytes(limits))
        )

    def _count(self, slot: Slot, sign: int) -> None:
        self._calls += sign
        self._sent_bytes += sign * (slot.call.size + COMMAND_BYTES)
        self._reply_bytes += sign * self._expected[slot]
        self._unbounded_replies += sign * bool(self._expected[slot])

    def _spare_bytes(self, limits: Limits) -> int:
        used = workflow.info().get_current_history_size() + self._local_bytes
        owed = self._sent_bytes + self.reserve.call_bytes + self.reserve.report_bytes
        overhead = EVENT_BYTES * (self._calls + self.reserve.calls)
        return MAX_HISTORY_BYTES - used - limits.growth * owed - overhead
