"""A Temporal worker process whose hosts live in this one. See `revl.bridge.hosts`.

The driver connects through the SDK's loader of Temporal's environment and profile
settings. A Python one adds `info` to its calls, so that hosts get an activity context.

The parent's first line says how to run:

    {"taskQueue": "q", "serve": "both", "cache": true, "stickyTimeoutMs": 10000,
     "omit": [], "machine": null, "lingers": false}

    serve   "both": the generated worker factory.
            "workflows": a worker with the generated workflows alone.
            "activities": a plain SDK worker with the generated activities alone.
    cache   false turns the workflow cache off, so that every task replays.
    stickyTimeoutMs   how long a task waits for the worker that has its run cached.
    omit    calls, such as "pay.charge", for which the hosts have no function.
    machine the name of the machine, for `witnessed` calls with a scope.
    lingers true keeps a host running after it is given up, as if its worker were lost.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

import attrs

from revl.bridge.hosts import Bridge, Hosts
from revl.plugin import camel_case

from .activity_context import in_activity
from .connection import Server

Driver = Callable[[Path], Sequence[str]]
"""From an emitted folder to the command of its worker process."""


@attrs.frozen(kw_only=True)
class Mode:
    task_queue: str
    serve: Literal["both", "workflows", "activities"] = "both"
    cache: bool = True
    sticky_timeout_ms: int = 10_000
    omit: tuple[str, ...] = ()
    machine: str | None = None
    lingers: bool = False


def bridged_worker(
    command: Sequence[str], server: Server, mode: Mode, hosts: Hosts
) -> Bridge:
    first_line = {camel_case(k): v for k, v in attrs.asdict(mode).items()}
    environment = server.environment
    return Bridge(
        command, environment, first_line, hosts, code="temporal", around=in_activity
    )
