"""Putting one or more packages on a worker."""

import asyncio
import os
import socket
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, NotRequired, TypedDict

from temporalio import activity
from temporalio.client import Client
from temporalio.converter import PayloadCodec
from temporalio.worker import Plugin, Worker

from revl.codegen.python.runtime.calls import LOCATE, RESIDUE_SINK, Crossing
from revl.codegen.python.runtime.hosts import Host, find_hosts, logger

from .converter import for_workflows, with_codec
from .eager_start import register_worker
from .history import count_signals
from .hosting import Activity, host_activity, sink_activity, unknown_activity
from .replay import create_replay_activity

SLOTS = {"max_concurrent_activities": 5_000, "max_concurrent_local_activities": 5_000}
"""With the SDK's 100, the calls of one method that hangs would hold up all others."""
WORKFLOW_TASKS = 500
"""A run keeps its workflow task while a local call waits, so 100 are soon taken."""
CACHE = 100
QUICK_RECOVERY = {
    # How long a run waits for a worker that has died, before another takes it.
    "sticky_queue_schedule_to_start_timeout": timedelta(seconds=2),
    # The SDK would hold a heartbeat back until its timeout is nearly up.
    "max_heartbeat_throttle_interval": timedelta(seconds=1),
}
ACTIVITY_OPTIONS = (
    *("identity", "interceptors", "plugins", "graceful_shutdown_timeout", "tuner"),
    *("max_concurrent_activities", "max_heartbeat_throttle_interval"),
    *("max_activities_per_second", "activity_executor", "activities"),
)
"""Those that the worker of this machine's own queue shares with the main one."""


class Package(TypedDict):
    """A package with its hosts. Plain data, so that any other package can serve it."""

    workflows: Sequence[type]
    activities: Mapping[str, Activity]
    sinks: Mapping[str, Host]
    scopes: set[str]
    has_local_calls: bool
    has_signals: NotRequired[bool]
    longest_timeout: timedelta


def package(
    workflows: Sequence[type],
    sagas: Iterable[str],
    crossings: Sequence[Crossing[..., Any]],
    has_local_calls: bool,
    hosts: object,
    bodies: Mapping[str, Host],
    *,
    has_signals: bool = False,
) -> Package:
    found = find_hosts(crossings, hosts, bodies)
    return Package(
        workflows=workflows,
        activities={c.name: host_activity(c, found[c.name]) for c in crossings},
        sinks=dict.fromkeys(sagas, found[RESIDUE_SINK]),
        scopes={crossing.scope for crossing in crossings if crossing.scope},
        has_local_calls=has_local_calls,
        has_signals=has_signals,
        longest_timeout=max((c.timeout for c in crossings), default=timedelta()),
    )


def activities_of(
    packages: Sequence[Package], machine_queue: str | None
) -> list[Activity]:
    """Raises `ValueError` if two packages have a call or a saga of one name."""
    calls = _merged("calls", [each["activities"] for each in packages])
    sinks = _merged("sagas", [each["sinks"] for each in packages])
    scopes = sorted({scope for each in packages for scope in each["scopes"]})
    locators = [_locator(scope, machine_queue) for scope in scopes if machine_queue]
    counters = [count_signals] if any(p.get("has_signals") for p in packages) else []
    return [*calls.values(), sink_activity(sinks), *locators, *counters]


def worker_for(
    client: Client,
    packages: Sequence[Package],
    *,
    task_queue: str,
    machine: str | None,
    codec: PayloadCodec | None,
    options: Mapping[str, Any],
) -> Worker:
    machine = machine or os.environ.get("REVL_MACHINE") or socket.gethostname()
    has_scopes = any(each["scopes"] for each in packages)
    machine_queue = f"{task_queue}@{machine}" if has_scopes else None
    # Most calls get one attempt, so a shutdown lets those that are running finish.
    grace = max(timedelta(minutes=1), *(each["longest_timeout"] for each in packages))
    workflows = [workflow for each in packages for workflow in each["workflows"]]
    chosen: dict[str, Any] = {
        "workflows": workflows,
        "activities": [
            *activities_of(packages, machine_queue),
            create_replay_activity(workflows),
            unknown_activity,
        ],
        "graceful_shutdown_timeout": grace,
        **QUICK_RECOVERY,
        **({} if options.get("tuner") else SLOTS),
        **options,
    }
    if chosen.get("max_cached_workflows") == 0 and any(
        each["has_local_calls"] for each in packages
    ):
        # With no cache, the SDK drops a run in mid-call as soon as another one arrives.
        logger.warning("local calls need a workflow cache, so it keeps %s runs", CACHE)
        chosen["max_cached_workflows"] = CACHE
    if not chosen.get("tuner"):
        most = min(WORKFLOW_TASKS, chosen.get("max_cached_workflows") or WORKFLOW_TASKS)
        chosen.setdefault("max_concurrent_workflow_tasks", most)

    # The client's plugins have had their say on its settings, but not on a worker's.
    config = client.config(active_config=True)
    inherited = [p for p in client.config()["plugins"] if isinstance(p, Plugin)]
    chosen["plugins"] = [*inherited, *chosen.get("plugins", ())]
    config["plugins"] = []
    config["data_converter"] = for_workflows(
        with_codec(config["data_converter"], codec)
    )
    client = Client(**config)

    if machine_queue and chosen["activities"]:
        shared = {name: chosen[name] for name in ACTIVITY_OPTIONS if name in chosen}
        with_own_queue = _WorkerWithOwnQueue(client, task_queue=task_queue, **chosen)
        with_own_queue.own = Worker(client, task_queue=machine_queue, **shared)
        worker: Worker = with_own_queue
    else:
        worker = Worker(client, task_queue=task_queue, **chosen)
    register_worker(client, worker)
    return worker


class _WorkerWithOwnQueue(Worker):
    """Also polls the queue to which a run sends the calls that need this machine."""

    own: Worker

    async def run(self) -> None:
        async with self.own:
            await super().run()

    async def shutdown(self) -> None:
        await asyncio.gather(super().shutdown(), self.own.shutdown())


def _locator(scope: str, machine_queue: str) -> Activity:
    @activity.defn(name=LOCATE + scope)
    async def locate() -> str:
        return machine_queue

    return locate


def _merged(kind: str, tables: Sequence[Mapping[str, Host]]) -> dict[str, Host]:
    merged: dict[str, Host] = {}
    for table in tables:
        if clashes := sorted(merged.keys() & table.keys()):
            names = ", ".join(f"`{name}`" for name in clashes)
            raise ValueError(
                f"two packages on one worker have {kind} of the same name: {names}. "
                "Rename them in one source, or give each package a worker of its own"
            )
        merged.update(table)
    return merged
