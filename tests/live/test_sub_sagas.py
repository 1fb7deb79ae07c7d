"""`run` and `attempt run`, and the values that a run records."""

import time
from pathlib import Path
from uuid import UUID

from tests.support.lab import cause, outstanding
from tests.support.ledger import Pause, fails, rejects
from tests.support.scenarios import scenario, with_and_without_cache

SOURCE = Path(__file__).with_name("nested.revl")
REPORTING = "residue=report test-clock=1m"
MANY_COMMITS = """
service World { emission fn put(name: Str) }

component Final requires w: World {
  for (n of range(100)) { on abort w.put("sorry") }
  commit
}

component ManyCommits requires w: World {
  for (n of range(100)) { run Final {} }
  emit w.put("a")
}
"""


def undone(run):
    return [call.removeprefix("undo ") for call in run.calls if "undo" in call]


@scenario
@with_and_without_cache
async def test_a_sub_sagas_inverses_run_in_order_among_its_callers(lab, cache):
    queue = await lab.served(SOURCE, REPORTING, cache=cache)
    run, end = await queue.run("Around", {"do e": rejects})

    assert undone(run) == ["d2", "d1", "d-lock", "c", "b2", "b1", "b-lock", "a"]
    assert (run.world, outstanding(end)) == ([], [])


@scenario
async def test_a_report_names_the_call_and_the_line_inside_it(lab):
    queue = await lab.served(SOURCE, REPORTING)
    run, end = await queue.run("Around", {"do d2": fails})
    (entry,) = end.report["outstanding"]

    assert undone(run) == ["d2", "d1", "d-lock", "c", "b2", "b1", "b-lock", "a"]
    assert (entry["step"], entry["at"]) == ("4/3", "nested.revl:23 > nested.revl:15")
    assert entry["stepId"] == run.requests[-9].step_id


@scenario
@with_and_without_cache
async def test_one_of_three_attempts_fails_and_rolls_back_alone(lab, cache):
    queue = await lab.served(SOURCE, REPORTING, cache=cache)
    run, end = await queue.run("Apart", {"do y2": rejects})

    assert (end.status, end.result) == ("completed", ["x", "failed: declined", "z"])
    assert run.world == ["a", "e", "x1", "x2", "z1", "z2"]


@scenario
async def test_a_later_abort_does_not_reverse_a_failed_attempt_twice(lab):
    queue = await lab.served(SOURCE, REPORTING)
    run, end = await queue.run("Apart", {"do y2": rejects, "do e": rejects})

    assert (run.world, outstanding(end), run.calls.count("undo y1")) == ([], [], 1)


@scenario
async def test_an_attempt_that_leaves_something_behind_aborts_its_caller(lab):
    queue = await lab.served(SOURCE, REPORTING)
    run, end = await queue.run("Apart", {"do y2": rejects, "undo y1": fails})

    assert (run.world, outstanding(end)) == (["y1"], ["inverse-failed w.take y1"])
    assert (run.calls.count("undo y1"), "do e" in run.calls) == (1, False)


@scenario
async def test_a_cancel_aborts_the_caller_of_an_attempt(lab):
    queue, call = await lab.served(SOURCE, REPORTING), Pause()
    run = await queue.start("Apart", {"do y1": call})
    await call.reached()
    await run.handle.cancel()
    call.resume()

    assert ((await run.end()).status, run.world) == ("cancelled", [])


@scenario
async def test_a_committed_callee_finishes_before_a_cancel_and_is_reported(lab):
    queue, call = await lab.served(SOURCE, REPORTING), Pause()
    run = await queue.start("AroundFinal", {"do c": call})
    await call.reached()
    await run.handle.cancel()
    call.resume()
    end = await run.end()

    assert (cause(end), run.calls) == ("cancelled", ["do a", "do b", "do c", "undo a"])
    assert outstanding(end) == ["irreversible w.put c", "irreversible w.put b"]


@scenario
async def test_recorded_values_are_the_same_on_every_replay(lab):
    queue = await lab.served(SOURCE, REPORTING, cache=False)
    run, end = await queue.run("Tagged")
    other, _ = await queue.run("Tagged")
    (_, first_id, first_at), (_, second_id, second_at) = (r.args for r in run.requests)

    assert end.result == [
        (await run.handle.describe()).run_id,
        f"{first_id} {first_at}",
        f"{second_id} {second_at}",
    ]
    assert UUID(first_id).version == 4
    assert len({first_id, second_id, other.requests[0].args[1]}) == 3
    assert time.time() - 600 < first_at / 1000 < second_at / 1000 <= time.time()


@scenario
async def test_a_sub_sagas_commit_frees_the_room_kept_for_its_on_aborts(lab):
    """A report that named all 10,000 would need more events than the run has."""
    source = lab.folder() / "commits.revl"
    source.write_text(MANY_COMMITS)
    queue = await lab.served(source, "history-limit=120")
    run, end = await queue.run("ManyCommits")

    assert (end.status, run.calls) == ("completed", ["do a"])
