"""Several packages on one worker, a codec, eager start, and no workflow cache."""

from tests.support.packages import Project
from tests.support.scenarios import scenario

SHOP = """
service S { emission fn go(text: Str)  emission fn back(text: Str) }
component NAME requires KEY: S {
  config { text: Str }
  emit KEY.go(config.text) compensate KEY.back(config.text)
  fail `stopped at ${config.text}`
}
"""

HOSTS = (
    """
class S:
    def go(self, text, step):
        if text.startswith("bad"):
            raise ValueError(f"cannot charge {text}")
    def back(self, text, step): pass

KEY = S()

def record_residue(report):
    print("KEY got", report["saga"])
""",
    """
export const hosts = {
  KEY: {
    go(text: string) {
      if (text.startsWith("bad")) throw new Error(`cannot charge ${text}`);
    },
    back() {},
  },
  recordResidue: (report: { saga: string }) => console.log("KEY got", report.saga),
};
""",
)

TOGETHER = (
    """
import asyncio
from first import client, hosts, worker
from second import client as client2, hosts as hosts2, worker as worker2

async def main():
    temporal = await client.connect()
    also = [worker2.with_hosts(hosts2)]
    async with worker.create_worker(temporal, hosts, also=also):
        for n, saga in enumerate([client.One, client2.Two]):
            id = worker.TASK_QUEUE + str(n)
            run = await saga.start(temporal, {"text": "a"}, id=id)
            await asyncio.gather(run.result(), return_exceptions=True)

asyncio.run(main())
""",
    """
import { connect, One } from "./first/client.js";
import { hosts } from "./first/hosts.js";
import { createWorker, TASK_QUEUE } from "./first/worker.js";
import { Two } from "./second/client.js";
import * as second from "./second/hosts.js";
import { withHosts } from "./second/worker.js";

async function main() {
  const client = await connect();
  const worker = await createWorker(hosts, { also: [withHosts(second.hosts)] });
  await worker.runUntil(async () => {
    for (const [n, saga] of [One, Two].entries()) {
      const run = await saga.start(client, { text: "a" }, { id: TASK_QUEUE + n });
      await run.result().catch(() => {});
    }
  });
}
main();
""",
)


async def shop(project, folder, name, key, **modules):
    def named(text):
        return text.replace("NAME", name).replace("KEY", key)

    await project.emit(folder, named(SHOP), hosts=[*map(named, HOSTS)], **modules)


async def together(lab):
    project = Project(lab)
    await shop(project, "first", "One", "a")
    await shop(project, "second", "Two", "b")
    project.write("together", TOGETHER)
    return project, await project.output_of("together")


@scenario
async def test_each_report_reaches_the_sink_of_its_own_package(lab):
    _, log = await lab.once(together)

    assert [line for line in log.splitlines() if " got " in line] == [
        "a got One",
        "b got Two",
    ]


@scenario
async def test_a_client_hands_its_run_to_the_worker_beside_it(lab):
    project, _ = await lab.once(together)
    history = await lab.client.get_workflow_handle(f"{project.queue}1").fetch_history()

    started = history.events[0].workflow_execution_started_event_attributes
    assert started.eager_execution_accepted


@scenario
async def test_packages_whose_calls_clash_do_not_start(lab):
    project = Project(lab)
    await shop(project, "first", "One", "a")
    await shop(project, "second", "Two", "a")
    project.write("together", TOGETHER)
    async with project.running("together") as process:
        assert await process.wait() == 1

    assert "calls of the same name: `a.back`, `a.go`" in project.log.read_text()


CARD = "4242424242424242"

CODEC = (
    """
from temporalio.api.common.v1 import Payload
from temporalio.converter import PayloadCodec

def flipped(data):
    return bytes(byte ^ 0xFF for byte in data)

class Flip(PayloadCodec):
    async def encode(self, payloads):
        flip = {"encoding": b"flip"}
        parts = [flipped(p.SerializeToString()) for p in payloads]
        return [Payload(metadata=flip, data=part) for part in parts]

    async def decode(self, payloads):
        return [Payload.FromString(flipped(p.data)) for p in payloads]

PAYLOAD_CODEC = Flip()
""",
    """
import type { PayloadCodec } from "@temporalio/common";
import { temporal } from "@temporalio/proto";

const Proto = temporal.api.common.v1.Payload;
const flipped = (data: Uint8Array) => Uint8Array.from(data, (byte) => byte ^ 0xff);
const metadata = { encoding: Buffer.from("flip") };

export const payloadCodecs: PayloadCodec[] = [{
  encode: async (all) =>
    all.map((p) => ({ metadata, data: flipped(Proto.encode(p).finish()) })),
  decode: async (all) => all.map((p) => Proto.decode(flipped(p.data!))),
}];
""",
)

