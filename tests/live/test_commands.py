"""The operator commands, as an operator runs them."""

import re
import socket

import pytest

from tests.support.clients import CLOCK, OPERATING, eventually, refusal, revl, revl_json
from tests.support.lab import HOLDING, cause, outstanding
from tests.support.ledger import Pause, fails, rejects
from tests.support.scenarios import scenario

once = scenario(targets=["temporal-py"])


async def start(lab, saga, script=None, options=CLOCK):
    return await (await lab.served(OPERATING, options)).start(saga, script)


async def lines(lab, *args):
    """Without line numbers, times and run ids."""
    text = re.sub(r"operating.revl:\d+", "PLACE", await revl(lab, *args))
    text = re.sub(r"key [\da-f-]{36}", "key RUN", text)
    return re.sub(r"\d\d-\d\d \d\d:\d\d:\d\d  ", "", text).splitlines()


async def needs(lab, run, *flags):
    runs = await revl_json(lab, "list", *flags)
    return [
        need for each in runs if each["id"] == run.handle.id for need in each["needs"]
    ]


@scenario
async def test_list_and_status_show_the_gate_and_approve_opens_it(lab):
    run = await start(lab, "Gated")
    await run.until("waiting")
    id = run.handle.id

    [need] = await eventually(lambda: needs(lab, run, "--gates", "--saga=Gated"), bool)
    assert await lines(lab, "status", id) == [
        f"Gated {id}: waiting",
        'progress: "booked"',
        'gate: review at PLACE {"cents": 500}',
    ]
    assert "is not open" in await refusal(lab, "approve", id, "reveiw")
    await revl(lab, *need["command"].split()[1:], "--by", "ops")
    assert (await run.end()).result == "ops"


@once
async def test_deny_rolls_back_and_status_gives_the_report_afterwards(lab):
    run = await start(lab, "Gated")
    await run.until("waiting")
    await revl(lab, "deny", run.handle.id, "review", LOGNAME="ops")
    end = await run.end()
    status = await revl_json(lab, "status", run.handle.id)

    assert end.report["cause"]["message"].endswith("denied by ops")
    assert (status["phase"], status["report"]) == ("aborted", end.report)


@once
async def test_signal_reaches_a_wait(lab):
    run = await (await lab.served(options=HOLDING)).start("Webhook")
    await run.until("waiting")
    assert "  signal paid at sagas.revl:" in await revl(lab, "status", run.handle.id)
    await revl(lab, "signal", run.handle.id, "paid", '{"cents": 7}')

    assert (await run.end()).result == [7, -1]


@scenario
async def test_retry_and_dismiss_settle_a_held_run(lab):
    script = {"do c": rejects, "undo b": fails, "undo a": [fails, fails]}
    run = await start(lab, "Three", script)
    await run.until("holding")
    id, twice = run.handle.id, "a retry may apply twice"

    assert (await lines(lab, "status", id))[2:] == [
        "outstanding:",
        '  inverse-failed: w.take("b") at PLACE: the host is down',
        "    key RUN:2:undo",
        '  inverse-failed: w.take("a") at PLACE: the host is down',
        "    key RUN:1:undo",
        "held:",
        f"  step 2: w.take at PLACE (inverse-failed); {twice}",
        f"  step 1: w.take at PLACE (inverse-failed); {twice}",
        "next:",
        f"  revl retry {id} 2",
        f"  revl dismiss {id} 2",
    ]
    assert "changes nothing: the run is held" in await revl(lab, "cancel", id)
    failed = await refusal(lab, "retry", id, "1", "--by", "ops")
    assert "still held" in failed and failed.endswith("the host is down")
    assert "may have applied twice" in await revl(lab, "retry", id, "1", "--by", "ops")
    await revl(
        lab, "dismiss", id, "--all", "--by=ops", "--note", "done\x1b[2J by phone"
    )
    assert outstanding(await run.end()) == ["inverse-failed w.take b"]
    text = await lines(lab, "status", id)
    assert r"  dismiss w.take at PLACE by ops (dismissed): done\x1b[2J by phone" in text


@scenario
async def test_resolve_lets_a_run_go_on_after_commit_and_a_cancel_does_not(lab):
    pause = Pause(then=fails)
    run = await start(lab, "Committed", {"do b": pause})
    await pause.reached()
    id = run.handle.id
    assert "changes nothing: the run is past its" in await revl(lab, "cancel", id)
    pause.resume()

    [need] = await eventually(lambda: needs(lab, run, "--saga=Committed"), bool)
    assert need["command"] == f"revl resolve {id} 2 --applied"
    await revl(lab, *need["command"].split()[1:], "41", "--by", "ops")

    assert (await run.end()).result == 41


@once
async def test_a_pivot_that_did_not_apply_rolls_back(lab):
    run = await start(lab, "Pivoted", {"do b": fails})
    await run.until("holding")

    [record] = await revl_json(lab, "resolve", run.handle.id, "2", "--not-applied")

    assert record["outcome"] == "not-applied"
    assert (outstanding(await run.end()), run.world) == ([], [])


