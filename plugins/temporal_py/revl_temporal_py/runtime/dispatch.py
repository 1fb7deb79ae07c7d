"""Making one round of a call as an activity, and making sense of how it ended."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue, RetryPolicy
from temporalio.exceptions import (
    ActivityError,
    ApplicationError,
    CancelledError,
    FailureError,
    TimeoutType,
)
from temporalio.exceptions import TimeoutError as ActivityTimeout

from revl.codegen.python.runtime import calls
from revl.codegen.python.runtime.engine import (
    LATE_STOP,
    LIMITS,
    NOT_STARTED,
    Failure,
    FailureKind,
    Round,
    WorkerError,
)
from revl.codegen.python.runtime.report import cut_text
from revl.codegen.python.runtime.wire import IGNORED, Json, size_of

from .capacity import Capacity
from .start_conditions import (
    disable_eager_execution,
    encode_conditions,
    may_have_stopped,
)

LONGEST_TASK = timedelta(minutes=30)
"""The server starts a workflow task again after this, and its local calls with it."""
MAX_SUMMARY_BYTES = 120
"""A server takes 400, which must hold what a codec makes of it."""
HEARTBEAT_TIMEOUT = timedelta(seconds=5)
MIN_TIMEOUT = timedelta(milliseconds=1)
"""The server reads zero as no timeout."""
MACHINE_PATIENCE = timedelta(seconds=10)
LONG_MACHINE_PATIENCE = timedelta(minutes=30)

KINDS: dict[str | None, FailureKind] = {
    calls.REJECTED: "rejected",
    calls.BAD_REPLY: "bad-reply",
    calls.TOO_LARGE: "too-large",
    calls.WINDOW_CLOSED: "closed",
}
NOT_JSON = object()
"""Stands for a payload that cannot be read. It fits no type."""


def read(raw: RawValue | None) -> Json:
    try:
        return raw and workflow.payload_converter().from_payload(raw.payload)
    except Exception:  # noqa: BLE001
        return NOT_JSON


class Dispatcher:
    def __init__(self, capacity: Capacity, follows: Callable[[str], bool]) -> None:
        self._capacity, self._follows = capacity, follows
        self._local_calls = 0
        self._has_hosts = True
        self._group_starts: dict[int, datetime] = {}
        """By workflow task, when its first local call started."""

    def start(self, round: Round) -> "Activity":
        options: dict[str, Any] = {
            "args": round.call.args,
            # Raw, since a reply that the SDK cannot decode would hang the run.
            "result_type": RawValue,
            "activity_id": round.id,
            "start_to_close_timeout": round.timeout,
            "summary": _summary(round),
        }
        if self._may_be_local(round) and (started := self._start_local(round, options)):
            return started
        group_started_at = self._group_starts.get(_get_task_id())
        must_check = may_have_stopped(round, group_started_at)
        with disable_eager_execution() if must_check else nullcontext():
            return self._start_queued(
                round, options, encode_conditions(round, group_started_at)
            )

    def _start_queued(
        self, round: Round, options: Json, conditions: list[str]
    ) -> "Activity":
        handle = workflow.start_activity(
            round.call.name,
            **options,
            task_queue=round.queue,
            retry_policy=_policy(round, round.attempts, conditions),
            # The worker turns away an attempt that would not have its whole timeout.
            schedule_to_close_timeout=(
                None if round.window is None else round.window + round.timeout
            ),
            schedule_to_start_timeout=_get_schedule_to_start_timeout(round),
            heartbeat_timeout=HEARTBEAT_TIMEOUT if round.call.crossing.fenced else None,
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
        return Activity(
            round, handle, self._capacity, self._follows, round.attempts, is_local=False
        )

    def _may_be_local(self, round: Round) -> bool:
        if not (round.local and self._has_hosts and self._capacity.can_run_locally):
            return False
        return round.timeout < LONGEST_TASK or not self._follows(LIMITS)

    def _start_local(self, round: Round, options: Json) -> "Activity | None":
        """None if this run's calls must go through the queue from here on."""
        self._local_calls += 1
        marker = f"revl-queue-{self._local_calls}"
        is_replaying = workflow.unsafe.is_replaying()
        if is_replaying and workflow.patched(marker):
            self._has_hosts = False
            return None
        attempts = max(min(round.attempts or 1, LONGEST_TASK // round.timeout - 1), 1)
        try:
            handle = workflow.start_local_activity(
                round.call.name, **options, retry_policy=_policy(round, attempts)
            )
        except ValueError as error:
            if not workflow.patched(marker):
                why = "only a worker with the hosts can replay this run's local calls"
                raise WorkerError(why) from error
            self._has_hosts = False
            return None
        self._group_starts.setdefault(_get_task_id(), workflow.now())
        return Activity(
            round, handle, self._capacity, self._follows, attempts, is_local=True
        )


class Activity:
    def __init__(
        self,
        round: Round,
        handle: workflow.ActivityHandle[Any],
        capacity: Capacity,
        follows: Callable[[str], bool],
        attempts: int | None,
        *,
        is_local: bool,
    ) -> None:
        self._follows = follows
        self._round, self._handle, self._capacity = round, handle, capacity
        self._attempts, self._is_local = attempts, is_local
        self._started_at = workflow.now()
        self._stopping: asyncio.Task[None] | None = None

    def stop(self) -> None:
        if not (self._is_local or self._stopping):
            self._stopping = asyncio.create_task(self._cancel())

    async def _cancel(self) -> None:
        # A cancel would discard a reply that has arrived and is not passed on yet, and
        # would kill a handle that has not started. Either takes two turns of the loop.
        for _ in range(4):
            await asyncio.sleep(0)
        if not self._handle.done():
            self._handle.cancel()

    async def outcome(self) -> Json | Failure:
        call, local = self._round.call, self._is_local
        try:
            raw = await self._handle
        except FailureError as error:
            if local:
                size = error.failure.ByteSize() if error.failure else 0
                self._capacity.note_reply(call.name, size, local=True)
            return self._failure(error)
        if call.name != calls.RESIDUE_SINK:
            size = raw.payload.ByteSize() if raw else 0
            self._capacity.note_reply(call.name, size, local=local)
        return None if call.crossing.reply is IGNORED else read(raw)

    def _failure(self, error: FailureError) -> Failure:
        # A local activity's failure comes without the wrapper.
        cause = error.cause if isinstance(error, ActivityError) else error
        if isinstance(cause, ApplicationError):
            return self._host_failure(cause, error)
        if isinstance(cause, CancelledError) and self._stopping:
            return Failure("stopped", "its retries were stopped", error)
        # The server or the SDK ended it, so the host may be running still.
        message, attempts = cut_text(str(cause)), self._attempts or 1
        if isinstance(cause, ActivityTimeout):
            if self._has_missed_deadline(cause):
                return NOT_STARTED
            if cause.type is TimeoutType.SCHEDULE_TO_START and self._round.queue:
                return self._missing("its machine's worker is not running", error)
            message = "it did not answer in time"
        return Failure("failed", message, error, attempts=attempts)

    def _has_missed_deadline(self, timeout: ActivityTimeout) -> bool:
        """A retry's timeout has the last attempt's failure or heartbeat details."""
        deadline = self._round.start_deadline
        was_attempted = timeout.cause or timeout.last_heartbeat_details
        was_queued = timeout.type is TimeoutType.SCHEDULE_TO_START and not was_attempted
        is_overdue = deadline is not None and workflow.now() >= deadline
        return was_queued and is_overdue and self._follows(LATE_STOP)

    def _host_failure(self, cause: ApplicationError, error: FailureError) -> Failure:
        """A generated worker says what it knows. A plain activity says nothing."""
        said = _worker_detail(cause)
        if cause.type == calls.RUN_CANCELLED and said:
            return NOT_STARTED
        is_missing = cause.type == calls.NOT_FOUND and (
            said.get("missing") if said else "is not registered" in cause.message
        )
        if is_missing:
            return self._missing("no worker has its host", error, said.get("tried"))
        kind = KINDS.get(cause.type, "failed")
        is_first = calls.FIRST_ATTEMPT in cause.details or (
            self._round.call.crossing.retry is None and not said
        )
        first = said.get("first")
        return Failure(
            kind,
            cut_text(cause.message),
            error,
            is_final=kind != "closed" and (kind != "failed" or cause.non_retryable),
            attempts=said.get("attempt") or self._attempts or 1,
            first_at=first and datetime.fromtimestamp(first / 1000, UTC),
            is_reported=bool(said.get("reported")),
            is_first=is_first and not self._is_local,
        )

    def _missing(
        self, message: str, error: FailureError, was_tried: bool | None = None
    ) -> Failure:
        """An earlier attempt of the round may have reached a worker with the host."""
        if was_tried is None:
            had_time = workflow.now() - self._started_at >= self._round.first_pause
            was_tried = had_time and self._attempts != 1
        return Failure("missing", message, error, attempts=int(was_tried))


def _summary(round: Round) -> str | None:
    if not round.at:
        return None
    text = f"{round.call.name} at {round.at}"
    while size_of(text) > MAX_SUMMARY_BYTES:
        text = text[: len(text) * 3 // 8] + "..." + text[-len(text) * 3 // 8 :]
    return text


def _get_schedule_to_start_timeout(round: Round) -> timedelta | None:
    timeouts = []
    if round.queue:
        is_long = round.waits_for_host
        timeouts.append(LONG_MACHINE_PATIENCE if is_long else MACHINE_PATIENCE)
    if round.start_deadline:
        timeouts.append(max(round.start_deadline - workflow.now(), MIN_TIMEOUT))
    return min(timeouts, default=None)


def _get_task_id() -> int:
    return workflow.info().get_current_history_length()


def _policy(
    round: Round, attempts: int | None, conditions: Sequence[str] = ()
) -> RetryPolicy:
    ends_round = list(conditions)
    if attempts == 1:
        return RetryPolicy(maximum_attempts=1, non_retryable_error_types=ends_round)
    ends_round += [] if round.waits_for_host else [calls.NOT_FOUND]
    return RetryPolicy(
        maximum_attempts=attempts or 0,
        initial_interval=round.first_pause,
        maximum_interval=round.longest_pause,
        non_retryable_error_types=[calls.REJECTED, *ends_round],
    )


def _worker_detail(error: ApplicationError) -> Json:
    """Anyone's activity can fail with any details, so only what fits is kept."""
    last = error.details[-1] if error.details else None
    said = last.get("revl") if isinstance(last, dict) else None
    if not isinstance(said, dict):
        return {}
    return {k: v for k, v in said.items() if isinstance(v, int) and 0 <= v < 10**14}
