"""`fenced`, `settles` and `lookup`: when a failure leaves doubt, and when not."""

import pytest

from tests.support.finishing import FINISHING, Outage, held, served
from tests.support.lab import cause, outstanding
from tests.support.ledger import Pause, commits_then_fails, fails, rejects, replies
from tests.support.scenarios import on_every_engine


@on_every_engine
async def test_a_request_that_lands_after_its_inverse_has_been_reported(lab):
    async def drops_the_connection(apply):
        on_its_way.append(apply)
        raise ConnectionResetError("reset by peer")

    on_its_way = []
    run, end = await (await served(lab)).run("Charge", {"do c": drops_the_connection})
    on_its_way[0]()

    assert run.world == ["c"]
    assert outstanding(end) == ["in-doubt w.put c"]
    assert end.report["outstanding"][0]["reversed"] is True


@on_every_engine
async def test_a_fenced_step_that_is_reversed_leaves_no_doubt(lab):
    run, end = await (await served(lab)).run("Fenced", {"do b": commits_then_fails})

    assert run.calls == ["do a", *["do b"] * 5, "undo b", "undo a"]
    assert (run.world, outstanding(end)) == ([], [])


@on_every_engine
async def test_a_fenced_rejection_is_trusted_on_any_attempt(lab):
    run, end = await (await served(lab)).run("Fenced", {"do b": [fails, rejects]})

    assert (cause(end), run.calls[-2:]) == ("rejected", ["do b", "undo a"])


@on_every_engine
async def test_a_fenced_inverse_is_retried_without_end(lab):
    inverse = Outage()
    run = await (await served(lab)).start("Fenced", {"do b": fails, "undo b": inverse})
    [item] = (await run.until("holding"))["held"]
    inverse.is_over = True

    assert (item["retryingUntil"], item["mayApplyTwice"]) == ("never", False)
    assert outstanding(await run.end()) == []


@on_every_engine
async def test_an_inverse_waits_until_its_forward_has_settled(lab):
    run, end = await (await served(lab)).run("Settled", {"do a": fails})
    if lab.target == "dbos":
        events = [entry[0] for entry in await run.history()]
        timer, call = "timer", "reply"
    else:
        events = [event.WhichOneof("attributes") for event in await run.history()]
        timer = "timer_fired_event_attributes"
        call = "activity_task_completed_event_attributes"

    assert (run.calls, outstanding(end)) == (["do a", "undo a"], [])
    assert call not in events[: events.index(timer)]


@on_every_engine
async def test_settles_says_nothing_of_a_worker_that_went_silent(lab):
    queue, call = lab.queue(), Pause()
    options = "test-clock=10s"
    async with lab.worker(queue, FINISHING, options) as worker:
        run = await queue.start("Settled", {"do a": call})
        await call.reached()
        worker.kill()
    async with lab.worker(queue, FINISHING, options):
        end = await run.end()

    assert outstanding(end) == ["in-doubt w.pay a"]


@on_every_engine
async def test_a_lookup_recovers_a_lost_result_for_the_run_and_its_inverse(lab):
    script = {"do a": commits_then_fails, "lookup a": replies("a"), "do b": rejects}
    run, end = await (await served(lab)).run("Found", script)
    forward, lookup = run.requests[:2]

    assert run.calls == ["do a", "lookup a", "do b", "undo a"]
    assert (lookup.step_id, lookup.key) == (forward.step_id, forward.key)
    assert (run.world, outstanding(end)) == ([], [])


@on_every_engine
async def test_a_lookup_that_finds_nothing_leaves_no_doubt(lab):
    script = {"do a": fails, "lookup a": replies(None)}
    run, end = await (await served(lab)).run("Found", script)

    assert run.calls == ["do a", "lookup a"]
    assert (cause(end), outstanding(end)) == ("step-failed", [])


@on_every_engine
@pytest.mark.parametrize(
    ("forward", "status", "world"),
    [(commits_then_fails, "completed", ["a", "b"]), (fails, "aborted", [])],
    ids=["found", "not-found"],
)
async def test_a_pivot_in_doubt_decides_by_its_lookup(lab, forward, status, world):
    script = {"do b": forward, "lookup b": replies(status == "completed")}
    run, end = await (await served(lab)).run("Capture", script)

    assert (end.status, run.world) == (status, world)
    assert not any(report["outstanding"] for report in run.reports)


@on_every_engine
async def test_a_lookup_that_is_down_holds_the_run_until_it_answers(lab):
    async def lookup(apply):
        await outage(apply)
        return True

    outage = Outage()
    script = {"do b": commits_then_fails, "lookup b": lookup}
    run = await (await served(lab)).start("Capture", script)
    status = await run.until("holding")
    outage.is_over = True

    assert held(status) == ["lookup w.is_paid"]
    assert ((await run.end()).status, run.world) == ("completed", ["a", "b"])
