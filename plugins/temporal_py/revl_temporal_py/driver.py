"""The worker process of `revl run` and `revl verify`. See `revl_temporal.bridge`."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from temporalio import activity
from temporalio.client import Client
from temporalio.worker import Worker

from revl.bridge.python import Parent, emitted, forwarding_hosts
from revl.ir import Json
from revl_temporal.activity_context import describe_activity
from revl_temporal.connection import Server


def command(folder: Path) -> Sequence[str]:
    return [sys.executable, "-P", "-m", __name__, str(folder)]


class _Parent(Parent):
    def context(self) -> dict[str, Json]:
        info = activity.info()
        return {
            "workflowId": info.workflow_id,
            "activityId": info.activity_id,
            "info": describe_activity(info),
        }

    def heartbeat(self, details: list[Json]) -> None:
        activity.heartbeat(*details)


def _worker(client: Client, hosts: object, mode: Json) -> Worker:
    sticky_timeout = timedelta(milliseconds=mode["stickyTimeoutMs"])
    options: dict[str, Any] = {
        "task_queue": mode["taskQueue"],
        "sticky_queue_schedule_to_start_timeout": sticky_timeout,
        **({} if mode["cache"] else {"max_cached_workflows": 0}),
    }
    # With the cache off, a test wants a replay at every task, also with local calls.
    emitted("worker").HAS_LOCAL_CALLS = False
    if mode["serve"] == "workflows":
        options["activities"] = []
    if mode["serve"] == "activities":
        activities = emitted("worker").create_activities(hosts)
        return Worker(client, activities=activities, **options)
    create_worker = emitted("worker").create_worker
    worker: Worker = create_worker(client, hosts, machine=mode["machine"], **options)
    return worker


async def _main(folder: Path, mode: Json) -> None:
    parent = _Parent(folder, lingers=mode["lingers"])
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    client = await Server.configured().connect()
    async with _worker(client, forwarding_hosts(parent, mode["omit"]), mode):
        parent.tell(type="ready")
        await stop.wait()


if __name__ == "__main__":
    asyncio.run(_main(Path(sys.argv[1]), json.loads(input())))
    os._exit(0)  # Python cannot finalise while a thread reads standard input.
