"""Loops that poll, and the history that they fill."""

from pathlib import Path

from tests.support.lab import cause, outstanding
from tests.support.scenarios import scenario

SOURCE = Path(__file__).with_name("nested.revl")


@scenario(seconds=1_800)
async def test_a_loop_that_polls_two_thousand_times_stays_within_the_history(lab):
    run, end = await (await lab.served(SOURCE)).run("Poll", rounds=2_000)

    assert (end.status, end.result, len(run.calls)) == ("completed", 2_000, 2_001)


@scenario
async def test_a_loop_that_would_fill_the_history_rolls_back_in_time(lab):
    queue = await lab.served(SOURCE, "history-limit=300")
    run, end = await queue.run("Poll", rounds=2_000)

    assert (cause(end), run.world, outstanding(end)) == ("limit", [], [])
    assert 200 < len(await run.history()) <= 300
