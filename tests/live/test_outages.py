"""No forward starts after a stop, and no message counts after its wait has expired."""

import asyncio

import pytest

from tests.support.lab import cause, outstanding
from tests.support.ledger import Pause
from tests.support.outages import OUTAGES, send_events_in_outage
from tests.support.scenarios import on_every_engine, scenario, with_and_without_cache


async def resume_after_outage(lab, cache):
    queue, runs = await send_events_in_outage(lab, OUTAGES)
    async with lab.worker(queue, OUTAGES, cache=cache):
        decision = runs["late approval"].decision
        await asyncio.gather(decision, return_exceptions=True)
        return {name: (run, await run.end()) for name, run in runs.items()}


@on_every_engine
@with_and_without_cache
@pytest.mark.parametrize(
    ("case", "expected_cause"),
    [
        ("signal, cancel", "cancelled"),
        ("signal, deadline", "deadline"),
        ("sleep, deadline", "deadline"),
        ("late approval", "expired"),
    ],
)
async def test_a_run_that_stopped_in_an_outage_only_rolls_back(
    lab, cache, case, expected_cause
):
    run, end = (await lab.once(resume_after_outage, cache))[case]

    assert (run.calls, cause(end)) == (["do charge", "undo charge"], expected_cause)
    if case == "late approval":
        assert run.decision.exception()


@on_every_engine
@with_and_without_cache
@pytest.mark.parametrize("case", ["timely signal", "late signal"])
async def test_a_signal_counts_only_if_the_engine_had_it_in_time(lab, cache, case):
    _, end = (await lab.once(resume_after_outage, cache))[case]

    assert (end.status, end.result) == ("completed", case == "timely signal")


@scenario
async def test_a_queued_forward_does_not_start_after_a_cancel_or_the_deadline(lab):
    queue = lab.queue()
    async with lab.worker(queue, OUTAGES, serve="workflows"):
        cancelled = await queue.start("Release", seconds=3600)
        overdue = await queue.start("Release", seconds=2)
        await cancelled.until_event("activity_task_scheduled_event_attributes")
        await cancelled.handle.cancel()
        await overdue.until_event("timer_fired_event_attributes")
        await asyncio.sleep(1)  # A call that waited less is not checked for a cancel.
        async with lab.worker(queue, OUTAGES, serve="activities"):
            ends = [await run.end() for run in (cancelled, overdue)]

    assert [cause(end) for end in ends] == ["cancelled", "deadline"]
    assert cancelled.calls + overdue.calls == []


@on_every_engine
@pytest.mark.parametrize("stop", ["cancelled", "deadline"])
async def test_a_pivot_does_not_start_after_a_stop_during_local_calls(lab, stop):
    queue, first_call = await lab.served(OUTAGES), Pause()
    seconds = 2 if stop == "deadline" else 3600
    run = await queue.start("LocalThenPivot", {"do a": first_call}, seconds=seconds)
    await first_call.reached()
    if stop == "cancelled":
        await run.handle.cancel()
    await asyncio.sleep(2.5)
    first_call.resume()

    assert (cause(await run.end()), run.world) == (stop, [])
    assert "do wire" not in run.calls


@scenario
async def test_a_call_whose_retry_is_queued_at_the_deadline_is_reversed(lab):
    queue, call = lab.queue(), Pause(committed=True)
    async with lab.worker(queue, OUTAGES, serve="workflows"):
        async with lab.worker(queue, OUTAGES, serve="activities") as worker:
            run = await queue.start("Charge", {"do charge": call}, seconds=10)
            await call.reached()
            worker.kill()
        await run.until_event("activity_task_timed_out_event_attributes")
        async with lab.worker(queue, OUTAGES, serve="activities"):
            end = await run.end()

    assert (run.calls, run.world) == (["do charge", "undo charge"], [])
    assert outstanding(end) == ["in-doubt cards.charge charge"]
