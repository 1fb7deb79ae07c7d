"""Many runs at once, on a server of their own and with a payload codec."""

import asyncio
import base64
import functools
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from google.protobuf import json_format
from temporalio.api.common.v1 import Payload, Payloads

from revl.codegen.python.runtime.handle import ENDED
from revl_temporal.dev_server import QUICK, dev_server
from tests.support.clients import (
    CLOCK,
    OPERATING,
    client_of,
    eventually,
    refusal,
    revl,
    revl_json,
)
from tests.support.lab import TARGETS, Lab
from tests.support.ledger import fails, rejects
from tests.support.temporal import EAGER

RUNS = 200
AT_ONCE = 10
UPDATES = 3
EVENTS = 300
SECONDS = 300
TOKEN = "Bearer operator"
ENCODING = b"binary/test"

CODECS = {
    "codec.py": """
import base64
from temporalio.api.common.v1 import Payload
from temporalio.converter import PayloadCodec

class Codec(PayloadCodec):
    async def encode(self, payloads):
        mark = {"encoding": b"binary/test"}
        texts = (base64.b64encode(each.SerializeToString()) for each in payloads)
        return [Payload(metadata=mark, data=text) for text in texts]

    async def decode(self, payloads):
        return [
            Payload.FromString(base64.b64decode(each.data))
            if each.metadata["encoding"] == b"binary/test" else each
            for each in payloads
        ]

PAYLOAD_CODEC = Codec()
""",
    "codec.ts": """
import type { PayloadCodec } from "@temporalio/common";
import { temporal } from "@temporalio/proto";

const { Payload } = temporal.api.common.v1;
const text = (bytes?: Uint8Array | null) => Buffer.from(bytes ?? []).toString();

export const payloadCodecs: PayloadCodec[] = [{
  encode: async (payloads) => payloads.map((each) => ({
    metadata: { encoding: Buffer.from("binary/test") },
    data: Buffer.from(Buffer.from(Payload.encode(each).finish()).toString("base64")),
  })),
  decode: async (payloads) => payloads.map((each) =>
    text(each.metadata?.encoding) === "binary/test"
      ? Payload.decode(Buffer.from(text(each.data), "base64"))
      : each),
}];
""",
}


class CodecServer(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Authorization"] != TOKEN:
            return self.send_error(401)
        assert self.headers["X-Namespace"] == "default"
        convert = {"/encode": self.encode, "/decode": self.decode}[self.path]
        payloads = map(convert, json_format.Parse(body, Payloads()).payloads)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(
            json_format.MessageToJson(Payloads(payloads=payloads)).encode()
        )

    def encode(self, payload):
        data = base64.b64encode(payload.SerializeToString())
        return Payload(metadata={"encoding": ENCODING}, data=data)

    def decode(self, payload):
        if payload.metadata["encoding"] != ENCODING:
            return payload
        return Payload.FromString(base64.b64decode(payload.data))

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def endpoint():
    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), CodecServer) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module", params=TARGETS)
async def fleet(request, tmp_path_factory, endpoint):
    limits = {"history.maxTotalUpdates": UPDATES, "limit.historyCount.error": EVENTS}
    async with dev_server(QUICK | EAGER | limits) as server:
        scratch = tmp_path_factory.mktemp("fleet")
        lab = Lab(request.param, server, await server.connect(), scratch)
        name = f"codec.{lab.target[-2:]}"
        (await lab.emitted(OPERATING, CLOCK) / name).write_text(CODECS[name])
        try:
            yield Fleet(
                lab, await lab.served(OPERATING, CLOCK), await client_of(lab), endpoint
            )
        finally:
            await lab.stop_workers()


class Fleet:
    def __init__(self, lab, queue, client, endpoint):
        self.lab, self.client, self.queue = lab, client, queue
        self.codec = {"TEMPORAL_CODEC_ENDPOINT": endpoint, "TEMPORAL_CODEC_AUTH": TOKEN}

    async def start(self, saga, script=None, **config):
        run = self.queue.expect(script)
        await self.client(
            saga, "start", run.handle.id, config, taskQueue=self.queue.name
        )
        return run

    async def until(self, run, phase):
        look = lambda: self.client("Three", "status", run.handle.id)  # noqa: E731
        status = await eventually(look, lambda s: s["phase"] in (phase, *ENDED))
        assert status["phase"] == phase, status
        return status

    async def text(self, *args, **more):
        return await revl(self.lab, *args, **self.codec, **more)

    async def json(self, *args, **more):
        return await revl_json(self.lab, *args, **self.codec, **more)


def limited(test):
    """Ends a test that waits for something which never comes."""

    @functools.wraps(test)
    async def run(**fixtures):
        async with asyncio.timeout(SECONDS):
            await test(**fixtures)

    return run


