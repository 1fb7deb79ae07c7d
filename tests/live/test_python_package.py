"""A Python package as its user meets it: real hosts, its client and its own worker."""

import asyncio
import json
import signal
import sys
import threading
from asyncio.subprocess import PIPE
from dataclasses import replace
from datetime import timedelta
from importlib import import_module
from types import SimpleNamespace
from uuid import uuid4

import pytest
from temporalio.exceptions import ApplicationError
from temporalio.testing import ActivityEnvironment

import revl
from tests.support.lab import cause, outstanding
from tests.support.scenarios import scenario

python = scenario(targets=["temporal-py"])

SOURCE = """
service Bank {
  emission timeout 2s fn wire(name: Str)
  emission fn recall(name: Str)
}
component Slow requires bank: Bank { emit bank.wire("a") compensate bank.recall("a") }
component Pay requires bank: Bank -> Int {
  config { name: Str, cents: Int = 9007199254740993 }
  emit bank.recall(config.name) compensate bank.wire(config.name)
  let tip = await signal tip: Int within 1h
  let review = await approval[review] within 1h
  return config.cents + (tip ?? 0)
}
"""

HOSTS = """
class Bank:
    def wire(self, name, step): pass
    async def recall(self, name, step): pass

bank = Bank()
"""

CLIENT = """
import asyncio, json, sys
from shop.client import Aborted, Pay, connect

async def at_gate(client, id):
    await Pay.start(client, {"name": "secret"}, id=id, task_queue=sys.argv[1])
    run = Pay.find(client, id)
    await run.send_tip(2**60)
    while not (await run.status())["gate"]:
        await asyncio.sleep(0.1)
    return run

async def main():
    client = await connect()
    approved = await at_gate(client, f"{sys.argv[1]}-1")
    await approved.approve("review", by="ops")
    denied = await at_gate(client, f"{sys.argv[1]}-2")
    await denied.deny("review", by="ops")
    try:
        await denied.result()
    except Aborted as aborted:
        print(json.dumps([await approved.result(), aborted.report["cause"]["kind"]]))

asyncio.run(main())
"""


