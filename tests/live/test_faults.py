"""The promise under each fault of a sequential saga, also when every task replays."""

import pytest
from temporalio.client import WorkflowFailureError

from tests.support.lab import HOLDING, SAGAS, cause, outstanding
from tests.support.ledger import (
    Pause,
    commits_then_fails,
    fails,
    loses_its_reply,
    rejects,
    replies,
    takes,
)
from tests.support.scenarios import on_every_engine, scenario, with_and_without_cache

pytestmark = with_and_without_cache

INT_MAX = "9223372036854775807"
WHOLE_ROLLBACK = ["do a", "do b", "do c", "undo c", "undo b", "undo a"]


@on_every_engine
async def test_success_reverses_nothing(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await queue.run("Three")

    assert end.status == "completed"
    assert run.calls == ["do a", "do b", "do c"]
    assert run.reports == []


@on_every_engine
async def test_a_call_that_commits_then_fails_is_reversed(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await queue.run("Three", {"do b": commits_then_fails})

    assert run.calls == ["do a", "do b", "undo b", "undo a"]
    assert run.world == []
    a, b = (line_of(f'emit w.put("{name}")') for name in "ab")
    run_id = (await run.handle.describe()).run_id

    def entry(call, at, step, direction):
        id = f"{run_id}:{step}"
        key = f"{id}:{direction}"
        return {"call": call, "at": at, "step": step, "stepId": id, "key": key}

    assert end.report == {
        "saga": "Three",
        "id": run.handle.id,
        "run": run_id,
        "phase": "aborted",
        "cause": {
            "kind": "step-failed",
            "call": "w.put",
            "at": b,
            "message": "the connection dropped",
        },
        "compensated": [
            entry("w.take", b, "2", "undo"),
            entry("w.take", a, "1", "undo"),
        ],
        "outstanding": [
            {
                "reason": "in-doubt",
                **entry("w.put", b, "2", "do"),
                "args": ["b"],
                "message": "the connection dropped",
                "reversed": True,
            }
        ],
        "worldRemaining": 1,
        "committed": [],
        "unread": [],
        "result": None,
    }
    assert run.reports == [end.report]
    assert (await run.status())["report"] == end.report


@scenario
async def test_the_failure_keeps_the_original_error_and_no_arguments(lab, cache):
    queue = await lab.served(cache=cache)
    run, _ = await queue.run("Items", {"do secret": rejects}, items=["secret"])

    with pytest.raises(WorkflowFailureError) as raised:
        await run.handle.result()
    abort = raised.value.cause
    assert (abort.type, abort.non_retryable) == ("SagaAbort", True)
    assert "secret" not in abort.message
    assert abort.cause.cause.message == "declined"


@on_every_engine
@pytest.mark.parametrize("component", ["Three", "Keyed"])
async def test_a_rejected_call_is_not_retried_or_reversed(lab, cache, component):
    queue = await lab.served(cache=cache)
    run, end = await queue.run(component, {"do b": rejects})

    assert run.calls == ["do a", "do b", "undo a"]
    assert (cause(end), outstanding(end)) == ("rejected", [])


@on_every_engine
async def test_a_rejection_after_an_earlier_attempt_is_not_trusted(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await queue.run("Keyed", {"do b": [commits_then_fails, rejects]})

    assert run.calls == ["do a", "do b", "do b", "undo b", "undo a"]
    assert (cause(end), outstanding(end)) == ("step-failed", ["in-doubt w.book b"])


@on_every_engine
async def test_a_keyed_call_whose_reply_is_lost_is_made_again(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await queue.run("RushedKeyed", {"do a": [loses_its_reply]})

    assert end.status == "completed"
    assert [request.attempt for request in run.requests] == [1, 2]
    assert run.world == ["a"]


@on_every_engine
async def test_an_inverse_whose_result_was_lost_leaves_the_step_in_doubt(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await queue.run("FromResult", {"do a": commits_then_fails})

    assert run.calls == ["do a"]
    assert outstanding(end) == ["in-doubt w.fetch a"]


@on_every_engine
async def test_a_call_that_times_out_and_lands_late_is_reported(lab, cache):
    queue = await lab.served(cache=cache)
    late = Pause()
    run, end = await queue.run("Rushed", {"do b": late})
    late.land()

    assert run.calls == ["do a", "do b", "undo b", "undo a"]
    assert run.world == ["b"]
    assert outstanding(end) == ["in-doubt w.rush b"]
    assert run.events.index("abandoned do b") < run.events.index("undo b")


@on_every_engine
async def test_the_drain_goes_on_past_a_failing_inverse(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await queue.run_dismissing("Three", {"do c": fails, "undo b": fails})

    assert run.calls == WHOLE_ROLLBACK
    assert run.world == ["b"]
    assert outstanding(end) == ["in-doubt w.put c", "inverse-failed w.take b"]
    assert end.report["worldRemaining"] == 2


@on_every_engine
async def test_a_slow_inverse_skips_nothing_by_default(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await queue.run("Mixed", {"do c": fails, "undo c": takes(6)})

    assert run.calls == WHOLE_ROLLBACK
    assert (run.world, outstanding(end)) == ([], ["in-doubt w.put c"])


@on_every_engine
async def test_a_budget_skips_and_reports_compensations_but_no_undo(lab, cache):
    queue = await lab.served(options="compensation-budget=5s", cache=cache)
    run, end = await queue.run_dismissing("Mixed", {"do c": fails, "undo c": takes(6)})

    assert run.calls == ["do a", "do b", "do c", "undo c", "undo a"]
    assert outstanding(end) == ["in-doubt w.put c", "budget-expired w.take b"]


@on_every_engine
async def test_a_failing_sink_hides_nothing(lab, cache):
    queue = await lab.served(options=HOLDING, cache=cache)
    script = {"do b": rejects, "undo a": fails, "sink": fails}
    run, end = await queue.run_dismissing("Three", script)

    assert (cause(end), outstanding(end)) == ("rejected", ["inverse-failed w.take a"])
    assert run.reports[-1] == end.report


@on_every_engine
async def test_a_cancel_lets_the_running_call_finish_then_reverses_it(lab, cache):
    run, end = await cancelled_during(await lab.served(cache=cache), "do b")

    assert (end.status, cause(end)) == ("cancelled", "cancelled")
    assert run.calls == ["do a", "do b", "undo b", "undo a"]
    assert run.events.index("answered do b") < run.events.index("undo b")
    assert (run.world, run.reports) == ([], [end.report])


@on_every_engine
async def test_a_cancel_during_the_last_step_counts(lab, cache):
    run, end = await cancelled_during(await lab.served(cache=cache), "do c")

    assert end.status == "cancelled"
    assert (run.calls, run.world) == (WHOLE_ROLLBACK, [])


@on_every_engine
async def test_a_cancel_before_the_run_has_begun_makes_no_call(lab, cache):
    queue = lab.queue()
    run = await queue.start("Three")
    await run.handle.cancel()
    async with lab.worker(queue, cache=cache):
        end = await run.end()

    assert (end.status, run.calls, outstanding(end)) == ("cancelled", [], [])


@on_every_engine
async def test_a_cancel_during_the_drain_changes_nothing(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await cancelled_during(queue, "undo c", {"do c": commits_then_fails})

    assert (end.status, cause(end)) == ("aborted", "step-failed")
    assert (run.calls, run.world) == (WHOLE_ROLLBACK, [])


@on_every_engine
async def test_a_cancel_that_leaves_something_behind_is_an_abort(lab, cache):
    queue = await lab.served(cache=cache)
    _, end = await cancelled_during(queue, "do b", {"undo a": fails})

    assert (end.status, cause(end)) == ("aborted", "cancelled")
    assert outstanding(end) == ["inverse-failed w.take a"]


@on_every_engine
async def test_the_largest_int_goes_there_and_back(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await queue.run("Sum", n=INT_MAX)

    assert run.requests[1].args == ["b", INT_MAX]
    assert end.result == INT_MAX


@on_every_engine
async def test_an_overflow_rolls_back(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await queue.run("Sum", n=INT_MAX, more=1)

    assert cause(end) == "fault"
    assert end.report["cause"]["message"] == "revl: Int overflow"
    assert run.calls == ["do a", "do b", "undo b", "undo a"]


@on_every_engine
async def test_a_fault_in_arguments_that_need_the_result_fails_the_inverse(lab, cache):
    queue = await lab.served(cache=cache)
    _, succeeded = await queue.run("LateArguments")
    run = await queue.start("LateArguments", {"do c": rejects})
    await run.until("holding")
    await run.order("dismiss", step="2")
    end = await run.ending()

    assert succeeded.status == "completed"
    assert run.calls == ["do a", "do b", "do c", "undo a"]
    [left] = end.report["outstanding"]
    assert (left["reason"], left["call"]) == ("inverse-failed", "w.count")
    assert left["message"] == "revl: division by zero"


@on_every_engine
async def test_an_oversize_argument_rolls_back_before_its_call(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await queue.run("Large", argument=2_100_000)

    assert cause(end) == "limit"
    assert run.calls == ["do a", "undo a"]


@on_every_engine
@pytest.mark.parametrize("reply", ["seven", 1.5, True, None, 2**53])
async def test_an_ill_typed_reply_rolls_back(lab, cache, reply):
    queue = await lab.served(cache=cache)
    run, end = await queue.run("Sum", {"do b": replies(reply)}, n=1)

    assert cause(end) == "step-failed"
    assert run.calls == ["do a", "do b", "undo b", "undo a"]


@on_every_engine
async def test_a_discarded_reply_is_in_doubt_in_a_later_report(lab, cache):
    queue = await lab.served(cache=cache)
    run, end = await queue.run("Guess", {"do a": [replies("no")], "do b": rejects})

    assert run.calls == ["do a", "do a", "do b", "undo a"]
    assert outstanding(end) == ["in-doubt w.guess a"]


@on_every_engine
@pytest.mark.parametrize(
    ("args", "named"),
    [
        ([], "`n`"),
        ([{"n": 1.5}], "`n`"),
        ([{"n": True}], "`n`"),
        ([{"n": 1, "extra": 1}], "`extra`"),
        ([{"n": 1, "\ud800": 1}], "not a known field"),
        ([7], "object"),
        ([{"n": 1}, {"n": 2}], "one argument"),
    ],
    ids=["missing", "fraction", "boolean", "unknown", "surrogate", "no-object", "two"],
)
async def test_ill_typed_input_fails_before_any_call(lab, cache, args, named):
    if lab.target == "dbos" and named in ("not a known field", "one argument"):
        args, named = [[*args[0].values()]], "object"  # It stores one value, in UTF-8.
    queue = await lab.served(cache=cache)
    run = await queue.start_with("Sum", args)
    end = await run.end()

    assert end.status == "invalid-input"
    assert named in end.message
    assert run.calls == []


async def cancelled_during(queue, call, script=None):
    pause = Pause()
    run = await queue.start("Three", {call: pause, **(script or {})})
    await pause.reached()
    await run.handle.cancel()
    await run.status()  # Once this is answered, the workflow has seen the cancel.
    pause.resume()
    return run, await run.dismissed()


def line_of(text):
    before, _, _ = SAGAS.read_text().partition(text)
    return f"{SAGAS.name}:{len(before.splitlines())}"
