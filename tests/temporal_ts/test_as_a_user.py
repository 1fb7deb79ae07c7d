"""The emitted package with no bridge: TypeScript hosts, its client, and its README."""

import asyncio
import json
import os
import re
import shutil
import signal
from asyncio.subprocess import PIPE, STDOUT
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from uuid import uuid4

import pytest
from temporalio.api.common.v1 import Payload
from temporalio.client import WorkflowFailureError
from temporalio.common import RawValue

import revl
from revl_temporal_ts.toolchain import link_packages
from tests.support.node import NODE, typescript_complaints

HERE = Path(__file__).parent
PATIENCE_SECONDS = 120


@asynccontextmanager
async def running(*command, folder, environment):
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=folder,
        env=environment,
        stdout=PIPE,
        stderr=STDOUT,
        start_new_session=True,
    )
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()


async def output_of(*command, **where):
    async with running(*command, **where) as process:
        output, _ = await process.communicate()
    assert process.returncode == 0, output.decode()
    return output.decode()


@pytest.fixture(scope="module")
async def seen(temporal_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop") / "shop"
    program = revl.compile_file(HERE / "shop.revl")
    revl.emit(program, "temporal-ts", folder, {"residue": "hold"})
    shutil.copy(HERE / "shop_tour.ts", folder)
    shutil.copy(HERE / "shop_workflows.ts", folder)
    assert await asyncio.to_thread(typescript_complaints, folder) == ""
    await output_of(
        *(*NODE, "shop_tour.ts", f"shop-{uuid4()}", "seen.json"),
        folder=folder,
        environment=temporal_server.environment,
    )
    return json.loads((folder / "seen.json").read_text())


def test_an_int_is_a_bigint_from_the_client_to_the_host_and_back(seen):
    assert seen["largest"] == ["bigint", str(2**63 - 1)]


def test_the_client_refuses_a_config_that_does_not_fit(seen):
    assert seen["mismatch"].startswith("`cents` is not an Int")


def test_a_plain_client_can_start_an_exported_workflow(seen):
    assert seen["plain"] == 2


def test_any_text_is_an_ordinary_map_key(seen):
    assert seen["maps"] == ["10=4", "__proto__=2", "constructor=6"]


def test_a_loop_that_starts_over_several_workflow_tasks_keeps_its_order(seen):
    assert seen["wide"] == list(range(0, 2_000, 2))


def test_only_a_saga_skips_the_stack_traces_that_slow_a_replay(seen):
    saga, own = seen["traces"]

    assert "waits.ts" not in saga
    assert "ownWorkflow" in own


def test_a_body_is_the_default_and_a_host_replaces_it(seen):
    assert seen["bodies"] == ["HI\n!", "the host", "no, on attempt 1"]


def test_a_rejection_is_not_reversed(seen):
    assert seen["declined"] == ["rejected", "no funds", 0, []]


def test_an_error_that_holds_a_bigint_still_reaches_the_workflow(seen):
    assert seen["odd"] == ["step-failed", "odd", 1, ["in-doubt"]]


def test_a_host_is_signalled_before_its_inverse_starts(seen):
    assert seen["stalled"] == [True, True]
    assert seen["stall"] == [
        "step-failed",
        "it did not answer in time",
        1,
        ["in-doubt"],
    ]


def test_the_client_approves_and_sends_typed_signals(seen):
    assert seen["review"] == f"ops {2**60}"


def test_the_client_retries_a_held_inverse(seen):
    assert seen["held"] == ["reversed", "step-failed", "lost", 1, ["in-doubt"]]


def test_a_missing_host_stops_the_worker_from_being_created(seen):
    assert re.findall(r"`(\S+)` is missing", seen["missing"]) == [
        *("shop.hold", "shop.release", "shop.restock", "shop.stall")
    ]


GREETER = """
service Mail { emission fn send(to: Str, copies: Int) -> Str }
component Greet requires mail: Mail -> Str {
  config { to: Str, copies: Int }
  let sent = emit mail.send(config.to, config.copies)
  return sent
}
component Listen -> Int? {
  let heard = await signal number: Int within 1h
  return heard
}
"""

# It tells the test when it is running, and goes on until the worker is shutting down.
SEND = """
      if (to === "slow") {
        console.log("sending");
        await new Promise((resolve) => process.once("SIGINT", resolve));
        await new Promise((resolve) => setTimeout(resolve, 500));
      }
      return `sent ${copies} to ${to}`;
"""


async def test_the_package_follows_its_own_readme(
    temporal_server, temporal_client, tmp_path
):
    revl.emit(revl.compile_source(GREETER, "greeter.revl"), "temporal-ts", tmp_path)
    readme = (tmp_path / "README.md").read_text()
    install, check, serve, start = re.findall(r"`(np[mx] [^`\n]+)`", readme)
    where = {"folder": tmp_path, "environment": temporal_server.environment}

    assert install == "npm install"
    await asyncio.to_thread(link_packages, tmp_path)  # The same, but only once.
    hosts = tmp_path / "hosts.ts"
    hosts.write_text(re.sub("throw new Error.*", SEND, hosts.read_text()))
    (tmp_path / "start.ts").write_text(re.search("(?s)```ts\n(.*?)```", readme)[1])
    await output_of(*check.split(), **where)

    async def started(workflow, config):
        return await temporal_client.start_workflow(
            workflow, config, id=str(uuid4()), task_queue="greeter"
        )

    async with running(*serve.split(), **where) as worker:
        assert "sent 1 to ..." in await output_of(*start.split(), **where)

        not_json = RawValue(Payload(metadata={"encoding": b"json/plain"}, data=b"{"))
        with pytest.raises(WorkflowFailureError) as failure:
            await (await started("Listen", not_json)).result()
        assert failure.value.cause.type == "InvalidInput"
        listener = await started("Listen", {})
        await listener.signal("number", not_json)
        await listener.signal("number", 7)
        assert await listener.result() == 7

        slow = await started("Greet", {"to": "slow", "copies": 2})
        await worker.stdout.readuntil(b"sending")
        os.killpg(worker.pid, signal.SIGINT)  # Ctrl-C
        await worker.communicate()

    events = (await slow.fetch_history()).events
    assert any(e.HasField("activity_task_completed_event_attributes") for e in events)
