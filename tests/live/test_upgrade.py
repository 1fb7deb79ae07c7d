"""Runs that revl 0.1's output started end correctly on today's."""

import asyncio
import json
import sys
import tarfile
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from temporalio.exceptions import ApplicationError

import revl
from revl.engine import Rejected, Request
from revl_temporal_ts.toolchain import link_packages
from tests.replay.scenarios import FOLDER, PAYOUT, PAYOUT_SOURCE
from tests.support.lab import outstanding
from tests.support.ledger import Pause, fails, rejects, replies
from tests.support.node import NODE
from tests.support.scenarios import scenario

# Appended to 0.1's starter files: hosts that pass each call to the test's socket.
PYTHON_HOSTS = """
import asyncio, json
from temporalio import activity
from .interfaces import Rejected

async def relay(*arguments):
    *args, step = arguments
    info = activity.info()
    call = [info.workflow_id, info.activity_type, info.activity_id, args, step.id]
    reader, writer = await asyncio.open_connection("127.0.0.1", PORT)
    writer.write(json.dumps([*call, step.attempt]).encode() + b"\\n")
    kind, value = json.loads(await reader.readline())
    writer.close()
    if kind != "reply":
        raise (Rejected if kind == "rejected" else OSError)(value)
    return value

class Service:
    def __getattr__(self, method):
        return relay

locks = stock = card = bank = mail = audit = Service()
"""
TYPESCRIPT_HOSTS = """
import { once } from "node:events";
import { connect } from "node:net";
import { Context } from "@temporalio/activity";
import { Rejected } from "./interfaces";

async function relay(...args) {
  const step = args.pop();
  const { workflowExecution, activityType, activityId } = Context.current().info;
  const call = [workflowExecution.workflowId, activityType, activityId, args, step.id];
  const plain = (_, value) => (typeof value === "bigint" ? Number(value) : value);
  const socket = connect(PORT, "127.0.0.1");
  socket.write(JSON.stringify([...call, step.attempt], plain) + "\\n");
  const [kind, value] = JSON.parse(String(await once(socket, "data")));
  if (kind !== "reply") throw kind === "rejected" ? new Rejected(value) : new Error(value);
  return typeof value === "number" ? BigInt(value) : value;
}

const service = new Proxy({}, { get: () => relay });
for (const name of Object.keys(hosts)) hosts[name] = service;
"""  # noqa: E501


@asynccontextmanager
async def open_released_project(lab, queue):
    async def relay(reader, writer):
        workflow, call, activity, args, id, attempt = json.loads(
            await reader.readline()
        )
        step, direction = activity.split(":")
        request = Request(
            call=call,
            args=args,
            step=step,
            direction=direction,
            attempt=attempt,
            step_id=id,
        )
        try:
            answer = "reply", await queue.answer(workflow, request)
        except (Rejected, RuntimeError) as error:
            answer = "rejected" if isinstance(error, Rejected) else "error", str(error)
        writer.write(json.dumps(answer).encode() + b"\n")
        writer.close()

    root = lab.folder()
    with tarfile.open(FOLDER / "payout-0.1.tar.xz") as archive:
        archive.extractall(root, filter="data")
    folder = root / lab.target
    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    port = str(server.sockets[0].getsockname()[1])
    is_python = lab.target == "temporal-py"
    with (folder / f"sagas/hosts.{'py' if is_python else 'ts'}").open("a") as file:
        file.write(
            (PYTHON_HOSTS if is_python else TYPESCRIPT_HOSTS).replace("PORT", port)
        )
    if not is_python:
        await asyncio.to_thread(link_packages, folder)
    try:
        yield folder
    finally:
        server.close()


@asynccontextmanager
async def run_worker(lab, queue, folder):
    is_python = lab.target == "temporal-py"
    command = [sys.executable, "-m", "sagas"] if is_python else [*NODE, "sagas/main.ts"]
    environment = {**lab.server.environment, "TEMPORAL_TASK_QUEUE": queue.name}
    worker = await asyncio.create_subprocess_exec(*command, cwd=folder, env=environment)
    try:
        yield
    finally:
        worker.kill()
        await worker.wait()