async def imported(lab):
    name, parent = f"saga_{uuid4().hex}", lab.folder()
    revl.emit(revl.compile_source(SOURCE), "temporal-py", parent / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(parent)
        return import_module(f"{name}.worker")


async def run_slow(lab, wire, recall=lambda name, step: None):
    create_worker, queue = (await lab.once(imported)).create_worker, lab.queue()
    hosts = SimpleNamespace(bank=SimpleNamespace(wire=wire, recall=recall))
    async with create_worker(lab.client, hosts, task_queue=queue.name):
        _, end = await queue.run("Slow")
    return end


@python
async def test_a_threaded_host_is_signalled_before_its_inverse_starts(lab):
    steps, seen = [], []

    def wire(name, step):
        steps.append(step)
        step.timed_out.wait(60)

    def recall(name, step):
        seen.append((steps[0].timed_out.is_set(), step.id == steps[0].id))
        assert threading.current_thread() is not threading.main_thread()

    end = await run_slow(lab, wire, recall)

    assert seen == [(True, True)]
    assert outstanding(end) == ["in-doubt bank.wire a"]


@python
async def test_a_forward_still_running_is_signalled_when_its_inverse_comes(lab):
    started, seen = threading.Event(), []

    def wire(name, step):
        seen.append(step)
        started.set()
        step.timed_out.wait(60)

    def recall(name, step):
        seen.append(seen[0].timed_out.is_set())

    def call(activity, id):
        environment = ActivityEnvironment()
        environment.info = replace(
            environment.info, activity_id=id, start_to_close_timeout=timedelta(hours=1)
        )
        return asyncio.create_task(environment.run(activity, "a"))

    hosts = SimpleNamespace(bank=SimpleNamespace(wire=wire, recall=recall))
    forward, inverse, *_ = (await lab.once(imported)).create_activities(hosts)
    running = call(forward, "1:do")
    await asyncio.to_thread(started.wait, 60)
    await call(inverse, "1:undo")

    assert seen[1] is True
    with pytest.raises(ApplicationError, match="did not answer in time"):
        await running


@python
async def test_a_host_that_turns_its_cancellation_into_an_error_is_in_doubt(lab):
    async def wire(name, step):
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            raise ConnectionError("the request was interrupted") from None

    assert outstanding(await run_slow(lab, wire)) == ["in-doubt bank.wire a"]


@python
@pytest.mark.parametrize(
    ("detail", "kept"),
    [({"code": 7}, [{"code": 7}]), (float("nan"), []), ("x" * 1_000_000, [])],
    ids=["small", "not-json", "large"],
)
async def test_an_error_keeps_only_details_that_any_workflow_can_take(
    lab, detail, kept
):
    async def wire(name, step):
        raise ApplicationError("odd", detail, type="Odd")

    hosts = SimpleNamespace(bank=SimpleNamespace(wire=wire, recall=wire))
    forward, *_ = (await lab.once(imported)).create_activities(hosts)
    with pytest.raises(ApplicationError, match="Odd: odd") as failure:
        await ActivityEnvironment().run(forward, "a")

    assert list(failure.value.details[:-1]) == kept


@python
@pytest.mark.parametrize("is_subclass", [False, True], ids=["itself", "subclass"])
async def test_any_exception_class_named_rejected_is_a_rejection(lab, is_subclass):
    def wire(name, step):
        own = type("Rejected", (Exception,), {})
        raise (type("NoFunds", (own,), {}) if is_subclass else own)("no funds")

    end = await run_slow(lab, wire)

    assert (cause(end), end.report["compensated"]) == ("rejected", [])


@python
async def test_a_host_that_forgets_its_step_is_named_when_the_worker_starts(lab):
    with pytest.raises(TypeError, match="`bank.wire` must take 2 arguments"):
        await run_slow(lab, lambda name: None)


@python
async def test_a_worker_that_cannot_start_says_why_in_one_line(lab):
    folder = lab.folder()
    revl.emit(revl.compile_source(SOURCE), "temporal-py", folder / "shop")
    (folder / "shop" / "hosts.py").write_text(HOSTS.replace("recall", "recal"))
    worker = await asyncio.create_subprocess_exec(
        sys.executable,
        "-m",
        "shop",
        cwd=folder,
        env=lab.server.environment,
        stderr=PIPE,
    )
    _, log = await worker.communicate()

    [line] = log.decode().splitlines()
    assert (worker.returncode, line.endswith("`bank.recall` is missing")) == (1, True)


@python
async def test_the_package_serves_and_steers_runs_by_itself(lab):
    folder, queue = lab.folder(), lab.queue().name
    revl.emit(revl.compile_source(SOURCE), "temporal-py", folder / "shop")
    (folder / "shop" / "hosts.py").write_text(HOSTS)
    (folder / "revl.py").write_text("raise ImportError('revl is not installed')")

    def start(*args):
        environment = lab.server.environment | {"TEMPORAL_TASK_QUEUE": queue}
        return asyncio.create_subprocess_exec(
            sys.executable, *args, cwd=folder, env=environment, stdout=PIPE, stderr=PIPE
        )

    worker, client = await start("-m", "shop"), await start("-c", CLIENT, queue)
    try:
        printed, problems = await client.communicate()
        worker.send_signal(signal.SIGTERM)
        _, log = await worker.communicate()
    finally:
        for process in (worker, client):
            if process.returncode is None:
                process.kill()

    assert (client.returncode, worker.returncode) == (0, 0), problems + log
    assert json.loads(printed) == [2**53 + 1 + 2**60, "denied"]
    assert b"rolled back (denied); outstanding: nothing" in log
    assert b"secret" not in log
