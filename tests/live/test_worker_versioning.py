"""Pinned and auto-upgrade deployments, on Temporal's Worker Versioning."""

import asyncio
from contextlib import asynccontextmanager
from functools import partial

import pytest
from temporalio.api.workflowservice import v1 as service
from temporalio.service import RPCError

from revl_temporal.outcome import ending
from tests.support.clients import client_of, eventually, revl, revl_json
from tests.support.lab import POLL_SECONDS
from tests.support.packages import Project
from tests.support.scenarios import scenario

SOURCE = """
service W {
  emission idempotent(key: step) fn book(name: Str)
  emission idempotent(key: step) fn unbook(name: Str)
}
component Hotel requires w: W, desk: Desk {
  let booking = emit desk.reserve() compensate w.unbook(booking)
  let resumed = await signal resume: Bool within 1h
}
component Mail requires w: W {
  let approved = await approval[send]
}
service Desk { emission fn reserve() -> Str }
component Trip requires w: W {
  emit w.book("first") compensate w.unbook("first")
  let resumed = await signal resume: Bool within 1h
  emit w.book("second") compensate w.unbook("second")
}
"""
# A worker of one build. With RUN_ID, it also starts a run on its own connection.
BUILD = (
    """
import asyncio, os
from types import SimpleNamespace
from temporalio.common import VersioningBehavior, WorkerDeploymentVersion
from temporalio.worker import WorkerDeploymentConfig
from own.client import Trip, connect
from own.worker import TASK_QUEUE, create_worker

def log(name, step):
    line = f"{step.workflow_id}: {step.direction} {name} on {os.environ['BUILD']}\\n"
    os.write(1, line.encode())

async def reserve(step):
    log("reserve", step)
    await asyncio.Future()

async def main():
    client, version = await connect(), WorkerDeploymentVersion(TASK_QUEUE, os.environ["BUILD"])
    deployment = WorkerDeploymentConfig(version, True, VersioningBehavior[os.environ["BEHAVIOR"]])
    hosts = SimpleNamespace(w=SimpleNamespace(book=log, unbook=log), desk=SimpleNamespace(reserve=reserve))
    async with create_worker(client, hosts, deployment_config=deployment):
        if id := os.environ.get("RUN_ID"):
            await asyncio.sleep(1)
            await Trip.start(client, {}, id=id)
        await asyncio.Future()

asyncio.run(main())
""",  # noqa: E501
    """
import { setTimeout as sleep } from "node:timers/promises";
import { connect, Trip } from "./own/client.js";
import { createWorker, TASK_QUEUE } from "./own/worker.js";

const { BUILD, BEHAVIOR, RUN_ID } = process.env;

function log(name, step) {
  console.log(`${step.workflowId}: ${step.direction} ${name} on ${BUILD}`);
}

async function main() {
  const workerDeploymentOptions = {
    version: { deploymentName: TASK_QUEUE, buildId: BUILD },
    useWorkerVersioning: true,
    defaultVersioningBehavior: BEHAVIOR,
  };
  const desk = { reserve: (step) => new Promise(() => log("reserve", step)) };
  const worker = await createWorker({ w: { book: log, unbook: log }, desk }, { workerDeploymentOptions });
  void worker.run();
  if (RUN_ID) await sleep(1000).then(async () => Trip.start(await connect(), {}, { id: RUN_ID }));
}

void main();
""",  # noqa: E501
)


async def create_project(lab):
    project = Project(lab)
    await project.emit("own", SOURCE)
    project.write("build", BUILD)
    return project


async def set_current_build(project, build):
    """Returns once the task queue routes new runs to `build`."""
    rpc, namespace = project.lab.client.workflow_service, project.lab.client.namespace
    names = {"namespace": namespace, "deployment_name": project.queue}
    change = service.SetWorkerDeploymentCurrentVersionRequest(**names, build_id=build)
    while True:
        try:
            await rpc.set_worker_deployment_current_version(change)
            break
        except RPCError:  # The build's worker has not polled yet.
            await asyncio.sleep(5 * POLL_SECONDS)
    for queue_type in ("TASK_QUEUE_TYPE_WORKFLOW", "TASK_QUEUE_TYPE_ACTIVITY"):
        request = service.DescribeTaskQueueRequest(
            namespace=namespace,
            task_queue={"name": project.queue},
            task_queue_type=queue_type,
        )
        await eventually(
            partial(rpc.describe_task_queue, request),
            lambda q: q.versioning_info.current_deployment_version.build_id == build,
        )


