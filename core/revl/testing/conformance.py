"""Holding a target to the contract: it refuses each saga of a kit, or runs it right."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from revl import ir
from revl.compiler import compile_file
from revl.engine import CrashingEngine
from revl.targets.hooks import Lack
from revl.testing import trials
from revl.testing.sweeps import require_ok, sweep_program, target_of
from revl.verify.judging.results import Sweep
from revl.verify.running.backend import Backend
from revl.verify.running.event_loop import run_to_end

KIT = Path(__file__).with_name("conformance.revl")


class Conformance(NamedTuple):
    """Each is by the name of a component of the kit."""

    verified: dict[str, Sweep]
    refused: dict[str, set[str]]
    """The constructs that the target does not map."""


def assert_conforms(
    target: object,
    *,
    options: Mapping[str, str] | None = None,
    address: str | None = None,
    crashes: bool = True,
) -> Conformance:
    """`target` is an installed target's name, or a plugin. It needs an engine.

    `crashes=False` is for an engine whose worker cannot be killed.
    """
    __tracebackhide__ = True
    chosen, options = target_of(target), options or {}
    parsed = chosen.options(options)
    kit = compile_file(str(KIT))

    def only(*components: ir.Component) -> ir.Program:
        return ir.Program(source=kit.source, components=components)

    refused = {
        saga.full_name: {str(refusal.construct) for refusal in refusals}
        for saga in kit.components
        if (refusals := chosen.refusals(only(saga), parsed))
    }
    program = only(*(saga for saga in kit.components if saga.full_name not in refused))
    if not program.components:
        raise AssertionError(f"{chosen.name} refuses every saga of the kit: {refused}")
    if chosen.render(program, parsed) != chosen.render(program, parsed):
        raise AssertionError(f"{chosen.name} renders one program in two ways")
    backend = Backend(program, chosen, options, address)
    problems, is_untried = run_to_end(lambda: _trials(backend, crashes))
    if problems:
        raise AssertionError("\n".join(problems))
    sweeps = sweep_program(backend, None, None)
    require_ok(sweeps)
    if is_untried:
        raise AssertionError(
            f"the engine of {chosen.name} has no `crash()`: add it, as in "
            "`revl.engine.CrashingEngine`, or pass `crashes=False`"
        )
    verified = {each.subject.component.full_name: each for each in sweeps}
    return Conformance(verified, refused)


async def _trials(backend: Backend, crashes: bool) -> tuple[list[str], bool]:
    """What went wrong, and whether crashes were wanted and could not be tried."""
    sagas = {saga.full_name: saga for saga in backend.program.components}
    first = backend.program.components[0]
    limits, problems = backend.declared_limits(first), []
    # An engine with no reports could not say what a crash has left in doubt.
    crashes = crashes and not limits.lacks(Lack.REPORTS)
    async with backend.engine(backend.program, short_timeouts=True) as engine:
        if not limits.lacks(Lack.TYPE_CHECKS):
            problems += await trials.bad_input(engine, first)
            if "Validated" in sagas:
                problems += await trials.bad_reply(engine, sagas["Validated"])
        if crashes and isinstance(engine, CrashingEngine):
            return problems + await trials.crashes(engine, sagas), False
    return problems, crashes
