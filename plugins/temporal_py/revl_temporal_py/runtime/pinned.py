"""Querying a closed run that is pinned to a build with no worker.

The server sends such a query only to that build. So a short workflow on the current
build asks an activity to replay the run's history, and returns the answer.
"""

import asyncio
from collections.abc import Awaitable, Sequence
from datetime import timedelta
from uuid import uuid4

from temporalio import workflow
from temporalio.client import Client, WorkflowExecution, WorkflowFailureError
from temporalio.common import RetryPolicy, VersioningBehavior
from temporalio.service import RPCError

from revl.codegen.python.runtime.engine import Refused
from revl.codegen.python.runtime.wire import Json

REPLAY = "revl:replay"
"""The name of the activity, and the only key in the input of that workflow."""
PINNED_BUILD_SECONDS = 3
"""How long the run's own build has to answer before the current one is asked too."""
REPLAY_TIMEOUT = timedelta(minutes=2)


def get_pinned_version(run: WorkflowExecution) -> str | None:
    info = run.raw_info.versioning_info
    if info.versioning_override.HasField("pinned"):
        version = info.versioning_override.pinned.version
    elif info.behavior == VersioningBehavior.PINNED.value:
        version = info.deployment_version
    else:
        return None
    return f"{version.deployment_name}.{version.build_id}"


async def query_pinned(
    client: Client, run: WorkflowExecution, query: Awaitable[Json], *request: Json
) -> Json:
    """Await `query`, or replay `run` for `request`: a query's name and arguments."""
    if not (version := get_pinned_version(run)):
        return await query
    tasks = [direct := asyncio.ensure_future(query)]
    try:
        await asyncio.wait(tasks, timeout=PINNED_BUILD_SECONDS)
        if not direct.done() or isinstance(direct.exception(), RPCError):
            tasks.append(asyncio.create_task(_request_replay(client, run, request)))
        for next_answer in asyncio.as_completed(tasks):
            try:
                return await next_answer
            except (RPCError, WorkflowFailureError):
                continue
    finally:
        for task in tasks:
            task.cancel()
    raise Refused(
        f"it is pinned to the build {version}, which has no worker, and the current "
        "build cannot replay it: start a worker of that build"
    )


async def _request_replay(
    client: Client, run: WorkflowExecution, request: Sequence[Json]
) -> Json:
    return await client.execute_workflow(
        run.workflow_type,
        {REPLAY: [run.id, run.run_id, *request]},
        id=f"{REPLAY}:{uuid4()}",
        task_queue=run.task_queue,
        execution_timeout=REPLAY_TIMEOUT,
    )


def get_replay_request(args: Sequence[Json]) -> list[Json] | None:
    match args:
        case [{"revl:replay": [*request]}]:
            return request
    return None


async def serve_replay_request(request: list[Json]) -> Json:
    """In the workflow that `_request_replay` started."""
    return await workflow.execute_activity(
        REPLAY,
        args=request,
        start_to_close_timeout=REPLAY_TIMEOUT,
        retry_policy=RetryPolicy(maximum_attempts=1),
    )