@once
async def test_status_says_what_is_retried_and_until_when(lab):
    run = await start(lab, "Local", {"do c": rejects, "undo a": fails})
    await run.until("holding")

    text = await revl(lab, "status", run.handle.id)
    await run.dismissed()

    assert re.search(r"step 1: w.unlock at .*; retried until it succeeds", text)


@scenario
async def test_the_timeline_has_each_call_as_run_prints_it(lab):
    queued = await start(lab, "Pivoted", {"do c": [fails]})
    local = await start(lab, "LocalLater", {"do d": rejects})
    await queued.end()
    await local.end()

    first = await lines(lab, "status", queued.handle.id, "--timeline")
    second = await revl_json(lab, "status", local.handle.id, "--timeline")

    assert first[1:] == [
        "timeline (UTC):",
        '  PLACE  do    w.put("a")',
        '  PLACE  do    w.count("b", 7) -> 7',
        '  PLACE  do    w.book("c"), attempt 2',
    ]
    *calls, sink = second["timeline"]
    assert [(each["call"], each["ending"]) for each in calls] == [
        *((call, "ok") for call in ("w.put", "w.lock", "w.lock")),
        ("w.lock", "rejected"),
        *((call, "ok") for call in ("w.unlock", "w.unlock", "w.take")),
    ]
    places = [each["at"] for each in calls]
    assert (len(set(places[:4])), places[4:]) == (4, places[2::-1])
    assert sink["verb"] == "sink"


@once
async def test_cancel_rolls_back_and_a_second_is_refused(lab):
    call = Pause()
    run = await start(lab, "Three", {"do b": call})
    await call.reached()
    await revl(lab, "cancel", run.handle.id)
    call.resume()

    assert (cause(await run.end()), run.world) == ("cancelled", [])
    assert "has already ended" in await refusal(lab, "cancel", run.handle.id)


@once
async def test_a_run_that_holds_for_a_lookup_can_be_cancelled(lab):
    run = await start(lab, "Asking", {"do a": fails, "w.found": fails})
    await run.until("holding")

    assert "cancel requested" in await revl(lab, "cancel", run.handle.id)
    await run.order("resolve", step="1", applied=True)

    assert ((await run.end()).status, run.calls[-1]) == ("cancelled", "undo a")


@scenario
async def test_list_tells_a_terminated_saga_from_another_workflow(lab):
    pause = Pause()
    sagas = [await start(lab, "Resting"), await start(lab, "Three", {"do b": pause})]
    other = await lab.queue().start("NotASaga")
    await sagas[0].until("waiting")
    await pause.reached()
    for run in (other, *sagas):
        await run.handle.terminate()
    pause.resume()

    def has_both(runs):
        stopped = {r["id"] for r in runs if r["needs"][0]["kind"] == "terminated"}
        return stopped >= {run.handle.id for run in sagas}

    runs = await eventually(lambda: revl_json(lab, "list", "--residue"), has_both)

    assert other.handle.id not in {each["id"] for each in runs}


@once
async def test_an_unknown_id_or_namespace_gets_one_line(lab):
    assert "no workflow `nobody`" in await refusal(lab, "status", "nobody")
    assert "`elsewhere`" in await refusal(
        lab, "cancel", "x", "--namespace", "elsewhere"
    )


@once
async def test_an_unreachable_server_gets_one_line(lab):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        line = await refusal(lab, "status", "x", "--address", address)

    assert f"cannot reach Temporal at {address}" in line


@once
async def test_with_no_worker_a_decision_gets_one_line_and_a_cancel_works(lab):
    queue = lab.queue()
    run = await queue.start("Gated")

    assert queue.name in await refusal(lab, "approve", run.handle.id, "review")
    assert "cancel requested" in await revl(lab, "cancel", run.handle.id)


@once
async def test_a_profile_supplies_what_the_flags_do_not(lab):
    file = lab.folder() / "temporal.toml"
    file.write_text('[profile.staging]\nnamespace = "from-profile"\n')
    settings = {"TEMPORAL_CONFIG_FILE": str(file)}
    command = ("status", "x", "--profile")

    assert "`from-profile`" in await refusal(lab, *command, "staging", **settings)
    assert "stagign" in await refusal(lab, *command, "stagign", **settings)


@once
@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("signal x paid paid", "quotes"),
        ("signal x paid NaN", "quotes"),
        ("retry x", "give `ID STEP`"),
        ("dismiss --all", "give `ID STEP`"),
        ("resolve x 2", "--not-applied"),
        ("list --saga a'b", "the name of a component"),
        ("list --target grove", "has no engine"),
    ],
)
async def test_a_wrong_call_gets_advice(lab, words, advice):
    assert advice in await revl(lab, *words.split(), status=2)
