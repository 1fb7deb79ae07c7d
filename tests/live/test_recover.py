"""Rolling back a run that the server ended, from a client and with `revl recover`."""

import asyncio
import time
from datetime import timedelta
from uuid import uuid4

import pytest
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import ResetWorkflowExecutionRequest

from tests.support.clients import (
    CLOCK,
    OPERATING,
    ClientError,
    client_of,
    eventually,
    refusal,
    revl,
    revl_json,
)
from tests.support.ledger import Pause, fails, rejects, succeeds
from tests.support.scenarios import scenario


async def start(lab, saga, script=None, **config):
    return await (await lab.served(OPERATING, CLOCK)).start(saga, script, **config)


async def terminated_at(lab, saga, *labels, script=None):
    """The calls with those labels have taken effect, and never answer."""
    pauses = {label: Pause(committed=True, then=fails) for label in labels}
    once = {label: [pause] for label, pause in pauses.items()}
    run = await start(lab, saga, {**(script or {}), **once})
    for pause in pauses.values():
        await pause.reached()
    await run.handle.terminate()
    for pause in pauses.values():
        pause.resume()
    return run


class Recovery:
    """The generated client, on the run that recovers another."""

    @classmethod
    async def of(cls, lab, run):
        self = cls()
        self._lab, self._client = lab, await client_of(lab)
        self.id = await self._client("Three", "recover", run.handle.id)
        return self

    async def __call__(self, method, *args, **options):
        return await self._client("Three", method, self.id, *args, **options)

    async def held(self):
        look = lambda: self("status")  # noqa: E731
        status = await eventually(look, lambda s: s["phase"] in ("holding", "aborted"))
        return [(each["step"], each["kind"]) for each in status["held"]]

    async def report(self):
        with pytest.raises(ClientError, match="Aborted"):
            await self("result")
        return (await self("outcome"))["report"]


async def recovered(lab, run):
    return await (await Recovery.of(lab, run)).report()


def left(report):
    return [(each["reason"], each["step"]) for each in report["outstanding"]]


def undone(run):
    return [call for call in run.calls if call.startswith("undo")]


@scenario
async def test_mid_step_the_call_is_in_doubt_and_the_step_ids_are_the_originals(lab):
    run = await terminated_at(lab, "Three", "do b")

    report = await recovered(lab, run)

    assert (run.calls, run.world) == (["do a", "do b", "undo b", "undo a"], [])
    assert (report["cause"]["kind"], left(report)) == (
        "terminated",
        [("in-doubt", "2")],
    )
    do_a, do_b, undo_b, undo_a = (request.step_id for request in run.requests)
    assert (undo_a, undo_b) == (do_a, do_b)
    assert run.reports[-1]["outstanding"] == report["outstanding"]


@scenario
async def test_mid_drain_an_unkeyed_inverse_is_held_and_not_repeated(lab):
    run = await terminated_at(lab, "Three", "undo b", script={"do c": rejects})
    recovery = await Recovery.of(lab, run)

    assert await recovery.held() == [("2", "inverse")]
    await recovery("dismiss", "2", by="ops")

    await recovery.report()
    assert (undone(run), run.world) == (["undo b", "undo a"], [])


@scenario
async def test_mid_drain_a_keyed_inverse_is_made_again_with_its_key(lab):
    pause = Pause(then=fails)
    run = await start(lab, "Gated", {"undo a": [pause, succeeds]})
    await run.until("waiting")
    await run.decide(False)
    await pause.reached()
    await run.handle.terminate()
    pause.resume()

    report = await recovered(lab, run)

    first, second = (each.key for each in run.requests if each.direction == "undo")
    assert (first, left(report), run.world) == (second, [], [])


@scenario
async def test_in_a_parallel_group_every_branch_is_reversed(lab):
    run = await terminated_at(lab, "Fan", "do b", "do c")

    report = await recovered(lab, run)

    assert sorted(left(report)) == [("in-doubt", "2"), ("in-doubt", "3")]
    assert (undone(run)[2:], run.world) == (["undo a"], [])


@scenario
async def test_given_twice_at_once_and_again_afterwards_it_reverses_once(lab):
    run = await terminated_at(lab, "Three", "do c")

    reports = await asyncio.gather(recovered(lab, run), recovered(lab, run))
    reports.append(await recovered(lab, run))

    assert reports == [reports[0]] * 3
    assert undone(run) == ["undo c", "undo b", "undo a"]


