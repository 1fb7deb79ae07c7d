"""Runs that would pass one of Temporal's limits, and so hang or be terminated."""

import asyncio
import json

import pytest

from revl.engine import Rejected
from revl_temporal.dev_server import QUICK, dev_server
from tests.support.lab import Lab, cause, outstanding
from tests.support.ledger import Pause, rejects, replies
from tests.support.scenarios import scenario

_large_history_lock = asyncio.Lock()
"""A server that writes several 50 MB histories at once drops replies."""


async def run_alone(lab, component, script=None, **config):
    queue = await lab.served()
    async with _large_history_lock:
        run = await queue.start(component, script, **config)
        await run.until_closed_or_held()
        return run, await run.dismissed()


def names(count):
    return [f"{index:03}" for index in range(count)]


@scenario
async def test_an_oversize_reply_is_reversed(lab):
    queue = await lab.served()
    run, end = await queue.run("Large", {"do a": replies("x" * 2_100_000)})

    assert (cause(end), run.calls) == ("limit", ["do a", "undo a"])


@scenario
async def test_an_oversize_result_rolls_back(lab):
    queue = await lab.served()
    run, end = await queue.run("Large", copies=2_100_000)

    assert (cause(end), run.world) == ("limit", [])


@scenario
async def test_a_huge_error_does_not_hide_the_report(lab):
    async def fails_at_length(apply):
        apply()
        raise RuntimeError("x" * 3_000_000)

    queue = await lab.served()
    run, end = await queue.run("Three", {"do b": fails_at_length})

    assert (run.world, outstanding(end)) == ([], ["in-doubt w.put b"])


@scenario
async def test_a_huge_rejection_is_still_a_rejection(lab):
    async def rejects_at_length(apply):
        raise Rejected("x" * 3_000_000)

    queue = await lab.served()
    run, end = await queue.run("Three", {"do b": rejects_at_length})

    assert (cause(end), run.calls) == ("rejected", ["do a", "do b", "undo a"])


@scenario
@pytest.mark.parametrize(
    ("depth", "left"), [(100, []), (101, ["in-doubt w.open b"])], ids=["fits", "deep"]
)
async def test_an_opaque_reply_may_be_nested_only_so_deep(lab, depth, left):
    queue = await lab.served()
    ticket = json.loads("[" * depth + "]" * depth)
    run, end = await queue.run("Ticketed", {"do b": replies(ticket)})

    assert (outstanding(end), run.calls[-1]) == (left, "undo a")


@scenario
async def test_a_huge_report_is_cut_on_the_failure_and_whole_in_the_sink(lab):
    queue = await lab.served()
    run, end = await queue.run("Irreversible", items=names(7), bytes=400_000)

    assert end.report["worldRemaining"] == 7
    assert end.report["cut"]["outstanding"] + len(end.report["outstanding"]) == 7
    assert "cut" in end.report["outstanding"][0]["args"][1]
    pages = len(run.reports)
    assert [(page["page"], page["pages"]) for page in run.reports] == [
        (number + 1, pages) for number in range(pages)
    ]
    assert [entry["args"] for page in run.reports for entry in page["outstanding"]] == [
        [name, "x" * 400_000] for name in reversed(names(7))
    ]


@scenario
async def test_large_parallel_arguments_are_spread_over_workflow_tasks(lab):
    run, end = await run_alone(lab, "Bulk", items=names(6), bytes=900_000)

    assert (cause(end), len(run.calls), run.world) == ("fail", 12, [])


@scenario
async def test_a_run_stops_while_its_history_has_bytes_left_for_the_drain(lab):
    run, end = await run_alone(lab, "Bulk", items=names(30), bytes=950_000)

    assert (cause(end), run.world, outstanding(end)) == ("limit", [], [])


@scenario
async def test_parallel_replies_far_larger_than_the_first_still_leave_room(lab):
    script = {"do small": replies("x"), "w.fetch": replies("x" * 1_990_000)}
    run, end = await run_alone(
        lab, "Skewed", script, bulky=list("abcdefghij"), items=names(20)
    )

    assert (cause(end), run.world, outstanding(end)) == ("limit", [], [])


