"""Particular to DBOS: lost and rival workers, deploys, and DBOS's own cancel."""

import asyncio
import json
import sys

import pytest

from revl_dbos.engine import ending
from tests.support.crashes import crash, crashed
from tests.support.finishing import FINISHING, QUICK_CLOCK, held, served
from tests.support.lab import SAGAS, cause, outstanding
from tests.support.ledger import Pause, commits_then_fails, fails, rejects
from tests.support.scenarios import on_dbos


async def cancel(handle):
    await handle.cancel()


CRASHES = {
    "unkeyed": ("Read", "do a", {}, {}),
    "keyed": ("Charge", "do b", {}, {}),
    "rejected": ("Charge", "do b", {}, {"do b": rejects}),
    "unkeyed-inverse": ("Read", "undo a", {"do b": rejects}, {}),
    "keyed-inverse": ("Charge", "undo b", {"do c": rejects}, {}),
    "fenced": ("Fenced", "do b", {}, {}),
    "cancelled": ("Charge", "do a", {}, {"meanwhile": cancel}),
    "pivot": ("Wire", "do wire", {}, {}),
}
AFTER_THE_CRASH = {
    "unkeyed": (["undo a"], "aborted", ["in-doubt w.put a"]),
    "keyed": (["do b", "do c"], "completed", None),
    "rejected": (["do b", "undo b", "undo a"], "aborted", ["in-doubt w.book b"]),
    "unkeyed-inverse": ([], "aborted", ["inverse-failed w.take a"]),
    "keyed-inverse": (["undo b", "undo a"], "aborted", []),
    "fenced": (["do b"], "completed", None),
    "cancelled": (["do a", "undo a"], "cancelled", []),
    "pivot": (["undo lock"], "aborted", ["in-doubt w.send wire", "held w.take charge"]),
}


async def crash_all(lab):
    return await crash(lab, QUICK_CLOCK, True, CRASHES, FINISHING)


@on_dbos
@pytest.mark.parametrize("case", CRASHES)
async def test_after_kill_9_only_what_is_repeatable_is_called_again(lab, case):
    _, rerun, end = await crashed(lab, crash_all, case=case)

    left = end.report and outstanding(end)
    assert (rerun, end.status, left) == AFTER_THE_CRASH[case]


@on_dbos
async def test_branches_keep_their_own_results_and_a_gate_stays_open(lab):
    queue, last = lab.queue(), Pause()
    pauses = {f"do {item}": Pause() for item in "abc"}
    async with lab.worker(queue) as worker:
        gated = await queue.start("Gated")
        fan = await queue.start("Fan", pauses | {"do d": last}, items=list("abcd"))
        await gated.until("waiting")
        for item in "cab":
            await pauses[f"do {item}"].reached()
            pauses[f"do {item}"].resume()
        await fan.until(
            lambda s: [i["state"] for i in s["standing"]].count("applied") == 3
        )
        await last.reached()
        worker.terminate()
        last.resume()
        await worker.wait()
    assert (await gated.status())["gate"]["gate"] == "review"  # With no worker.
    async with lab.worker(queue):
        await gated.decide(True)
        assert (await gated.end()).result == "ops/"
        assert (await fan.end()).result == list("abcd")


@on_dbos
async def test_a_worker_that_stops_leaves_its_next_call_to_the_next_worker(lab):
    queue, call = lab.queue(), Pause()
    async with lab.worker(queue) as worker:
        run = await queue.start("Three", {"do a": call})
        await call.reached()
        worker.terminate()
        await run.handle.signal("unknown", None)  # The stop has come in by now.
        call.resume()
        assert await worker.wait() == 0
    assert run.calls == ["do a"]
    async with lab.worker(queue):
        end = await run.end()

    assert (end.status, run.calls) == ("completed", ["do a", "do b", "do c"])


