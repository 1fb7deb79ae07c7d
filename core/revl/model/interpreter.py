"""A run from its input to its outcome."""

from contextlib import suppress

import attrs

from revl import ir
from revl.engine import Outcome, World
from revl.flow import Policy
from revl.ir import Json
from revl.model import wire
from revl.model.branch import Branch
from revl.model.builtins import Fault
from revl.model.drain import Drain
from revl.model.report import outstanding, report, tell_sink
from revl.model.stack import STUCK, entries
from revl.model.state import CANCELLED, Cause, ObservedSchedule, RunState, Stop
from revl.model.steps import StepRunner
from revl.model.work import Meter

DEFAULT_POLICY = Policy()


class Interpreter:
    """An `Engine` on virtual time."""

    def __init__(self, policy: Policy = DEFAULT_POLICY) -> None:
        self.policy = policy

    async def run(
        self,
        component: ir.Component,
        config: Json,
        world: World,
        observed: ObservedSchedule | None = None,
    ) -> Outcome:
        state = RunState(component, world, self.policy, observed)
        root = state.root
        try:
            root.names[component.config] = wire.decode_input(component, config)
        except wire.TypeMismatch as mismatch:
            return Outcome(status="invalid-input", message=str(mismatch))
        runner = StepRunner(Branch(state), root, root.names, root.stack)
        if component.id:
            try:
                await runner.value(component.id)
            except Fault as fault:
                message = f"cannot compute the `id`: {fault}"
                return Outcome(status="invalid-input", message=message)
            runner.meter = state.meter = Meter(component)
        result = None

        async def body(runner: StepRunner) -> None:
            nonlocal result
            if component.deadline:
                state.deadline_ms = await runner.duration_ms(component.deadline)
            value = await runner.result_of(component.body)
            if component.result != ir.UNIT:
                result = wire.encode(component.result, value)
            if wire.is_over(limit := self.policy.payload_limit, result):
                message = f"the result is over {limit} bytes"
                raise Stop(Cause("limit", None, runner.at, message))
            runner.checkpoint()

        if await runner.finishes(body):
            await _complete(runner.branch)
            outcome = Outcome(status="completed", result=result)
        elif root.causes:
            outcome = await _roll_back(runner)
        else:
            message = "a parallel branch stopped, although nothing had stopped the run"
            outcome = Outcome(status="broken", message=message)
        return attrs.evolve(
            outcome,
            run_id=state.run_id,
            recorded=state.recorded,
            progress=state.progress,
        )


async def _complete(branch: Branch) -> None:
    """Only `finally` calls run. The sink hears nothing of a run with no trouble."""
    state = branch.state
    drain = Drain(branch, state.root.stack, has_aborted=False)
    await drain.one_pass()
    cause = state.held_for
    for item in outstanding(state, state.root.stack, has_aborted=False):
        cause = Cause("step-failed", item["call"], item["at"], item["message"])
    if cause:
        await drain.finish(cause)
        await tell_sink(state, report(state, "completed", cause))


async def _roll_back(runner: StepRunner) -> Outcome:
    state, root = runner.state, runner.state.root
    cause = state.first_of(root.causes)
    state.note_abort(root, cause)
    drain = Drain(runner.branch, root.stack, has_aborted=True)
    await drain.one_pass()
    await drain.finish(cause)
    result = None
    if handler := state.component.on_compensated:
        runner.meter = Meter(state.component)
        with suppress(Fault):
            result = wire.encode(handler.value.type, await runner.value(handler.value))
    is_clean = not any(entry.state in STUCK for entry in entries(root.stack))
    is_cancelled = cause == CANCELLED and is_clean and not state.unfinished
    final = report(state, "cancelled" if is_cancelled else "aborted", cause, result)
    await tell_sink(state, final)
    return Outcome(
        status=final["phase"], result=result, report=final, message=cause.message
    )
