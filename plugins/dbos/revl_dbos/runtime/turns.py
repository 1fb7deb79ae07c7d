"""A run's rules, driven by a log. The same log always gives the same run.

A log is a list of entries. Calls and timers are numbered together, as the rules ask.

    ["time", ms]                       the clock, for the entries that follow
    ["start"] or ["start", input]      the body starts
    ["begin", n, id, call, at, args]   an attempt is about to be made
    ["begin", n]                       a later attempt
    ["reply", n, value]                it succeeded
    ["error", n, error]                it failed
    ["end", n]                         no attempt follows that failure
    ["withdraw", n]                    the run stopped before the first attempt started
    ["timer", n]
    ["follows", change]                the run follows that change to the rules
    ["message", key, name, payload]
"""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

from revl.codegen.python.runtime.engine import (
    FINISHING,
    LIMITS,
    NOT_STARTED,
    Listener,
    Refused,
    Round,
    Update,
)
from revl.codegen.python.runtime.lifecycle import Component, End, Execution
from revl.codegen.python.runtime.room import Room
from revl.codegen.python.runtime.wire import Json, size_of

from .attempts import LOST, Attempts, milliseconds, moment
from .database import Message
from .loop import Loop

CANCEL = "revl:cancel"


class Mismatch(Exception):
    """The log was written by code that made other calls than this code does."""


class Timer:
    def __init__(
        self, due: int, fire: Callable[[], None], cancel: Callable[[], None]
    ) -> None:
        self.due, self.fire, self._cancel = due, fire, cancel

    def cancel(self) -> None:
        self._cancel()