@on_dbos
async def test_a_worker_whose_run_was_taken_over_makes_no_further_call(lab):
    queue, call, drain = lab.queue(), Pause(), Pause()
    async with lab.worker(queue):
        run = await queue.start("Three", {"do b": call, "undo a": drain})
        await call.reached()
        async with lab.worker(queue):
            await drain.reached()
            call.resume()
            while "answered do b" not in run.events:
                await asyncio.sleep(0.05)
            drain.resume()
            end = await run.end()

    assert run.calls == ["do a", "do b", "undo b", "undo a"]
    assert outstanding(end) == ["in-doubt w.put b"]


@on_dbos
async def test_a_run_outlives_a_deploy_and_waits_out_one_that_cannot_replay_it(lab):
    def edited(before, after):
        source = lab.folder() / SAGAS.name
        head, name, rest = SAGAS.read_text().partition("component Gated ")
        source.write_text(head + name + rest.replace(before, after, 1))
        return source

    queue = lab.queue()
    async with lab.worker(queue):
        run = await queue.start("Gated")
        await run.until("waiting")
    async with lab.worker(queue, edited('w.put("a")', 'w.send("a")')) as worker:
        assert await worker.wait() == 1  # The driver exits where a worker only logs.
    assert (await run.status())["phase"] == "waiting"
    async with lab.worker(queue, edited("within 1h", "within 2h")):
        await run.decide(True)
        end = await run.end()

    assert (end.status, run.calls) == ("completed", ["do a", "do b"])


async def by_dbos(lab, method, *args):
    return await lab.client.call(getattr(lab.client.dbos, method), *args)


@on_dbos
async def test_a_run_that_dbos_cancelled_is_recovered_once_and_never_resumed(lab):
    queue, call = await served(lab), Pause(committed=True)
    run = await queue.start("Read", {"do b": call})
    await call.reached()
    await by_dbos(lab, "cancel_workflow", run.handle.id)
    status = await run.status()
    end = await ending(await run.handle.link.recover())
    again = await ending(await run.handle.link.recover())

    assert status["phase"] == "terminated"
    assert [item["state"] for item in status["standing"]] == ["calling", "applied"]
    assert (cause(end), outstanding(end)) == ("terminated", ["in-doubt w.put b"])
    assert (again, run.world) == (end, [])
    await by_dbos(lab, "resume_workflow", run.handle.id)
    assert "`revl recover`" in (await run.ending()).message
    assert run.calls == ["do a", "read b", "do b", "undo b", "undo a"]


@on_dbos
async def test_a_fork_makes_no_call(lab):
    run, _ = await (await served(lab)).run("Charge")
    fork = await by_dbos(lab, "fork_workflow", run.handle.id, 1)
    output = await lab.client.call(fork.get_result)

    assert output["phase"] == "invalid-input"
    assert run.calls == ["do a", "do b", "do c"]


async def command(lab, *words):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "revl", *words),
        *("--target", "dbos", "--database", lab.client.url),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    return (await process.communicate())[0].decode()


@on_dbos
async def test_the_commands_find_show_and_settle_a_held_run(lab):
    script = {"do b": commits_then_fails, "undo a": [fails]}
    run = await (await served(lab)).start("Read", script)
    id = run.handle.id
    assert held(await run.until("holding")) == ["inverse w.take"]

    listed = await command(lab, "list", "--held", "--saga", "Read")
    timeline = await command(lab, "status", id, "--timeline")
    await command(lab, "retry", id, "--all", "--by", "ops")
    end = await run.end()
    residue = await command(lab, "list", "--residue", "--format", "json")

    assert f"revl retry {id}" in listed
    password = lab.client.url.partition("revl:")[2].partition("@")[0]
    assert not password or password not in listed
    assert 'w.take("a")' in timeline and "the host is down" in timeline
    assert (outstanding(end), run.world) == (["in-doubt w.put b"], [])
    assert id in json.dumps(json.loads(residue))
