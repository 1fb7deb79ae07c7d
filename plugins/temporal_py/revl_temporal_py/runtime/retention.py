"""Whether any call of a run can still come."""

import json

from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode

from revl.codegen.python.runtime.ids import recovery_id

FINISHED = (
    WorkflowExecutionStatus.COMPLETED,
    WorkflowExecutionStatus.FAILED,
    WorkflowExecutionStatus.CANCELED,
)


async def is_over(
    client: Client, workflow_id: str, run_id: str, *, must_exist: bool = False
) -> bool:
    """A terminated run is over only once it is recovered, or the server forgets it.

    With `must_exist`, a run that the namespace does not have is not over.
    """
    try:
        run = await client.get_workflow_handle(workflow_id, run_id=run_id).describe()
        if run.status in FINISHED:
            return True
        is_forgotten = False
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND or _is_about_namespace(error):
            raise
        is_forgotten = not must_exist
    # A recovery can outlive the run's record, and can itself be terminated.
    prefix = json.dumps(recovery_id(workflow_id, run_id), ensure_ascii=False)
    listed = client.list_workflows(f"WorkflowId STARTS_WITH {prefix}")
    recoveries = [recovery.status async for recovery in listed]
    if WorkflowExecutionStatus.RUNNING in recoveries:
        return False
    return any(each in FINISHED for each in recoveries) if recoveries else is_forgotten


def _is_about_namespace(error: RPCError) -> bool:
    details = error.grpc_status.details
    return any("NamespaceNotFound" in detail.type_url for detail in details)
