"""The worker: it launches DBOS in this process, and carries its runs on."""

import asyncio
import logging
import os
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from datetime import timedelta
from typing import Any, Self, cast

import sqlalchemy as sa
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, SetWorkflowID

from revl.codegen.python.runtime.calls import Crossing
from revl.codegen.python.runtime.hosts import Host, find_hosts
from revl.codegen.python.runtime.lifecycle import Component
from revl.codegen.python.runtime.sink import SINK
from revl.codegen.python.runtime.wire import Json

from .attempts import clock
from .database import PREFIX, Client
from .running import Counter, Running
from .starting import INSPECT, application_of
from .workflow import Opened, Served

Workflow = Callable[[Json], Coroutine[Any, Any, Json]]
Package = Mapping[str, Served]

MESSAGE_POLL_SECONDS = 0.05
QUEUE_POLL_SECONDS = 0.1
OUTPUT_SECONDS = 5

logger = logging.getLogger("revl")


def package(
    components: Iterable[Component],
    crossings: Sequence[Crossing[..., Any]],
    hosts: object,
    bodies: Mapping[str, Host],
) -> Package:
    found = find_hosts(crossings, hosts, bodies)
    targets = {each.name: (each, found[each.name]) for each in (*crossings, SINK)}
    return {PREFIX + each.name: Served(each, targets) for each in components}


class Worker:
    """Use it with `async with`. DBOS allows one at a time in a process."""

    def __init__(
        self,
        client: Client,
        packages: Iterable[Package],
        *,
        task_queue: str,
        machine: str | None,
        grace: timedelta,
        count: Counter | None,
        options: Mapping[str, Any],
    ) -> None:
        self.task_queue = task_queue
        self._client, self._grace, self._count = client, grace, count
        self._served: dict[str, Served] = {}
        for each in packages:
            if twice := ", ".join(sorted(each.keys() & self._served.keys())):
                raise ValueError(f"two packages have the same saga: {twice}")
            self._served |= each
        self._config = {
            "name": application_of(task_queue),
            "system_database_url": client.url,
            "serializer": DBOSPortableJSONSerializer(),
            # By default it is a hash of the code, and a deploy strands the open runs.
            "application_version": application_of(task_queue),
            "executor_id": machine or os.environ.get("REVL_MACHINE") or "local",
            "log_level": "WARNING",
            **options,
        }
        self._workflows: dict[str, Workflow] = {}
        self._opened: dict[str, Opened] = {}
        self._running: dict[str, Running] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._is_stopping = False

    async def __aenter__(self) -> Self:
        if _workers:
            raise RuntimeError("a process has one worker: give it the others as `also`")
        DBOS(config=cast(DBOSConfig, self._config))
        _workers.append(self)
        try:
            self._workflows = {name: _workflow(name) for name in self._served}
            _workflow(INSPECT)
            DBOS.launch()
            await DBOS.register_queue_async(
                self.task_queue, polling_interval_sec=QUEUE_POLL_SECONDS
            )
        except BaseException:
            await self._leave()
            raise
        self._reader = asyncio.create_task(self._read_messages())
        self._client.worker = self
        return self

    async def __aexit__(self, *_: object) -> None:
        """Let the calls that are running end. Open runs wait for the next worker."""
        self._client.worker, self._is_stopping = None, True
        for running in self._running.values():
            running.stop()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._grace.total_seconds()):
                    while self._running or self._opened:
                        await asyncio.sleep(0.01)
            if self._tasks:  # DBOS is still writing the outputs of some.
                await asyncio.wait(self._tasks, timeout=OUTPUT_SECONDS)
        finally:
            tasks = [self._reader, *self._tasks]
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await self._leave()

    async def _leave(self) -> None:
        # In a thread, since DBOS waits for its own, which may wait for this loop.
        await self._client.call(DBOS.destroy)
        _workers.clear()
        # DBOS gave the loop its own pool of threads, and has now closed that.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())

    async def adopt(self, machine: str) -> None:
        """Take over the open runs of a worker of that name, which has gone for good."""
        await self._client.call(DBOS.recover_workflows, [machine])

    def serves(self, name: str, task_queue: str) -> bool:
        return task_queue == self.task_queue and name in self._served

    async def start(self, name: str, input: Json) -> Any:
        """Start a run here, and give DBOS's handle."""

        async def start() -> Any:
            opened = self._served[name].open(input, self._client, self._count)
            self._opened[input["run"]] = opened
            try:
                with SetWorkflowID(input["id"], workflow_id_reuse_policy="reject"):
                    return await DBOS.start_workflow_async(self._workflows[name], input)
            except BaseException:
                del self._opened[input["run"]]
                opened[0].turns.close()
                raise

        # With no context, it inherits no timeout from a caller's workflow. A cancel
        # must not come between its row and its task, or no one would run it.
        return await asyncio.shield(asyncio.create_task(start(), context=Context()))

    async def run(self, name: str, input: Json) -> Json:
        task = asyncio.current_task()
        assert task
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        if name == INSPECT:
            served = self._served[input["name"]]
            turns, _ = await served.replayed(input["input"], self._client)
            status = turns.query("revl:status") if turns.has_started else {}
            turns.close()
            return status
        try:
            if output := await self._carry_on(self._served[name], input):
                return output
        except Exception:
            # DBOS would close the run, and nothing would reverse its steps.
            logger.exception("%s stays open for the next worker", DBOS.workflow_id)
        raise asyncio.CancelledError

    async def _carry_on(self, served: Served, input: Json) -> Json:
        id = str(DBOS.workflow_id)
        is_own = isinstance(input, dict) and input.get("id") == id
        opened = self._opened.pop(input["run"], None) if is_own else None
        if not opened and (why := await served.refusal(input, self._client)):
            return {"phase": "invalid-input", "message": why, "report": None}
        running, begun = opened or await served.resume(input, self._client, self._count)
        if earlier := self._running.get(id):
            earlier.stop()
        self._running[id] = running
        try:
            if not opened:
                # What came while it had no worker goes before any further call.
                await running.read_messages()
            if self._is_stopping:
                running.stop()
            return await running.carry_on(begun)
        finally:
            if self._running.get(id) is running:
                del self._running[id]
            running.give_up()
            running.turns.close()

    async def _read_messages(self) -> None:
        while True:
            await asyncio.sleep(MESSAGE_POLL_SECONDS)
            started_at = clock()
            if not self._running:
                self._client.polled_at = started_at
                continue
            try:
                messages = await self._client.messages(DBOS.executor_id)
            except sa.exc.SQLAlchemyError as error:
                logger.warning("cannot read the runs' messages: %s", error)
                await asyncio.sleep(1)
                continue
            for message in messages:
                if running := self._running.get(message.id):
                    running.deliver(message)
            self._client.polled_at = started_at


_workers: list[Worker] = []
_registered: dict[str, Workflow] = {}


def _workflow(name: str) -> Workflow:
    """DBOS keeps a name for the life of the process, so it outlives one worker."""

    async def workflow(input):  # type: ignore[no-untyped-def]
        if not _workers:
            raise asyncio.CancelledError  # Unlike an error, it leaves the run open.
        return await _workers[0].run(name, input)

    if name not in _registered:
        # Past a limit on recoveries, DBOS would end the run with no rollback.
        register = DBOS.workflow(name=name, max_recovery_attempts=None)
        _registered[name] = register(workflow)
    return _registered[name]
