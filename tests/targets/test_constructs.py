"""Every construct, on every target, passes that target's checker or is refused."""

import asyncio

import pytest

import revl
from revl import ir
from revl.targets.gate import uses_outside
from tests.support.targets import TARGETS, complaints, each_target, engine_for, refusals
from tests.targets.cases import CASES, PRELUDE, REPLIES

FIRST_LINE = PRELUDE.count("\n") + 1


def program_of(*constructs):
    sources = (CASES[each].source(f"C{n}") for n, each in enumerate(constructs))
    names = [f"C{n}" for n in range(len(constructs))]
    return revl.compile_source(PRELUDE + "".join(sources), components=names)


def mapped_by(target):
    return [each for each in CASES if not refusals(target, program_of(each))]


class Recorder:
    def __init__(self):
        self.calls = []

    async def answer(self, request, run):
        self.calls.append((request.step, request.call, request.args))
        return REPLIES.get(request.call)

    async def attend(self, wait, run):
        if wait.kind == "approval":
            await run.decide(wait, approve=True, by="ops", note="")
        else:
            await run.expire(wait)

    async def record_residue(self, report):
        pass


def test_every_construct_and_builtin_has_a_case():
    assert CASES.keys() == {*ir.Construct, *ir.BUILTINS}


def test_every_builtin_is_classified_as_deterministic():
    assert [name for name, each in ir.BUILTINS.items() if not each.deterministic] == []


@pytest.mark.parametrize("construct", CASES)
def test_a_target_that_does_not_list_a_construct_refuses_its_line(construct):
    program = program_of(construct)
    everything_else = frozenset(CASES) - {construct}

    assert construct in [
        use.construct for use in uses_outside(program, everything_else)
    ]
    for target in TARGETS:
        found = refusals(target, program)
        assert found or construct in revl.load_target(target).allowlist
        assert all(refusal.span.line >= FIRST_LINE for refusal in found)


@each_target
def test_a_target_maps_all_that_it_lists(target):
    program = program_of(*mapped_by(target))

    listed = revl.load_target(target).allowlist
    assert [each for each in listed if not uses_outside(program, listed - {each})] == []


@each_target
@pytest.mark.slow
def test_what_a_target_maps_passes_its_checkers(target, tmp_path):
    assert complaints(target, tmp_path, sagas=program_of(*mapped_by(target))) == ""


@each_target
async def test_what_a_target_maps_runs_as_on_the_interpreter(target, temporal_server):
    constructs = mapped_by(target)
    program = program_of(*constructs)

    async def run(engine, component, construct):
        world = Recorder()
        outcome = await engine.run(component, CASES[construct].config, world)
        return construct, (outcome.status, outcome.result, sorted(world.calls))

    async def run_all(where):
        async with engine_for(where, program, temporal_server) as engine:
            pairs = zip(program.components, constructs, strict=True)
            return dict(await asyncio.gather(*(run(engine, *pair) for pair in pairs)))

    assert await run_all(target) == await run_all(None)
