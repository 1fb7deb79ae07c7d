"""Asking a run for its status."""

from typing import Any

from temporalio.client import WorkflowHandle, WorkflowQueryFailedError

from revl.codegen.python.runtime.wire import Json

ATTEMPTS = 5


async def query_status(workflow: WorkflowHandle[Any, Any], **options: Any) -> Json:
    """A run refuses a query that may be ahead, unless told what is settled."""
    args: list[int] = []
    for _ in range(ATTEMPTS - 1):
        try:
            return await workflow.query("revl:status", args=args, **options)
        except WorkflowQueryFailedError:
            run = await workflow.describe()
            has_task = run.raw_description.HasField("pending_workflow_task")
            args = [run.history_length] if run.close_time or not has_task else []
    return await workflow.query("revl:status", args=args, **options)
