"""Outages and deploys: which calls are made again, for how long, and in what order."""

import asyncio
import time
from datetime import timedelta

import pytest

from tests.support.finishing import FINISHING, QUICK_CLOCK, Outage, held, left, served
from tests.support.lab import cause, outstanding
from tests.support.ledger import Pause, commits_then_fails, fails, rejects
from tests.support.scenarios import on_every_engine, scenario


@on_every_engine
async def test_a_refund_outlasts_a_real_outage_of_over_15_seconds(lab):
    refund = Outage()
    run = await (await served(lab, "")).start(
        "Charge", {"do c": rejects, "undo b": refund}
    )
    status = await run.until("holding")
    refund.is_over = True
    end = await run.end()

    assert status["report"]["outstanding"][0]["retryingUntil"]
    assert run.calls[3:] == [*["undo b"] * 5, "undo a", "undo b"]
    assert (run.world, outstanding(end)) == ([], [])
    assert [(report["phase"], left(report)) for report in run.reports] == [
        ("holding", ["inverse-failed w.unbook"]),
        ("aborted", []),
    ]


@on_every_engine
async def test_retries_end_with_the_window_and_take_no_room_in_the_history(lab):
    run = await (await served(lab)).start("Charge", {"do c": rejects, "undo b": fails})
    await run.until("holding")
    status = await run.until(lambda status: status["held"][0]["mayApplyTwice"])
    await run.until(lambda status: not status["held"][0]["retryingUntil"])
    made = run.calls.count("undo b")
    record = await run.order("retry", step="2")

    assert held(status) == ["inverse w.unbook"]
    assert made > 10
    assert run.calls.count("undo b") == made + 1
    assert lab.target == "dbos" or len(await run.history()) < 100  # DBOS has no limit.
    assert (record["outcome"], record["mayApplyTwice"]) == ("failed", True)
    assert record["message"] == "the host is down"
    await run.dismissed()


@on_every_engine
async def test_with_residue_report_a_run_retries_and_then_ends_by_itself(lab):
    queue = await served(lab, f"residue=report {QUICK_CLOCK}")
    run, end = await queue.run("Charge", {"do c": rejects, "undo b": fails})

    assert run.calls.count("undo b") > 5
    assert outstanding(end) == ["inverse-failed w.unbook b"]
    assert "retryingUntil" not in end.report["outstanding"][0]


@on_every_engine
async def test_a_rejection_ends_the_retries_of_an_inverse(lab):
    script = {"do c": rejects, "undo b": [fails, rejects]}
    run = await (await served(lab)).start("Charge", script)
    status = await run.until("holding")
    await run.dismissed()

    assert status["held"][0]["retryingUntil"] is None
    assert run.calls.count("undo b") == 2


@on_every_engine
async def test_a_blip_in_a_read_aborts_nothing(lab):
    run, end = await (await served(lab)).run("Read", {"read b": [fails]})

    assert (end.status, run.calls) == ("completed", ["do a", *["read b"] * 2, "do b"])


@on_every_engine
async def test_a_blip_in_the_sink_loses_no_alert(lab):
    async def blips(apply):
        if len(run.reports) < 3:
            raise RuntimeError("the pager is down")

    run = (queue := await served(lab)).expect({"do c": fails, "sink": blips})
    await queue.begin(run, "Charge")
    end = await run.end()

    assert outstanding(end) == ["in-doubt w.put c"]
    assert run.reports == [end.report] * 3


@on_every_engine
async def test_a_clean_report_gets_one_attempt(lab):
    run, _ = await (await served(lab)).run("Charge", {"do c": rejects, "sink": fails})

    assert len(run.reports) == 1


@on_every_engine
async def test_a_sink_that_is_down_delays_no_retry_and_hears_the_last_word(lab):
    refund, sink = Outage(), Outage()
    script = {"do c": rejects, "undo b": refund, "sink": sink}
    run = await (await served(lab)).start("Charge", script)
    await run.until("holding")
    refund.is_over = True
    end = await run.end()

    assert (run.world, run.reports[-1]) == ([], end.report)


@on_every_engine
async def test_an_undo_that_is_retried_holds_back_its_service_and_the_finally(lab):
    undo = Outage()
    run = await (await served(lab)).start("Exact", {"undo b": undo})
    status = await run.until("holding")
    during = set(run.calls[4:])
    undo.is_over = True
    end = await run.end()

    assert during == {"undo b", "undo x"}
    assert held(status) == ["inverse w.free"]
    assert left(status["report"]) == ["inverse-failed w.free", *["held w.free"] * 2]
    assert run.calls[-3:] == ["undo b", "undo a", "undo lock"]
    assert (run.world, outstanding(end)) == ([], [])


@on_every_engine
async def test_a_call_gets_the_attempts_that_it_declares(lab):
    run, end = await (await served(lab)).run("Insist", {"do a": fails})

    assert [r.attempt for r in run.requests if r.direction == "do"] == [*range(1, 9)]
    assert outstanding(end) == ["in-doubt w.insist a"]


