"""The state of one run, which all of its branches and sub-sagas share."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from .attention import Attention
from .calls import LOCATE, Purpose
from .delivery import Delivery, create_internal_call
from .engine import FINISHING, LATE_MESSAGE, LATE_STOP, Engine, Failure, Timer
from .frame import Abort, Frame
from .holds import Holds
from .keys import Keys
from .room import Reserve
from .settings import Settings
from .sink import Sink
from .stack import LOST, Entry, Problem, Stack, State, entries, retain
from .wire import STR, Json

DEADLINE = "deadline"
NO_ARGUMENTS = Problem("inverse-failed", "its arguments were still being worked out")

Phase = Literal[
    "running", "draining", "completed", "aborted", "cancelled", "invalid-input"
]


@dataclass
class Gate:
    name: str
    at: str
    fields: Json
    is_closing: Callable[[], object]
    expires_at: datetime | None
    decision: Json = None


@dataclass
class Kept:
    """What `on compensated` sees, by the name of each step's binding."""

    results: dict[str, Any] = field(default_factory=dict)
    inverse_results: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Received:
    """A signal that no wait has taken yet."""

    value: Any
    payload: Json
    size: int
    ordinal: int
    """The number of earlier signals with its name, including malformed ones."""
    delivered_at: datetime


class Run:
    def __init__(self, name: str, settings: Settings, engine: Engine) -> None:
        self.name, self.settings = name, settings
        self.engine, self.room = engine, engine.room
        self.steps_of = engine.run_id
        """The run whose id is in the step ids. A recovery keeps the original's."""
        self.seed = engine.original_run_id
        """What `run_id()` and `uuid()` come from. A reset must not change them."""
        self.phase: Phase = "running"
        self.end: asyncio.Future[Any] = asyncio.Future()
        """Gets how the run ended, or the error of any of its tasks."""

        self.root = Frame(self)
        self.frames = {self.root: None}
        self.keys = Keys()
        self.holds = Holds(self)
        self.sink = Sink(self)
        self.attention = Attention(self)
        self.calling: dict[Delivery[Any], None] = {}
        self.machines: dict[str, str] = {}

        self.committed: list[Entry] = []
        self.unfinished: dict[Abort, None] = {}
        self.setback: Abort | None = None
        """The first failure that the run went on from, or may yet."""
        self.kept = Kept()
        self.has_succeeded = False
        self.returned: Json = None
        self.result: Json = None
        """The value of `on compensated`."""
        self.progress: Json = None
        self.recorded: dict[str, Json] = {}
        self.was_reset = engine.original_run_id != engine.run_id
        self.has_fenced_group = False
        self.was_drained = False
        self.is_abandoned = False

        self.gate: Gate | None = None
        self.waits: dict[str, Json] = {}
        self.signals: dict[str, dict[int, Received]] = defaultdict(dict)
        self.signal_count = self.unread_bytes = 0
        self.signal_counts_by_name = Counter[str]()
        self.has_ordered_events = True
        """The engine delivers messages and timers in the order that they occurred."""
        self.deadline_at: datetime | None = None
        self.expired: set[str] = set()
        self.settling: dict[str, asyncio.Event] = {}
        self._changed = asyncio.Event()
        self._locating = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()

    def finishes(self) -> bool:
        """False if the run got here before revl retried and held what is owed."""
        return self.engine.follows(FINISHING)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        if task.cancelled():
            self.end.cancel()
        elif (error := task.exception()) and not self.end.done():
            self.end.set_exception(error)

    def wake(self) -> None:
        """Have every wait look at its condition again."""
        self._changed.set()
        self._changed = asyncio.Event()

    def notice_stop(self) -> None:
        """Have all that a stop would end look whether one is pending."""
        self.wake()
        for delivery in list(self.calling):
            delivery.notice_stop()
        self.holds.notice_stop()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self.wait_for_change()

    async def wait_for_change(self) -> None:
        await self._changed.wait()

    def start_timer(self, name: str, delay: timedelta) -> Timer:
        return self.engine.start_timer(delay, lambda: self.expire(name))

    def expire(self, name: str) -> None:
        self.expired.add(name)
        if name == DEADLINE:
            self.notice_stop()
        else:
            self.wake()

    def is_due(self, time: datetime | None) -> bool:
        return time is not None and self.engine.now() >= time

    def must_check_expiry(self) -> bool:
        """Whether a message delivered after its wait was due to expire may be late."""
        return not self.has_ordered_events and self.engine.follows(LATE_MESSAGE)

    def expire_overdue_deadline(self) -> None:
        """After an outage, other events may be delivered before the deadline's timer.

        Call this only after a recorded event. The time between local calls can differ
        on replay.
        """
        is_pending = self.phase == "running" and DEADLINE not in self.expired
        is_overdue = is_pending and self.is_due(self.deadline_at)
        can_stop = not (self.root.cause or self.root.is_past_commit)
        if is_overdue and can_stop and self.engine.follows(LATE_STOP):
            self.expire(DEADLINE)

    async def sleep(self, step: str, delay: timedelta) -> None:
        """A wait that no stop ends."""
        is_over = self.settling[step] = asyncio.Event()
        timer = self.engine.start_timer(delay, is_over.set)
        await is_over.wait()
        timer.cancel()
        self.settling.pop(step, None)

    def interruption(self) -> Abort | None:
        if self.engine.is_cancelled:
            return Abort("cancelled", "the run was cancelled")
        if DEADLINE in self.expired:
            return Abort("deadline", "the run passed its deadline")
        return None

    def activity_id(self, step: str, purpose: Purpose) -> str:
        is_own = self.steps_of == self.engine.run_id
        return f"{step}:{purpose}" + ("" if is_own else f"@{self.steps_of}")

    async def machine_of(self, scope: str, step: str) -> str | Failure:
        """The queue of the one worker that takes this run's calls in `scope`."""
        async with self._locating:
            if scope not in self.machines:
                call = create_internal_call(LOCATE + scope, [], STR)
                asking = Delivery(self, call, step, scope, "read")
                asking.is_owed = True  # So that it gives up, and the caller can stop.
                found = await asking.first_round()
                if isinstance(found, Failure):
                    return replace(found, kind="missing", attempts=0, is_final=False)
                self.machines[scope] = found
        return self.machines[scope]

    def reserve(self, entry: Entry, needed: Reserve | None = None) -> None:
        """Keep as much room as an abort would now need for `entry`."""
        self.room.reserve.add(entry.reserved, -1)
        entry.reserved = needed or entry.needed_room()
        self.room.reserve.add(entry.reserved)

    def drop(self, stack: Stack, is_unwanted: Callable[[Entry], object]) -> None:
        for entry in entries(stack):
            if is_unwanted(entry):
                self.reserve(entry, Reserve())
        retain(stack, lambda entry: not is_unwanted(entry))

    def abandon(self, cause: Abort, at: datetime) -> None:
        """Stop without waiting for the calls that are running, which stay in doubt."""
        for frame in () if self.has_succeeded else self.frames:
            own = Abort(cause.kind, cause.message, at=frame.at)
            frame.stop(own if frame.is_past_commit else cause)
        for entry in entries(self.root.stack):
            if entry.group:
                entry.group.is_open = True
            for delivery in filter(None, (entry.forward, entry.inverse)):
                ends_by = at + self.settings.timeout(delivery.crossing.timeout)
                delivery.abandon(cause.message, ends_by=ends_by)
            if entry.state is State.CALLING and entry.forward:
                did_nothing = entry.forward.did_nothing
                entry.move(State.REJECTED if did_nothing else State.FAILED)
            is_unready = entry.inverse_crossing and not entry.inverse
            if entry.state is State.APPLIED and is_unready:
                entry.problem = entry.problem or NO_ARGUMENTS

    async def unless_abandoned(self, delivery: Delivery[Any]) -> None:
        """A step that the run has stopped waiting for must not go on."""
        is_inverse = delivery.purpose in ("undo", "abort")
        serves_drain = is_inverse or delivery.call.name.startswith(LOCATE)
        if self.is_abandoned and not serves_drain:
            await asyncio.Future()

    def doubt_unstarted(self, entry: Entry) -> None:
        """A worker that was lost may have gone further through a group than we did."""
        is_unstarted = entry.forward is None
        if entry.group and entry.group.is_open and is_unstarted and not entry.is_fenced:
            entry.unknown = LOST
