"""Emitted packages and their worker processes, on a real server, for one target."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib import import_module
from pathlib import Path
from uuid import uuid4

from temporalio.service import RPCError, RPCStatusCode

import revl
from revl.bridge.attending import first_outcome
from revl.bridge.protocol import DECIDE
from revl_temporal.bridge import Mode, bridged_worker
from revl_temporal.outcome import ending, hang
from revl_temporal_py.runtime.querying import query_status
from tests.support.ledger import Ledger

TARGETS = ("temporal-py", "temporal-ts")
SAGAS = Path(__file__).parent.parent / "live" / "sagas.revl"

HOLDING = "residue=hold test-clock=1m"
POLL_SECONDS = 0.1
ENDED = ("completed", "aborted", "cancelled")
TIMEOUT_CODES = (RPCStatusCode.DEADLINE_EXCEEDED, RPCStatusCode.CANCELLED)
NO_POLLER = "no poller seen"


class Run(Ledger):
    """One workflow, and its world."""

    handle = None

    async def ending(self):
        return await first_outcome(ending(self.handle), hang(self.handle))

    async def end(self):
        """Wait for the outcome, and hold the run to the promise."""
        outcome = await self.ending()
        assert outcome.status != "broken", outcome.message
        if outcome.report and "cut" not in outcome.report:
            assert self.unaccounted_for(outcome.report) == []
        return outcome

    async def status(self):
        """Retry a query that times out while its worker is starting or overloaded."""
        while True:
            try:
                return await query_status(self.handle)
            except RPCError as error:
                if error.status not in TIMEOUT_CODES and NO_POLLER not in error.message:
                    raise

    async def until(self, wanted):
        """`wanted` is a phase, or a test of the status."""
        while True:
            status = await self.status()
            if wanted(status) if callable(wanted) else status["phase"] == wanted:
                return status
            assert status["phase"] not in ENDED, status
            await asyncio.sleep(POLL_SECONDS)

    async def until_event(self, attributes):
        async for event in self.handle.fetch_history_events(wait_new_event=True):
            if event.HasField(attributes):
                return

    async def until_closed_or_held(self):
        """With no query. Each would replay the run on a worker that is catching up."""
        while not (run := await self.handle.describe()).close_time:
            needs = (await run.memo_value("revl", {})).get("needs", [])
            if any(need["kind"] == "held" for need in needs):
                return
            await asyncio.sleep(5 * POLL_SECONDS)

    async def until_order_is_taken(self):
        """One that stops a call's retries."""
        await self.until_event("activity_task_cancel_requested_event_attributes")

    async def order(self, action, **fields):
        request = {"by": "ops", **fields}
        return await self.handle.execute_update(f"revl:{action}", request)

    async def dismissed(self):
        """The outcome, once an operator has dismissed all that the run holds for."""
        while True:
            status = await self.until(lambda s: s["held"] or s["phase"] in ENDED)
            if not status["held"]:
                return await self.end()
            await self.order("dismiss", all=True)

    async def decide(self, approve, **more):
        decision = {"gate": "review", "approve": approve, "by": "ops", **more}
        await self.handle.execute_update(DECIDE, decision)

    async def history(self):
        return (await self.handle.fetch_history()).events


class Queue:
    """A task queue of its own, and the hosts of every run that is started on it."""

    def __init__(self, client):
        self.name = f"live-{uuid4()}"
        self._client, self._runs = client, {}

    def expect(self, script=None, id=None):
        """A world for a workflow that something else is about to start."""
        run = Run(script)
        run.handle = self._client.get_workflow_handle(id or f"live-{uuid4()}")
        self._runs[run.handle.id] = run
        return run

    async def start(self, component, script=None, **config):
        return await self.start_with(component, [config], script)

    async def start_with(self, component, args, script=None):
        run = self.expect(script)
        await self.begin(run, component, args)
        return run

    async def begin(self, run, component, args=({},), **options):
        await self._client.start_workflow(
            component, args=args, id=run.handle.id, task_queue=self.name, **options
        )

    async def run(self, component, script=None, **config):
        run = await self.start(component, script, **config)
        return run, await run.end()

    async def run_dismissing(self, component, script=None, **config):
        run = await self.start(component, script, **config)
        return run, await run.dismissed()

    async def answer(self, workflow_id, request):
        return await self._world_of(workflow_id).answer(request)

    async def record_residue(self, workflow_id, report):
        await self._world_of(workflow_id).record_residue(report)

    def _world_of(self, workflow_id):
        """A recovery acts on the world of the run that it rolls back."""
        return self._runs[workflow_id.partition(":recover:")[0]]


