"""The remedy that `diff` gives works: a second version, deployed beside the first."""

import asyncio

import revl
from revl.diff import Verdict, diff
from tests.replay.replayers import import_emitted
from tests.support.node import NODE
from tests.support.scenarios import scenario

WORLD = "service World { emission fn put(name: Str)  emission fn take(name: Str) }\n"
V1 = """component Order requires w: World {
  emit w.put("old") compensate w.take("old")
  let review = await approval[review]
  emit w.put("last")
}
"""
EDITED = V1.replace('  emit w.put("old")', '  emit w.put("new")\n  emit w.put("old")')
V2 = EDITED.replace("Order", "Order v2")

START = """
import { connect, Order } from "./client";
const [id, taskQueue] = process.argv.slice(2);
connect()
  .then((client) => Order.start(client, {}, { id, taskQueue }))
  .then(() => process.exit(0));
"""


async def start_with_generated_client(lab, source, queue):
    folder, run = await lab.emitted(source), queue.expect()
    if lab.target == "temporal-py":
        order = import_emitted(folder, "client").Order
        await order.start(lab.client, {}, id=run.handle.id, task_queue=queue.name)
    else:
        (folder / "start.ts").write_text(START)
        command = [*NODE, "start.ts", run.handle.id, queue.name]
        node = await asyncio.create_subprocess_exec(
            *command, cwd=folder, env=lab.server.environment
        )
        assert await node.wait() == 0
    return run


@scenario
async def test_a_run_on_v1_finishes_while_the_client_starts_new_ones_on_v2(lab):
    old, in_place, both = (lab.folder() / "order.revl" for _ in range(3))
    for path, text in ((old, V1), (in_place, EDITED), (both, V1 + V2)):
        path.write_text(WORLD + text)
    deployed = revl.compile_file(old)
    [judgement] = diff(deployed, revl.compile_file(in_place)).components
    assert judgement.verdict is Verdict.BREAKS
    assert "`component Order v2`" in judgement.remedy
    assert diff(deployed, revl.compile_file(both)).verdict is Verdict.SAFE

    queue = lab.queue()
    async with lab.worker(queue, old):
        first = await queue.start("Order")
        await first.until("waiting")

    async with lab.worker(queue, both):
        second = await start_with_generated_client(lab, both, queue)
        for run in (first, second):
            await run.until("waiting")
            await run.decide(True)
            assert (await run.end()).status == "completed"

    assert first.calls == ["do old", "do last"]
    assert second.calls == ["do new", "do old", "do last"]
    assert (await second.handle.describe()).workflow_type == "Order_v2"
