"""A package's own worker process, with real hosts in each language."""

import asyncio
import re
import signal
import socket
from urllib.request import urlopen

import pytest
from temporalio.client import WorkflowFailureError

from tests.support.packages import Project
from tests.support.probe import probe
from tests.support.scenarios import scenario

SOURCE = """
service W {
  emission idempotent(key: step) fn act(how: Str) -> Str
  emission timeout 4s fn hang(how: Str)
  emission fn refund(how: Str)
}
component Act requires w: W {
  config { how: Str }
  emit w.act(config.how) compensate w.refund(config.how)
  fail "stop"
}
component Hang requires w: W {
  config { calls: List[Str] }
  parallel for (how of config.calls) limit 1000 { emit w.hang(how) compensate none }
}
"""

HOSTS = (
    """
import os, threading
from temporalio import activity
from temporalio.exceptions import ApplicationError

class Rejected(Exception): pass
class NoFunds(Rejected): pass
class BadReply(Exception): pass
class NotFoundError(Exception): pass

class W:
    def act(self, how, step):
        if how == "chain":
            error = None
            for _ in range(97):
                cause, error = error, ValueError("\\u20ac\\ud800" * 9000)
                error.__cause__ = cause
            raise error
        if how == "details":
            raise ApplicationError("x" * 9000, "y" * 100, type="z" * 9000)
        if how == "subclass":
            raise NoFunds("no funds")
        if how == "namesake":
            raise BadReply("mine")
        if how == "absent":
            raise NotFoundError("no such customer")
        if how == "beat":
            return beat(step)
        if how == "beat-later":
            return later(step)
        return f"{step.direction} {step.key} {step.run_id} {step.workflow_id}"

    def hang(self, how, step):
        os.write(1, b"hanging\\n")
        threading.Event().wait()

    def refund(self, how, step): pass

def beat(step):
    seen = list(activity.info().heartbeat_details)
    activity.heartbeat(step.attempt)
    raise ValueError(f"saw {seen}")

async def later(step):
    beat(step)

w = W()
""",
    """
import { activityInfo, ApplicationFailure, heartbeat } from "@temporalio/activity";
import type { Hosts } from "./interfaces.js";

class Rejected extends Error {}
class NoFunds extends Rejected {}
class BadReply extends Error {}
class NotFoundError extends Error {}

export const hosts: Hosts = {
  w: {
    act(how, step) {
      if (how === "chain") {
        let cause;
        for (let n = 0; n < 97; n++) {
          cause = new Error("\\u20ac\\ud800".repeat(9000), { cause });
        }
        throw cause;
      }
      if (how === "details") {
        const long = "x".repeat(9000);
        throw ApplicationFailure.retryable(long, long, "y".repeat(100));
      }
      if (how === "subclass") throw new NoFunds("no funds");
      if (how === "namesake") throw new BadReply("mine");
      if (how === "absent") throw new NotFoundError("no such customer");
      if (how.startsWith("beat")) {
        const seen = activityInfo().heartbeatDetails ?? "";
        heartbeat(step.attempt);
        throw new Error(`saw [${seen}]`);
      }
      return `${step.direction} ${step.key} ${step.runId} ${step.workflowId}`;
    },
    hang() {
      console.log("hanging");
      return new Promise(() => setInterval(() => {}, 1e6));
    },
    refund() {},
  },
};
""",
)


async def emitted(lab, source=SOURCE):
    project = Project(lab)
    await project.emit("own", source, hosts=HOSTS)
    return project


async def served(lab):
    project = await emitted(lab)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        project.metrics = f"127.0.0.1:{free.getsockname()[1]}"
    await lab.keep(project.running("own", REVL_METRICS_ADDRESS=project.metrics))
    return project


async def act(lab, how, **options):
    project = await lab.once(served)
    return await (await probe(lab, project.queue, "w.act", how, **options)).result()


async def report_of(handle):
    with pytest.raises(WorkflowFailureError) as failure:
        await handle.result()
    return failure.value.cause.details[0]


@scenario
async def test_a_lookup_is_a_read_with_the_key_of_its_forward(lab):
    project = await lab.once(served)
    handle = await probe(lab, project.queue, "w.act", "step", id="4.1:lookup")

    run = handle.result_run_id
    assert await handle.result() == {"reply": f"read {run}:4.1:do {run} {handle.id}"}


@scenario
async def test_the_recovery_of_a_recovery_gives_the_first_workflow_id(lab):
    project = await lab.once(served)
    id = f"{project.queue}:recover:first:recover:second"
    handle = await probe(
        lab, project.queue, "w.act", "step", id="1:undo@first", workflow_id=id
    )

    assert await handle.result() == {
        "reply": f"undo first:1:undo first {project.queue}"
    }


@scenario
@pytest.mark.parametrize("how", ["chain", "details"])
async def test_a_failure_is_cut_to_what_was_reserved_for_it(lab, how):
    failure = await act(lab, how)

    assert 500 < failure["bytes"] <= 1_500
    assert re.search(r"<cut: \d+ characters>$", failure["message"])


@scenario
async def test_a_history_with_a_long_chain_of_causes_can_be_read(lab):
    project = await lab.once(served)
    handle = await project.start("Act", how="chain")
    report = await report_of(handle)

    assert [entry["call"] for entry in report["compensated"]] == ["w.refund"]
    assert len((await handle.fetch_history()).to_json()) < 50_000


@scenario
async def test_a_subclass_of_a_hosts_own_rejected_is_a_rejection(lab):
    failure = await act(lab, "subclass", attempts=3)

    assert (failure["type"], failure["attempt"]) == ("Rejected", 1)
    assert failure["message"] == "no funds"


@scenario
async def test_a_hosts_error_cannot_pass_for_a_finding_of_the_worker(lab):
    assert (await act(lab, "namesake"))["type"] == "host.BadReply"
    assert (await act(lab, "absent"))["type"] == "host.NotFoundError"


@scenario
@pytest.mark.parametrize("how", ["beat", "beat-later"], ids=["sync", "async"])
async def test_a_host_sees_its_own_heartbeat_on_its_next_attempt(lab, how):
    failure = await act(lab, how, attempts=3)

    assert (failure["message"], failure["reported"]) == ("saw [2]", True)


@scenario
async def test_the_worker_serves_the_metrics_of_its_runs(lab):
    project = await lab.once(served)
    await report_of(await project.start("Act", how="subclass"))
    page = await asyncio.to_thread(
        lambda: urlopen(f"http://{project.metrics}/metrics").read()
    )

    assert re.search(rb'revl_runs\S*\{.*saga="Act"', page)


@scenario
async def test_hung_hosts_neither_starve_others_nor_keep_the_worker_alive(lab):
    calls = 1_100 if lab.target == "temporal-py" else 150  # Past the threads, or slots.
    project = await emitted(lab, SOURCE.replace("timeout 4s", "timeout 1h"))
    async with project.running("own"):
        runs = [
            await project.start("Hang", calls=[""] * (calls // 2)) for _ in range(2)
        ]
        await project.logged("hanging", min(calls, 1_000))
        report = await report_of(await project.start("Act", how="step"))
    await asyncio.gather(*(run.terminate() for run in runs))
    assert [entry["call"] for entry in report["compensated"]] == ["w.refund"]

    project = await emitted(lab)
    async with project.running("own") as worker:
        handle = await probe(lab, project.queue, "w.hang", "", timeout=6)
        await project.logged("hanging")
        worker.send_signal(signal.SIGTERM)
        assert await worker.wait() == 0
    failure = await handle.result()
    assert (failure["type"], failure["reported"]) == ("TimedOut", False)
