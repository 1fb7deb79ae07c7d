"""One call of one step, and all that the run knows about its attempts."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Generic, TypeVar

from .calls import LONGEST_PAUSE, Call, Crossing, Purpose, Retry
from .engine import NOT_STARTED, Failure, Round
from .wire import Codec, Json, TypeMismatch

if TYPE_CHECKING:
    from .run import Run

R = TypeVar("R")

ONCE = Retry(first=1, attempts=1)
USUAL_ATTEMPTS = 5
CALLS_PER_ROUND = 3
"""A later round takes a timer, a call, and perhaps a request to stop."""
NO_ROOM = Failure("failed", "the history has no room left to call it", is_final=True)


class Delivery(Generic[R]):
    """Its attempts come in rounds, and the engine repeats those of one round."""

    def __init__(
        self, run: Run, call: Call[R], step: str, at: str, purpose: Purpose
    ) -> None:
        self._run = run
        self.call, self.crossing = call, call.crossing
        self.step, self.at, self.purpose = step, at, purpose
        self.is_owed = purpose in ("undo", "abort", "lookup")
        self.stops_when: Callable[[], object] | None = None
        self.not_after: datetime | None = None
        self.is_interruptible = False
        """It is a forward that must not start after a cancel or the deadline."""

        self.failure: Failure | None = None
        self.attempts = 0
        self.first_at: datetime | None = None
        self.ended_at: datetime | None = None
        self.may_have_applied = False
        self.is_reported = True
        """The host of every attempt is known to have ended."""
        self.discarded = 0
        """Replies that did not fit their type, though each may have committed."""

        self.started_at: datetime | None = None
        """When the round that is under way started."""
        self.is_stopped = False
        self._end_early: Callable[[], None] | None = None

    @property
    def retry(self) -> Retry:
        owed = self.crossing.owed_retry if self.is_owed else None
        return owed or self.crossing.retry or ONCE

    @property
    def retries_until(self) -> datetime | None:
        """None if the retries have no end in time."""
        ends = [self.not_after] if self.not_after else []
        if self.retry.window and self.first_at:
            ends.append(self.first_at + self._run.settings.hurried(self.retry.window))
        return min(ends, default=None)

    @property
    def can_retry(self) -> bool:
        failure, most = self.failure, self.retry.attempts
        if not failure or failure.is_final:
            return False
        is_used_up = most is not None and self.attempts >= most
        if is_used_up and (failure.kind != "missing" or self.may_apply_twice):
            return False
        end = self.retries_until
        return end is None or self._run.engine.now() + self._next_pause() <= end

    @property
    def may_apply_twice(self) -> bool:
        """Whether one more attempt could repeat an effect."""
        if not self.may_have_applied or self.crossing.fenced:
            return False
        if not (self.crossing.keyed and self.retry.window and self.first_at):
            return self.crossing.retry is None
        age = self._run.engine.now() - self.first_at
        return age > self._run.settings.hurried(self.retry.window)

    @property
    def did_nothing(self) -> bool:
        """Of a call with no reply: its host rejected it, or no host has seen it."""
        is_rejected = self.failure is not None and self.failure.kind == "rejected"
        return not self.may_have_applied and (is_rejected or not self.attempts)

    @property
    def is_settled(self) -> bool:
        """Once `settle` has returned, no request of this call can still land."""
        return self.crossing.settles is not None and self.is_reported

    async def first_round(self, *, local: bool = False) -> R | Failure:
        """The caller holds a slot."""
        offers = 0
        while True:
            attempts = max(self.retry.first - self.attempts, 1)
            if local and self._is_declared():
                attempts = 1  # The others would wait in this worker's memory.
            outcome = await self._round(attempts, local=local)
            if not isinstance(outcome, Failure):
                return outcome
            if outcome.kind == "bad-reply" and self.discarded < self.crossing.reasks:
                self.discarded += 1
                continue
            if outcome.kind != "missing":
                return outcome
            if not self._run.finishes():
                failure = Failure("failed", outcome.message, outcome.error)
                return self._note(failure, self._run.engine.now())
            offers, local = offers + 1, False
            if self.is_owed and offers == USUAL_ATTEMPTS or self.may_apply_twice:
                return outcome
            if not await self._pause(self._run.settings.hurried(ONCE.pause(offers))):
                return outcome

    async def keep_trying(self) -> R | Failure:
        """After a failure, make the further attempts that the policy allows."""
        assert self.failure
        outcome: R | Failure = self.failure
        while self.can_retry and await self._pause(self._next_pause()):
            most = self.retry.attempts
            left = None if most is None else max(most - self.attempts, 1)
            outcome = await self._round_in_slot(left, is_later=True)
        return outcome

    async def once_more(self, *, is_urgent: bool) -> R | Failure:
        """One attempt on an operator's word, whatever the policy says."""
        self.is_stopped = False
        return await self._round_in_slot(1, is_urgent=is_urgent, is_forced=True)

    async def settle(self) -> None:
        """Wait until a request that a host has given up can no longer land."""
        settles, run = self.crossing.settles, self._run
        if settles and self.may_have_applied and self.ended_at:
            left = self.ended_at + run.settings.hurried(settles) - run.engine.now()
            if left > timedelta(0):
                await run.sleep(self.step, left)

    def stop(self) -> None:
        """Start no further attempt, and let one that is running end."""
        self.is_stopped = True
        if end_early := self._end_early:
            self._end_early = None
            end_early()

    def notice_stop(self) -> None:
        """A stop of the run ends a declared policy, and a wait for a worker."""
        is_long = self.started_at is None or self._is_declared()
        if is_long and self.stops_when and self.stops_when():
            self.stop()

    def note_not_applied(self) -> None:
        """A lookup or an operator says that none of its attempts so far has applied."""
        self.may_have_applied, self.discarded = False, 0

    def abandon(self, why: str, *, ends_by: datetime) -> None:
        """The run will never hear how the round that is under way ends."""
        if self.started_at:
            self._note(Failure("failed", why), self.started_at)
            self.started_at, self.ended_at = None, ends_by

    def _is_declared(self) -> bool:
        retry = self.retry
        is_usual = retry.first == USUAL_ATTEMPTS and not retry.every
        return retry is not ONCE and not (
            is_usual and retry.attempts == (None if self.is_owed else USUAL_ATTEMPTS)
        )

    def _next_pause(self) -> timedelta:
        is_missing = self.failure is not None and self.failure.kind == "missing"
        pause = LONGEST_PAUSE if is_missing else self.retry.pause(self.attempts)
        return self._run.settings.hurried(pause)

    async def _pause(self, delay: timedelta) -> bool:
        """Wait before another round. False if there is to be none."""
        run, is_over = self._run, asyncio.Event()
        self.notice_stop()
        if self.is_stopped or not run.room.has_room(CALLS_PER_ROUND):
            return False
        timer = run.engine.start_timer(delay, is_over.set)
        self._end_early = is_over.set
        run.calling[self] = None
        await is_over.wait()
        run.expire_overdue_deadline()
        del run.calling[self]
        if self.is_stopped:
            timer.cancel()
        self._end_early = None
        await run.unless_abandoned(self)
        return not self.is_stopped

    async def _round_in_slot(
        self,
        attempts: int | None,
        *,
        is_later: bool = False,
        is_urgent: bool = False,
        is_forced: bool = False,
    ) -> R | Failure:
        room = self._run.room
        slot = room.request(self.call, is_urgent=is_urgent)
        self._end_early = slot.decided.set
        await slot.decided.wait()
        self._end_early = None
        self.notice_stop()
        outcome: R | Failure
        if self.failure and (self.is_stopped or is_later and self._is_too_late()):
            outcome = self.failure
        elif room.admits_inverse(self.call):
            outcome = await self._round(
                attempts, is_later=is_later, is_forced=is_forced
            )
        else:
            outcome = self.failure = NO_ROOM
        room.release(slot)
        return outcome

    def _is_too_late(self) -> bool:
        end = self.retries_until
        return end is not None and self._run.engine.now() >= end

    async def _round(
        self,
        attempts: int | None,
        *,
        local: bool = False,
        is_later: bool = False,
        is_forced: bool = False,
    ) -> R | Failure:
        run, retry, hurried = self._run, self.retry, self._run.settings.hurried
        queue = None
        if scope := self.crossing.scope:
            found = await run.machine_of(scope, self.step)
            if isinstance(found, Failure):
                return self._note(found, run.engine.now())
            queue = found
        await run.unless_abandoned(self)
        started_at = run.engine.now()
        end = self.retries_until if is_later else None
        if retry.window and self.first_at and not (is_later or is_forced):
            end = self.first_at + retry.window
        is_cancellable = self.is_interruptible and not self.attempts
        pending = run.engine.start(
            Round(
                call=self.call,
                id=run.activity_id(self.step, self.purpose),
                at=self.at,
                timeout=run.settings.timeout(self.crossing.timeout),
                attempts=attempts,
                first_pause=hurried(retry.pause(self.attempts + 1)),
                longest_pause=hurried(retry.every or LONGEST_PAUSE),
                window=max(end - started_at, timedelta(0)) if end else None,
                local=local,
                queue=queue,
                waits_for_host=is_later,
                is_cancellable=is_cancellable,
                start_deadline=run.deadline_at if is_cancellable else None,
            )
        )
        self.started_at, self._end_early = started_at, pending.stop
        run.calling[self] = None
        self.notice_stop()
        if self.is_stopped:
            self.stop()
        reply = await pending.outcome()
        del run.calling[self]
        await run.unless_abandoned(self)
        self.started_at = self._end_early = None
        if reply is NOT_STARTED:
            self.is_stopped = True
        if not local or reply is NOT_STARTED:
            run.expire_overdue_deadline()
        if not isinstance(reply, Failure):
            try:
                value = self.crossing.reply.decode(reply)
            except TypeMismatch as mismatch:
                why = f"the reply does not fit its type: {mismatch}"
                reply = Failure("bad-reply", why, is_final=True)
            else:
                self.failure = None
                return value
        return self._note(reply, started_at)

    def _note(self, failure: Failure, started_at: datetime) -> Failure:
        is_read = self.purpose in ("read", "lookup")
        is_trusted = failure.kind == "rejected" and (
            is_read
            or (self.crossing.fenced and not self.discarded)
            or (failure.is_first and not self.may_have_applied)
        )
        if failure.attempts:
            self.attempts += failure.attempts
            self.first_at = self.first_at or failure.first_at or started_at
            self.ended_at = self._run.engine.now()
            self.is_reported &= failure.is_reported
            self.may_have_applied = not (is_trusted or is_read)
        if failure.kind == "rejected" and not is_trusted:
            failure = replace(failure, kind="failed")
        elif failure.kind in ("closed", "stopped") and self.failure:
            failure = self.failure  # The host's last error says more.
        self.failure = failure
        return failure


def create_internal_call(name: str, args: list[Json], reply: Codec[R]) -> Call[R]:
    """A read that the generated worker serves itself, with no host."""
    retry = Retry(first=USUAL_ATTEMPTS, attempts=USUAL_ATTEMPTS)
    return Call(Crossing(name, (), (), reply, LONGEST_PAUSE, retry), args)
