"""Carrying a run on: save what its rules have decided, and only then do it.

A checkpoint is one DBOS step, whose output is the next part of the log. It names the
attempts that are about to be made. So whoever finds an attempt there with no outcome
knows that it may have reached its host. DBOS lets only the run's newest owner save.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextvars import Context

from dbos import DBOS

from revl.codegen.python.runtime.wire import Json

from .attempts import CLOSED, Attempt, Attempts, Target, clock
from .database import CHECKPOINT, Client, Message
from .turns import Turns

STATUS_MS = 250
"""A saved status is at most this far behind, so a quick run saves none but its last."""
MAX_POLL_AGE_MS = 1_000
LONGEST_WAIT_SECONDS = 60
"""Timers follow the wall clock, which may jump."""

Counter = Callable[[str, int, Mapping[str, str]], None]

logger = logging.getLogger("revl")


class Running:
    def __init__(
        self,
        turns: Turns,
        hosts: Mapping[str, Target],
        client: Client,
        count: Counter | None,
    ) -> None:
        self.turns = turns
        self._hosts, self._client, self._count = hosts, client, count
        self._happened: list[Json] = []
        self._messages: dict[str, Message] = {}
        self._attempts: dict[int, Attempt] = {}
        self._woken: asyncio.Future[None] | None = None
        self._shown_at, self._is_shown = 0, False
        self._flagged: list[Json] | None = []
        self._is_stopping = False

    def deliver(self, message: Message) -> None:
        self._messages[message.row] = message
        self._wake()

    async def read_messages(self) -> None:
        client, id = self._client, self.turns.workflow_id
        for message in await client.insist(client.messages, DBOS.executor_id, id):
            self.deliver(message)

    def stop(self) -> None:
        """Begin no further attempt. `carry_on` returns once none is under way."""
        self._is_stopping = True
        self._wake()

    def give_up(self) -> None:
        for attempt in self._attempts.values():
            attempt.give_up()

    def take_up(self, entries: list[Json]) -> None:
        """Go on with `entries`, after the messages that are waiting."""
        self._happened += entries
        if self.turns.has_started:
            self._flagged = None  # The last worker may have gone before it told.

    async def carry_on(self, begun: list[Attempts]) -> Json:
        """The workflow's output, or None if it was stopped. `begun` is on record."""
        turns, self._shown_at = self.turns, clock()
        while True:
            for attempts in begun:
                self._make(attempts)
            if self._is_stopping and not (
                turns.running or turns.unsaved or self._happened
            ):
                return None
            await self._wait()
            await self._refresh_messages()
            messages, self._messages = self._messages, {}
            happened, self._happened = self._happened, []
            new = [m for m in messages.values() if m.key not in turns.keys]
            turns.take(clock(), happened, new)
            end = turns.end
            begun = [] if self._is_stopping or end else turns.begin()
            expired = {time for time in turns.expiries if time <= turns.time}
            turns.expiries -= expired
            if new or happened or begun or expired or turns.must_save:
                self._is_shown = False
            if new or not end:
                await self._save(is_asked=bool(new))
            if messages:
                await self._client.forget(list(messages))
            await self._publish()
            if end:
                return self._checkpoint(with_status=True) | {
                    "phase": end.phase,
                    "result": end.result,
                    "report": end.report,
                    "message": end.message,
                }

    async def _refresh_messages(self) -> None:
        """Read the messages that must precede a due timer, or that a stall delayed."""
        now, client = clock(), self._client
        is_timer_due = any(timer.due <= now for timer in self.turns.timers.values())
        if is_timer_due or now > client.polled_at + MAX_POLL_AGE_MS:
            await self.read_messages()

    async def _save(self, *, is_asked: bool) -> None:
        turns, now = self.turns, clock()
        is_stale = now >= self._shown_at + STATUS_MS or not turns.running
        with_status = is_asked or turns.answers or (is_stale and not self._is_shown)
        if not (turns.must_save or with_status):
            return
        checkpoint = self._checkpoint(with_status=bool(with_status))
        saved = await DBOS.run_step_async({"name": CHECKPOINT}, lambda: checkpoint)
        if saved is not checkpoint:
            raise asyncio.CancelledError  # It is another worker's, which has the run.
        if with_status:
            self._shown_at, self._is_shown = now, True

    def _checkpoint(self, *, with_status: bool) -> dict[str, Json]:
        turns = self.turns
        checkpoint: dict[str, Json] = {"log": turns.flush()}
        if turns.answers:
            checkpoint["answers"], turns.answers = turns.answers, {}
        if with_status:
            checkpoint["status"] = turns.query("revl:status")
        return checkpoint

    async def _publish(self) -> None:
        turns = self.turns
        if turns.needs != self._flagged:
            self._flagged = turns.needs
            await self._client.flag(turns.workflow_id, turns.needs)
        while turns.warnings:
            logger.warning("%s: %s", turns.workflow_id, turns.warnings.pop(0))
        while turns.counts:
            counted = turns.counts.pop(0)
            if self._count:
                # On its own, so that its error is logged and stops no run.
                loop = asyncio.get_running_loop()
                loop.call_soon(self._count, *counted, context=Context())

    def _make(self, attempts: Attempts) -> None:
        turns, number = self.turns, attempts.number
        # Saving may have taken long.
        if attempts.made == 1 and attempts.is_past_deadline(clock()):
            self._happened.append(["withdraw", number])
            return
        if attempts.is_late(attempts.made, clock()):
            self._happened.append(["error", number, CLOSED])
            return
        target = self._hosts[attempts.round.call.name]
        ids = turns.workflow_id, turns.run_id, self._client.namespace
        self._attempts[number] = Attempt(attempts, target, *ids, self._note)

    def _note(self, entry: Json) -> None:
        del self._attempts[entry[1]]
        self._happened.append(entry)
        self._wake()

    def _wake(self) -> None:
        if self._woken and not self._woken.done():
            self._woken.set_result(None)

    async def _wait(self) -> None:
        turns, loop = self.turns, asyncio.get_running_loop()
        if self._happened or self._messages or turns.end:
            return
        if not (turns.running or self._is_shown):
            return
        dues = [timer.due for timer in turns.timers.values()]
        dues += turns.expiries
        if not self._is_stopping:
            dues += (attempts.due for attempts in turns.idle.values())
        if not self._is_shown:
            dues.append(self._shown_at + STATUS_MS)
        seconds = min([LONGEST_WAIT_SECONDS, *((d - clock()) / 1000 for d in dues)])
        self._woken = loop.create_future()
        timer = loop.call_later(seconds, self._wake)
        try:
            await self._woken
        finally:
            timer.cancel()
