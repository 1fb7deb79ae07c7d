"""The attempts of one round: making one, and knowing whether another may follow."""

import asyncio
import time
from collections.abc import Callable
from contextvars import Context, ContextVar
from datetime import UTC, datetime, timedelta
from typing import Any

from revl.codegen.python.runtime.calls import BAD_REPLY, RESIDUE_SINK, Crossing
from revl.codegen.python.runtime.engine import Failure, FailureKind, Round
from revl.codegen.python.runtime.hosts import (
    Host,
    HostCall,
    Step,
    UnusableReply,
    invoke,
    is_rejection,
    message_of,
)
from revl.codegen.python.runtime.ids import original_id, split_call_id
from revl.codegen.python.runtime.report import cut_text
from revl.codegen.python.runtime.wire import Json

UNWIND_SECONDS = 0.5
"""How long a host that was given up has to end, if it is to count as reported."""
TOO_SLOW = "it did not answer in time"

Target = tuple[Crossing[..., Any], Host]
"""A recovery knows a crossing only by its name and policy, so we bring our own."""

CALLER: ContextVar[tuple[str, str]] = ContextVar("the ids of a workflow and a round")


def clock() -> int:
    """Times in a log are milliseconds since 1970."""
    return time.time_ns() // 1_000_000


def moment(ms: int) -> datetime:
    return datetime.fromtimestamp(ms / 1000, UTC)


def milliseconds(duration: timedelta) -> int:
    return -(-duration // timedelta(milliseconds=1))


def error(kind: FailureKind, message: str, *, final: bool, reported: bool) -> Json:
    """How an attempt failed, as a log keeps it."""
    text = cut_text(message).encode(errors="replace").decode()
    return {"kind": kind, "message": text, "final": final, "reported": reported}


LOST = error("failed", "its worker was lost", final=False, reported=False)
CLOSED = error("closed", "its time for retries has passed", final=False, reported=True)
STOPPED = error("stopped", "its retries were stopped", final=False, reported=True)


class Attempts:
    """What a log says about one round. The rules see it as their `Pending`."""

    def __init__(self, number: int, round: Round, now: int) -> None:
        self.number, self.round = number, round
        self.made = 0
        self.due = now
        """When the next attempt may start."""
        self.result: asyncio.Future[Json] = asyncio.Future()
        self._started_at = self.first_at = now
        self._error: Json = None
        self._lost_locally = 0
        self._is_reported = True
        self._is_stopped = False

    async def outcome(self) -> Json | Failure:
        return await self.result

    def stop(self) -> None:
        self._is_stopped = True

    def begin(self, now: int) -> None:
        self.made += 1
        if self.made == 1:
            self.first_at = now

    def fail(self, error: Json, now: int) -> None:
        self._is_reported &= error["reported"]
        if error["kind"] != "closed" or not self._error:
            self._error = error  # The host's last error says more than `CLOSED`.
        self.due = now
        if error == LOST:
            self._lost_locally += self.round.local
        else:
            pause = self.round.first_pause * 2 ** min(self.made - 1, 16)
            self.due += milliseconds(min(pause, self.round.longest_pause))

    def is_over(self, now: int) -> bool:
        """Asked between attempts. A call that is not repeatable has a round of one."""
        if self._is_stopped or (self._error and self._error["final"]):
            return True
        most = self.round.attempts
        is_used_up = most is not None and self.made - self._lost_locally >= most
        return is_used_up or self.is_late(self.made + 1, max(now, self.due))

    def is_late(self, attempt: int, now: int) -> bool:
        window, retry = self.round.window, self.round.call.crossing.retry
        if attempt == 1 and not retry:
            return False  # The sink must hear, however late.
        if window is not None and now > self._started_at + milliseconds(window):
            return True
        if attempt == 1 or not (retry and retry.window):
            return False
        return now > self.first_at + milliseconds(retry.window)

    def is_past_deadline(self, now: int) -> bool:
        deadline = self.round.start_deadline
        return deadline is not None and moment(now) >= deadline

    def end(self) -> None:
        last = self._error or (STOPPED if self._is_stopped else CLOSED)
        is_own = not self.round.local  # A lost worker may have made a local call too.
        failure = Failure(
            last["kind"],
            last["message"],
            is_final=last["final"],
            attempts=self.made,
            first_at=moment(self.first_at) if self.made else None,
            is_reported=self._is_reported and is_own,
            is_first=self.made == 1 and is_own,
        )
        self.result.set_result(failure)


class Attempt:
    """One call of a host. It tells `report` how it ended, as an entry for the log."""

    def __init__(
        self,
        attempts: Attempts,
        target: Target,
        workflow_id: str,
        run_id: str,
        namespace: str,
        report: Callable[[Json], None],
    ) -> None:
        round, self._number = attempts.round, attempts.number
        self._report: Callable[[Json], None] | None = report
        name, purpose, original_run = split_call_id(round.id)
        step = Step.of(
            original_run or run_id,
            name,
            purpose,
            workflow_id=original_id(workflow_id, original_run),
            attempt=attempts.made,
            namespace=namespace,
        )
        (crossing, host), args = target, round.call.args
        if crossing.name == RESIDUE_SINK:
            host, args = _as_host(host, args[0]), []
        # Outside the workflow's context, or a host's own use of DBOS would take the
        # numbers of our checkpoints.
        context = Context()
        context.run(CALLER.set, (workflow_id, round.id))
        self._call = context.run(HostCall, crossing, host, args, step)
        self._call.task.add_done_callback(self._end)
        self._timer = asyncio.get_running_loop().call_later(
            round.timeout.total_seconds(), self.give_up
        )

    def give_up(self) -> None:
        self._timer.cancel()
        self._call.give_up()
        self._timer = asyncio.get_running_loop().call_later(UNWIND_SECONDS, self._end)

    def _end(self, _: object = None) -> None:
        self._timer.cancel()
        report, self._report = self._report, None
        if not report:
            return
        if self._call.step.timed_out.is_set():
            has_ended = self._call.task.done()
            failed = error("failed", TOO_SLOW, final=False, reported=has_ended)
        else:
            try:
                reply = self._call.reply()
            except BaseException as raised:  # noqa: BLE001
                failed = _error_of(raised)
            else:
                return report(["reply", self._number, reply])
        report(["error", self._number, failed])


def _as_host(sink: Host, report: Json) -> Host:
    async def tell(_: Step) -> None:
        await invoke(RESIDUE_SINK, sink, report)

    return tell


def _error_of(raised: BaseException) -> Json:
    kind: FailureKind = "failed"
    if isinstance(raised, UnusableReply):
        kind = "bad-reply" if raised.type == BAD_REPLY else "too-large"
    elif is_rejection(raised):
        kind = "rejected"
    is_final = kind != "failed" or getattr(raised, "non_retryable", None) is True
    return error(kind, message_of(raised), final=is_final, reported=True)
