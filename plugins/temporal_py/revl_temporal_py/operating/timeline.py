"""A run's calls, read from its history."""

import asyncio
import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure
from temporalio.api.history.v1 import HistoryEvent
from temporalio.client import WorkflowHandle
from temporalio.converter import DataConverter

from revl.codegen.python.runtime.calls import REJECTED, RESIDUE_SINK, TIMED_OUT
from revl.codegen.python.runtime.ids import split_call_id
from revl.ir import Json
from revl.operating import TimelineEntry

LOCAL_ACTIVITY = "core_local_activity"
AT_ONCE = 20


async def timeline(
    workflow: WorkflowHandle[Any, Any], converter: DataConverter
) -> list[TimelineEntry]:
    reader = _Reader(converter)
    events = [event async for event in workflow.fetch_history_events()]
    for event in events:
        reader.note(event)
    for pending in (await workflow.describe()).raw_description.pending_activities:
        failure = pending.last_failure if pending.HasField("last_failure") else None
        reader.pending[pending.activity_id] = pending.attempt, failure
    room = asyncio.Semaphore(AT_ONCE)

    async def read(event: HistoryEvent) -> TimelineEntry | None:
        async with room:
            return await reader.entry(event)

    return [entry for entry in await asyncio.gather(*map(read, events)) if entry]


class _Reader:
    def __init__(self, converter: DataConverter) -> None:
        self._converter = converter
        self.pending: dict[str, tuple[int, Failure | None]] = {}
        self._attempts: dict[int, int] = {}
        self._endings: dict[int, Sequence[Payload] | Failure] = {}

    def note(self, event: HistoryEvent) -> None:
        """Keep what became of an activity, by the event that scheduled it."""
        kind = event.WhichOneof("attributes") or ""
        of: Any = getattr(event, kind, None)
        match kind.removesuffix("_event_attributes"):
            case "activity_task_started":
                self._attempts[of.scheduled_event_id] = of.attempt
            case "activity_task_completed":
                self._endings[of.scheduled_event_id] = of.result.payloads
            case "activity_task_failed" | "activity_task_timed_out":
                self._endings[of.scheduled_event_id] = of.failure
            case "activity_task_canceled":
                stopped = Failure(message="its retries were stopped")
                self._endings[of.scheduled_event_id] = stopped

    async def entry(self, event: HistoryEvent) -> TimelineEntry | None:
        if event.HasField("activity_task_scheduled_event_attributes"):
            return await self._queued(event)
        if event.marker_recorded_event_attributes.marker_name == LOCAL_ACTIVITY:
            return await self._local(event)
        if event.HasField("workflow_execution_signaled_event_attributes"):
            signal = event.workflow_execution_signaled_event_attributes
            return await self._message(event, signal.signal_name, signal.input.payloads)
        if event.HasField("workflow_execution_update_accepted_event_attributes"):
            update = event.workflow_execution_update_accepted_event_attributes
            given = update.accepted_request.input
            return await self._message(event, given.name, given.args.payloads)
        if event.HasField("workflow_execution_cancel_requested_event_attributes"):
            return TimelineEntry(_time(event), "operator", "cancel", None)
        return None

    async def _queued(self, event: HistoryEvent) -> TimelineEntry:
        activity = event.activity_task_scheduled_event_attributes
        name, id = activity.activity_type.name, activity.activity_id
        entry = await self._call(event, name, id)
        if name != RESIDUE_SINK:
            args = await self._converter.decode(activity.input.payloads)
            entry = entry._replace(args=args)
        if event.event_id in self._endings:
            entry = entry._replace(attempt=self._attempts.get(event.event_id, 1))
            return await self._ended(entry, self._endings[event.event_id])
        attempt, failure = self.pending.get(id, (1, None))
        entry = await self._ended(entry, failure) if failure else entry
        return entry._replace(attempt=attempt, ending="unfinished")

    async def _local(self, event: HistoryEvent) -> TimelineEntry:
        marker = event.marker_recorded_event_attributes
        data = json.loads(marker.details["data"].payloads[0].data)
        entry = await self._call(event, data["activity_type"], data["activity_id"])
        entry = entry._replace(attempt=data["attempt"])
        if marker.HasField("failure"):
            return await self._ended(entry, marker.failure)
        return await self._ended(entry, marker.details["result"].payloads)

    async def _call(self, event: HistoryEvent, name: str, id: str) -> TimelineEntry:
        step, verb, _ = split_call_id(id)
        if name == RESIDUE_SINK:
            return TimelineEntry(_time(event), "sink", name, None)
        at = None
        if event.user_metadata.HasField("summary"):
            (summary,) = await self._converter.decode([event.user_metadata.summary])
            at = summary.partition(" at ")[2] or None
        if not verb:  # The TypeScript SDK gives a local activity an id of its own.
            return TimelineEntry(_time(event), "call", name, None, at=at)
        return TimelineEntry(_time(event), verb, name, None, step, at)

    async def _ended(
        self, entry: TimelineEntry, ending: Sequence[Payload] | Failure
    ) -> TimelineEntry:
        if not isinstance(ending, Failure):
            replies: list[Json] = await self._converter.decode(ending)
            return entry._replace(reply=replies[0] if replies else None)
        kind = ending.application_failure_info.type
        if kind == TIMED_OUT or ending.HasField("timeout_failure_info"):
            return entry._replace(ending="timed-out")
        error = await self._converter.decode_failure(ending)
        return entry._replace(
            ending="rejected" if kind == REJECTED else "failed",
            message=getattr(error, "message", str(error)),
        )

    async def _message(
        self, event: HistoryEvent, name: str, payloads: Sequence[Payload]
    ) -> TimelineEntry | None:
        if name == "revl:page":
            return None
        verb = "operator" if name.startswith("revl:") else "signal"
        args = await self._converter.decode(payloads)
        return TimelineEntry(_time(event), verb, name.removeprefix("revl:"), args)


def _time(event: HistoryEvent) -> datetime:
    return event.event_time.ToDatetime(UTC)
