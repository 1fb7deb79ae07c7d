"""The activity that answers a query from a closed run's history. See pinned.py."""

from collections.abc import Sequence

from temporalio import activity
from temporalio.api.history.v1 import HistoryEvent
from temporalio.bridge.proto.workflow_activation import (
    QueryWorkflow,
    WorkflowActivation,
    WorkflowActivationJob,
)
from temporalio.bridge.proto.workflow_commands import QueryResult
from temporalio.bridge.proto.workflow_completion import WorkflowActivationCompletion
from temporalio.client import WorkflowHistory
from temporalio.worker import (
    Replayer,
    UnsandboxedWorkflowRunner,
    WorkflowInstance,
    WorkflowInstanceDetails,
)

from revl.codegen.python.runtime.wire import Json

from .hosting import Activity
from .pinned import REPLAY

_SERVER_CLOSES = ("workflow_execution_terminated", "workflow_execution_timed_out")
_TASK_RESULTS = (
    "workflow_task_completed",
    "workflow_execution_update_accepted",
    "workflow_execution_update_completed",
)


def create_replay_activity(workflows: Sequence[type]) -> Activity:
    @activity.defn(name=REPLAY)
    async def replay(workflow_id: str, run_id: str, query: str, page: int = 0) -> Json:
        client = activity.client()
        converter = client.data_converter.payload_converter
        arguments = converter.to_payloads([page])
        runner = _QueryRunner(QueryWorkflow(query_type=query, arguments=arguments))
        handle = client.get_workflow_handle(workflow_id, run_id=run_id)
        events = (await handle.fetch_history()).events
        if _get_kind(events[-1]).startswith(_SERVER_CLOSES):
            events = _append_final_task(events)
        await Replayer(
            workflows=workflows,
            namespace=client.namespace,
            data_converter=client.data_converter,
            unsandboxed_workflow_runner=runner,
        ).replay_workflow(WorkflowHistory(workflow_id, events))
        return converter.from_payload(runner.results[-1].succeeded.response)

    return replay


class _QueryRunner(UnsandboxedWorkflowRunner):
    """A replayer takes no query, so this sends one before the run is evicted."""

    def __init__(self, query: QueryWorkflow) -> None:
        self._job = WorkflowActivationJob(query_workflow=query)
        self.results: list[QueryResult] = []

    def create_instance(self, det: WorkflowInstanceDetails) -> WorkflowInstance:
        instance = super().create_instance(det)
        activate, query = instance.activate, WorkflowActivation()

        def intercept(activation: WorkflowActivation) -> WorkflowActivationCompletion:
            if any(job.HasField("remove_from_cache") for job in activation.jobs):
                query.ClearField("jobs")
                query.jobs.append(self._job)
                commands = activate(query).successful.commands
                self.results += [command.respond_to_query for command in commands]
            else:
                query.CopyFrom(activation)
            return activate(activation)

        vars(instance)["activate"] = intercept
        return instance


def _append_final_task(events: Sequence[HistoryEvent]) -> list[HistoryEvent]:
    """Replace the closing event with a task for the events that no task has taken."""
    length = max(event.event_id for event in events if _is_task_result(event))
    pending = [
        e for e in events[length:-1] if not _get_kind(e).startswith("workflow_task")
    ]
    scheduled_event_id = length + len(pending) + 1
    task: list[Json] = [
        {
            "event_type": "EVENT_TYPE_WORKFLOW_TASK_SCHEDULED",
            "workflow_task_scheduled_event_attributes": {},
        },
        {
            "event_type": "EVENT_TYPE_WORKFLOW_TASK_STARTED",
            "workflow_task_started_event_attributes": {
                "scheduled_event_id": scheduled_event_id
            },
        },
    ]
    pending += [HistoryEvent(event_time=events[-1].event_time, **e) for e in task]
    for event_id, event in enumerate(pending, length + 1):
        event.event_id = event_id
    return [*events[:length], *pending]


def _get_kind(event: HistoryEvent) -> str:
    return event.WhichOneof("attributes") or ""


def _is_task_result(event: HistoryEvent) -> bool:
    """Whether it completes a workflow task, or records one of that task's commands."""
    kind = _get_kind(event)
    is_command = hasattr(getattr(event, kind, None), "workflow_task_completed_event_id")
    return is_command or kind.startswith(_TASK_RESULTS)
