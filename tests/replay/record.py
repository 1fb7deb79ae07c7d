"""Records the histories that are missing: `python -m tests.replay.record`.

A history stands for the runs that users have under way, so none is ever rewritten.
If one stops replaying, the generated code is at fault. Record a scenario before you
change what such a run does.
"""

import asyncio
import json
import signal
import tempfile
from contextlib import AsyncExitStack
from importlib import import_module
from itertools import groupby
from pathlib import Path

import revl
import tests.conftest  # noqa: F401 (puts the Temporal CLI on PATH)
from revl.bridge.protocol import DECIDE
from revl.engine import Rejected
from revl_temporal.bridge import Mode, bridged_worker
from revl_temporal.dev_server import QUICK, dev_server
from revl_temporal_py.runtime.querying import query_status
from tests.replay.histories import TARGETS, path_of
from tests.replay.scenarios import SCENARIOS

REPLIES = {"payments.charge": {"id": "c-1"}, "bank.balance": 7}
REPLIES |= {"w.open": 1, "w.peek": 1}
OLDER_WORKER = '// The worker of the "missing" histories'

# What would tell of the recording machine, and what replay has no use for.
SCRUBBED = {"identity", "stackTrace", "workerVersion", "binaryChecksum", "taskId"}
SCRUBBED |= {"requestId", "taskQueue", "meteringMetadata", "workerInstanceKey"}


class Recording:
    """The hosts and the operator of one run."""

    def __init__(self, scenario, handle):
        self.scenario, self.handle = scenario, handle
        self.is_ready = asyncio.Event()
        self.mended = set()
        self.stall = None

    async def answer(self, activity, call=None):
        if self.stall:
            await self.stall.wait()
        if activity == self.scenario.open_at:
            self.is_ready.set()
            await asyncio.Future()
        if activity == self.scenario.cancels:
            await self.handle.cancel()
        if activity in self.scenario.rejects:
            raise Rejected("declined")
        if activity in set(self.scenario.fails) - self.mended:
            raise OSError("down")
        return (REPLIES | {"risk.score": self.scenario.risk}).get(call)

    async def attend(self):
        """Return once the run has closed, or is where it should be left open."""
        signalled, orders = False, list(self.scenario.orders)
        while (
            not self.is_ready.is_set() and not (await self.handle.describe()).close_time
        ):
            status = await query_status(self.handle)
            if status["phase"] == "holding" and orders:
                await self.operate(*orders.pop(0))
            elif status["phase"] == self.scenario.open_at:
                return
            if status["gate"]:
                decision = {"gate": "fraud", "approve": True, "by": "reviewer"}
                await self.handle.execute_update(DECIDE, decision)
            if not signalled and any(w["kind"] == "signal" for w in status["waits"]):
                signalled = True
                await self.handle.signal("picked", True)
            await asyncio.sleep(1)

    async def bunch(self, worker):
        """Have replies, a timer and a signal all arrive while `worker` is stopped."""
        await query_status(self.handle)
        worker.send_signal(signal.SIGSTOP)
        await self.handle.signal("nothing")  # The stopped worker takes this one's task.
        self.stall.set()
        await asyncio.sleep(1)
        await self.handle.signal("picked", True)
        await asyncio.sleep(2)
        worker.send_signal(signal.SIGCONT)

    async def operate(self, action, step):
        if action == "mend":
            self.mended.add(f"{step}:undo")
        update = "revl:dismiss" if action == "dismiss" else "revl:retry"
        await self.handle.execute_update(update, {"step": step, "by": "ops"})


class Recordings(dict):
    """By workflow id."""

    def __init__(self):
        self.workers = {}

    async def answer(self, workflow_id, request):
        activity = f"{request.step}:{request.direction}"
        return await self[workflow_id].answer(activity, request.call)

    async def record_residue(self, workflow_id, report):
        await self[workflow_id].answer("residue")


def scrubbed(value):
    if isinstance(value, list):
        return [scrubbed(item) for item in value]
    if isinstance(value, dict):
        return {k: scrubbed(inner) for k, inner in value.items() if k not in SCRUBBED}
    return value


def workers_of(scenario):
    """What each worker serves, and the source that it is emitted from."""
    text = scenario.source.read_text("utf-8")
    if scenario.component == "Audited":
        return {"workflows": text, "activities": text.partition(OLDER_WORKER)[0]}
    if scenario.component == "Branches":
        return {"workflows": text, "activities": text}
    return {"both": text}


async def record(client, queue, recordings, target, name):
    scenario, id = SCENARIOS[name], f"{target}-{name}"
    recording = recordings[id] = Recording(scenario, client.get_workflow_handle(id))
    if scenario.component == "Branches":
        recording.stall = asyncio.Event()
    await client.start_workflow(
        scenario.component,
        scenario.config,
        id=id,
        task_queue=queue,
        **(scenario.start or {}),
    )
    if recording.stall:
        await recording.bunch(recordings.workers["workflows"])
    await recording.attend()
    history = await recording.handle.fetch_history()
    events = scrubbed(history.to_json_dict()["events"])
    # The replayers need this one task queue, which names no machine.
    events[0]["workflowExecutionStartedEventAttributes"]["taskQueue"] = {"name": id}
    lines = ",\n".join(json.dumps(event, separators=(",", ":")) for event in events)
    with path_of(target, name).open("x") as file:
        file.write(f'{{"events":[\n{lines}\n]}}\n')
    print(f"recorded {path_of(target, name)}")


async def record_together(server, target, names):
    """Runs of one component with the same options share their workers."""
    scenario, queue = SCENARIOS[names[0]], f"{target}-{names[0]}"
    driver = import_module(f"revl_{target.replace('-', '_')}.driver")
    client, recordings = await server.connect(), Recordings()
    async with AsyncExitStack() as stack:
        for serve, text in workers_of(scenario).items():
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "sagas"
            program = revl.compile_source(text, scenario.source.name)
            revl.emit(program, target, folder, scenario.options)
            mode = Mode(task_queue=queue, serve=serve)
            bridge = await stack.enter_async_context(
                bridged_worker(driver.command(folder), server, mode, recordings)
            )
            recordings.workers[serve] = bridge.child.process
            # A shutdown would wait for the open calls.
            stack.callback(bridge.child.process.kill)
        await asyncio.gather(
            *(record(client, queue, recordings, target, name) for name in names)
        )


def kind(name):
    return SCENARIOS[name].component, sorted(SCENARIOS[name].options)


async def record_missing(server, target):
    missing = [name for name in SCENARIOS if not path_of(target, name).exists()]
    for _, names in groupby(sorted(missing, key=kind), kind):
        await record_together(server, target, list(names))


async def main():
    async with dev_server(QUICK) as server:
        await asyncio.gather(*(record_missing(server, target) for target in TARGETS))


if __name__ == "__main__":
    asyncio.run(main())
