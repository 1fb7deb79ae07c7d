"""Finding the runs that need a person, with no worker and nothing registered.

Such a run sets a marker that the server can search for, and says in its memo what it
needs. A run that the server ended could do neither, so it is found by its status.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import suppress
from typing import get_args

from temporalio.client import Client, WorkflowExecution
from temporalio.converter import WithSerializationContext
from temporalio.service import RPCError, RPCStatusCode

from revl.codegen.python.runtime.handle import Listed, Need, NeedKind
from revl.codegen.python.runtime.wire import Json

from .memo import MEMO
from .stopped import STOPPED, find_recovery, reset_to

PAGE_SIZE = 500
AT_ONCE = 20
OPEN = "ExecutionStatus = 'Running'"
CONDITIONS: dict[NeedKind, str] = {
    "held": f"TemporalChangeVersion = 'revl-attention' AND {OPEN}",
    "gate": f"TemporalChangeVersion = 'revl-gate' AND {OPEN}",
    "residue": "TemporalChangeVersion = 'revl-attention'",
    "terminated": "ExecutionStatus IN ('Terminated', 'TimedOut')",
}
ACTIVITY_ID = re.compile(r"\d[\d./]*:(do|undo|read|lookup|abort)\b")
SUMMARY = re.compile(r"\S+ at .+\.re?vl:\d")


async def list_runs(
    client: Client, kinds: Collection[NeedKind], saga: str | None
) -> AsyncIterator[Listed]:
    """No `kinds` means all of them. `saga` is a component's name."""
    kinds = kinds or get_args(NeedKind)
    query = " OR ".join(f"({CONDITIONS[kind]})" for kind in kinds)
    if saga:
        versions = f"WorkflowType = '{saga}' OR WorkflowType STARTS_WITH '{saga}_v'"
        query = f"({query}) AND ({versions})"
    pages = client.list_workflows(query, page_size=PAGE_SIZE)
    room = asyncio.Semaphore(AT_ONCE)

    async def needs_of(run: WorkflowExecution, memo: Json) -> list[Need]:
        if run.status in STOPPED:
            async with room:
                return await _needs_of_stopped(client, run, is_saga=bool(saga or memo))
        needs = [Need.of(need) for need in memo["needs"]] if memo else []
        return [need for need in needs if need.kind == "residue" or not run.close_time]

    while True:
        await pages.fetch_next_page()
        runs = [run for run in pages.current_page or () if _is_of(run, saga)]
        found = await asyncio.gather(*map(needs_of, runs, await _memos(client, runs)))
        for run, needs in zip(runs, found, strict=True):
            if wanted := [need for need in needs if need.kind in kinds]:
                yield Listed(
                    id=run.id,
                    run=run.run_id,
                    saga=run.workflow_type,
                    is_open=not run.close_time,
                    needs=wanted,
                )
        if not pages.next_page_token:
            return


def _is_of(run: WorkflowExecution, saga: str | None) -> bool:
    return not saga or saga in (
        run.workflow_type,
        re.sub(r"_v\d+$", "", run.workflow_type),
    )


async def _memos(client: Client, runs: Sequence[WorkflowExecution]) -> list[Json]:
    converter = client.data_converter
    if isinstance(converter.payload_codec, WithSerializationContext):
        return [await run.memo_value(MEMO, None) for run in runs]
    # All in one call, since the codec may be a server.
    memos = [run.raw_info.memo.fields for run in runs]
    values = iter(await converter.decode([m[MEMO] for m in memos if MEMO in m]))
    return [next(values) if MEMO in memo else None for memo in memos]


async def _needs_of_stopped(
    client: Client, run: WorkflowExecution, *, is_saga: bool
) -> list[Need]:
    workflow = client.get_workflow_handle(run.id, run_id=run.run_id)
    try:
        if not (is_saga or await _made_a_saga_call(client, run)):
            return []
        if await find_recovery(client, run) or reset_to(await workflow.describe()):
            return []
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        return []  # The namespace's retention has just removed it.
    since, reason = run.close_time or run.start_time, STOPPED[run.status]
    return [Need(kind="terminated", name=None, reason=reason, step=None, since=since)]


async def _made_a_saga_call(client: Client, run: WorkflowExecution) -> bool:
    """Other workflows share the namespace. Their calls have other ids and summaries."""
    workflow = client.get_workflow_handle(run.id, run_id=run.run_id)
    events = workflow.fetch_history_events(page_size=100)
    await events.fetch_next_page()
    for event in events.current_page or ():
        if event.HasField("activity_task_scheduled_event_attributes"):
            id = event.activity_task_scheduled_event_attributes.activity_id
            return bool(ACTIVITY_ID.match(id))
        is_local = event.HasField("marker_recorded_event_attributes")
        if is_local and event.user_metadata.HasField("summary"):
            with suppress(Exception):  # It may be another team's, under their codec.
                [text] = await run.data_converter.decode([event.user_metadata.summary])
                return bool(SUMMARY.match(text))
    return False
