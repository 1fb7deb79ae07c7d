"""Runs a component on symbols, down every path, to list the events that it has."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import assert_never

from revl import ir
from revl.diff import paths
from revl.diff.paths import Event, Faults, Path
from revl.diff.steps import StepTerms
from revl.diff.terms import NOTHING, Term, Terms


def trace_functions(program: ir.Program, terms: Terms) -> dict[ir.Function, Path]:
    """What each function returns and where it faults, in terms of its parameters."""
    traced: dict[ir.Function, Path] = {}
    for function in program.functions:
        tracer = _Tracer(terms, traced, in_function=True)
        for place, param in enumerate(function.params):
            tracer.values[param] = terms.of(("parameter", place))
        tracer.steps(function.body)
        traced[function] = tracer.recorder.path
    return traced


def trace(
    component: ir.Component,
    terms: Terms,
    functions: dict[ir.Function, Path],
    redefaulted: Collection[str] = (),
) -> list[Event]:
    """The config fields in `redefaulted` count as values of their own."""
    tracer = _create_tracer(component, terms, functions, redefaulted)
    tracer.run(component)
    return tracer.recorder.path.events


def trace_id(
    component: ir.Component, terms: Terms, functions: dict[ir.Function, Path]
) -> Term:
    return _create_tracer(component, terms, functions, ()).value(component.id)


def _create_tracer(
    component: ir.Component,
    terms: Terms,
    functions: dict[ir.Function, Path],
    redefaulted: Collection[str],
) -> "_Tracer":
    tracer = _Tracer(terms, functions, in_function=False)
    fields = {
        field.name: terms.of(
            ("config", field.name, field.name in redefaulted), span=field.span
        )
        for field in component.config_fields
    }
    tracer.configure(component, fields)
    return tracer


class _Tracer(StepTerms):
    def __init__(
        self, terms: Terms, functions: dict[ir.Function, Path], *, in_function: bool
    ) -> None:
        super().__init__(terms, functions)
        self._in_function = in_function
        self._outcomes: list[Term] | None = None
        """In a callee, each value and `fail` message that its caller may be given."""

    def run(self, component: ir.Component) -> None:
        if (deadline := component.deadline) and deadline.times:
            aspects = {paths.TIMES: self._timer(deadline)[paths.TIMES]}
            self.recorder.event(
                "deadline", "the computed deadline", deadline.span, aspects
            )
        result, span = self._until_the_end(component)
        self.recorder.event("finish", "the end", span, self._result(result))

        handler = component.on_compensated
        value = handler.value if handler else None
        path = self.recorder.aside(partial(self._encoded, value))
        outcome = self.terms.of("handler", path.value, path.faults.all)
        self.recorder.event(
            "compensated",
            "`on compensated`",
            (handler or component).span,
            {paths.RESULT: outcome},
        )

    def _until_the_end(
        self, component: ir.Component
    ) -> tuple[ir.Expression | None, ir.Span]:
        """A last `return` only gives a value to the end that the run has anyway."""
        body, result, span = component.body, None, component.span
        if body and isinstance(last := body[-1], ir.Return):
            body, result, span = body[:-1], last.value, last.span
        self.steps(body)
        return result, span

    def steps(self, body: Sequence[ir.Step]) -> Term:
        for step in body:
            self._step(step)
        return NOTHING

    def _step(self, step: ir.Step) -> None:
        recorder, span = self.recorder, step.span
        event = partial(recorder.event, span=span)
        match step:
            case ir.Action():
                self._action(step)
            case ir.OnAbort():
                call = {
                    paths.INVERSE: self.terms.of(step.call.crossing.name, span=span),
                    paths.INVERSE_ARGUMENTS: self.arguments(step.call),
                }
                event("on abort", "`on abort`", aspects=call)
            case ir.SubSaga():
                self._bind(step.binding, self._sub_saga(step))
            case ir.Progress():
                self.value(step.value)
            case ir.Commit():
                event("commit", "`commit`")
            case ir.Fail():
                message = self.placed(step.message)
                event("fail", "`fail`", aspects={paths.MESSAGE: message})
                if self._outcomes is not None:
                    self._outcomes.append(self.terms.of("fail", message))
            case ir.Parallel():
                event(("parallel", len(step.branches)), "the `parallel` group")
                for branch in step.branches:
                    path = recorder.aside(partial(self.steps, branch))
                    recorder.splice(path, "a branch", span)
                    recorder.path.store = path.store
            case ir.For():
                self._bind(step.binding, self._loop(step))
            case ir.Approval():
                aspects = {paths.FIELDS: self._encoded(step.fields)}
                aspects |= self._timer(step.duration)
                name = f"the gate `{step.gate}`"
                decision = event(("gate", step.gate), name, aspects=aspects)
                self._bind(step.binding, decision)
            case ir.Signal():
                aspects = self._timer(step.duration)
                aspects[paths.PAYLOAD] = self._accepted(step)
                name = f"the wait for `{step.name}`"
                payload = event(("signal", step.name), name, aspects=aspects)
                self._bind(step.binding, payload)
            case ir.Sleep():
                event("sleep", "`sleep`", aspects=self._timer(step.duration))
            case ir.Let():
                self._bind(step.binding, self.value(step.value))
            case ir.Assign():
                value, variable = self.value(step.value), self.values[step.binding]
                recorder.store("assign", value, variable, span=span)
                earlier = self.kept[step.binding]
                self.kept[step.binding] = self._kept(
                    self.terms.of("last", recorder.path.store, earlier)
                )
            case ir.Try():
                value = self.value(step.value)
                recorder.store("try", value, span=span)
                self._bind(step.binding, self.terms.of(("payload", "Ok"), value))
            case ir.If():
                arms = {True: step.then, False: step.otherwise}
                self.choose("the `if`", step.condition, arms, self.steps)
            case ir.Switch():
                self.match(step.subject, step.arms, self.steps)
            case ir.Jump():
                recorder.store(step.kind, span=span)
                if not self._in_function:
                    event(step.kind, f"`{step.kind}`")
            case ir.Return() if self._in_function:
                recorder.store("return", self.value(step.value), span=span)
            case ir.Return() if self._outcomes is not None:
                self._outcomes.append(self.placed(step.value))
                event("return", "`return`", aspects={paths.RESULT: NOTHING})
            case ir.Return():
                event("return", "`return`", aspects=self._result(step.value))
            case ir.Assert():
                check = self.terms.of("assert", self.value(step.condition), span=span)
                recorder.may_fault(Faults(check, check))
            case ir.Unmapped():
                raise AssertionError("the gate refuses it first")
            case _:
                assert_never(step)

    def _sub_saga(self, step: ir.SubSaga) -> Term:
        """Trace the callee in place. Its name is in no history, so it may change."""
        callee, recorder, config = step.component, self.recorder, step.config
        if isinstance(config, ir.RecordOf) and not config.base:
            given = {name: self.placed(value) for name, value in config.fields}
        else:
            whole = self.placed(config)
            names = (field.name for field in callee.config_fields)
            given = {name: self.terms.of(("field", name), whole) for name in names}
        self.configure(callee, given)

        name = f"the `{'attempt ' * step.attempt}run` of `{callee.full_name}`"
        start = recorder.event(("run", step.attempt), name, step.span)
        outer = self.caller, self._outcomes, recorder.within, recorder.path.store
        outcomes: list[Term] = []
        self.caller, self._outcomes = start, outcomes
        recorder.within = f" in `{callee.full_name}`, run at {step.span.at}{outer[2]}"
        recorder.path.store = NOTHING
        result = self.placed(self._until_the_end(callee)[0])
        self.caller, self._outcomes, recorder.within, recorder.path.store = outer
        end = recorder.event("end", f"the end of {name}", step.span, closes=True)

        failures = [each for each in outcomes if each.head == "fail"]
        if self._outcomes is not None and not step.attempt:
            self._outcomes += failures
        seen = (each for each in outcomes if step.attempt or each.head != "fail")
        return self.terms.of("outcome", result, *seen, end)

    def configure(self, component: ir.Component, fields: dict[str, Term]) -> None:
        config = component.config
        self.members |= {(config, name): term for name, term in fields.items()}
        names = sorted(fields)
        self.values[config] = self.terms.of(
            ("config", *names), *(fields[n] for n in names)
        )

    def _loop(self, step: ir.For) -> Term:
        def iteration() -> Term:
            self.loop_depth += 1
            self.steps(step.body)
            value = self.value(step.yields)
            self.loop_depth -= 1
            return value

        items = self.placed(step.items)
        self.values[step.item] = self.terms.of(("item", self.loop_depth), items)
        return self.recorder.loop(step.span, items, step.limit, iteration)
