"""Emitted sagas against the same ones written by hand, taking turns on one server."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from statistics import median
from typing import NamedTuple

from temporalio.client import Client

from benchmarks.rounds import interleaved, print_table
from benchmarks.runners import Batch, Runner, Timing, on_dbos, on_temporal

LANES = 50
BY_HAND = "by hand"
SUCCEED, ABORT = {"id": "succeed"}, {"id": "abort"}


class Scale(NamedTuple):
    targets: Sequence[str]
    rounds: int
    size: float
    """Multiplies the number of runs in a batch, and of steps in a loop."""

    def batch(self, saga: str, config: Mapping[str, object], runs: int) -> Batch:
        by_hand = saga in ("Five", "Empty")
        return Batch(saga, dict(config), by_hand, max(int(runs * self.size), 1), LANES)


async def success(scale: Scale) -> None:
    batches = {
        BY_HAND: scale.batch("Five", SUCCEED, 100),
        "no evidence": scale.batch("Keyed", SUCCEED, 100),
        "fenced": scale.batch("Fenced", SUCCEED, 300),
        "empty workflow": scale.batch("Empty", SUCCEED, 300),
    }
    await _compare("Five steps that succeed", batches, scale)


async def abort(scale: Scale) -> None:
    batches = {
        BY_HAND: scale.batch("Five", ABORT, 50),
        "by hand, with a report": scale.batch("Five", ABORT | {"reports": True}, 50),
        "no evidence": scale.batch("Keyed", ABORT, 50),
        "fenced": scale.batch("Fenced", ABORT, 100),
    }
    await _compare("Five steps, of which the last fails", batches, scale)


async def loop(scale: Scale) -> None:
    """One round, since the baseline takes 100 s."""
    await _compare_loops("`for`", "Loop", scale._replace(rounds=1))


async def parallel(scale: Scale) -> None:
    await _compare_loops("`parallel for`", "FanOut", scale)


async def recovery(scale: Scale) -> None:
    """They mostly wait, so the targets go side by side."""
    batches = {
        BY_HAND: Batch("Five", SUCCEED, by_hand=True, id="by-hand"),
        "fenced, local": Batch("Fenced", SUCCEED, id="local"),
        "fenced, queued": Batch("Queued", SUCCEED, id="queued"),
    }

    async def row(target: str) -> list[str]:
        async with on_temporal(target) as survivor:
            seconds = await _time_to_go_on(survivor, list(batches.values()))
        return [f"`{target}`", *(f"{each:.0f}" for each in seconds)]

    rows = await asyncio.gather(*map(row, scale.targets))
    print_table("Seconds from a SIGKILL to the run's end", ["Target", *batches], rows)


async def dbos(scale: Scale) -> None:
    sagas = {
        BY_HAND: "Five",
        "no evidence": "Keyed",
        "fenced": "Fenced",
        "empty workflow": "Empty",
    }
    rows = []
    for database in ("dbos-postgres", "dbos-sqlite"):
        async with (
            on_dbos(database) as runner,
            on_temporal("temporal-py") as temporal,
            runner,
            temporal,
        ):
            cells = {
                name: (runner, scale.batch(saga, SUCCEED, 300)._replace(lanes=20))
                for name, saga in sagas.items()
            }
            cells["by hand on Temporal"] = temporal, scale.batch("Five", SUCCEED, 50)
            found = await _rounds(cells, scale.rounds)
        for name, timings in found.items():
            seconds, cpu, *_ = _median(timings)
            ratio = _ratio(timings, found[BY_HAND])
            rows.append(
                [database, name, f"{1 / seconds:.0f}", ratio, f"{cpu * 1e3:.1f}"]
            )
    header = ["Database", "Saga", "Per s", "Ratio", COSTS[0]]
    print_table("Five steps that succeed, on DBOS", header, rows)


TABLES = {
    "success": success,
    "abort": abort,
    "loop": loop,
    "parallel": parallel,
    "recovery": recovery,
    "dbos": dbos,
}
COSTS = ("Worker CPU ms", "Server CPU ms", "Events")


async def _time_to_go_on(survivor: Runner, batches: list[Batch]) -> list[float]:
    assert survivor.server
    client = await Client.connect(survivor.server.address)
    async with AsyncExitStack() as stack:
        doomed = await stack.enter_async_context(survivor.another(HANGS="yes"))
        for batch in batches:
            doomed.send(batch)
            await doomed.read()
        await stack.enter_async_context(survivor)
        await doomed.end()
        killed_at = time.perf_counter()

        async def ended(batch: Batch) -> float:
            await client.get_workflow_handle(batch.id or "").result()
            return time.perf_counter() - killed_at

        return await asyncio.gather(*map(ended, batches))


async def _compare(title: str, batches: Mapping[str, Batch], scale: Scale) -> None:
    rows = []
    for target in scale.targets:
        async with on_temporal(target) as runner, runner:
            found = await _rounds(
                {n: (runner, b) for n, b in batches.items()}, scale.rounds
            )
            for name, timings in found.items():
                seconds, *rest = _median(timings)
                alone = await runner.time(batches[name]._replace(runs=2, lanes=1))
                rows.append(
                    [f"`{target}`", name, f"{1 / seconds:.0f}"]
                    + [_ratio(timings, found[BY_HAND]), f"{alone.seconds * 1e3:.0f}"]
                    + _costs(*rest)
                )
    print_table(title, ["Target", "Saga", "Per s", "Ratio", "ms alone", *COSTS], rows)


async def _compare_loops(title: str, saga: str, scale: Scale) -> None:
    steps = int(1_000 * scale.size)
    config = {"ids": [str(number) for number in range(steps)]}
    rows = []
    for target in scale.targets:
        async with on_temporal(target) as runner, runner:
            cells = {
                BY_HAND: (runner, Batch(saga, config, by_hand=True)),
                "fenced": (runner, Batch(saga, config)),
            }
            found = await _rounds(cells, scale.rounds)
        for name, timings in found.items():
            seconds, *rest = _median(timings)
            ratio = _ratio(timings, found[BY_HAND])
            rows.append([f"`{target}`", name, f"{seconds:.2f}", ratio, *_costs(*rest)])
    header = ["Target", "Saga", "Seconds", "Ratio", *COSTS]
    print_table(f"A {title} of {steps:,} steps", header, rows)


async def _rounds(
    cells: Mapping[str, tuple[Runner, Batch]], rounds: int
) -> dict[str, list[Timing]]:
    for runner, batch in cells.values():
        await runner.time(_warm_up(batch))
    found = defaultdict(list)
    for name in interleaved(cells, rounds):
        runner, batch = cells[name]
        found[name].append(await runner.time(batch))
    return {name: found[name] for name in cells}


def _warm_up(batch: Batch) -> Batch:
    config = batch.config
    if "ids" in config:
        config = {"ids": config["ids"][:20]}
    return batch._replace(config=config, runs=max(batch.runs // 3, 1))


def _median(timings: list[Timing]) -> Timing:
    return Timing(*map(median, zip(*timings, strict=True)))


def _ratio(timings: list[Timing], baseline: list[Timing]) -> str:
    """Within each round, since the machine and the server drift between rounds."""
    pairs = zip(timings, baseline, strict=True)
    ratios = sorted(theirs.seconds / ours.seconds for ours, theirs in pairs)
    spread = f" ({ratios[0]:.2f}-{ratios[-1]:.2f})" if ratios[0] != ratios[-1] else ""
    return f"{median(ratios):.2f}x{spread}"


def _costs(cpu: float, server_cpu: float, events: float) -> list[str]:
    return [f"{cpu * 1e3:.1f}", f"{server_cpu * 1e3:.1f}", f"{events:.0f}"]
