"""A run that the server terminated or timed out: what it left, and its recovery."""

import json
from contextlib import suppress
from typing import Any

from temporalio.client import (
    Client,
    WorkflowExecution,
    WorkflowExecutionDescription,
    WorkflowExecutionStatus,
    WorkflowHandle,
)
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from revl.codegen.python.runtime.engine import Refused
from revl.codegen.python.runtime.ids import recovery_id, split_recovery_id
from revl.codegen.python.runtime.recovery import RECOVER
from revl.codegen.python.runtime.snapshot import PAGE_LENGTH
from revl.codegen.python.runtime.status import blank_status, status_after_stop
from revl.codegen.python.runtime.wire import Json

from .pinned import query_pinned
from .querying import query_status

STOPPED: dict[WorkflowExecutionStatus | None, str] = {
    WorkflowExecutionStatus.TERMINATED: "terminated",
    WorkflowExecutionStatus.TIMED_OUT: "timed-out",
}


def reset_to(run: WorkflowExecutionDescription) -> str:
    """The run that took this one's steps over, if a reset is what terminated it."""
    return run.raw_description.workflow_extended_info.reset_run_id


async def find_recovery(
    client: Client, run: WorkflowExecution
) -> WorkflowExecutionDescription | None:
    recovery = client.get_workflow_handle(recovery_id(run.id, run.run_id))
    try:
        return await recovery.describe()
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
    return None


async def stopped_status(client: Client, run: WorkflowExecutionDescription) -> Json:
    workflow = client.get_workflow_handle(run.id, run_id=run.run_id)
    recovery = await find_recovery(client, run)
    last = {}
    if await _finished_a_task(workflow):
        last = await query_pinned(client, run, query_status(workflow), "revl:status")
    blank = blank_status(run.workflow_type, run.id, run.run_id, STOPPED[run.status])
    return status_after_stop(blank, last, recovery.id if recovery else None)


async def start_recovery(
    client: Client, run: WorkflowExecutionDescription
) -> WorkflowHandle[Any, Any]:
    if run.status not in STOPPED or not run.close_time:
        state = "ended by itself" if run.close_time else "is still open"
        raise Refused(f"it {state}; only a terminated or timed-out run is recovered")
    if later := reset_to(run):
        raise Refused(f"it was reset, and its steps belong to the run {later}")
    recovery = client.get_workflow_handle(recovery_id(run.id, run.run_id))
    earlier = await find_recovery(client, run)
    if earlier and earlier.close_time:
        return recovery
    last, texts = await _last_to_act(client, run)
    order = {
        "run": last.run_id,
        "status": STOPPED[run.status],
        "closedAt": int(run.close_time.timestamp() * 1000),
        "pages": len(texts),
    }
    # Each page starts the recovery or joins it, so an interrupted call can be repeated.
    with suppress(WorkflowAlreadyStartedError):
        for page, text in enumerate(texts):
            await client.start_workflow(
                run.workflow_type,
                {RECOVER: order},
                id=recovery.id,
                task_queue=run.task_queue,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                start_signal="revl:page",
                start_signal_args=[{"page": page, "text": text}],
            )
    return recovery


async def _last_to_act(
    client: Client, run: WorkflowExecution
) -> tuple[WorkflowExecution, list[str]]:
    """With its snapshot. A recovery that never got a stack has changed nothing."""
    recovered = split_recovery_id(run.id)
    texts = await _snapshot(client, run)
    if not recovered or json.loads("".join(texts)).get("run") not in (None, run.run_id):
        return run, texts
    id, run_id = recovered
    before = await client.get_workflow_handle(id, run_id=run_id).describe()
    return await _last_to_act(client, before)


async def _snapshot(client: Client, run: WorkflowExecution) -> list[str]:
    workflow = client.get_workflow_handle(run.id, run_id=run.run_id)
    if await _finished_a_task(workflow):

        async def get_page(number: int) -> Json:
            query = workflow.query("revl:snapshot", number)
            return await query_pinned(client, run, query, "revl:snapshot", number)

        first = await get_page(0)
        pages = [first, *[await get_page(n) for n in range(1, first["pages"])]]
        return [page["text"] for page in pages]
    # The server takes no query for it, but its first local steps may have begun.
    started = await anext(workflow.fetch_history_events(page_size=1))
    payloads = started.workflow_execution_started_event_attributes.input.payloads
    given = await run.data_converter.decode(payloads)
    text = json.dumps({"input": given[0] if given else {}})
    return [text[at : at + PAGE_LENGTH] for at in range(0, len(text), PAGE_LENGTH)]


async def _finished_a_task(workflow: WorkflowHandle[Any, Any]) -> bool:
    async for event in workflow.fetch_history_events(page_size=10):
        if event.HasField("workflow_task_completed_event_attributes"):
            return True
    return False
