"""Any legal name or string comes through intact on every target."""

import asyncio

import pytest

import revl
from tests.support.targets import TARGETS, complaints, each_target, engine_for
from tests.targets.awkward import FILES

ON_GROVE = ("wire", "types")
"""The other files need functions, cases or templates."""


def files_for(target):
    return ON_GROVE if target == "grove" else tuple(FILES)


def program_of(file):
    declarations, sagas = FILES[file]
    return revl.compile_source("\n".join([declarations, *(s.source for s in sagas)]))


class Echo:
    def __init__(self):
        self.calls = []

    async def answer(self, request, run):
        self.calls.append((request.call, request.args))
        if request.call == "stop.now":
            raise RuntimeError("stopped")
        return request.args[0]

    async def record_residue(self, report):
        pass


@each_target
@pytest.mark.slow
def test_the_output_passes_its_checkers(target, tmp_path):
    programs = {f"of_{file}": program_of(file) for file in files_for(target)}

    assert complaints(target, tmp_path, **programs) == ""


@pytest.mark.parametrize(
    ("target", "file"),
    [(target, file) for target in (None, *TARGETS) for file in files_for(target)],
)
async def test_names_and_strings_reach_the_hosts_as_written(
    target, file, temporal_server
):
    program, sagas = program_of(file), FILES[file][1]

    async def run(engine, component, saga):
        world = Echo()
        outcome = await engine.run(component, saga.config or {}, world)
        return saga.name, (world.calls, outcome.result)

    async with engine_for(target, program, temporal_server) as engine:
        pairs = zip(program.components, sagas, strict=True)
        seen = dict(await asyncio.gather(*(run(engine, *pair) for pair in pairs)))

    assert seen == {saga.name: (saga.calls, saga.result) for saga in sagas}
