"""Runs that revl 0.2 left open, on paths whose commands have changed, still finish."""

import asyncio
import tarfile

import pytest

from tests.replay.scenarios import FOLDER
from tests.support.finishing import Outage
from tests.support.ledger import rejects
from tests.support.outages import OUTAGES, run_until_exit, send_events_in_outage
from tests.support.scenarios import on_every_engine

OLD_PATHS = {
    "callee has unlocked": ("Checkout", {}, "waiting"),
    "unlocked while held": ("Change", {"undo plan": [rejects]}, "holding"),
    "attempt has aborted": ("Subscription", {"undo charge": [rejects]}, "holding"),
}
# The status of each run, and its calls on both releases, without repeats.
EXPECTED = {
    "callee has unlocked": ("aborted", "do lock, do cart, undo lock, undo cart"),
    "unlocked while held": ("aborted", "do lock, do plan, undo plan, undo lock"),
    "attempt has aborted": ("aborted", "do charge, undo charge"),
    "late approval": ("completed", "do charge, do wire, do end"),
    "timely signal": ("completed", "do end"),
    "late signal": ("completed", "do end"),
}


def extract_release(lab):
    """Returns 0.2's package, and its source with an `id` that no open run has."""
    root = lab.folder()
    with tarfile.open(FOLDER / "outages-0.2.tar.xz") as archive:
        archive.extractall(root, filter="data")
    # Today's driver imports this module.
    shim = "export const parseJson = JSON.parse;"
    (root / "temporal-ts/sagas/runtime/json.ts").write_text(shim)
    source, config = root / OUTAGES.name, "config { seconds: Int }"
    source.write_text(source.read_text().replace(config, f'{config}  id "declared"'))
    return root / lab.target / "sagas", source


async def upgrade_open_runs(lab):
    (package, source), outage = extract_release(lab), Outage()
    last_calls = ("do end", "undo charge", "undo ship")
    queue, runs = await send_events_in_outage(
        lab, package, lambda: dict.fromkeys(last_calls, outage)
    )
    async with run_until_exit(lab, queue, package):
        for run in runs.values():
            while not set(last_calls) & set(run.calls):
                await asyncio.sleep(0.1)
        for name, (component, script, phase) in OLD_PATHS.items():
            runs[name] = await queue.start(component, script)
            await runs[name].until(phase)
    outage.is_over = True
    async with lab.worker(queue, source):
        await runs["callee has unlocked"].handle.signal("resume", True)
        for name in ("unlocked while held", "attempt has aborted"):
            await runs[name].order("retry", all=True)
        return {name: (run, await run.end()) for name, run in runs.items()}


@on_every_engine
@pytest.mark.parametrize("case", EXPECTED)
async def test_a_run_keeps_the_path_that_it_took(lab, case):
    run, end = (await lab.once(upgrade_open_runs))[case]

    assert (end.status, ", ".join(dict.fromkeys(run.calls))) == EXPECTED[case]


@on_every_engine
@pytest.mark.parametrize("case", ["signal, cancel", "signal, deadline"])
async def test_a_run_that_shipped_after_its_stop_finishes_its_rollback(lab, case):
    run, end = (await lab.once(upgrade_open_runs))[case]

    assert (run.world, end.report["outstanding"]) == ([], [])
