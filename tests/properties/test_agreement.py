"""The interpreter, emitted Python and emitted TypeScript do the same with any program.

REVL_PROPERTY_EXPRESSIONS and REVL_PROPERTY_SAGAS set how many cases run, and
REVL_PROPERTY_SEED which ones.
"""

import asyncio
import json
import os
from functools import cache

import pytest

from revl import ir
from revl.model import Interpreter
from tests.properties import batches
from tests.properties.world import ScriptedWorld
from tests.support.targets import complaints, engine_for

EXPRESSIONS = int(os.environ.get("REVL_PROPERTY_EXPRESSIONS", "160"))
SAGAS = int(os.environ.get("REVL_PROPERTY_SAGAS", "20"))


@cache
def generated():
    cases = batches.expression_cases(EXPRESSIONS) + batches.saga_cases(
        SAGAS, every_form=True
    )
    return cases, batches.compiled(cases)


async def observe(engine, component, config):
    """All that the engines must agree on, which leaves out free text and timing."""
    world = ScriptedWorld()
    outcome = await engine.run(component, config, world)
    assert outcome.status != "broken", (component.name, outcome.message)
    calls = [(r.step, r.direction, r.call, r.args) for r in world.requests]
    nodes = component.reached(ir.Node)
    is_concurrent = any(n.construct.startswith("parallel") for n in nodes)
    # What is left after the first pass of a drain is retried side by side.
    is_concurrent |= any(report["phase"] == "holding" for report in world.reports)
    return {
        "status": outcome.status,
        "result": exact(outcome.result),
        "report": outcome.report and without_free_text(outcome.report),
        "sink": [without_free_text(report) for report in world.reports[-1:]],
        "progress": exact(outcome.progress),
        "waits": sorted(world.waits),
        "calls": sorted(calls) if is_concurrent else calls,
    }


def exact(value):
    """In Python `True == 1`, which the wire must not be excused for."""
    match value:
        case dict():
            return {key: exact(inner) for key, inner in value.items()}
        case list():
            return [exact(inner) for inner in value]
        case bool():
            return ("Bool", value)
        case int():
            # JSON has one kind of number, so a large Float may arrive without a point.
            return float(value)
    return value


def without_free_text(report):
    report = json.loads(json.dumps(report).replace(report["run"], "RUN"))
    orders = sorted((o["step"], o["outcome"]) for o in report.get("operator", ()))
    cause = report["cause"]
    if cause["kind"] not in ("fail", "fault"):
        cause = cause | {"message": None}
    outstanding = [entry | {"message": None} for entry in report["outstanding"]]
    if report["phase"] == "completed":
        cause = None
    return report | {
        "id": None,
        "cause": cause,
        "outstanding": outstanding,
        "operator": orders,
    }


async def observe_all(engine):
    cases, program = generated()
    pairs = zip(program.components, cases, strict=True)
    return await asyncio.gather(*(observe(engine, c, case.config) for c, case in pairs))


@pytest.mark.slow
def test_the_cases_use_every_builtin():
    _, program = generated()
    nodes = ir.walk(*program.components, *program.functions)
    assert {n.builtin.name for n in nodes if isinstance(n, ir.Apply)} == {*ir.BUILTINS}


@pytest.mark.parametrize("name", ["temporal-py", "temporal-ts"])
async def test_emitted_code_agrees_with_the_interpreter(name, temporal_server):
    cases, program = generated()
    expected = await observe_all(Interpreter())
    async with engine_for(name, program, temporal_server) as engine:
        actual = await observe_all(engine)

    disagreements = [
        f"{case.source}\ninput: {case.config!a}\n"
        + "".join(
            f"interpreter's {key}: {want[key]!a}\n{name}'s {key}: {got[key]!a}\n"
            for key in want
            if want[key] != got[key]
        )
        for case, want, got in zip(cases, expected, actual, strict=True)
        if want != got
    ]
    assert not disagreements, "\n".join(sorted(disagreements, key=len))
    assert {"completed", "aborted"} <= {each["status"] for each in actual}


@pytest.mark.parametrize("name", ["temporal-py", "temporal-ts"])
@pytest.mark.slow
def test_emitted_code_passes_its_checkers(name, tmp_path):
    assert complaints(name, tmp_path, cases=generated()[1]) == ""