PAY = (
    f"""
import asyncio
from cards import client, hosts, worker

async def main():
    temporal = await client.connect()
    async with worker.create_worker(temporal, hosts):
        for n, text in enumerate(["{CARD}", "bad {CARD}"]):
            id = f"{{worker.TASK_QUEUE}}{{n}}"
            run = await client.Pay.start(temporal, {{"text": text}}, id=id)
            try:
                await run.result()
            except client.Aborted as aborted:
                print("said:", aborted, "/", aborted.report["cause"]["message"])

asyncio.run(main())
""",
    f"""
import {{ connect, Pay }} from "./cards/client.js";
import {{ hosts }} from "./cards/hosts.js";
import {{ bundleWorkflows, createWorker, TASK_QUEUE }} from "./cards/worker.js";

async function main() {{
  const client = await connect();
  const worker = await createWorker(hosts, OPTIONS);
  await worker.runUntil(async () => {{
    for (const [n, text] of ["{CARD}", "bad {CARD}"].entries()) {{
      const run = await Pay.start(client, {{ text }}, {{ id: TASK_QUEUE + n }});
      await run.result().catch(({{ message, report }}) =>
        console.log("said:", message, "/", report.cause.message));
    }}
  }});
}}
main();
""",
)


async def stored_with_a_codec(lab, options):
    project = Project(lab)
    await shop(project, "cards", "Pay", "bank", codec=CODEC)
    project.write("pay", [text.replace("OPTIONS", options) for text in PAY])
    log = await project.output_of("pay")

    failed, declined = (line for line in log.splitlines() if line.startswith("said:"))
    assert failed.endswith(f"/ stopped at {CARD}")
    assert declined.endswith(f"/ cannot charge bad {CARD}")
    stored = b""
    for n in range(2):
        handle = lab.client.get_workflow_handle(f"{project.queue}{n}")
        stored += (await handle.describe()).raw_description.SerializeToString()
        for event in (await handle.fetch_history()).events:
            stored += event.SerializeToString()
    assert b"bank.go" in stored
    return stored


@scenario
async def test_with_a_codec_no_card_number_is_stored_anywhere(lab):
    assert CARD.encode() not in await stored_with_a_codec(lab, "{}")


@scenario(targets=["temporal-ts"])
async def test_a_prebuilt_bundle_encodes_the_failures_of_its_workflows(lab):
    options = "{ workflowBundle: await bundleWorkflows() }"

    assert CARD.encode() not in await stored_with_a_codec(lab, options)


LOCAL = """
service S { emission idempotent(key: step) fn go() }
component Quick requires s: S { emit s.go() compensate s.go() }
"""

UNCACHED = (
    """
import asyncio
from types import SimpleNamespace
from quick import client, worker

async def main():
    everyone, calls = asyncio.Barrier(4), []

    async def go(step):
        calls.append(step.id)
        await everyone.wait()

    hosts = SimpleNamespace(s=SimpleNamespace(go=go))
    temporal = await client.connect()
    async with worker.create_worker(temporal, hosts, max_cached_workflows=0):
        ids = [f"{worker.TASK_QUEUE}{n}" for n in range(4)]
        for run in [await client.Quick.start(temporal, {}, id=id) for id in ids]:
            await run.result()
    print("calls:", len(calls))

asyncio.run(main())
""",
    """
import { connect, Quick } from "./quick/client.js";
import { createWorker, TASK_QUEUE } from "./quick/worker.js";

async function main() {
  const calls: (() => void)[] = [];
  const go = () =>
    new Promise<void>((end) => calls.push(end) >= 4 && calls.map((e) => e()));
  const client = await connect();
  const worker = await createWorker({ s: { go } }, { maxCachedWorkflows: 0 });
  await worker.runUntil(async () => {
    const ids = [0, 1, 2, 3].map((n) => TASK_QUEUE + n);
    const starts = ids.map((id) => Quick.start(client, {}, { id }));
    for (const run of await Promise.all(starts)) await run.result();
  });
  console.log("calls:", calls.length);
}
main();
""",
)


@scenario
async def test_local_calls_run_side_by_side_and_once_with_the_cache_off(lab):
    project = Project(lab)
    await project.emit("quick", LOCAL, {"dispatch": "local"})
    project.write("uncached", UNCACHED)
    log = await project.output_of("uncached")

    assert "calls: 4" in log
    assert "local calls need a workflow cache" in log
