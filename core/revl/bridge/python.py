"""The child's side of the bridge, for a generated Python package."""

import asyncio
import json
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from revl.ir import Json

from .child import take_output

PACKAGE = "revl_emitted"
LINGER_SECONDS = 10


class _PackageFinder:
    """Imports a folder, whatever its name, and nothing that lies beside it."""

    def __init__(self, folder: Path) -> None:
        self._init = folder / "__init__.py"

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return spec_from_file_location(name, self._init) if name == PACKAGE else None


def emitted(module: str) -> Any:
    return import_module(f"{PACKAGE}.{module}")


class Parent:
    """A subclass says what only its engine knows about the call that is being made."""

    def __init__(self, folder: Path, *, lingers: bool) -> None:
        sys.meta_path.insert(0, _PackageFinder(folder))
        self._lingers = lingers
        self._output = take_output()
        self._ids = count(1)
        self._waiting: dict[int, asyncio.Queue[Json]] = {}
        self._loop = asyncio.get_running_loop()
        threading.Thread(target=self._listen, daemon=True).start()

    def context(self) -> dict[str, Json]:
        """The `activityId`, and whatever else belongs in a `call` or a `residue`."""
        raise NotImplementedError

    def heartbeat(self, details: list[Json]) -> None:
        """The parent's host has sent one."""

    def tell(self, **message: Json) -> None:
        print(json.dumps(message), file=self._output)

    async def ask(self, **question: Json) -> Json:
        id = next(self._ids)
        answers = self._waiting[id] = asyncio.Queue()
        self.tell(id=id, **question | self.context())
        try:
            while "heartbeat" in (answer := await answers.get()):
                self.heartbeat(answer["heartbeat"])
        except asyncio.CancelledError:
            self.tell(type="abandoned", id=id)
            if self._lingers:
                await asyncio.sleep(LINGER_SECONDS)
            raise
        finally:
            del self._waiting[id]
        if "rejected" in answer:
            raise emitted("interfaces").Rejected(answer["rejected"])
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return answer["reply"]

    def _listen(self) -> None:
        for line in sys.stdin:
            self._loop.call_soon_threadsafe(self._deliver, json.loads(line))
        os._exit(0)

    def _deliver(self, answer: Json) -> None:
        if answers := self._waiting.get(answer["id"]):
            answers.put_nowait(answer)


def _host_function(parent: Parent, crossing: Any) -> Callable[..., Awaitable[object]]:
    mismatch = emitted("runtime.wire").TypeMismatch

    async def forward(*arguments: Any) -> object:
        *values, step = arguments
        reply = await parent.ask(
            type="call",
            workflowId=step.workflow_id,
            call=crossing.name,
            args=[c.encode(v) for c, v in zip(crossing.params, values, strict=True)],
            attempt=step.attempt,
            stepId=step.id,
            key=step.key,
            runId=step.run_id,
        )
        try:
            return crossing.reply.decode(reply)
        except mismatch:
            return object()

    return forward


def forwarding_hosts(parent: Parent, omit: Sequence[str]) -> object:
    async def record_residue(report: Json) -> None:
        await parent.ask(type="residue", workflowId=report["id"], report=report)

    hosts = SimpleNamespace(record_residue=record_residue)
    for crossing in emitted("crossings").CROSSINGS:
        if crossing.name not in omit:
            *keys, method = crossing.host
            holder = hosts
            for key in keys:
                holder = vars(holder).setdefault(key, SimpleNamespace())
            setattr(holder, method, _host_function(parent, crossing))
    return hosts
