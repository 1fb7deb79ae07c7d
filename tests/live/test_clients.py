"""The generated clients: starting, learning the outcome, and operating."""

import asyncio

import pytest

from tests.support.clients import CLOCK, OPERATING, ClientError, client_of, eventually
from tests.support.ledger import Pause, fails, rejects
from tests.support.scenarios import scenario

OPS = {"by": "ops"}


async def started(lab, saga, script=None, config=None, **options):
    """A run that the generated client has started, and a way to call that client."""
    queue, client = await lab.served(OPERATING, CLOCK), await client_of(lab)
    run = queue.expect(script)

    async def call(method, *args, **options):
        if method == "start":
            args, options = [config or {}], {"taskQueue": queue.name, **options}
        return await client(saga, method, run.handle.id, *args, **options)

    await call("start", **options)
    return run, call


async def needs(call, run, *kinds):
    listed = await call("list", *kinds)
    return [
        need for each in listed if each["id"] == run.handle.id for need in each["needs"]
    ]


@scenario
@pytest.mark.parametrize(
    "script", [{}, {"do c": rejects}], ids=["completed", "aborted"]
)
async def test_an_id_is_refused_while_its_run_is_open_and_after_it(lab, script):
    pause = Pause()
    run, call = await started(lab, "Three", {"do b": pause, **script})
    await pause.reached()
    with pytest.raises(ClientError, match="AlreadyStarted") as while_open:
        await call("start")
    pause.resume()
    await run.end()
    calls = run.calls

    with pytest.raises(ClientError, match="AlreadyStarted") as when_closed:
        await call("start")

    first = (await run.handle.describe()).run_id
    assert while_open.value.run == when_closed.value.run == first
    assert run.calls == calls
    assert calls.count("do a") == 1


@scenario
async def test_a_closed_runs_id_is_used_again_only_on_request(lab):
    run, call = await started(lab, "ThreeV1")
    await run.end()

    await call("start", reuseId=True)
    await run.end()

    assert run.calls == ["do a", "do b", "do c"] * 2


@scenario
async def test_start_passes_the_harmless_options_on(lab):
    options = {"memo": {"shop": "north"}, "startDelay": 3_600_000}
    run, _ = await started(lab, "Three", **options)

    described = await run.handle.describe()
    await run.handle.terminate()

    assert await described.memo() == {"shop": "north"}
    assert (described.execution_time - described.start_time).seconds == 3600


@scenario
async def test_outcome_gives_the_result_or_the_report_of_a_run_that_ends(lab):
    _, good = await started(lab, "Pivoted")
    _, declined = await started(lab, "Three", {"do c": rejects})

    completed, aborted = await good("outcome"), await declined("outcome")

    # It may answer between the pivot and the end.
    assert completed["committed"]
    assert await good("result") == 7
    assert await good("outcome") == {
        "phase": "completed",
        "committed": True,
        "report": None,
        "result": 7,
    }
    assert not aborted["committed"]
    assert aborted["report"]["cause"]["kind"] == "rejected"
    assert len(aborted["report"]["compensated"]) == 2


@scenario
async def test_outcome_does_not_wait_for_the_calls_after_commit(lab):
    pause = Pause()
    run, call = await started(lab, "Committed", {"do b": pause})

    outcome = await call("outcome")

    assert (outcome["phase"], outcome["committed"]) == ("running", True)
    pause.resume()
    assert (await run.end()).result == 7


@scenario
async def test_outcome_waits_at_a_gate_and_reports_a_cancel(lab):
    run, call = await started(lab, "Gated")
    outcome = asyncio.create_task(call("outcome"))
    [gate] = await eventually(lambda: needs(call, run, "gate"), bool)
    assert (gate["name"], outcome.done()) == ("review", False)

    await call("cancel")
    await outcome
    await run.end()

    ended = await call("outcome")
    assert (ended["phase"], ended["report"]["outstanding"]) == ("cancelled", [])
    await eventually(lambda: needs(call, run), lambda found: not found)


@scenario
async def test_a_run_that_completes_with_a_doubt_is_listed_and_has_a_report(lab):
    run, call = await started(lab, "Notifying", {"do b": fails})
    await run.handle.result()

    [entry] = (await call("outcome"))["report"]["outstanding"]
    [need] = await eventually(lambda: needs(call, run, "residue"), bool)

    assert (entry["reason"], entry["call"]) == ("in-doubt", "w.put")
    assert (need["reason"], need["name"], need["step"]) == ("in-doubt", "w.put", "2")


@scenario
async def test_a_held_run_is_listed_and_settled_all_at_once(lab):
    script = {"do c": rejects, "undo b": [fails], "undo a": [fails, fails]}
    run, call = await started(lab, "Three", script)
    assert (await call("outcome"))["phase"] in ("draining", "holding")
    await run.until("holding")
    [need] = await eventually(lambda: needs(call, run, "held"), bool)

    retried = await call("retryAll", call="w.take", **OPS)
    dismissed = await call("dismissAll", **OPS)

    assert (need["name"], need["step"], need["retrying"]) == ("w.take", None, False)
    assert {r["step"]: (r["outcome"], r["message"]) for r in retried} == {
        "2": ("reversed", ""),
        "1": ("failed", "the host is down"),
    }
    assert [(r["step"], r["outcome"]) for r in dismissed] == [("1", "dismissed")]
    assert ((await run.end()).status, run.world) == ("aborted", ["a"])


@scenario
async def test_resolve_gives_a_held_pivot_its_result(lab):
    run, call = await started(lab, "Pivoted", {"do b": fails})
    await run.until("holding")

    with pytest.raises(ClientError, match="give the result of step 2"):
        await call("resolve", "2", applied=True, **OPS)
    await call("resolve", "2", applied=True, result=9, **OPS)

    assert (await call("result"), run.calls) == (9, ["do a", "do b", "do c"])
