"""The live tests' `Lab`, on DBOS.

Those tests steer a run through a Temporal handle, so `Handle` has its methods.
"""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace
from uuid import uuid4

from temporalio.client import WorkflowUpdateFailedError
from temporalio.exceptions import ApplicationError

from revl.operating import Refused
from revl_dbos.engine import bridged_worker, ending
from revl_dbos.runtime.database import PREFIX, Client
from revl_dbos.runtime.link import RunLink
from revl_dbos.runtime.starting import start
from revl_dbos.runtime.turns import CANCEL
from tests.support.lab import SAGAS, Lab, Queue, Run

DATABASES = ("dbos-sqlite", "dbos-postgres")


class Handle:
    def __init__(self, link, queue):
        self.link, self.id, self._queue = link, link.id, queue

    async def query(self, name, args):
        return await self.link.status()

    async def describe(self):
        return SimpleNamespace(run_id=(await self.link.row()).input["run"])

    async def execute_update(self, name, *request, args=()):
        try:
            return await self.link.request(name, _payload(request or args))
        except Refused as refusal:
            cause = ApplicationError(str(refusal))
            raise WorkflowUpdateFailedError(cause) from cause

    async def signal(self, name, *payload, args=()):
        # With a worker, wait until the run has it, however busy the machine is.
        seconds = None if self._queue.has_worker else 0
        await self.link.deliver(name, _payload(payload or args), seconds)

    async def cancel(self):
        await self.signal(CANCEL, None)


def _payload(args):
    """A message has one payload, so any other number of them is a malformed one."""
    return args[0] if len(args) == 1 else list(args)


class DbosRun(Run):
    async def ending(self):
        return await ending(self.handle.link)

    async def until_closed_or_held(self):
        """Asking costs a DBOS worker nothing, so `dismissed` can do the waiting."""

    async def until_order_is_taken(self):
        while not any(entry[0] == "message" for entry in await self.history()):
            await asyncio.sleep(0.05)

    async def history(self):
        """The entries of its log."""
        link = self.handle.link
        return await link.client.log(await link.row())


class DbosQueue(Queue):
    def __init__(self, client):
        super().__init__(client)
        self.workers = []

    @property
    def has_worker(self):
        return any(worker.returncode is None for worker in self.workers)

    def expect(self, script=None):
        run = DbosRun(script)
        run.handle = Handle(RunLink(self._client, f"live-{uuid4()}"), self)
        self._runs[run.handle.id] = run
        return run

    async def begin(self, run, component, args=({},)):
        given = {"config": _payload(args or [{}])}
        await start(self._client, PREFIX + component, run.handle.id, self.name, given)


class DbosLab(Lab):
    def __init__(self, url, scratch):
        super().__init__("dbos", None, Client(url), scratch)
        self.client.prepare()

    def queue(self):
        return DbosQueue(self.client)

    @asynccontextmanager
    async def worker(self, queue, source=SAGAS, options="", *, cache=True, **mode):
        folder = await self.emitted(source, options)
        bridge = bridged_worker(folder, self.client.url, queue.name, queue, **mode)
        async with bridge:
            queue.workers.append(bridge.child.process)
            yield bridge.child.process
