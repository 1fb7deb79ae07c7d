"""Loops, parallel groups, commits, fallbacks, pivots and locks."""

import asyncio

import pytest

from tests.support.cli import EXAMPLES
from tests.support.lab import cause, outstanding
from tests.support.ledger import (
    Pause,
    commits_then_fails,
    fails,
    loses_its_reply,
    rejects,
    replies,
    takes,
)
from tests.support.scenarios import on_every_engine, with_and_without_cache


@on_every_engine
async def test_a_trip_rolls_back_in_order_and_retries_only_its_keyed_call(lab):
    queue = await lab.served(EXAMPLES / "trip.revl")
    script = {"settle": [fails, replies("ok")], "notify.send": [fails]}
    script["payments.charge"] = replies("ok")
    run, end = await queue.run("BookTrip", script, trip="t-1", route="LIS-OSL")

    assert [request.call for request in run.requests] == [
        *("flights.reserve", "payments.charge", "settle", "settle", "notify.send"),
        *("payments.refund", "flights.cancel"),
    ]
    assert run.requests[-2].args == ["t-1", 12900]
    assert outstanding(end) == ["in-doubt notify.send t-1", "irreversible settle t-1"]


@on_every_engine
async def test_a_host_body_is_the_default_for_its_extern(lab):
    queue = await lab.served()
    run, end = await queue.run("Shout")

    language = "ts" if lab.target == "temporal-ts" else "py"
    assert end.result == f"{language} HI 9007199254740994"
    assert run.calls == []


@on_every_engine
async def test_a_failing_item_releases_itself_and_those_before_it(lab):
    queue = await lab.served()
    script = {"do 3": [commits_then_fails, rejects]}
    run, _ = await queue.run("Items", script, items=list("12345"))

    assert run.calls == ["do 1", "do 2", "do 3", "do 3", "undo 3", "undo 2", "undo 1"]
    assert run.world == []


@on_every_engine
async def test_a_step_id_joins_a_forward_to_its_inverse_and_to_nothing_else(lab):
    queue = await lab.served()
    script = {"do x": [fails], "do y": rejects}
    run, _ = await queue.run("Items", script, items=["x", "z", "y"])

    run_id = (await run.handle.describe()).run_id
    assert [(r.direction, r.attempt, r.step_id) for r in run.requests] == [
        ("do", 1, f"{run_id}:1.0"),
        ("do", 2, f"{run_id}:1.0"),
        ("do", 1, f"{run_id}:1.1"),
        ("do", 1, f"{run_id}:1.2"),
        ("undo", 1, f"{run_id}:1.1"),
        ("undo", 1, f"{run_id}:1.0"),
    ]


@on_every_engine
@with_and_without_cache
async def test_a_sibling_that_commits_after_the_failure_is_reversed_once(lab, cache):
    queue = await lab.served(cache=cache)
    sibling = Pause(then=takes(2))
    run = await queue.start("Branches", {"do b": fails, "do c": sibling})
    while not (await run.status())["report"]:
        await asyncio.sleep(0.1)
    sibling.resume()
    end = await run.end()

    assert sorted(run.calls[1:-1]) == ["do b", "do c", "undo b", "undo c"]
    assert run.calls[-1] == "undo a"
    assert run.events.index("answered do c") < run.events.index("undo b")
    assert (run.world, outstanding(end)) == ([], ["in-doubt w.put b"])


@on_every_engine
@with_and_without_cache
async def test_a_cancel_lets_all_running_branches_finish_and_starts_none(lab, cache):
    queue = await lab.served(cache=cache)
    pauses = {f"do {item}": Pause() for item in "abc"}
    run = await queue.start("Fan", pauses, items=list("abcde"))
    for pause in pauses.values():
        await pause.reached()
    await run.handle.cancel()
    await run.status()
    for pause in pauses.values():
        pause.resume()

    assert ((await run.end()).status, run.world) == ("cancelled", [])
    assert sorted(run.calls[3:]) == ["undo a", "undo b", "undo c"]


