"""One call and its attempts: a first round, and then what its policy still allows."""

import asyncio
from collections.abc import Callable
from copy import deepcopy
from typing import Literal, NamedTuple

import attrs

from revl import ir
from revl.engine import Direction, Rejected, Request, Silence
from revl.ir import Json
from revl.model import wire
from revl.model.branch import Branch
from revl.model.builtins import Value
from revl.model.state import Cause

_CAUSES = {"rejected": "rejected", "too-large": "limit"}


class CallError(NamedTuple):
    kind: Literal["rejected", "refused", "bad-reply", "too-large", "failed"]
    """`refused` is a rejection that proves nothing about earlier attempts."""
    message: str


@attrs.define(kw_only=True, eq=False)
class Call:
    crossing: ir.Crossing
    args: list[Json]
    step: str
    step_id: str
    at: str
    direction: Direction
    is_owed: bool
    is_local: bool = False
    """A run that was lost may have made it already."""

    value: Value = None
    error: CallError | None = None
    """Of the last attempt."""
    attempts: int = 0
    first_ms: int = 0
    ended_ms: int = 0
    is_reported: bool = True
    """Every attempt is known to have ended."""
    was_reasked: bool = False
    is_out_of_retries: bool = False

    @property
    def retry(self) -> ir.Retry:
        return self.crossing.owed_retry if self.is_owed else self.crossing.retry

    @property
    def key(self) -> str:
        return self._request(1).key

    @property
    def was_rejected(self) -> bool:
        """It is known to have applied nothing."""
        return self.error is not None and self.error.kind == "rejected"

    @property
    def is_settled(self) -> bool:
        """Once `settles` has passed, none of its requests can land any more."""
        return self.crossing.evidence.settles_ms is not None and self.is_reported

    @property
    def cause(self) -> Cause:
        assert self.error
        kind, name = _CAUSES.get(self.error.kind, "step-failed"), self.crossing.name
        message = wire.cut_text(self.error.message)
        return Cause(kind, name, self.at, message, self.step, self.args, self.key)

    def can_retry(self, now_ms: int) -> bool:
        retry = self.retry
        if self.is_out_of_retries or not self.error or self.error.kind != "failed":
            return False
        starts_ms = now_ms + retry.pause_ms(self.attempts)
        return (retry.attempts is None or self.attempts < retry.attempts) and (
            retry.window_ms is None or starts_ms <= self.first_ms + retry.window_ms
        )

    async def first_round(
        self, branch: Branch, must_stop: Callable[[], bool] = lambda: False
    ) -> None:
        branch.state.out_of_retries.discard(self.step)
        for asked in range(self.crossing.reasks + 1):
            self.was_reasked |= asked > 0
            self.attempts, self.first_ms = 0, branch.now_ms
            self.is_out_of_retries = False
            await self.attempt(branch, 1)
            while (
                self.attempts < self.retry.first
                and self.can_retry(branch.now_ms)
                and not must_stop()
            ):
                branch.advance(self.retry.pause_ms(self.attempts))
                await self.attempt(branch, self.attempts + 1)
            if not self.error or self.error.kind != "bad-reply":
                break

    async def later_round(
        self, branch: Branch, must_stop: Callable[[], bool] = lambda: False
    ) -> None:
        made, skipped = self.attempts, branch.state.out_of_retries
        while self.can_retry(branch.now_ms) and not must_stop():
            branch.advance(self.retry.pause_ms(self.attempts))
            await self.attempt(branch, self.attempts - made + 1)
            if self.step in skipped:
                skipped.remove(self.step)
                self.is_out_of_retries = True

    async def attempt(self, branch: Branch, number: int) -> None:
        evidence = self.crossing.evidence
        is_first = not (self.attempts or self.was_reasked or self.is_local)
        self.attempts += 1
        await asyncio.sleep(0)  # Siblings start before this one is answered.
        try:
            reply = await branch.state.world.answer(self._request(number), branch)
        except Rejected as rejection:
            is_trusted = is_first or evidence.fenced or self.direction == "read"
            self.error = CallError(
                "rejected" if is_trusted else "refused", f"{rejection}"
            )
        except Silence:
            branch.advance(self.crossing.timeout_ms)
            self.is_reported = False
            self.error = CallError("failed", "it did not answer in time")
        except Exception as error:  # noqa: BLE001
            self.error = CallError("failed", str(error))
        else:
            self.take(reply)
        self.ended_ms = branch.now_ms

    def take(self, reply: Json) -> None:
        try:
            self.value, self.error = wire.decode_reply(self.crossing, reply), None
        except wire.TypeMismatch as mismatch:
            message = f"the reply does not fit its type: {mismatch}"
            self.error = CallError("bad-reply", message)
            return
        limit = wire.MAX_REPLY_BYTES
        if self.crossing.result != ir.UNIT and wire.is_over(limit, reply):
            self.error = CallError("too-large", f"the reply is over {limit} bytes")

    def settle(self, branch: Branch) -> None:
        """Wait until no request that its host gave up can still land."""
        settles_ms = self.crossing.evidence.settles_ms or 0
        branch.advance(self.ended_ms + settles_ms - branch.now_ms)

    def _request(self, attempt: int) -> Request:
        return Request(
            call=self.crossing.name,
            args=[deepcopy(a) if isinstance(a, list | dict) else a for a in self.args],
            step=self.step,
            direction=self.direction,
            attempt=attempt,
            step_id=self.step_id,
        )