class Lab:
    # Off the event loop, so that other tests' hosts go on answering meanwhile.
    _emitting = asyncio.Lock()
    # Workers take seconds of CPU to start, and together they would starve the server.
    _starting = asyncio.Lock()

    def __init__(self, target, server, client, scratch):
        self.target, self.server, self.client = target, server, client
        self.peers = []
        """The other targets' labs."""
        self._scratch = scratch
        self._shared = {}
        self._workers = AsyncExitStack()

    def queue(self):
        return Queue(self.client)

    def folder(self):
        folder = self._scratch / uuid4().hex[:8]
        folder.mkdir()
        return folder

    async def once(self, make, *args):
        """What `make(lab, *args)` gives, made once for all the tests that ask."""
        key = (make, args)
        if key not in self._shared:
            self._shared[key] = asyncio.create_task(make(self, *args))
        return await asyncio.shield(self._shared[key])

    async def emitted(self, source=SAGAS, options=""):
        """`options` is like "residue=hold test-clock=1m"."""
        return await self.once(Lab._emit, source, options)

    @asynccontextmanager
    async def worker(
        self, queue, source=SAGAS, options="", *, hosts=None, before_start=None, **mode
    ):
        """`before_start` is awaited once no other worker's startup can delay this."""
        command = await self.once(Lab._command, source, options)
        mode = Mode(task_queue=queue.name, **{"sticky_timeout_ms": 1_000, **mode})
        async with AsyncExitStack() as stack:
            async with self._starting:
                if before_start:
                    await before_start()
                starting = bridged_worker(command, self.server, mode, hosts or queue)
                bridge = await stack.enter_async_context(starting)
            yield bridge.child.process

    async def served(self, source=SAGAS, options="", *, cache=True):
        """A queue whose worker is shared, and so must not be stopped."""
        return await self.once(Lab._serve, source, options, cache)

    async def keep(self, worker):
        """Start a worker that runs until the module's last test ends."""
        return await self._workers.enter_async_context(worker)

    async def stop_workers(self):
        """Release all that `once` and `keep` hold, except the emitted packages."""
        for key, task in list(self._shared.items()):
            if key[0] not in (Lab._emit, Lab._command):
                del self._shared[key]
                task.cancel()
                with suppress(Exception, asyncio.CancelledError):
                    await task
        await self._workers.aclose()

    async def _emit(self, source, options):
        if source.is_dir():  # An earlier release has emitted it.
            return source
        folder = self.folder() / "sagas"
        given = dict(option.split("=") for option in options.split())
        async with self._emitting:
            program = await asyncio.to_thread(revl.compile_file, source)
            await asyncio.to_thread(revl.emit, program, self.target, folder, given)
        return folder

    async def _command(self, source, options):
        folder = await self.emitted(source, options)
        driver = import_module(f"revl_{self.target.replace('-', '_')}.driver")
        async with self._emitting:
            return await asyncio.to_thread(driver.command, folder)

    async def _serve(self, source, options, cache):
        queue = self.queue()
        await self.keep(
            self.worker(queue, source, options, cache=cache, omit=["shout"])
        )
        return queue


def cause(outcome):
    return outcome.report["cause"]["kind"]


def outstanding(outcome):
    """Each entry as "reason call thing"."""
    return [
        " ".join(filter(None, [entry["reason"], entry["call"], *entry["args"][:1]]))
        for entry in outcome.report["outstanding"]
    ]