@limited
async def test_an_outage_is_found_and_settled_with_one_command(fleet):
    is_down, room = True, asyncio.Semaphore(AT_ONCE)

    async def refund(apply):
        return await fails(apply) if is_down else apply()

    # Of every four: one is declined with nothing to refund, two need a refund.
    scripts = [{}, {"do a": rejects}, *[{"do b": rejects, "w.take": refund}] * 2]

    async def order(script):
        async with room:
            run = await fleet.start("Three", script)
            await fleet.client("Three", "outcome", run.handle.id)
            return run

    runs = await asyncio.gather(*(order(scripts[n % 4]) for n in range(RUNS)))
    stranded = {run.handle.id for run in runs if run.world == ["a"]}
    look = lambda: fleet.json("list", "--saga", "Three")  # noqa: E731
    listed = await eventually(look, lambda found: len(found) >= len(stranded))
    assert sorted(each["id"] for each in listed) == sorted(stranded)
    assert len(stranded) == RUNS // 2

    last = await fleet.text(
        "list", "--held", "--saga", "Three", "--limit=99", "--page=2"
    )
    _, line = last.splitlines()
    assert line.split()[:4] == [listed[-1]["id"], "Three", "held:", "w.take"]
    assert f" ago  revl retry {listed[-1]['id']} 1  # or dismiss" in line

    settle = ("retry", "--call", "w.take", "--saga", "Three", "--by", "ops")
    assert "would retry 100 steps" in await fleet.text(*settle, "--dry-run")
    assert all(run.calls.count("undo a") <= 1 for run in runs)
    is_down = False
    *progress, summary = (await fleet.text(*settle)).splitlines()

    assert (progress[-1][:9], summary) == ("[100/100]", "100 reversed")
    assert [run.world for run in runs] == [["a", "b", "c"], [], [], []] * (RUNS // 4)
    await eventually(look, lambda found: not found)


@limited
async def test_a_run_that_has_used_up_its_updates_can_still_be_settled(fleet):
    items = list("abcdefg")
    run = await fleet.start("Many", {"w.take": fails}, items=items)
    steps = [each["step"] for each in (await fleet.until(run, "holding"))["held"]]
    id = run.handle.id

    records = [
        await fleet.client("Many", "dismiss", id, step, by="ops")
        for step in steps[: UPDATES + 1]
    ]
    said = await fleet.text("dismiss", id, "--all", "--by", "ops")

    assert [bool(record) for record in records] == [True] * UPDATES + [False]
    assert "sent as a signal" in said
    report = (await fleet.until(run, "aborted"))["report"]
    assert [record["step"] for record in report["operator"]] == steps


@limited
async def test_the_commands_name_a_codec_problem_and_send_nothing_in_the_clear(fleet):
    run = await fleet.start("Gated")
    await fleet.until(run, "waiting")
    lab, id = fleet.lab, run.handle.id
    flag = ("--codec-endpoint", fleet.codec["TEMPORAL_CODEC_ENDPOINT"])

    for words in (("status", id), ("approve", id, "review"), ("signal", id, "x", "1")):
        line = await refusal(lab, *words)
        assert "encoded as `binary/test`; give your codec server with" in line
    assert "answered 401" in await refusal(lab, "status", id, *flag)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{held.getsockname()[1]}"
        line = await refusal(lab, "status", id, "--codec-endpoint", closed)
    assert f"the codec server at {closed} cannot be reached" in line

    profile = lab.folder() / "temporal.toml"
    profile.write_text(
        f'[profile.default.codec]\nendpoint = "{flag[1]}"\nauth = "{TOKEN}"'
    )
    await revl(
        lab, "approve", id, "review", "--by=ops", TEMPORAL_CONFIG_FILE=str(profile)
    )
    assert await fleet.client("Gated", "result", id) == "ops"
    assert "signal" not in await fleet.text("status", id, "--timeline")


@limited
async def test_a_run_that_never_ran_is_recovered_through_the_codec(fleet):
    queue, client = fleet.queue, fleet.client
    runs = [queue.expect(), queue.expect()]
    for run in runs:
        options = {"taskQueue": queue.name, "startDelay": 3_600_000}
        await client("Local", "start", run.handle.id, {}, **options)
        await run.handle.terminate()

    await fleet.text("recover", runs[0].handle.id)
    await client(
        "Local", "outcome", await client("Local", "recover", runs[1].handle.id)
    )

    assert [run.calls for run in runs] == [["undo c", "undo b", "undo a"]] * 2


@limited
async def test_a_run_that_the_server_ended_for_its_length_is_recovered(fleet):
    run = await fleet.start("Long", items=[str(n) for n in range(EVENTS)])
    outcome = await fleet.client("Long", "outcome", run.handle.id)

    status = await fleet.json("recover", run.handle.id)

    assert (outcome["phase"], status["phase"]) == ("terminated", "aborted")
    assert (run.calls[-1], "a" in run.world) == ("undo a", False)
