"""`diff` against Temporal's replayer, on runs that the test itself records."""

import pytest

from revl_temporal.outcome import ending
from tests.diff import rental
from tests.diff.edits import each_edit
from tests.replay.replayers import Trial, failed, replay_python
from tests.support.lab import Lab
from tests.support.ledger import replies

HOSTS = {
    "bikes.battery": replies(1),
    "cards.hold": replies("h-1"),
}


@pytest.fixture(scope="module")
async def replayed(temporal_server, temporal_client, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("rental")
    source = scratch / "rental.revl"
    source.write_text(rental.SOURCE)
    lab = Lab("temporal-py", temporal_server, temporal_client, scratch)
    queue, recorded = lab.queue(), {}
    async with lab.worker(queue, source):
        for name, aborts in (("succeeded", False), ("aborted", True)):
            run = await queue.start("Rental", HOSTS, bike="b-1", hours=9, fails=aborts)
            await run.handle.signal("back", "b-1")
            await ending(run.handle)
            recorded[name] = (await run.handle.fetch_history()).to_json_dict()["events"]

    async def replay(text):
        trial = Trial(text, {}, list(recorded))
        return await replay_python(trial, lab.folder(), recorded)

    return replay, await replay(rental.SOURCE)


@each_edit(rental.SAFE)
async def test_a_safe_edit_replays_and_makes_the_same_calls(edit, replayed):
    replay, before = replayed

    assert not failed(before) and all(len(each.deeds) > 5 for each in before.values())
    assert await replay(edit.source) == before


@each_edit(rental.SILENT)
async def test_a_silent_change_gets_past_the_replayer(edit, replayed):
    # A run that has already reported the step replays only if it would again.
    expected = {"aborted"} if edit.name == "dropped none" else set()

    assert failed(await replayed[0](edit.source)) == expected


@each_edit(rental.BREAKING)
async def test_an_edit_that_is_said_to_break_replay_does(edit, replayed):
    assert failed(await replayed[0](edit.source))
