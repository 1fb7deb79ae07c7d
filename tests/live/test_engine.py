"""The engine behind `revl run` and `revl verify`, beyond running calls."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from temporalio.client import WorkflowExecutionStatus

import revl
from revl.engine import Session
from tests.support.lab import cause, outstanding
from tests.support.ledger import Ledger, Pause, fails, loses_its_reply
from tests.support.scenarios import scenario

SOURCE = """
service World { emission fn put(name: Str)  emission fn take(name: Str) }
component Patient requires w: World -> Int {
  deadline 7d
  emit w.put("a") compensate w.take("a")
  sleep 1d
  let paid = await signal paid: Int within 1d
  let review = await approval[review] { paid: paid } within 1d
  return paid ?? -1
}
component Plain requires w: World { emit w.put("a") compensate w.take("a") }
"""


class World(Ledger):
    """Sees each wait through, but for the kind at which it does `otherwise`."""

    def __init__(self, script=None, **otherwise):
        super().__init__(script)
        self.waits, self._otherwise = [], otherwise

    async def answer(self, request, run):
        return await super().answer(request)

    async def attend(self, wait, run):
        self.waits.append(wait)
        if wait.kind in self._otherwise:
            await self._otherwise[wait.kind](run, wait)
        elif wait.kind == "approval":
            await run.decide(wait, approve=True, by="ops", note="")
        elif wait.kind == "signal":
            await run.signal(wait.name, 7)
        else:
            await run.expire(wait)

    async def operate(self, hold, run):
        await run.dismiss(hold, by="ops")


@asynccontextmanager
async def running(lab, *, tamper=None, **options):
    program, target = revl.compile_source(SOURCE), revl.load_target(lab.target)

    def emit(extra):
        folder = lab.folder()
        revl.emit(program, lab.target, folder, options | dict(extra))
        if tamper:
            tamper(folder)
        return folder

    session = Session(
        program=program,
        options=target.options(options),
        emit=emit,
        address=lab.server.address,
        short_timeouts=True,
    )
    async with target.engine(session) as engine:
        yield lambda name, world, config={}: engine.run(
            program.newest[name], config, world
        )


def edit(folder, name, old, new):
    file = folder / "runtime" / "temporal" / name
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


async def shared(lab):
    return await lab.keep(running(lab, residue="hold"))


@scenario
async def test_each_wait_is_shown_to_the_world_once(lab):
    run, world = await lab.once(shared), World()
    end = await run("Patient", world)

    assert (end.status, end.result) == ("completed", 7)
    assert [(wait.kind, wait.step, wait.name, wait.fields) for wait in world.waits] == [
        ("sleep", "2", None, None),
        ("signal", "3", "paid", None),
        ("approval", "4", "review", {"paid": 7}),
    ]


@scenario
@pytest.mark.parametrize(
    ("act", "status", "kind"),
    [
        (lambda run, wait: run.expire(wait), "aborted", "expired"),
        (lambda run, wait: run.pass_deadline(), "aborted", "deadline"),
        (lambda run, wait: run.cancel(), "cancelled", "cancelled"),
    ],
    ids=["expire", "deadline", "cancel"],
)
async def test_the_world_can_end_a_wait_of_days(lab, act, status, kind):
    run, world = await lab.once(shared), World(approval=act)
    end = await run("Patient", world)

    assert (end.status, cause(end), world.reports) == (status, kind, [end.report])


@scenario
async def test_silence_times_out_in_seconds(lab):
    run = await lab.once(shared)
    end = await asyncio.wait_for(run("Plain", World({"do a": loses_its_reply})), 40)

    assert outstanding(end) == ["in-doubt w.put a"]


@scenario
async def test_a_held_run_ends_with_its_report(lab):
    run = await lab.once(shared)
    end = await run("Plain", World({"do a": fails, "undo a": fails}))

    assert (end.status, outstanding(end)) == ("aborted", ["inverse-failed w.take a"])


@scenario
async def test_bad_input_is_an_outcome(lab):
    run = await lab.once(shared)

    assert (await run("Plain", World(), {"x": 1})).status == "invalid-input"


@scenario
async def test_an_error_of_the_worlds_own_reaches_the_caller(lab):
    run = await lab.once(shared)
    with pytest.raises(ZeroDivisionError):
        await run("Patient", World(sleep=lambda run, wait: 1 / 0))


@scenario
async def test_an_interrupted_run_is_not_left_open_on_the_users_server(lab):
    run, call = await lab.once(shared), Pause()
    world = World({"do a": call})
    task = asyncio.create_task(run("Plain", world))
    await call.reached()
    task.cancel()
    await asyncio.wait([task])

    run_id, _, _ = world.requests[0].step_id.partition(":")
    query = f"RunId = '{run_id}' AND ExecutionStatus != 'Running'"
    while not (found := [each async for each in lab.client.list_workflows(query)]):
        await asyncio.sleep(0.2)
    assert found[0].status == WorkflowExecutionStatus.TERMINATED


@scenario(targets=["temporal-py"])
@pytest.mark.parametrize(
    ("bug", "message"),
    [
        ("raise KeyError('planted')", "its task fails: 'planted'"),
        ("await asyncio.Event().wait()", "no call or wait pending"),
    ],
    ids=["raises", "hangs"],
)
async def test_a_stuck_workflow_is_broken_and_does_not_hang_the_engine(
    lab, bug, message
):
    def plant(folder):
        edit(folder, "workflow.py", "return end.result", bug)

    async with running(lab, tamper=plant) as run:
        end = await run("Plain", World())

    assert end.status == "broken"
    assert message in end.message


@scenario(targets=["temporal-py"])
async def test_a_worker_that_dies_breaks_its_runs_with_its_last_words(lab):
    def plant(folder):
        crash = "print('planted', flush=True); __import__('os')._exit(1)"
        edit(folder, "hosting.py", "return running.reply()", crash)

    async with running(lab, tamper=plant) as run:
        end = await run("Plain", World())

    assert end.status == "broken"
    assert "planted" in end.message