@scenario
async def test_a_drain_whose_replies_fill_the_history_reports_the_rest(lab):
    script = {"w.fetch": replies("x" * 1_900_000)}
    run, end = await run_alone(lab, "Chatty", script, items=names(30))

    assert (cause(end), run.reports[-1]) == ("fail", end.report)
    assert 0 < len(run.world) < 6
    assert outstanding(end) == [f"inverse-failed w.fetch {n}" for n in run.world[::-1]]


@scenario
async def test_nested_loops_reverse_each_iteration_by_its_own_id(lab):
    queue = await lab.served()
    run, _ = await queue.run("Grid", rows=list("abc"), columns=list("xyz"))

    assert len({request.step_id for request in run.requests}) == 9
    assert {r.step for r in run.requests if r.args == ["bz"]} == {"1.1.2"}
    assert (len(run.calls), run.world) == (18, [])


@scenario
async def test_nested_loops_keep_to_the_limit_on_pending_activities(lab):
    queue = lab.queue()
    # Nothing serves the calls, so all that the workflow starts stay pending.
    async with lab.worker(queue, serve="workflows"):
        run = await queue.start("Grid", rows=names(33), columns=names(33))
        state = (await run.handle.describe()).raw_description
        # They may start over several workflow tasks.
        while len(state.pending_activities) < 1_000 or state.HasField(
            "pending_workflow_task"
        ):
            await asyncio.sleep(0.5)
            state = (await run.handle.describe()).raw_description
        await run.handle.terminate()

    assert len(state.pending_activities) == 1_000


async def short_history(lab):
    """A queue on a server that terminates a run at 400 events."""
    limits = {"limit.historyCount.error": 400, "limit.historyCount.warn": 400}
    server = await lab.keep(dev_server(QUICK | limits))
    small = Lab(lab.target, server, await server.connect(), lab.folder())
    queue = small.queue()
    await lab.keep(small.worker(queue, options="history-limit=400"))
    return queue


async def flood(run, until):
    """Send a signal that nothing waits for, again and again, each in its own task."""
    while not await until():
        await run.handle.signal("noise")
        await run.status()


@scenario
async def test_a_loop_too_long_for_the_history_leaves_an_empty_world(lab):
    queue = await lab.once(short_history)
    run, end = await queue.run("Items", items=names(100))

    assert (cause(end), run.world, outstanding(end)) == ("limit", [], [])
    assert 300 < len(await run.history()) <= 400


@scenario
async def test_a_parallel_loop_too_long_for_the_history_leaves_an_empty_world(lab):
    queue = await lab.once(short_history)
    run, end = await queue.run("Bulk", items=names(100), bytes=1)

    assert (cause(end), run.world, outstanding(end)) == ("limit", [], [])


@scenario
async def test_signals_that_fill_the_history_end_a_wait_in_time_to_roll_back(lab):
    async def is_stopping():
        return (await run.status())["phase"] != "waiting"

    run = await (await lab.once(short_history)).start("Gated")
    await run.until("waiting")
    await flood(run, until=is_stopping)
    end = await run.end()

    assert (cause(end), run.world, outstanding(end)) == ("limit", [], [])


@scenario
async def test_a_drain_whose_room_is_taken_by_signals_reports_the_rest(lab):
    async def is_nearly_full():
        return (await run.handle.describe()).history_length > 350

    queue, drain = await lab.once(short_history), Pause()
    script = {"do 019": rejects, "undo 018": drain}
    run = await queue.start("Items", script, items=names(20))
    await drain.reached()
    await flood(run, until=is_nearly_full)
    drain.resume()
    end = await run.end()

    assert (cause(end), run.reports) == ("rejected", [end.report])
    assert 0 < len(run.world) < 18
    assert outstanding(end) == [f"inverse-failed w.unbook {n}" for n in run.world[::-1]]
