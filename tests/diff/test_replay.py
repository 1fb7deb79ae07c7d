"""`diff` against Temporal's replayers, on the histories in tests/replay."""

import pytest

import revl
from revl.diff import Verdict, diff
from tests.diff.edits import BREAKING, EDITS, ORIGINAL, SAFE, SILENT, each_edit
from tests.replay.histories import LOCAL, QUEUE, recorded_with
from tests.replay.replayers import Trial, failed, replay_python, replay_typescript

BY_NAME = {edit.name: edit for edit in EDITS}

# Whether the replayer objects to a run that succeeded, that aborted, and that is open.
# Task queues and cancellation types, which it also misses, cannot be written in revl.
# A call that becomes local, or stops being so, is "local group split in two".
ALWAYS, NEVER = (True, True, True), (False, False, False)
CAUGHT = {
    "reordered steps": ALWAYS,
    "renamed step": ALWAYS,
    "inserted step": (True, True, False),
    "inserted read, which shifts activity ids": ALWAYS,
    "appended step": (True, False, False),
    "removed last step": (True, False, False),
    "renamed inverse": (False, True, False),
    "swapped inverses": (False, True, False),
    "dropped inverse": (False, True, False),
    "return instead of fail": (False, True, False),
    "forward's arguments": NEVER,
    "inverse's arguments": NEVER,
    "retry policy": NEVER,
    "timeout": NEVER,
    "return value": NEVER,
}
RUNS = ({"succeeded"}, {"aborted", "refused"}, {"mid-step"})

# The run that has already called an inverse replays only with that inverse.
OF_INVERSES = {
    "renamed inverse",
    "dropped inverse",
    "swapped inverses",
    "undo for finally",
}
# These change timers, a query's answer or how a value is read, but no call or result.
UNWITNESSED = {
    "sleep's length",
    "gate's length",
    "gate's fields",
    "wider reply",
    "wider input",
}


def verdict_on(edit):
    return diff(revl.compile_source(ORIGINAL), revl.compile_source(edit.source)).verdict


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    known = {}

    async def replay(source, options=QUEUE):
        key = (source, *options)
        if key not in known:
            trial = Trial(source, options, recorded_with("temporal-py", options))
            known[key] = await replay_python(trial, tmp_path_factory.mktemp("edit"))
        return known[key]

    return replay


@each_edit(SAFE)
@pytest.mark.parametrize("options", [QUEUE, LOCAL], ids=["queue", "local"])
async def test_a_safe_edit_replays_and_makes_the_same_calls(edit, options, replayed):
    before = await replayed(ORIGINAL, options)
    assert not failed(before) and all(replay.deeds for replay in before.values())

    assert verdict_on(edit) is Verdict.SAFE
    assert await replayed(edit.source, options) == before


@pytest.mark.slow
def test_safe_edits_replay_in_typescript_and_a_breaking_one_does_not(tmp_path):
    edits = [*SAFE, BY_NAME["appended step"]]
    names = ["succeeded", "aborted", "cancelled", "at-a-gate", "parallel"]
    results = replay_typescript(
        [Trial(e.source, QUEUE, names) for e in edits], tmp_path
    )

    assert [
        (edit.name, name)
        for edit, failures in zip(edits, results, strict=True)
        for name in names
        if failures[name]
    ] == [("appended step", "succeeded")]


@each_edit(SILENT)
async def test_a_silent_change_gets_past_the_replayer(edit, replayed):
    before, after = await replayed(ORIGINAL), await replayed(edit.source)

    assert verdict_on(edit) is Verdict.SILENT
    assert bool(failed(after)) == (edit.name in OF_INVERSES)
    assert "mid-step" not in failed(after)
    assert (after == before) == (edit.name in UNWITNESSED)


# A recorded decision opens a gate of any name. One that is yet to be sent does not.
@each_edit([edit for edit in BREAKING if edit.name != "renamed gate"])
async def test_an_edit_that_is_said_to_break_replay_does(edit, replayed):
    options = LOCAL if "local group" in edit.name else QUEUE

    assert verdict_on(edit) is Verdict.BREAKS
    assert failed(await replayed(edit.source, options))


@each_edit([BY_NAME[name] for name in CAUGHT])
async def test_diff_flags_what_the_replayer_catches_and_what_it_misses(edit, replayed):
    failures = failed(await replayed(edit.source))

    assert tuple(bool(runs & failures) for runs in RUNS) == CAUGHT[edit.name]
    assert verdict_on(edit) is not Verdict.SAFE
