"""Keeps a queued forward from starting after a stop that its run has not seen yet.

The run lists its conditions among the call's non-retryable error types, which a worker
can read and a replay does not compare.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from temporalio import activity, workflow
from temporalio.service import RPCError

from revl.codegen.python.runtime.calls import RUN_CANCELLED
from revl.codegen.python.runtime.engine import Round
from revl.codegen.python.runtime.hosts import logger

from .history import get_workflow

DEADLINE, UNCHECKED_SINCE = "revl:deadline:", "revl:since:"
"""Each is followed by a time in milliseconds."""
MIN_UNCHECKED_MS = 1_000
"""If the run could have seen a cancel more recently, the server is not asked."""
MAX_CHECK_TIMEOUT = timedelta(seconds=2)


def encode_conditions(round: Round, group_started_at: datetime | None) -> list[str]:
    """A run sees no cancel after `group_started_at`, while it makes local calls."""
    if not round.is_cancellable:
        return []
    times = {DEADLINE: round.start_deadline, UNCHECKED_SINCE: group_started_at}
    return [RUN_CANCELLED, *(f"{k}{_to_ms(t)}" for k, t in times.items() if t)]


def may_have_stopped(round: Round, group_started_at: datetime | None) -> bool:
    """Whether a worker must check the conditions even if it gets the call at once."""
    now = _to_ms(workflow.now())
    is_overdue = round.start_deadline and now >= _to_ms(round.start_deadline)
    is_stale = group_started_at and now - _to_ms(group_started_at) >= MIN_UNCHECKED_MS
    return round.is_cancellable and bool(is_overdue or is_stale)


@contextmanager
def disable_eager_execution() -> Iterator[None]:
    """An eager task has no retry policy. The SDK's own option covers all calls."""
    state, name = vars(asyncio.get_running_loop()), "_disable_eager_activity_execution"
    previous, state[name] = state.get(name), True
    try:
        yield
    finally:
        state[name] = previous


async def has_run_stopped(info: activity.Info) -> bool:
    conditions = info.retry_policy and info.retry_policy.non_retryable_error_types
    if not conditions or RUN_CANCELLED not in conditions:
        return False

    def get_time(prefix: str) -> int | None:
        texts = (each for each in conditions if each.startswith(prefix))
        return next((int(text.removeprefix(prefix)) for text in texts), None)

    scheduled_at, deadline = _to_ms(info.scheduled_time), get_time(DEADLINE)
    if deadline and scheduled_at > deadline:
        return True
    unchecked_ms = _to_ms(info.started_time) - (
        get_time(UNCHECKED_SINCE) or scheduled_at
    )
    return unchecked_ms >= MIN_UNCHECKED_MS and await _is_cancel_requested(info)


async def _is_cancel_requested(info: activity.Info) -> bool:
    call_timeout = info.start_to_close_timeout or MAX_CHECK_TIMEOUT
    try:
        rpc_timeout = min(call_timeout / 4, MAX_CHECK_TIMEOUT)
        run = await get_workflow(info).describe(rpc_timeout=rpc_timeout)
    except RPCError as error:
        logger.warning("cannot check %s for a cancel: %s", info.workflow_id, error)
        return False
    return run.raw_description.workflow_extended_info.cancel_requested


def _to_ms(time: datetime) -> int:
    return int(time.timestamp() * 1000)
