"""A worker process whose hosts live in this one.

Each target has a driver: a program that runs the generated worker with hosts that
forward every call to its parent. The two exchange JSON objects, one a line, over the
driver's standard input and output. Logs go to standard error.

The parent's first line says how to run, in the engine's own terms.

The driver sends these. Arguments and replies are in the wire format.

    {"type": "ready"}
        The worker has been created. If it cannot be, the driver logs why and exits.
    {"type": "call", "id": 1, "workflowId": "w", "activityId": "3.0:do",
     "call": "pay.charge", "args": [], "attempt": 1, "stepId": "...", "key": "...",
     "runId": "..."}
        A host function was called. The last four are from its `step`.
    {"type": "residue", "id": 2, "workflowId": "w", "report": {}}
        The residue sink was called.
    {"type": "abandoned", "id": 1}
        The generated worker has cancelled or signalled that host function.

A driver may add `info` to a `call` or a `residue`, for its engine's `around`. That may
send `{"id": 1, "heartbeat": []}` while the call runs.

The parent answers a `call` or a `residue` with one of these, or never. An answer to an
abandoned call is dropped.

    {"id": 1, "reply": null}         return it; if it does not fit the declared type,
                                     return something that fits no type
    {"id": 1, "rejected": "why"}     raise the generated `Rejected`
    {"id": 1, "error": "why"}        raise an ordinary error

On SIGTERM the driver shuts its worker down, answers still flowing, and exits with 0.
When its standard input closes it exits at once.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from functools import partial
from typing import Protocol, Self, cast

from revl.codegen.python.runtime.ids import split_call_id
from revl.diagnostics import Diagnostic, RevlError
from revl.engine import Direction, Outcome, Rejected, Request, Silence
from revl.ir import Json

from .child import Child, child_process

Around = Callable[
    [Json, Callable[[list[Json]], None], Callable[[], Awaitable[Json]]], Awaitable[Json]
]
"""Given a call's `info` and a way to send its heartbeats, it makes the call."""


class Hosts(Protocol):
    """As `World`, for many runs. A call is cancelled when its worker abandons it."""

    async def answer(self, workflow_id: str, request: Request) -> Json: ...

    async def record_residue(self, workflow_id: str, report: Json) -> None: ...


class Bridge:
    """Use it with `async with`. `code` is that of the error if it does not start."""

    child: Child

    def __init__(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        first_line: Json,
        hosts: Hosts,
        *,
        code: str,
        around: Around | None = None,
    ) -> None:
        self._spawn = partial(child_process, command, environment)
        self._first_line, self._hosts = first_line, hosts
        self._code, self._around = code, around
        self._answering: dict[int, asyncio.Task[None]] = {}
        self._exit = AsyncExitStack()
        self._is_lost = asyncio.Event()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            self.child = child = await stack.enter_async_context(self._spawn())
            child.send(self._first_line)
            if not await child.receive():
                message, why = "the worker did not start", child.log_tail()
                raise RevlError(Diagnostic(code=self._code, message=message, why=why))
            stack.callback(asyncio.create_task(self._serve()).cancel)
            self._exit = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exit.aclose()

    async def crash(self) -> None:
        """Kill the worker with no warning, and start another."""
        self.child.process.kill()
        await self._exit.aclose()
        await self.__aenter__()

    async def loss(self) -> Outcome:
        """Return once the worker has died by itself."""
        await self._is_lost.wait()
        why = "\n".join(["the worker died", *self.child.log_tail()])
        return Outcome(status="broken", message=why)

    async def _serve(self) -> None:
        try:
            while message := await self.child.receive():
                if message["type"] != "abandoned":
                    task = asyncio.create_task(self._answer(message))
                    self._answering[message["id"]] = task
                elif message["id"] in self._answering:
                    self._answering[message["id"]].cancel()
            self._is_lost.set()
        finally:
            for task in self._answering.values():
                task.cancel()

    async def _answer(self, message: Json) -> None:
        id = message["id"]
        ask: Callable[[], Awaitable[Json]] = partial(self._ask_hosts, message)
        if self._around and "info" in message:
            ask = partial(self._around, message["info"], partial(self._beat, id), ask)
        try:
            self.child.send({"id": id, "reply": await ask()})
        except Silence:
            pass
        except Rejected as rejection:
            self.child.send({"id": id, "rejected": str(rejection)})
        except Exception as error:  # noqa: BLE001
            self.child.send({"id": id, "error": str(error)})
        finally:
            del self._answering[id]

    def _beat(self, id: int, details: list[Json]) -> None:
        self.child.send({"id": id, "heartbeat": details})

    async def _ask_hosts(self, message: Json) -> Json:
        workflow_id = message["workflowId"]
        if message["type"] == "residue":
            return await self._hosts.record_residue(workflow_id, message["report"])
        step, purpose, _ = split_call_id(message["activityId"])
        request = Request(
            call=message["call"],
            args=message["args"],
            step=step,
            direction=cast(Direction, purpose),
            attempt=message["attempt"],
            step_id=message["stepId"],
            key=message["key"],
            run_id=message["runId"],
            workflow_id=workflow_id,
        )
        return await self._hosts.answer(workflow_id, request)