@asynccontextmanager
async def deploy_build(project, build, behavior):
    async with project.running("build", BUILD=build, BEHAVIOR=behavior):
        await set_current_build(project, build)
        yield


def get_calls(project, id):
    lines = project.log.read_text().splitlines()
    return [
        line.removeprefix(f"{id}: ") for line in lines if line.startswith(f"{id}: ")
    ]


@scenario
@pytest.mark.parametrize(("behavior", "last"), [("PINNED", "1"), ("AUTO_UPGRADE", "2")])
async def test_a_run_starts_on_the_current_build_and_follows_its_behavior(
    lab, behavior, last
):
    project = await create_project(lab)
    id = f"{project.queue}-run"
    async with (
        deploy_build(project, "1", behavior),
        project.running("build", BUILD="2", BEHAVIOR=behavior, RUN_ID=id),
    ):
        await project.logged("do first")
        await set_current_build(project, "2")
        handle = lab.client.get_workflow_handle(id)
        await handle.signal("resume", True)
        end = await ending(handle)

    assert end.status == "completed"
    assert get_calls(project, id) == ["do first on 1", f"do second on {last}"]


@scenario
@pytest.mark.parametrize("behavior", ["PINNED", "AUTO_UPGRADE"])
async def test_a_terminated_run_of_a_retired_build_is_recovered(lab, behavior):
    project = await create_project(lab)
    source = lab.folder() / "own.revl"
    source.write_text(SOURCE)
    client = await client_of(lab, source, f"task-queue={project.queue}")
    async with deploy_build(project, "1", behavior):
        handles = [await project.start("Trip") for _ in range(2)]
        for handle in handles:
            get_status = partial(client, "Trip", "status", handle.id)
            await eventually(get_status, lambda status: status["phase"] == "waiting")
            await handle.terminate()

    async with deploy_build(project, "2", behavior):
        by_client, by_command = (handle.id for handle in handles)
        statuses = [
            await client("Trip", "status", by_client),
            await revl_json(lab, "status", by_command),
        ]
        await client("Trip", "recover", by_client)
        await revl(lab, "recover", by_command)
        await project.logged("undo first", times=2)

    for handle, status in zip(handles, statuses, strict=True):
        assert (status["phase"], len(status["standing"])) == ("terminated", 1)
        assert get_calls(project, handle.id) == ["do first on 1", "undo first on 2"]


@scenario
async def test_the_current_build_answers_for_a_retired_builds_closed_runs(lab):
    project = await create_project(lab)
    source = lab.folder() / "own.revl"
    source.write_text(SOURCE)
    client = await client_of(lab, source, f"task-queue={project.queue}")
    async with deploy_build(project, "1", "PINNED"):
        mail, hotel = await project.start("Mail"), await project.start("Hotel")
        await eventually(
            partial(client, "Mail", "status", mail.id), lambda s: s["gate"]
        )
        await client("Mail", "approve", mail.id, "send", by="ops")
        await mail.result()
        await project.logged("do reserve")
    # The reply is recorded, and no workflow task takes it.
    await lab.client.get_async_activity_handle(
        workflow_id=hotel.id, run_id=None, activity_id="1:do"
    ).complete("room 7")
    await hotel.terminate()

    async with deploy_build(project, "2", "PINNED"):
        status = await client("Mail", "status", mail.id)
        outcome = await client("Mail", "outcome", mail.id)
        recovery = await client("Hotel", "recover", hotel.id)
        end = await ending(lab.client.get_workflow_handle(recovery))

    assert (status["phase"], outcome["phase"]) == ("completed", "completed")
    assert end.report["outstanding"] == []
    assert get_calls(project, hotel.id) == ["do reserve on 1", "undo room 7 on 2"]
