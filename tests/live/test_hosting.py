"""Who may host a saga's calls: the other language or a plain SDK worker."""

import asyncio
from collections.abc import Sequence

import pytest
from temporalio import activity
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError
from temporalio.worker import Worker

from revl.engine import Rejected, Request
from revl.plugin import RevlError
from tests.support.lab import cause, outstanding
from tests.support.ledger import Pause, fails, loses_its_reply, rejects, replies
from tests.support.scenarios import scenario

INT_MIN = "-9223372036854775808"


async def hosted_by_the_other_language(lab):
    [other] = lab.peers
    queue = lab.queue()
    await lab.keep(lab.worker(queue, serve="workflows"))
    await lab.keep(other.worker(queue, serve="activities"))
    return queue


@scenario
async def test_values_cross_between_the_languages_intact(lab):
    queue = await lab.once(hosted_by_the_other_language)
    text = 'é"\\\n\U0001f600'
    _, number = await queue.run("Sum", n=INT_MIN, more=1)
    _, texts = await queue.run("Fan", items=[text, "__proto__"])

    assert number.result == "-9223372036854775807"
    assert texts.result == [text, "__proto__"]


@scenario
@pytest.mark.parametrize(
    ("component", "behaviour", "kind", "left"),
    [
        ("Keyed", rejects, "rejected", []),
        ("Keyed", [fails, rejects], "step-failed", ["in-doubt w.book b"]),
        ("Rushed", loses_its_reply, "step-failed", ["in-doubt w.rush b"]),
    ],
    ids=["rejected", "rejected-late", "timed-out"],
)
async def test_failures_cross_between_the_languages(
    lab, component, behaviour, kind, left
):
    queue = await lab.once(hosted_by_the_other_language)
    run, end = await queue.run(component, {"do b": behaviour})

    assert (cause(end), outstanding(end)) == (kind, left)
    assert (run.world, run.reports) == ([], [end.report])


async def hosted_by_plain_activities(lab):
    """Activities that know nothing of revl, and no residue sink."""
    queue = lab.queue()

    @activity.defn(dynamic=True)
    async def plain(raw: Sequence[RawValue]):
        info = activity.info()
        if not info.activity_type.startswith("w."):
            raise ApplicationError("no such activity", type="NotFoundError")
        step, _, direction = info.activity_id.partition(":")
        request = Request(
            call=info.activity_type,
            args=activity.payload_converter().from_payloads([r.payload for r in raw]),
            step=step,
            direction=direction,
            attempt=info.attempt,
            step_id=step,
        )
        try:
            return await queue.answer(info.workflow_id, request)
        except Rejected as rejection:
            raise ApplicationError(str(rejection), type="Rejected") from None

    await lab.keep(lab.worker(queue, serve="workflows"))
    await lab.keep(Worker(lab.client, task_queue=queue.name, activities=[plain]))
    return queue


@scenario
async def test_plain_activities_can_host_a_saga(lab):
    queue = await lab.once(hosted_by_plain_activities)
    _, end = await queue.run("Sum", {"do b": replies("41")}, n=0, more=1)

    assert end.result == 42


@scenario
async def test_a_call_that_no_worker_knows_aborts(lab):
    queue = await lab.once(hosted_by_plain_activities)
    _, end = await queue.run("Shout")

    assert (cause(end), outstanding(end)) == ("step-failed", ["in-doubt shout hi"])


@scenario
async def test_a_plain_rejection_counts_only_on_a_call_with_one_attempt(lab):
    queue = await lab.once(hosted_by_plain_activities)
    once, rejected = await queue.run("Three", {"do b": rejects})
    keyed, doubted = await queue.run("Keyed", {"do b": rejects})

    assert (cause(rejected), once.calls) == ("rejected", ["do a", "do b", "undo a"])
    assert keyed.calls == ["do a", "do b", "undo b", "undo a"]
    assert outstanding(doubted) == ["in-doubt w.book b"]


@scenario
@pytest.mark.parametrize(
    "reply",
    ["seven", 2**53, float("nan"), b"bytes", None],
    ids=["text", "unsafe", "nan", "binary", "none"],
)
async def test_the_workflow_checks_what_a_plain_activity_replies(lab, reply):
    queue = await lab.once(hosted_by_plain_activities)
    run, end = await queue.run("Sum", {"do b": replies(reply)}, n=0)

    assert (cause(end), run.world) == ("step-failed", [])


@scenario
async def test_a_plain_activity_that_times_out_or_says_too_much_is_reversed(lab):
    queue = await lab.once(hosted_by_plain_activities)
    (_, silent), (_, huge) = await asyncio.gather(
        queue.run("Rushed", {"do b": Pause()}),
        queue.run("Large", {"do a": replies("x" * 2_200_000)}),
    )

    assert outstanding(silent) == ["in-doubt w.rush b"]
    assert (cause(huge), outstanding(huge)) == ("limit", ["in-doubt w.fetch a"])


@scenario
async def test_a_worker_names_its_missing_host_functions_and_does_not_start(lab):
    with pytest.raises(RevlError, match=r"(?s)w\.take.*w\.unbook"):
        async with lab.worker(lab.queue(), omit=("w.take", "w.unbook")):
            pass


@scenario
async def test_a_call_cut_off_by_a_worker_that_shuts_down_is_in_doubt(lab):
    """A worker of the user's own gives its calls no time to finish, by default."""
    queue, call = lab.queue(), Pause()
    async with lab.worker(queue, serve="workflows"):
        async with lab.worker(queue, serve="activities") as worker:
            run = await queue.start("Three", {"do b": call})
            await call.reached()
            worker.terminate()
            await worker.wait()
        async with lab.worker(queue, serve="activities"):
            end = await run.end()

    assert run.calls == ["do a", "do b", "undo b", "undo a"]
    assert outstanding(end) == ["in-doubt w.put b"]
