"""Runs that stay open for what they owe, and what an operator can tell them."""

import asyncio

import pytest
from temporalio.client import WorkflowFailureError, WorkflowUpdateFailedError

from tests.support.finishing import QUICK_CLOCK, Outage, held, left, served
from tests.support.lab import cause, outstanding
from tests.support.ledger import Pause, commits_then_fails, fails, rejects, replies
from tests.support.scenarios import on_every_engine, scenario


async def refusal(order):
    with pytest.raises(WorkflowUpdateFailedError) as raised:
        await order
    return raised.value.cause.message


@on_every_engine
async def test_a_read_that_is_down_after_commit_holds_the_run_until_it_is_back(lab):
    read = Outage()
    run = await (await served(lab)).start("Ship", {"read to": read})
    status = await run.until("holding")
    read.is_over = True
    end = await run.end()

    assert (held(status), status["committed"]) == (["call w.peek"], True)
    assert (end.result, run.world) == ("label", ["charge", "label", "to"])
    assert [(report["phase"], left(report)) for report in run.reports] == [
        ("holding", ["unfinished w.peek"]),
        ("completed", []),
    ]


@on_every_engine
async def test_an_operator_gives_the_result_of_a_call_that_applied(lab):
    run = await (await served(lab)).start("Ship", {"do label": commits_then_fails})
    await run.until("holding")
    why = await refusal(run.order("resolve", step="4", applied=True, result=7))
    await run.order("resolve", step="4", applied=True, result="t-1")

    assert "not a Str" in why
    assert ((await run.end()).result, run.calls.count("do label")) == ("t-1", 1)


@on_every_engine
async def test_a_call_after_commit_that_did_not_apply_is_made_again(lab):
    run = await (await served(lab)).start("Ship", {"do label": [fails]})
    status = await run.until("holding")
    await run.order("resolve", step="4", applied=False)

    assert status["held"][0]["mayApplyTwice"]
    assert ((await run.end()).result, run.calls.count("do label")) == ("label", 2)


@on_every_engine
@pytest.mark.parametrize("failure", [fails, rejects])
async def test_a_dismissed_call_after_commit_leaves_the_run_unfinished(lab, failure):
    run = await (await served(lab)).start("Ship", {"do label": failure})
    end = await run.dismissed()

    assert end.status == "aborted"
    assert outstanding(end) == ["unfinished w.fetch label", "irreversible w.book to"]
    assert "charge" in run.world


@on_every_engine
async def test_a_fail_after_commit_never_reads_as_a_clean_rollback(lab):
    run, end = await (await served(lab)).run("Ship", {"do label": replies("lost")})
    first = end.report["outstanding"][0]

    assert (first["reason"], first["at"]) == ("unfinished", end.report["cause"]["at"])
    assert [entry["call"] for entry in end.report["committed"]] == ["w.put"]
    assert run.world == ["charge", "to"]


@on_every_engine
async def test_with_residue_report_a_failure_after_commit_waits_for_nobody(lab):
    queue = await served(lab, f"residue=report {QUICK_CLOCK}")
    run, end = await queue.run("Ship", {"do label": rejects})

    assert outstanding(end)[0] == "unfinished w.fetch label"
    assert run.reports == [end.report]


@on_every_engine
@pytest.mark.parametrize(
    ("applied", "status", "calls"),
    [
        (True, "completed", ["do after", "undo lock"]),
        (False, "aborted", ["undo charge", "undo lock"]),
    ],
    ids=["applied", "not-applied"],
)
async def test_a_pivot_in_doubt_keeps_its_lock_until_resolved(
    lab, applied, status, calls
):
    run = await (await served(lab)).start("Wire", {"do wire": fails})
    holding = await run.until("holding")
    await run.handle.cancel()
    await run.order("resolve", step="3", applied=applied)
    end = await run.end()

    assert held(holding) == ["pivot w.send"]
    assert left(holding["report"]) == ["in-doubt w.send", "held w.take"]
    assert (end.status, run.calls[3:]) == (status, calls)
    assert left(run.reports[-1]) == []


@on_every_engine
async def test_a_keyed_pivot_in_doubt_is_retried_until_it_commits(lab):
    run, end = await (await served(lab)).run("KeyedWire", {"do wire": [fails] * 8})

    assert (end.status, run.world) == ("completed", ["charge", "wire"])


@on_every_engine
async def test_a_lock_that_is_not_released_holds_a_run_that_has_succeeded(lab):
    release = Outage()
    run = await (await served(lab)).start("Wire", {"undo lock": release})
    status = await run.until("holding")
    release.is_over = True

    assert held(status) == ["inverse w.free"]
    assert (await run.end()).status == "completed"
    assert "lock" not in run.world


@on_every_engine
async def test_a_dismissal_stops_the_retries(lab):
    run = await (await served(lab)).start("Charge", {"do c": rejects, "undo b": fails})
    await run.until("holding")
    await run.order("dismiss", step="2")
    made = len(run.calls)
    end = await run.end()

    assert len(run.calls) == made
    assert outstanding(end) == ["inverse-failed w.unbook b"]
    assert [record["outcome"] for record in end.report["operator"]] == ["dismissed"]


@on_every_engine
async def test_a_dismissal_waits_for_the_running_attempt_and_yields_to_it(lab):
    attempt = Pause()
    script = {"do c": rejects, "undo b": [*[fails] * 5, attempt]}
    run = await (await served(lab)).start("Charge", script)
    await attempt.reached()
    dismissing = asyncio.create_task(refusal(run.order("dismiss", step="2")))
    await run.until_order_is_taken()
    attempt.resume()

    assert "succeeded in the meantime" in await dismissing
    assert (outstanding(await run.end()), run.world) == ([], [])


@on_every_engine
async def test_one_order_settles_every_held_step(lab):
    take = Outage()
    run = await (await served(lab)).start("Many", {"w.take": take}, names=list("abc"))
    await run.until("holding")
    take.is_over = True
    records = await run.order("retry", all=True)

    assert [record["outcome"] for record in records] == ["reversed"] * 3
    assert (outstanding(await run.end()), run.world) == ([], [])


@on_every_engine
async def test_a_best_effort_call_in_doubt_is_reported_by_a_run_that_completes(lab):
    queue = await served(lab)
    doubted, end = await queue.run("Receipt", {"do receipt": fails})
    declined, _ = await queue.run("Receipt", {"do receipt": rejects})

    assert (end.status, declined.reports) == ("completed", [])
    assert [(r["phase"], left(r)) for r in doubted.reports] == [
        ("completed", ["in-doubt w.send"])
    ]


@on_every_engine
async def test_one_sided_steps_are_called_in_their_place_and_never_reported(lab):
    run = await (await served(lab)).start("Noted", {"do a": rejects})
    end = await run.ending()

    assert run.calls == ["do note", "do a", "abort sorry"]
    assert left(end.report) == []


@scenario(targets=["temporal-py"])  # The TypeScript SDK sends no details with a cancel.
async def test_a_cancelled_run_carries_its_report(lab):
    call = Pause()
    run = await (await served(lab)).start("Charge", {"do a": call})
    await call.reached()
    await run.handle.cancel()
    call.resume()
    with pytest.raises(WorkflowFailureError) as raised:
        await run.handle.result()

    assert list(raised.value.cause.details) == run.reports
    assert cause(await run.end()) == "cancelled"
