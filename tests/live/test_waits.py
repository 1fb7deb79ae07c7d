"""Approvals, signals, timers and held runs, on the server's real clock."""

import asyncio

import pytest
from temporalio.client import WorkflowUpdateFailedError

from revl.bridge.protocol import DECIDE, DISMISS, RETRY, SKIP
from tests.support.lab import HOLDING, cause, outstanding
from tests.support.ledger import Pause, commits_then_fails, fails, rejects
from tests.support.scenarios import on_every_engine, with_and_without_cache


@on_every_engine
@with_and_without_cache
async def test_an_approval_binds_who_gave_it(lab, cache):
    queue = await lab.served(cache=cache)
    run = await queue.start("Gated")
    gate = (await run.until("waiting"))["gate"]
    await run.decide(True, note="fine")

    assert (gate["gate"], gate["fields"]) == ("review", {"cents": 500})
    assert (await run.end()).result == "ops/fine"


@on_every_engine
async def test_a_denial_rolls_back(lab):
    queue = await lab.served()
    run = await queue.start("Gated")
    await run.until("waiting")
    await run.decide(False)

    assert cause(await run.end()) == "denied"
    assert run.calls == ["do a", "undo a"]


@on_every_engine
async def test_an_expired_gate_rolls_back_and_refuses_a_late_decision(lab):
    queue = await lab.served()
    drain = Pause()
    run = await queue.start("BrieflyGated", {"undo a": drain})
    await drain.reached()
    with pytest.raises(WorkflowUpdateFailedError):
        await run.decide(True)
    drain.resume()

    assert cause(await run.end()) == "expired"
    assert run.calls == ["do a", "undo a"]


@on_every_engine
async def test_early_and_repeated_decisions_are_refused(lab):
    queue = await lab.served()
    before, after = Pause(), Pause()
    run = await queue.start("Gated", {"do a": before, "do b": after})
    await before.reached()
    with pytest.raises(WorkflowUpdateFailedError):
        await run.decide(True, by="early")
    before.resume()
    await run.until("waiting")
    await run.decide(True, by="first")
    with pytest.raises(WorkflowUpdateFailedError):
        await run.decide(False, by="second")
    after.resume()

    assert (await run.end()).result == "first/"


@on_every_engine
async def test_a_malformed_decision_is_never_a_yes(lab):
    queue = await lab.served()
    run = await queue.start("Gated")
    await run.until("waiting")
    valid = {"gate": "review", "approve": True, "by": "ops"}
    for args in (
        [],
        [True],
        [valid, valid],
        [{"gate": "review", "by": "ops"}],
        [{"gate": "review", "approve": True}],
        [valid | {"approve": "false"}],
        [valid | {"approve": 1}],
        [valid | {"gate": "another"}],
    ):
        with pytest.raises(WorkflowUpdateFailedError):
            await run.handle.execute_update(DECIDE, args=args)

    assert (await run.status())["phase"] == "waiting"
    assert run.calls == ["do a"]


@on_every_engine
@with_and_without_cache
async def test_a_webhook_that_arrives_before_its_wait_is_kept(lab, cache):
    queue = await lab.served(cache=cache)
    before = Pause()
    run = await queue.start("Webhook", {"do a": before})
    for payload in ({"cents": "many"}, {"cents": 1, "extra": 0}, {"cents": 2}):
        await run.handle.signal("paid", payload)
    before.resume()

    assert (await run.end()).result == [1, 2]


@on_every_engine
async def test_a_signal_ends_its_wait_and_none_gives_none(lab):
    queue = await lab.served()
    run = await queue.start("Webhook")
    [wait] = (await run.until("waiting"))["waits"]
    await run.handle.signal("paid", {"cents": 1})

    assert (wait["kind"], wait["name"]) == ("signal", "paid")
    assert (await run.end()).result == [1, -1]


