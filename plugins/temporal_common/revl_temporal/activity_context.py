"""`activity.info()` and `activity.heartbeat()` for hosts outside the worker."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import datetime, timedelta

from temporalio import activity
from temporalio.testing import ActivityEnvironment

from revl.codegen.python.runtime.wire import OPAQUE
from revl.ir import Json

PLAIN = (
    *("activity_id", "activity_type", "attempt", "heartbeat_details", "is_local"),
    *("namespace", "task_queue", "workflow_id", "workflow_namespace"),
    *("workflow_run_id", "workflow_type"),
)
TIMES = ("scheduled_time", "current_attempt_scheduled_time", "started_time")
TIMEOUTS = ("heartbeat_timeout", "schedule_to_close_timeout", "start_to_close_timeout")


def describe_activity(info: activity.Info) -> Json:
    timeouts = {name: getattr(info, name) for name in TIMEOUTS}
    return {
        **{name: getattr(info, name) for name in PLAIN},
        **{name: getattr(info, name).isoformat() for name in TIMES},
        **{name: t and t.total_seconds() for name, t in timeouts.items()},
    }


async def in_activity(
    info: Json, beat: Callable[[list[Json]], None], work: Callable[[], Awaitable[Json]]
) -> Json:
    """`info` is from `describe_activity`. `beat` is called on this event loop."""
    loop = asyncio.get_running_loop()

    def on_heartbeat(*details: object) -> None:
        loop.call_soon_threadsafe(beat, OPAQUE.encode(details))

    fields = {
        **info,
        **{name: datetime.fromisoformat(info[name]) for name in TIMES},
        **{name: info[name] and timedelta(seconds=info[name]) for name in TIMEOUTS},
    }
    environment = ActivityEnvironment()
    environment.info = replace(environment.info, **fields)
    environment.on_heartbeat = on_heartbeat
    return await environment.run(work)
