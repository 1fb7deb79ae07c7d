"""Which runs the fence may forget: none that is open, or could still be recovered."""

import json
import os
import sqlite3
import subprocess
from asyncio import sleep, to_thread
from contextlib import closing
from uuid import uuid4

from revl_temporal.outcome import ending
from revl_temporal_py.runtime.retention import is_over
from revl_temporal_py.runtime.stopped import start_recovery
from revl_temporal_ts.toolchain import link_packages
from tests.replay.replayers import import_emitted
from tests.support.finishing import FINISHING, QUICK_CLOCK, Outage, served
from tests.support.ledger import Pause
from tests.support.node import NODE
from tests.support.scenarios import scenario

ASK_TYPESCRIPT = """
const { connect } = require("./connection.ts");
const { isOver } = require("./runtime/retention.ts");
connect().then(async (client) => {
  const runs = JSON.parse(process.argv[1]);
  const answers = await Promise.all(runs.map((run) => isOver(client, ...run)));
  console.log(JSON.stringify(answers));
  process.exit();
});
"""


async def are_over(lab, runs):
    if lab.target == "temporal-py":
        return [await is_over(lab.client, *run) for run in runs]
    folder = await lab.emitted(FINISHING, QUICK_CLOCK)
    await to_thread(link_packages, folder)
    command = [*NODE, "--eval", ASK_TYPESCRIPT, json.dumps(runs)]
    options = {"cwd": folder, "env": os.environ | lab.server.environment}
    return json.loads(await to_thread(subprocess.check_output, command, **options))


@scenario
async def test_only_a_run_that_can_make_no_more_calls_is_over(lab):
    queue = await served(lab)
    finished, _ = await queue.run("Charge")
    pauses = [Pause() for _ in range(4)]
    scripts = [{"do b": pause} for pause in pauses]
    scripts[2]["undo a"] = Outage()
    open_, *ended = [await queue.start("Charge", script) for script in scripts]
    for pause in pauses:
        await pause.reached()
    for run in ended:
        await run.handle.terminate()
    _, recovering, recovered = ended
    for run in (recovering, recovered):
        recovery = await start_recovery(lab.client, await run.handle.describe())
    await ending(recovery)
    listed = f"WorkflowId = '{recovery.id}' AND ExecutionStatus = 'Failed'"
    while not (await lab.client.count_workflows(listed)).count:
        await sleep(0.1)  # The server's list lags behind.
    everyone = (finished, open_, *ended)
    runs = [(run.handle.id, (await run.handle.describe()).run_id) for run in everyone]

    answers = await are_over(lab, [*runs, ("never-started", runs[0][1])])

    assert answers == [True, False, False, False, True, True]
    for pause in pauses:
        pause.resume()


@scenario(targets=["temporal-py"])
async def test_pruning_spares_the_open_run_of_another_namespace(lab):
    queue = await served(lab)
    finished, _ = await queue.run("Charge")
    over = finished.handle.id, (await finished.handle.describe()).run_id
    generated = import_emitted(await lab.emitted(FINISHING, QUICK_CLOCK), "fence")
    database = lab.folder() / "fence.db"
    fence = generated.Fence.sqlite(database)
    fence.create_table()
    rows = {
        "deleted here": ("unknown", str(uuid4()), lab.client.namespace),
        "open elsewhere": ("unknown", str(uuid4()), "other"),
        "from 0.2, perhaps open elsewhere": ("unknown", str(uuid4()), None),
        "from 0.2, finished here": (*over, None),
    }
    with closing(sqlite3.connect(database, autocommit=True)) as db:
        db.executemany(
            "INSERT INTO revl_fence (step, workflow, run, namespace, state, created) "
            "VALUES (?, ?, ?, ?, 'applied', 0)",
            [(name, *row) for name, row in rows.items()],
        )

        assert await generated.prune(fence, lab.client) == 2
        remaining = {step for (step,) in db.execute("SELECT step FROM revl_fence")}
    assert remaining == {"open elsewhere", "from 0.2, perhaps open elsewhere"}