@on_every_engine
@with_and_without_cache
async def test_a_cancel_ends_an_hour_of_sleep_at_once(lab, cache):
    queue = await lab.served(cache=cache)
    after_short_sleep = Pause()
    run = await queue.start("Nap", {"do b": after_short_sleep})
    await after_short_sleep.reached()
    after_short_sleep.resume()
    [wait] = (await run.until("waiting"))["waits"]
    await run.handle.signal(SKIP, wait["step"])
    assert (await run.status())["phase"] == "waiting", "only a test clock can skip"
    await run.handle.cancel()

    assert (await run.end()).status == "cancelled"
    assert run.calls == ["do a", "do b", "undo b", "undo a"]


@on_every_engine
async def test_the_shortest_and_longest_timers_are_ones_that_the_server_takes(lab):
    queue, after_short_sleep = await lab.served(), Pause()
    run = await queue.start("Extremes", {"do a": after_short_sleep})
    await after_short_sleep.reached()
    after_short_sleep.resume()
    await run.until("waiting")
    await run.handle.cancel()

    assert ((await run.end()).status, run.world) == ("cancelled", [])


@on_every_engine
async def test_a_cancel_at_a_gate_rolls_back(lab):
    queue = await lab.served()
    run = await queue.start("Gated")
    await run.until("waiting")
    await run.handle.cancel()

    assert ((await run.end()).status, run.world) == ("cancelled", [])


@on_every_engine
@with_and_without_cache
async def test_the_deadline_rolls_back(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await queue.run("Overdue")

    assert (end.status, cause(end)) == ("aborted", "deadline")
    assert run.calls == ["do a", "undo a"]


@on_every_engine
async def test_the_deadline_lets_the_running_call_finish(lab):
    queue, call = await lab.served(), Pause()
    run = await queue.start("Overdue", {"do a": call})
    await call.reached()
    while not (await run.status())["stopping"]:
        await asyncio.sleep(0.1)
    call.resume()

    assert (cause(await run.end()), run.world) == ("deadline", [])
    assert run.events.index("answered do a") < run.events.index("undo a")


@on_every_engine
async def test_the_deadline_does_not_apply_after_commit(lab):
    queue = await lab.served()
    run, end = await queue.run("OverdueButCommitted")

    assert (end.status, run.world) == ("completed", ["a"])


@on_every_engine
async def test_a_failed_refund_is_held_until_an_operator_retries_it(lab):
    queue = await lab.served(options=HOLDING)
    run = await queue.start("Three", {"do b": rejects, "undo a": [fails, fails]})
    [held] = (await run.until("holding"))["held"]
    assert (held["call"], held["mayApplyTwice"]) == ("w.take", True)
    order = {"step": held["step"], "by": "ops"}
    first = await run.handle.execute_update(RETRY, order)
    assert (first["outcome"], run.world) == ("failed", ["a"])
    second = await run.handle.execute_update(RETRY, order)
    end = await run.end()

    assert (second["outcome"], run.world, outstanding(end)) == ("reversed", [], [])
    assert end.report["operator"] == [first, second]
    assert [report["worldRemaining"] for report in run.reports] == [1, 0]


@on_every_engine
async def test_a_dismissed_inverse_stays_in_the_report(lab):
    queue = await lab.served(options=HOLDING)
    run = await queue.start("Wire", {"do wire": commits_then_fails})
    [held] = (await run.until("holding"))["held"]
    await run.handle.cancel()
    with pytest.raises(WorkflowUpdateFailedError):
        await run.handle.execute_update(DISMISS, {"step": "99", "by": "ops"})
    await run.handle.execute_update(DISMISS, {"step": held["step"], "by": "ops"})
    end = await run.end()

    assert outstanding(end) == ["in-doubt w.send wire", "held w.take charge"]
    assert [record["outcome"] for record in end.report["operator"]] == ["dismissed"]


@on_every_engine
async def test_a_keyed_call_gets_five_attempts_and_a_clean_drain_is_not_held(lab):
    queue = await lab.served(options=HOLDING)
    run, end = await queue.run("Keyed", {"do b": fails, "undo b": [fails] * 4})

    assert run.calls == ["do a", *["do b"] * 5, *["undo b"] * 5, "undo a"]
    assert outstanding(end) == ["in-doubt w.book b"]
