"""How a workflow ended, or that it never will."""

import asyncio
from contextlib import suppress

from temporalio.api.enums.v1 import WorkflowExecutionStatus, WorkflowTaskFailedCause
from temporalio.api.workflowservice.v1 import DescribeWorkflowExecutionResponse
from temporalio.client import (
    WorkflowFailureError,
    WorkflowHandle,
    WorkflowQueryFailedError,
)
from temporalio.exceptions import ApplicationError, CancelledError

from revl.bridge.protocol import STATUS
from revl.engine import Outcome
from revl.ir import Json

Handle = WorkflowHandle[Json, Json]

REFUSALS = 4
LOOK_SECONDS = 1
FAILING_LOOKS = 4
"""A busy worker may fail a workflow task once, and pass it the next time."""
IDLE_LOOKS = 15
LONG_TIMER_SECONDS = 3_600
"""A shorter timer is a pause or `settles`. A longer one is only a deadline."""


async def status_of(handle: Handle) -> Json:
    # A run refuses a query that is ahead of its task. The next one waits for that task.
    for _ in range(REFUSALS):
        with suppress(WorkflowQueryFailedError):
            return await handle.query(STATUS)
    return await handle.query(STATUS)


async def ending(handle: Handle) -> Outcome:
    try:
        return Outcome(status="completed", result=await handle.result())
    except WorkflowFailureError as error:
        cause = error.cause
    match cause:
        case CancelledError(details=details):
            report = details[0] if details else (await status_of(handle))["report"]
            result = report and report["result"]
            return Outcome(status="cancelled", result=result, report=report)
        case ApplicationError(type="SagaAbort", details=[report, *_]):
            return aborted(report, cause.message)
        case ApplicationError(type="InvalidInput"):
            return Outcome(status="invalid-input", message=cause.message)
        case _:
            return broken(f"the workflow ended with {type(cause).__name__}: {cause}")


async def hang(handle: Handle) -> Outcome:
    """Return once the workflow's task keeps failing, or nothing is left to wake it."""
    failing = idle = length = 0
    while True:
        await asyncio.sleep(LOOK_SECONDS)
        state = (await handle.describe()).raw_description
        before, length = length, state.workflow_execution_info.history_length
        is_failing = state.pending_workflow_task.attempt > 1
        failing = failing + 1 if length == before and is_failing else 0
        idle = idle + 1 if _is_idle(state, before) else 0
        if failing == FAILING_LOOKS and (why := await _task_failure(handle)):
            return broken(f"the workflow is stuck, since its task fails: {why}")
        if idle != IDLE_LOOKS or await _has_reason_to_wait(handle):
            continue
        # Asking takes time, and the answer may be of a run that has moved on.
        if _is_idle((await handle.describe()).raw_description, length):
            return broken("the workflow is stuck, with no call or wait pending")


def _is_idle(state: DescribeWorkflowExecutionResponse, history_length: int) -> bool:
    info = state.workflow_execution_info
    return (
        info.status == WorkflowExecutionStatus.WORKFLOW_EXECUTION_STATUS_RUNNING
        and info.history_length == history_length
        and not state.pending_activities
        and not state.HasField("pending_workflow_task")
    )


async def _has_reason_to_wait(handle: Handle) -> bool:
    if (await status_of(handle))["phase"] in ("waiting", "holding"):
        return True
    timers: dict[int, int] = {}
    async for event in handle.fetch_history_events():
        if event.HasField("timer_started_event_attributes"):
            timeout = event.timer_started_event_attributes.start_to_fire_timeout
            timers[event.event_id] = timeout.seconds
        timers.pop(event.timer_fired_event_attributes.started_event_id, None)
        timers.pop(event.timer_canceled_event_attributes.started_event_id, None)
    return any(seconds < LONG_TIMER_SECONDS for seconds in timers.values())


async def _task_failure(handle: Handle) -> str | None:
    why = None
    async for event in handle.fetch_history_events():
        if event.HasField("workflow_task_failed_event_attributes"):
            task = event.workflow_task_failed_event_attributes
            why = task.failure.message or WorkflowTaskFailedCause.Name(task.cause)
            # The server does this when many replies arrive during one task.
            why = None if why.endswith("FORCE_CLOSE_COMMAND") else why
        elif event.HasField("workflow_task_completed_event_attributes"):
            why = None
    return why


def aborted(report: Json, message: str) -> Outcome:
    return Outcome(
        status="aborted", result=report["result"], report=report, message=message
    )


def broken(message: str) -> Outcome:
    return Outcome(status="broken", message=message)