@scenario
async def test_at_a_gate_the_commands_lead_from_the_list_to_a_clean_rollback(lab):
    run = await start(lab, "Gated")
    await run.until("waiting")
    await run.handle.terminate()
    id = run.handle.id

    async def listed():
        runs = await revl_json(lab, "list", "--residue", "--saga", "Gated")
        return [need for each in runs if each["id"] == id for need in each["needs"]]

    [need] = await eventually(listed, bool)
    before = await revl(lab, "status", id)
    said = await revl(lab, *need["command"].split()[1:])

    assert ": terminated (" in before
    assert "left:\n  step 1: w.book at operating.revl:" in before
    assert "reversed:\n  w.unbook at " in said
    assert (run.calls, run.world) == (["do a", "undo a"], [])
    assert "reversed:\n  w.unbook at " in await revl(lab, "status", id)
    assert await listed() == []


@scenario
@pytest.mark.parametrize(
    ("saga", "calls"), [("Three", []), ("Local", ["undo c", "undo b", "undo a"])]
)
async def test_before_its_first_task_only_a_local_group_could_have_begun(
    lab, saga, calls
):
    queue = await lab.served(OPERATING, CLOCK)
    run, client = queue.expect(), await client_of(lab)
    await lab.client.start_workflow(
        saga, {}, id=run.handle.id, task_queue=queue.name, start_delay=timedelta(days=1)
    )
    await run.handle.terminate()

    assert (await client(saga, "status", run.handle.id))["phase"] == "terminated"
    report = await recovered(lab, run)

    assert (run.calls, report["cause"]["kind"]) == (calls, "terminated")


@scenario
@pytest.mark.parametrize(("saga", "label"), [("Local", "do b"), ("LocalLater", "do c")])
async def test_in_a_local_group_all_of_its_steps_are_reversed(lab, saga, label):
    pause = Pause(committed=True, then=rejects)
    # The worker does not know of the end, and may try again. A fence turns that away.
    run = await start(lab, saga, {label: [pause, *[rejects] * 4]})
    await pause.reached()
    await run.handle.terminate()
    forwards = run.calls

    report = await recovered(lab, run)

    assert (left(report), run.world) == ([], [])
    assert len(undone(run)) == {"Local": 3, "LocalLater": 4}[saga]
    firsts = [r for r in run.requests if (r.direction, r.attempt) == ("do", 1)]
    assert len(firsts) == len(forwards)  # The query's replay called nothing.
    pause.resume()


@scenario
@pytest.mark.parametrize("applied", [True, False])
async def test_at_a_pivot_it_holds_until_a_person_says_what_happened(lab, applied):
    run = await terminated_at(lab, "Pivoted", "do b")
    recovery = await Recovery.of(lab, run)

    assert (await recovery.held(), undone(run)) == ([("2", "pivot")], [])
    await recovery("resolve", "2", applied=applied, by="ops")

    reasons = {reason for reason, _ in left(await recovery.report())}
    assert ("unfinished" in reasons) == applied
    assert run.calls == ["do a", "do b", *["undo a"] * (not applied)]


@scenario
async def test_after_commit_it_reports_and_reverses_nothing(lab):
    run = await terminated_at(lab, "Committed", "do b")

    report = await recovered(lab, run)

    assert left(report) == [("unfinished", None), ("in-doubt", "2")]
    assert (undone(run), [each["call"] for each in report["committed"]]) == (
        [],
        ["w.put"],
    )


@scenario
async def test_it_waits_for_settles_before_the_inverse(lab):
    pause, times = Pause(then=fails), []

    async def noting(apply):
        times.append(time.time())
        return apply()

    run = await start(lab, "Slow", {"do a": pause, "undo a": noting})
    await pause.reached()
    await run.handle.terminate()
    closed = (await run.handle.describe()).close_time.timestamp()

    await recovered(lab, run)
    pause.resume()

    assert times[0] - closed >= 100 / 50  # The test clock shortens it.


@scenario
async def test_a_run_that_timed_out_is_recovered_too(lab):
    queue = lab.queue()
    run = queue.expect()
    await lab.client.start_workflow(
        "Local",
        {},
        id=run.handle.id,
        task_queue=queue.name,
        run_timeout=timedelta(seconds=1),
    )
    outcome = await (await client_of(lab))("Local", "outcome", run.handle.id)
    assert outcome["phase"] == "timed-out"

    async with lab.worker(queue, OPERATING, CLOCK):
        status = await revl_json(lab, "recover", run.handle.id)

    assert status["report"]["cause"]["kind"] == "timed-out"
    assert undone(run) == ["undo c", "undo b", "undo a"]