class Turns:
    """The rules' `Engine`. It only notes what they ask for, and does none of it."""

    def __init__(self, component: Component, id: str, run: str, config: Json) -> None:
        self.workflow_id, self.run_id, self.original_run_id = id, run, run
        self.room = Room()
        self.is_cancelled = False
        self.time = self._logged_time = 0
        self.idle: dict[int, Attempts] = {}
        """The open rounds with no attempt under way."""
        self.running: dict[int, Attempts] = {}
        self.timers: dict[int, Timer] = {}
        self.expiries: set[int] = set()
        """When a failed call's key grows too old, which changes only the status."""
        self.unsaved: list[Json] = []
        self.must_save = False
        """The unsaved entries hold something that running again would not repeat."""
        self.keys: set[str] = set()
        """Of the messages taken so far."""
        self.answers: dict[str, Json] = {}
        self.needs: list[Json] = []
        self.warnings: list[str] = []
        self.counts: list[tuple[str, int, Mapping[str, str]]] = []
        self._component, self._config = component, config
        self._loop = Loop()  # type: ignore[abstract]
        self._count = 0
        self._execution: Execution | None = None
        self._listener: Listener
        self._early: list[tuple[str, str, Json]] = []
        self._is_replaying = False
        # These two changes are older than any log, so they have no entry.
        self._changes = dict.fromkeys((FINISHING, LIMITS), True)

    @property
    def has_started(self) -> bool:
        return self._execution is not None

    @property
    def end(self) -> End | None:
        execution = self._execution
        return execution.end.result() if execution and execution.end.done() else None

    def query(self, name: str, *args: Json) -> Json:
        return self._listener.queries[name](*args)

    def replay(self, log: Sequence[Json]) -> None:
        # A `follows` entry comes after the entry that made the rules ask.
        self._changes |= {entry[1]: True for entry in log if entry[0] == "follows"}
        self._is_replaying = True
        for entry in log:
            self._apply(entry)
        self._is_replaying = False
        self.must_save, self.answers, self.warnings = False, {}, []
        if not self.end:
            self.counts = []

    def lost_attempts(self) -> list[Json]:
        """After a replay: nobody will report the attempts that are under way."""
        return [["error", number, LOST] for number in self.running]

    def flush(self) -> list[Json]:
        log, self.unsaved, self.must_save = self.unsaved, [], False
        return log

    def take(
        self, now: int, entries: Iterable[Json], messages: Iterable[Message] = ()
    ) -> None:
        """Add what has happened, and what the time alone brings about.

        A cancel goes first. Any other message follows the timers that were due when
        the database received it.
        """
        self.time = max(self.time, now)
        for message in sorted(messages, key=lambda each: each.name != CANCEL):
            if message.name != CANCEL:
                self._fire_timers(min(message.received_at, self.time))
            if not self.end:
                self._add(message.entry)
        for entry in entries:
            if not self.end:
                self._add(entry)
        self._fire_timers(self.time)
        while stopped := [n for n, a in self.idle.items() if self._must_withdraw(a)]:
            for number in stopped:
                self._add(["withdraw", number])
        while over := [n for n, each in self.idle.items() if each.is_over(self.time)]:
            for number in over:
                self._add(["end", number])

    def begin(self) -> list[Attempts]:
        """Note the attempts that are due. Unless all are local, save before making."""
        due = [each for each in self.idle.values() if each.due <= self.time]
        for each in due:
            round = each.round
            about = [round.id, round.call.name, round.at, round.call.args]
            self._add(["begin", each.number, *([] if each.made else about)])
        return due

    def close(self) -> None:
        self._loop.close()

    def _fire_timers(self, until: int) -> None:
        due = sorted((t.due, n) for n, t in self.timers.items() if t.due <= until)
        for _, number in due:
            if number in self.timers and not self.end:
                self._add(["timer", number])

    def _must_withdraw(self, attempts: Attempts) -> bool:
        is_cancelled = self.is_cancelled and attempts.round.is_cancellable
        is_stopped = is_cancelled or attempts.is_past_deadline(self.time)
        return is_stopped and not attempts.made

    def _add(self, entry: Json) -> None:
        if self.time != self._logged_time:
            self._logged_time = self.time
            self.unsaved.append(["time", self.time])
        self.unsaved.append(entry)
        self._apply(entry)

    def _apply(self, entry: Json) -> None:
        match entry:
            case ["time", now]:
                self.time = now
            case ["begin", n, *about] if n in self.idle:
                attempts = self.running[n] = self.idle.pop(n)
                round = attempts.round
                if about and about[:2] != [round.id, round.call.name]:
                    found = f"`{round.call.name}` ({round.id})"
                    raise Mismatch(f"it called `{about[1]}` ({about[0]}), not {found}")
                attempts.begin(self.time)
                # A worker that has lost the run finds out by saving, and stops.
                self.must_save |= not round.local or attempts.made > 1
            case ["reply", n, value] if n in self.running:
                attempts = self.running.pop(n)
                self.must_save |= not attempts.round.local
                self._loop.run(attempts.result.set_result, value)
            case ["error", n, error] if n in self.running:
                attempts = self.idle[n] = self.running.pop(n)
                self.must_save |= not attempts.round.local
                attempts.fail(error, self.time)
            case ["end", n] if n in self.idle:
                self._end(self.idle.pop(n))
            case ["withdraw", n] if n in self.idle or n in self.running:
                attempts = (self.idle if n in self.idle else self.running).pop(n)
                self._loop.run(attempts.result.set_result, NOT_STARTED)
            case ["follows", _]:
                pass
            case ["timer", n] if n in self.timers:
                self.must_save = True
                self._loop.run(self.timers.pop(n).fire)
            case ["message", key, name, payload]:
                self.must_save = True
                self.keys.add(key)
                if self._execution:
                    self._loop.run(self._receive, key, name, payload)
                else:
                    self._early.append((key, name, payload))
            case ["start", *given]:
                self._loop.run(self._start, given or [self._config])
            case _:
                what = f"`{entry[3]}`" if len(entry) > 3 else f"the entry {entry[:2]}"
                raise Mismatch(f"its log has {what}, which this code does not reach")

    def _end(self, attempts: Attempts) -> None:
        if (retry := attempts.round.call.crossing.retry) and retry.window:
            window = self._component.settings.hurried(retry.window)
            self.expiries.add(attempts.first_at + milliseconds(window) + 1)
        self._loop.run(attempts.end)

    def _start(self, args: list[Json]) -> None:
        self._execution = Execution(self._component, self, args)
        for message in self._early:  # Before the body, so that a cancel spares a call.
            self._receive(*message)

    def _receive(self, key: str, name: str, payload: Json) -> None:
        if name == CANCEL:
            self.is_cancelled = True
            self._listener.notice_cancel()
        elif update := self._listener.updates.get(name):
            asyncio.ensure_future(self._answer(key, update, [payload]))
        else:
            self._listener.signal(name, [payload], size_of(payload))

    async def _answer(self, key: str, update: Update, args: list[Json]) -> None:
        try:
            update.check(args)
            self.answers[key] = {"reply": await update.apply(args)}
        except Refused as refusal:
            self.answers[key] = {"refused": str(refusal)}

    # What the rules call.

    def now(self) -> datetime:
        return moment(self.time)

    def start(self, round: Round) -> Attempts:
        self._count += 1
        attempts = self.idle[self._count] = Attempts(self._count, round, self.time)
        return attempts

    def start_timer(self, delay: timedelta, fire: Callable[[], None]) -> Timer:
        self._count += 1
        cancel = partial(self._cancel_timer, self._count)
        self.timers[self._count] = Timer(self.time + milliseconds(delay), fire, cancel)
        return self.timers[self._count]

    def _cancel_timer(self, number: int) -> None:
        self.timers.pop(number, None)

    def listen(self, listener: Listener) -> None:
        self._listener = listener

    def follows(self, change: str) -> bool:
        if change not in self._changes:
            self._changes[change] = not self._is_replaying
            if not self._is_replaying:
                self.unsaved.append(["follows", change])
        return self._changes[change]

    def flag(self, needs: list[Json]) -> None:
        self.needs = needs

    def show(self, text: str) -> None:
        """DBOS has no place for it."""

    def count(self, metric: str, amount: int, labels: Mapping[str, str]) -> None:
        self.counts.append((metric, amount, labels))

    def warn(self, message: str) -> None:
        self.warnings.append(message)
