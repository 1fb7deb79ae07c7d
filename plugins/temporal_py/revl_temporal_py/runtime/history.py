"""What an activity reads from the server about events that its run cannot order."""

from temporalio import activity
from temporalio.client import WorkflowHandle

from revl.codegen.python.runtime.calls import COUNT_SIGNALS
from revl.codegen.python.runtime.wire import Json


@activity.defn(name=COUNT_SIGNALS)
async def count_signals(name: str, before_ms: int) -> int:
    count = 0
    async for event in get_workflow(activity.info()).fetch_history_events():
        signal = event.workflow_execution_signaled_event_attributes
        if signal.signal_name == name:
            if event.event_time.ToMilliseconds() >= before_ms:
                break
            count += 1
    return count


def get_workflow(info: activity.Info) -> WorkflowHandle[Json, Json]:
    workflow_id, run_id = info.workflow_id or "", info.workflow_run_id
    return activity.client().get_workflow_handle(workflow_id, run_id=run_id)