@on_every_engine
@with_and_without_cache
async def test_a_parallel_loop_keeps_its_limit_and_yields_in_input_order(lab, cache):
    queue = await lab.served(cache=cache)
    pauses = {f"do {item}": Pause() for item in "abcd"}
    run = await queue.start("Fan", pauses, items=list("abcd"))
    for item in "abc":
        await pauses[f"do {item}"].reached()
    standing = (await run.status())["standing"]
    assert [item["state"] for item in standing] == ["calling"] * 3
    pauses["do c"].resume()
    await pauses["do d"].reached()
    for pause in pauses.values():
        pause.resume()

    assert (await run.end()).result == list("abcd")


@on_every_engine
async def test_on_compensated_sees_what_an_inverse_returned(lab):
    queue = await lab.served()
    script = {"read b": rejects, "undo a": replies("r-1")}
    run, end = await queue.run("FromResult", script)

    assert run.calls == ["do a", "read b", "undo a"]
    assert end.result == {"refunded": "r-1"}


@on_every_engine
async def test_a_failed_mail_after_commit_refunds_nothing(lab):
    queue = await lab.served()
    run, end = await queue.run_dismissing("Committed", {"do mail": rejects})

    assert run.calls == ["do charge", "do receipt", "do mail"]
    assert [entry["call"] for entry in end.report["committed"]] == ["w.put"]
    assert outstanding(end) == ["unfinished w.send mail", "irreversible w.send receipt"]


@on_every_engine
async def test_a_best_effort_call_may_fail(lab):
    queue = await lab.served()
    run, end = await queue.run("Committed", {"do receipt": fails})

    assert (end.status, run.world) == ("completed", ["charge", "mail"])


@on_every_engine
async def test_a_declined_payment_falls_back_to_the_second_provider(lab):
    queue = await lab.served()
    run, end = await queue.run("Fallback", {"do first": rejects})

    assert end.result == "second, as the first was declined"
    assert run.world == ["second"]


@on_every_engine
async def test_a_payment_that_timed_out_does_not_fall_back(lab):
    queue = await lab.served()
    run, end = await queue.run("Fallback", {"do first": loses_its_reply})

    assert run.calls == ["do first", "undo first"]
    assert outstanding(end) == ["in-doubt w.rush first"]


@on_every_engine
async def test_a_cancel_during_a_pivot_that_succeeds_refunds_nothing(lab):
    queue = await lab.served()
    wire = Pause()
    run = await queue.start("Wire", {"do wire": wire})
    await wire.reached()
    await run.handle.cancel()
    assert (await run.status())["stopping"] == "cancelled"
    wire.resume()

    assert (await run.end()).status == "completed"
    assert run.calls == ["do charge", "do wire", "do after"]


@on_every_engine
async def test_a_pivot_in_doubt_holds_the_earlier_inverses(lab):
    queue = await lab.served()
    run, end = await queue.run_dismissing("Wire", {"do wire": commits_then_fails})

    assert run.calls == ["do charge", "do wire"]
    assert outstanding(end) == ["in-doubt w.send wire", "held w.take charge"]


@on_every_engine
async def test_a_rejected_pivot_rolls_back(lab):
    queue = await lab.served()
    run, end = await queue.run("Wire", {"do wire": rejects})

    assert (cause(end), run.world) == ("rejected", [])


@on_every_engine
@pytest.mark.parametrize(
    ("script", "status", "world"),
    [
        ({}, "completed", ["a", "b"]),
        ({"do a": commits_then_fails}, "aborted", []),
        ({"do b": rejects}, "aborted", ["a"]),
    ],
    ids=["success", "abort", "after-commit"],
)
async def test_a_lock_is_released_last_and_once(lab, script, status, world):
    queue = await lab.served()
    run, end = await queue.run_dismissing("Locked", script)

    assert (end.status, run.world) == (status, world)
    assert run.calls.index("undo lock") == len(run.calls) - 1


@on_every_engine
async def test_a_lock_that_cannot_be_released_is_reported_by_a_run_that_completes(lab):
    queue = await lab.served()
    run, end = await queue.run_dismissing("Locked", {"undo lock": fails})

    assert end.status == "completed"
    report = run.reports[-1]
    assert [entry["call"] for entry in report["outstanding"]] == ["w.unlock"]
