"""The fault sweep: plan on the interpreter, then run each scenario and judge it."""

import asyncio
from collections.abc import Callable, Sequence

import attrs

from revl import flow, ir
from revl.engine import Engine
from revl.targets.hooks import Lack
from revl.verify.cases.failures import INTERRUPTIONS, Failure, Scenario
from revl.verify.cases.plan import Plan
from revl.verify.judging import agreement
from revl.verify.judging.host_checks import host_problems, missed_failure
from revl.verify.judging.people import need_for_a_person
from revl.verify.judging.promise import UNREPORTED, judge
from revl.verify.judging.results import Case, Sweep
from revl.verify.running.backend import Backend
from revl.verify.running.long_timers import with_long_timers
from revl.verify.running.subject import Subject, Trial

MAX_OPEN_CASES = 24
PATIENCE_SECONDS = 90

Progress = Callable[[int, int], None]
"""Takes how many runs are over, and how many are planned so far."""


async def sweep(
    backend: Backend,
    subjects: Sequence[Subject],
    progress: Progress = lambda done, total: None,
) -> list[Sweep]:
    tally = _Tally(progress, runs_per_case=2 if backend.target else 1)
    sweeps = [await _on_interpreter(backend, subject, tally) for subject in subjects]
    if not backend.target:
        return sweeps
    async with backend.engine(
        with_long_timers(backend.program), short_timeouts=True
    ) as engine:
        return await _EngineSweep(backend, engine, tally).repeat(sweeps)


class _Tally:
    def __init__(self, progress: Progress, runs_per_case: int) -> None:
        self._progress, self._runs_per_case = progress, runs_per_case
        self._done = self._total = 0

    def plan(self, cases: int) -> None:
        self._total += cases * self._runs_per_case

    def advance(self) -> None:
        self._done += 1
        self._progress(self._done, self._total)


async def _on_interpreter(backend: Backend, subject: Subject, tally: _Tally) -> Sweep:
    plan, cases = Plan(subject.sites, probes_hosts=subject.holder is not None), []
    wave: list[Scenario] = [()]
    while wave:
        tally.plan(len(wave))
        for scenario in wave:
            trial = await subject.trial(backend.interpreter, scenario)
            plan.learn(trial)
            case = await _judged(
                subject, trial, trial.report, backend.interpreter.policy
            )
            breaches = (*case.breaches, *missed_failure(trial))
            cases.append(
                attrs.evolve(
                    case, breaches=breaches, needs_person=need_for_a_person(trial)
                )
            )
            tally.advance()
        wave = plan.next_wave()
    return Sweep(
        subject=subject,
        target=backend.target.name if backend.target else None,
        cases=tuple(cases),
        unreached=tuple(plan.unreached()),
        limits=(),
    )


async def _judged(
    subject: Subject, trial: Trial, report: ir.Json, policy: flow.Policy
) -> Case:
    left, breaches = judge(trial, report, policy)
    return Case(
        scenario=trial.world.scenario,
        status=trial.outcome.status,
        cause=trial.report["cause"]["kind"] if trial.report else None,
        left=tuple(left),
        breaches=(*breaches, *await host_problems(subject, trial)),
    )


class _EngineSweep:
    def __init__(self, backend: Backend, engine: Engine, tally: _Tally) -> None:
        self._backend, self._engine, self._tally = backend, engine, tally
        components = backend.program.components
        self._declared = {saga: backend.declared_limits(saga) for saga in components}

    async def repeat(self, sweeps: Sequence[Sweep]) -> list[Sweep]:
        """Put the engine through the scenarios of the interpreter's sweeps."""
        # The user's hosts have one world between them, so their cases take turns.
        is_shared = any(each.subject.holder is not None for each in sweeps)
        cases = [list(each.cases) for each in sweeps]
        pending = (
            (each.subject, found, index)
            for each, found in zip(sweeps, cases, strict=True)
            for index in range(len(found))
        )

        async def lane() -> None:
            for subject, found, index in pending:
                found[index] = await self._case(subject, found[index])
                self._tally.advance()

        count = 1 if is_shared else MAX_OPEN_CASES
        lanes = [asyncio.create_task(lane()) for _ in range(count)]
        try:
            over, _ = await asyncio.wait(lanes, return_when=asyncio.FIRST_EXCEPTION)
            await asyncio.gather(*over)
        finally:
            for task in lanes:
                task.cancel()
            await asyncio.gather(*lanes, return_exceptions=True)

        return [
            attrs.evolve(
                each,
                cases=await self._confirmed(each.subject, found),
                limits=self._declared[each.subject.component].limits,
            )
            for each, found in zip(sweeps, cases, strict=True)
        ]

    async def _confirmed(self, subject: Subject, cases: list[Case]) -> tuple[Case, ...]:
        """On a busy machine a short timeout can strike a call that was answered.

        That makes a difference from the interpreter, but never breaks the promise. So
        a mere difference gets a second run, alone, unless the sweep has failed anyway.
        """
        has_failed = any(case.breaches for case in cases)
        for index, case in enumerate(cases):
            if case.differences and not has_failed:
                again = await self._case(subject, case)
                cases[index] = attrs.evolve(again, was_repeated=True)
                has_failed = bool(again.problems)
        return tuple(cases)

    async def _case(self, subject: Subject, planned: Case) -> Case:
        scenario, interpreter = planned.scenario, self._backend.interpreter
        declared = self._declared[subject.component]
        if lack := declared.obstacle(scenario):
            return Case(scenario=scenario, limits=(lack,))
        theirs = await subject.trial(self._engine, scenario, PATIENCE_SECONDS)
        ours, touched = await agreement.reference(
            subject, interpreter, declared, theirs
        )
        # The first release did not ask an engine to doubt a call that merely failed.
        is_excused = not theirs.world.engine_holds and any(
            injection.failure is Failure.LANDS_LATE for injection in scenario
        )
        has_reports = not (declared.lacks(Lack.REPORTS) or is_excused)
        # With no report of its own, an engine may leave only what ours would name.
        report = (theirs if has_reports else ours).report
        case = await _judged(subject, theirs, report, interpreter.policy)
        differences = [*agreement.protocol_breaches(theirs)]
        if case.status != "broken" and not self._hears_late(subject, scenario):
            of_reports = has_reports and theirs.world.engine_holds and not touched
            differences += agreement.differences(theirs, ours, of_reports=of_reports)
        if case.left and not has_reports:
            touched.add(Lack.REPORTS)
            unnamed = tuple(left._replace(reason=UNREPORTED) for left in case.left)
            case = attrs.evolve(case, left=unnamed)
        return attrs.evolve(
            case,
            differences=tuple(differences),
            limits=tuple(sorted(touched)),
            needs_person=planned.needs_person,
        )

    def _hears_late(self, subject: Subject, scenario: Scenario) -> bool:
        """A run learns of a cancel during a local call only when its group is over."""
        dispatch = self._backend.interpreter.policy.dispatch
        saga = flow.of(subject.component, dispatch)
        places = (
            saga.find(injection.step or "")
            for injection in scenario
            if injection.failure in (*INTERRUPTIONS, Failure.LATE_DUPLICATE)
            and not injection.suffix
        )
        return any(owner.group(node) for owner, node in filter(None, places))
