"""Pure code stops at the same unit of work on every engine, and the run rolls back."""

import asyncio

import pytest

import revl
from revl import ir
from revl.model import work
from revl.model.interpreter import Interpreter
from tests.support.targets import ON_TEMPORAL, engine_for
from tests.targets.heavy import SOURCE

TEXT = " ".join(f"{n}{'é😀' * 40}" for n in range(12))
RUNAWAYS = {"Heavy": {"n": 60_000}} | {
    name: {} for name in ("Doubling", "Nesting", "Tried", "Branching")
}


class World:
    def __init__(self):
        self.calls = []

    async def answer(self, request, run):
        self.calls.append(request.call)

    async def record_residue(self, report):
        pass


async def run(engine, program, name, config):
    world = World()
    outcome = await engine.run(program.newest[name], config, world)
    cause = outcome.report["cause"]["kind"] if outcome.report else outcome.status
    return cause, world.calls, outcome.result


@pytest.fixture(scope="module")
def program():
    return revl.compile_source(SOURCE)


@pytest.fixture(scope="module", params=[None, *ON_TEMPORAL])
async def engine(request, program, temporal_server):
    async with engine_for(request.param, program, temporal_server) as engine:
        yield engine


async def units_left(program, name, config):
    """After a run on the interpreter."""
    meters, start = [], work.Meter.__init__
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            work.Meter, "__init__", lambda *a: meters.append(a[0]) or start(*a)
        )
        assert (await run(Interpreter(), program, name, config))[0] == "completed"
    return meters[0].left


async def test_the_last_unit_is_allowed_and_the_next_is_not(program, engine):
    def config(last):
        return {"text": TEXT, "rest": [100_000, 98, last]}

    left = await units_left(program, "Exact", config(0))

    assert (await run(engine, program, "Exact", config(left)))[0] == "completed"
    assert (await run(engine, program, "Exact", config(left + 1)))[0] == "limit"


async def test_runaway_code_is_rolled_back(program, engine):
    ends = {name: await run(engine, program, name, c) for name, c in RUNAWAYS.items()}

    assert ends == dict.fromkeys(RUNAWAYS, ("limit", ["s.pay", "s.refund"], None))


async def test_runs_on_one_worker_do_not_share_a_total(program, engine):
    runs = [run(engine, program, "Heavy", {"n": 3_500}) for _ in range(2)]

    assert [each[2] for each in await asyncio.gather(*runs)] == [3_500, 3_500]


async def test_push_and_set_in_a_loop_are_linear(program, engine):
    """If each made a copy, this would be some hundred times over the limit."""
    assert (await run(engine, program, "Filling", {"n": 40_000}))[2] == 80_000
    assert ir.WORK_LIMIT < 40_000**2 // 100