@scenario
async def test_a_recovery_that_is_terminated_can_be_recovered(lab):
    pause = Pause(committed=True, then=fails)
    run = await terminated_at(lab, "Three", "do c", script={"undo b": [pause]})
    first = await Recovery.of(lab, run)
    await pause.reached()
    run.handle = lab.client.get_workflow_handle(first.id)
    await run.handle.terminate()
    pause.resume()

    second = await Recovery.of(lab, run)
    assert await second.held() == [("2", "inverse")]
    await second("dismiss", "2", by="ops")

    await second.report()
    assert (undone(run), run.world) == (["undo c", "undo b", "undo a"], [])


@scenario
async def test_an_open_run_a_finished_one_and_one_that_was_reset_are_refused(lab):
    run, client = await start(lab, "Gated"), await client_of(lab)
    await run.until("waiting")
    id, first = run.handle.id, (await run.handle.describe()).run_id
    with pytest.raises(ClientError, match="Refused: it is still open"):
        await client("Gated", "recover", id)

    tasks = [
        e
        for e in await run.history()
        if e.HasField("workflow_task_completed_event_attributes")
    ]
    await lab.client.workflow_service.reset_workflow_execution(
        ResetWorkflowExecutionRequest(
            namespace=lab.client.namespace,
            workflow_execution=WorkflowExecution(workflow_id=id, run_id=first),
            workflow_task_finish_event_id=tasks[-1].event_id,
            request_id=str(uuid4()),
        )
    )
    assert "it was reset" in await refusal(lab, "recover", id, "--run", first)
    await run.until("waiting")
    await run.decide(True)
    await run.handle.result()

    with pytest.raises(ClientError, match="Refused: it ended by itself"):
        await client("Gated", "recover", id)
    assert undone(run) == []


@scenario
async def test_a_recovery_that_never_ran_leaves_its_work_to_the_next(lab):
    queue, client = lab.queue(), await client_of(lab)
    run = await queue.start("Local")
    await run.handle.terminate()
    first = await client("Local", "recover", run.handle.id)
    run.handle = lab.client.get_workflow_handle(first)
    await run.handle.terminate()

    async with lab.worker(queue, OPERATING, CLOCK):
        await recovered(lab, run)

    assert run.calls == ["undo c", "undo b", "undo a"]
    assert {request.run_id for request in run.requests} == {first.rpartition(":")[2]}


@scenario
async def test_a_stack_that_needs_several_pages_is_recovered_whole(lab):
    items, pause = [letter * 30_000 for letter in "abcdefé😀"], Pause(committed=True)
    run = await start(lab, "Many", {f"do {items[-1]}": pause}, items=[*items, "z"])
    await pause.reached()
    await run.handle.terminate()

    assert (await run.handle.query("revl:snapshot", 0))["pages"] > 1
    await recovered(lab, run)

    assert undone(run) == [f"undo {item}" for item in items[::-1]]
    pause.resume()


@scenario
async def test_a_pivot_that_held_a_recovery_holds_the_next_one_too(lab):
    run = await terminated_at(lab, "Pivoted", "do b")
    first = await Recovery.of(lab, run)
    await first.held()
    run.handle = lab.client.get_workflow_handle(first.id)
    await run.handle.terminate()

    second = await Recovery.of(lab, run)
    assert await second.held() == [("2", "pivot")]
    await second("resolve", "2", applied=False, by="ops")

    assert (left(await second.report()), undone(run)) == ([], ["undo a"])


@scenario
async def test_a_call_that_was_rejected_and_held_is_not_reversed(lab):
    run = await start(lab, "Shipped", {"do a": rejects})
    await run.until("holding")
    await run.handle.terminate()

    report = await recovered(lab, run)

    assert (left(report), run.calls) == ([("unfinished", None)], ["do a"])


@scenario
async def test_a_recovery_that_never_got_its_stack_leaves_its_work_to_the_next(lab):
    queue = await lab.served(OPERATING, CLOCK)
    run = await terminated_at(lab, "Three", "do b")
    first = await run.handle.describe()
    order = {"run": first.run_id, "status": "terminated", "closedAt": 0, "pages": 2}
    run.handle = await lab.client.start_workflow(
        "Three",
        {"revl:recover": order},
        id=f"{first.id}:recover:{first.run_id}",
        task_queue=queue.name,
    )
    await run.until_event("workflow_task_completed_event_attributes")
    await run.handle.terminate()

    await recovered(lab, run)

    assert (undone(run), run.world) == (["undo b", "undo a"], [])