def upgrade_project(target, folder):
    """Emit over the old output, and change only the lines that `emit` names."""
    program = revl.compile_file(PAYOUT_SOURCE)
    options = {"task-queue": "revl", "test-clock": "1m"}
    for warning in revl.emit(program, target, folder / "sagas", options).warnings:
        assert warning.help == "import `Step` from `.interfaces`"
        path = Path(warning.span.source.path)
        fixed = "from .interfaces import Step"
        path.write_text(path.read_text().replace(warning.span.text, fixed))


DECLINED = {"bank.wire": rejects}
CASES = {
    # The call at which the worker is swapped, whether its reply arrives, and a script.
    "mid-step": ("card.charge", True, {}),
    "mid-step, lost": ("card.charge", False, {}),
    "mid-keyed-step, lost": ("do cup", False, {}),
    "mid-step, then an outage": (
        "card.charge",
        True,
        DECLINED | {"undo cup": [fails] * 7},
    ),
    "mid-drain": ("card.refund", True, DECLINED),
    "mid-keyed-drain, lost": ("undo cup", False, DECLINED),
    "after commit": ("bank.book", True, {}),
}
FORWARDS = ["take", "reserve", "reserve", "charge", "send", "balance", "wire"]
DRAIN = ["refund", "release", "release", "free"]
MAIL = ["irreversible mail.send o-1"]


async def swapped(lab):
    queue = lab.queue()
    async with open_released_project(lab, queue) as folder:
        return await swap_workers(lab, queue, folder)


async def swap_workers(lab, queue, folder):
    runs, pauses = {}, {}
    async with run_worker(lab, queue, folder):
        for name, (call, _, script) in CASES.items():
            pauses[name] = Pause(committed=True)
            script = {"bank.balance": replies(7), **script, call: [pauses[name]]}
            runs[name] = await queue.start("Payout", script, **PAYOUT)
        for pause in pauses.values():
            await pause.reached()

    # Each call is ended from here, which spares the minute that its timeout would take.
    for name, run in runs.items():
        last = run.requests[-1]
        activity = lab.client.get_async_activity_handle(
            workflow_id=run.handle.id,
            run_id=None,
            activity_id=f"{last.step}:{last.direction}",
        )
        is_answered = CASES[name][1]
        await (
            activity.complete(None)
            if is_answered
            else activity.fail(ApplicationError("the worker went", type="TimedOut"))
        )
    await asyncio.to_thread(upgrade_project, lab.target, folder)
    async with run_worker(lab, queue, folder):
        ends = await asyncio.gather(*(run.end() for run in runs.values()))
    return dict(zip(runs, zip(runs.values(), ends, strict=True), strict=True))


def methods(run):
    return [request.call.partition(".")[2] for request in run.requests]


@scenario
@pytest.mark.parametrize("case", ["mid-step", "mid-keyed-step, lost", "after commit"])
async def test_a_run_that_changes_worker_mid_step_completes(lab, case):
    run, end = (await lab.once(swapped))[case]
    expected = [*FORWARDS, "book", "receipt", "free"]
    if "lost" in case:
        expected.insert(2, "reserve")

    assert (end.status, end.result, methods(run)) == ("completed", 7, expected)


@scenario
async def test_an_unkeyed_step_lost_in_the_swap_is_reversed_and_not_repeated(lab):
    run, end = (await lab.once(swapped))["mid-step, lost"]

    assert (methods(run), run.world) == ([*FORWARDS[:4], *DRAIN], [])
    assert outstanding(end) == ["in-doubt card.charge o-1"]


@scenario
@pytest.mark.parametrize(
    ("case", "repeats"),
    [("mid-drain", 0), ("mid-keyed-drain, lost", 1), ("mid-step, then an outage", 7)],
)
async def test_a_run_that_changes_worker_reverses_all_it_can(lab, case, repeats):
    run, end = (await lab.once(swapped))[case]

    assert methods(run) == [*FORWARDS, DRAIN[0], *["release"] * repeats, *DRAIN[1:]]
    assert (end.status, outstanding(end), run.world) == ("aborted", MAIL, ["o-1"])
