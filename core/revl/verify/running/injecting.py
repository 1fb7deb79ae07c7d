"""Serving one attempt of a call, with a failure in its way."""

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import attrs

from revl import ir
from revl.engine import Rejected, Request, Run, Silence, Wait
from revl.ir import Json
from revl.model import wire
from revl.verify.cases.failures import Failure
from revl.verify.running.events import Attempt

INJECTED = "injected by revl"
TOO_MANY = 1_000_000_007


class Hosts(Protocol):
    """What answers when no failure is in the way. Values are in the wire format."""

    async def call(self, crossing: ir.Crossing, request: Request) -> Json: ...

    def payload(self, signal: ir.Signal, wait: Wait) -> Json: ...

    async def record_residue(self, report: Json) -> None: ...


class Injector:
    def __init__(self, hosts: Hosts) -> None:
        self._hosts = hosts
        self._seen: set[tuple[str, str]] = set()
        self.in_flight: list[Attempt] = []
        """The attempts whose requests have yet to land."""

    async def serve(self, attempt: Attempt, run: Run) -> Json:
        site = attempt.request.step, attempt.request.direction
        is_first = site not in self._seen
        self._seen.add(site)
        match attempt.failure:
            case Failure.FAILS_ONCE | Failure.REJECTED_ON_RETRY if is_first:
                await self._land(attempt)
                raise RuntimeError(INJECTED)
            case Failure.COMMITS_THEN_FAILS:
                await self._land(attempt)
                raise RuntimeError(INJECTED)
            case Failure.REJECTED | Failure.REJECTED_ON_RETRY:
                raise Rejected(INJECTED)
            case Failure.TIMES_OUT if is_first:
                self.in_flight.append(attempt)
                raise Silence
            case Failure.LANDS_LATE | Failure.LATE_DUPLICATE if is_first:
                self.in_flight.append(attempt)
                raise RuntimeError(INJECTED)
            case (
                Failure.FAILS
                | Failure.FAILS_IN_SECOND_RUN
                | Failure.DOWN_FOR
                | Failure.TIMES_OUT
                | Failure.LANDS_LATE
            ):
                raise RuntimeError(INJECTED)
            case Failure.BAD_REPLY if is_first:
                await self._land(attempt)
                attempt.ending = "bad-reply"
                return bad_reply_for(attempt.crossing)
            case Failure.LOST_REJECTION if is_first:
                with suppress(Exception):
                    await self._land(attempt, _unacceptable(attempt))
                raise RuntimeError(INJECTED)
            case Failure.CANCELLED if is_first:
                await run.cancel()
            case Failure.LATE_DUPLICATE:
                await run.cancel()
            case Failure.DEADLINE if is_first:
                await run.pass_deadline()
            case _:
                attempt.failure = None
        await self._land(attempt)
        attempt.ending = "ok"
        return attempt.reply

    async def land_late(self, is_due: Callable[[Attempt], bool]) -> list[Attempt]:
        due = [attempt for attempt in self.in_flight if is_due(attempt)]
        self.in_flight = [attempt for attempt in self.in_flight if attempt not in due]
        landings = [
            Attempt(each.request, each.crossing, failure=each.failure, is_late=True)
            for each in due
        ]
        for late in landings:
            # Nobody is listening any more, and a fence may well raise.
            with suppress(Exception):
                await self._land(late)
        return landings

    async def _land(self, attempt: Attempt, request: Request | None = None) -> None:
        crossing, attempt.reached_host = attempt.crossing, True
        try:
            attempt.reply = await self._hosts.call(crossing, request or attempt.request)
        except wire.TypeMismatch as mismatch:
            # The host did its work. Only what it says about that is wrong.
            attempt.landed, attempt.error = True, mismatch
            attempt.reply = bad_reply_for(crossing)
        except Exception as error:
            attempt.error = error
            raise
        else:
            attempt.landed = True


def bad_reply_for(crossing: ir.Crossing) -> Json:
    """A reply that is not of the declared type, or None if any reply will do."""
    for reply in ("not what was declared", 0.5):
        try:
            wire.decode_reply(crossing, reply)
        except wire.TypeMismatch:
            return reply
    return None


def _unacceptable(attempt: Attempt) -> Request:
    """The request with amounts that are too large or, if it has none, unknown names."""
    types = [param.type for param in attempt.crossing.params]
    changed, value = (ir.INT, TOO_MANY) if ir.INT in types else (ir.STR, "revl-unknown")
    pairs = zip(types, attempt.request.args, strict=True)
    args = [value if type_ == changed else arg for type_, arg in pairs]
    return attrs.evolve(attempt.request, args=args)