@on_every_engine
async def test_a_declared_window_outlasts_an_outage_without_holding(lab):
    run, end = await (await served(lab)).run("Truck", {"do b": [fails] * 12})

    assert (end.status, run.calls.count("do b"), run.reports) == ("completed", 13, [])


@on_every_engine
async def test_a_cancel_ends_a_declared_window_after_the_running_attempt(lab):
    attempt = Pause(then=commits_then_fails)
    run = await (await served(lab)).start("Truck", {"do b": [*[fails] * 6, attempt]})
    await attempt.reached()
    await run.handle.cancel()
    status = await run.status()
    attempt.resume()
    end = await run.end()

    assert [item["call"] for item in status["retrying"]] == ["w.await_truck"]
    assert run.calls == ["do a", *["do b"] * 7, "undo b", "undo a"]
    assert (end.status, run.world) == ("cancelled", [])


@scenario
async def test_a_cancel_that_comes_with_a_reply_does_not_discard_it(lab):
    queue, call = lab.queue(), Pause()
    async with lab.worker(queue, FINISHING, QUICK_CLOCK, serve="activities"):
        async with lab.worker(queue, FINISHING, QUICK_CLOCK, serve="workflows"):
            run = await queue.start("Insist", {"do a": call})
            await call.reached()
        call.resume()
        while (await run.handle.describe()).raw_description.pending_activities:
            await asyncio.sleep(0.1)
        await run.handle.cancel()
        async with lab.worker(queue, FINISHING, QUICK_CLOCK, serve="workflows"):
            end = await run.end()

    assert (end.status, run.calls) == ("cancelled", ["do a", "undo a"])
    assert outstanding(end) == []


@on_every_engine
async def test_a_window_also_runs_while_no_worker_does(lab):
    queue, first = lab.queue(), Pause(then=commits_then_fails)
    async with lab.worker(queue, FINISHING) as worker:
        run = await queue.start("Hurry", {"do a": [first]})
        await first.reached()
        closes = time.monotonic() + 4
        worker.terminate()
        first.resume()
        await worker.wait()
    await asyncio.sleep(max(0, closes - time.monotonic()))
    made = run.calls.count("do a")
    async with lab.worker(queue, FINISHING):
        end = await run.end()

    assert run.calls[made:] == ["undo a"]
    assert outstanding(end) == ["in-doubt w.hurry a"]


@scenario
@pytest.mark.parametrize("ending", ["deployed", "cancelled"])
async def test_a_call_that_no_worker_has_is_offered_again(lab, ending):
    """As in a rolling deploy that adds a method."""
    queue = await lab.once(without_hosts, ending)
    run = await queue.start("Read")
    status = await run.until(lambda status: status["retrying"])

    assert [(i["call"], i["missing"]) for i in status["retrying"]] == [("w.put", True)]
    if ending == "cancelled":
        await run.handle.cancel()
        end = await run.end()
        assert (end.status, run.calls, outstanding(end)) == ("cancelled", [], [])
    else:
        async with lab.worker(queue, FINISHING, QUICK_CLOCK, serve="activities"):
            assert (await run.end()).status == "completed"
        assert run.calls == ["do a", "read b", "do b"]


async def without_hosts(lab, _):
    """The run's workflows, beside a worker of another package on the same queue."""
    queue, other = lab.queue(), lab.folder() / "other.revl"
    other.write_text(
        "service S { emission fn x() } component Other requires s: S { emit s.x() }"
    )
    await lab.keep(lab.worker(queue, FINISHING, QUICK_CLOCK, serve="workflows"))
    await lab.keep(lab.worker(queue, other, serve="activities"))
    return queue


@scenario
async def test_a_run_with_a_workflow_timeout_is_refused_before_any_call(lab):
    run = (queue := await served(lab)).expect()
    await queue.begin(run, "Charge", execution_timeout=timedelta(days=30))
    end = await run.end()

    assert (end.status, run.calls) == ("invalid-input", [])
    assert "`deadline`" in end.message


@on_every_engine
async def test_a_key_that_the_run_has_used_aborts_it_before_the_call(lab):
    run, end = await (await served(lab)).run("Tags", names=["a", "b", "a"])

    assert run.calls == ["do a", "do b", "undo b", "undo a"]
    assert (cause(end), outstanding(end)) == ("fault", [])


@on_every_engine
async def test_a_step_key_is_one_for_all_attempts_and_another_for_each_call(lab):
    run, end = await (await served(lab)).run("Charge", {"do b": [fails], "do c": fails})
    keys = [request.key for request in run.requests]
    [doubt] = end.report["outstanding"]

    assert run.calls[1:4] == ["do b", "do b", "do c"]
    assert keys[1] == keys[2]
    assert len(set(keys)) == len(keys) - 1
    assert (doubt["key"], doubt["stepId"]) == (keys[3], run.requests[3].step_id)
