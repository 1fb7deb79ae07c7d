"""The short form of the chaos run. It asserts only what holds under any schedule."""

import asyncio

import pytest

from benchmarks.chaos.storm import BLOWS, ENGINES, Plan, run

PLAN = Plan(
    seed=1,
    orders=20,
    seconds=20,
    variants=("fenced", "settled", "keyed", "bare"),
    lingers=5,
)


@pytest.fixture(scope="module")
async def results():
    """Side by side, since each mostly waits."""
    found = await asyncio.gather(*(run(name, PLAN) for name in ENGINES))
    return dict(zip(ENGINES, found, strict=True))


def test_no_effect_is_doubled_or_goes_unreported_and_fenced_runs_need_nobody(results):
    for name, result in results.items():
        broken = [result.story(v) for v in result.verdicts if v.breaks_promise]
        assert not broken, "\n\n".join([name, *broken])
        blows = set(BLOWS) - ({"restart"} if name == "dbos-sqlite" else set())
        assert set(result.faults) >= {*blows, "cancel", "late", "lost reply"}, name
        assert any(result.ledger.applied.values()), name
