"""Lowering the steps that call, wait or run a sub-saga."""

from functools import cached_property, partial
from typing import assert_never

from revl import ir
from revl.codegen.code import Code, Piece
from revl.codegen.hosts import retry_note
from revl.codegen.statements import Statements
from revl.codegen.uses import use
from revl.flow import Flow, calls_of
from revl.ir import Construct

_METHODS = {
    Construct.EFFECT: "call",
    Construct.EMIT: "call",
    Construct.ATTEMPT: "attempt",
    Construct.BEST_EFFORT: "best_effort",
    Construct.PIVOT: "pivot",
    Construct.WITNESSED: "witnessed",
}


class Calls(Statements):
    flow: Flow
    annotates_waits = False
    """Whether a wait's variable needs its type, since `gives` cannot be spelled."""

    def at(self, node: ir.Node, ordinal: int | None = None) -> None:
        step = str(ordinal) if ordinal else None
        self.line(self.saga("at", [self.place(node)], {"step": step}))

    def mark(self, step: ir.Node, *evaluated: ir.Node) -> None:
        """Note a pure line: for the report if it can abort, or else for readers."""
        self.retry_notes(*evaluated)
        if ir.can_fault(*evaluated) or self.is_charged(*evaluated):
            self.at(step)
        else:
            self.note(step.span.at)

    def is_charged(self, *roots: ir.Node) -> bool:
        measured, fixed = self.work.measured, self.work.fixed
        return bool(measured or fixed) and any(
            part in measured or part in fixed for part in ir.walk(*roots)
        )

    def retry_notes(self, *roots: ir.Node) -> None:
        if self._has_reads:
            calls = [part for part in ir.walk(*roots) if isinstance(part, ir.Call)]
        else:
            steps = (root for root in roots if isinstance(root, ir.Action | ir.OnAbort))
            calls = [call for step in steps for _, call in calls_of(step)]
        notes = [retry_note(c.crossing.name, self.flow.policy(c).retry) for c in calls]
        for text in dict.fromkeys(notes):
            self.note(text)

    @cached_property
    def _has_reads(self) -> bool:
        return self.flow.component.has(ir.Read)

    def perform(self, step: ir.Numbered, call: Code, *, annotate: bool = False) -> None:
        self.retry_notes(step)
        self.at(step, step.ordinal)
        binding = getattr(step, "binding", None)
        self.assign(binding, self.language.awaited(call), annotate=annotate)

    def action(self, step: ir.Action) -> None:
        forward = self.call(step.forward)
        self.perform(
            step, self.saga(_METHODS[step.kind], [forward], self.clauses(step))
        )

    def clauses(self, step: ir.Action) -> dict[str, Piece | None]:
        """How the step is reversed, looked up and remembered."""
        given: dict[str, Piece | None] = {}
        if inverse := step.inverse:
            given[inverse.kind.name.lower()] = self._inverse(step, inverse)
        elif step.no_inverse:
            kind = "undo" if step.kind is Construct.EFFECT else "compensate"
            given[kind] = self.language.literal("none")
        if step.lookup:
            given["lookup"] = self.call(step.lookup.call)
        if step.binding and step.binding in self.flow.component.kept:
            given["keep"] = self.language.literal(step.binding.name)
        return given

    def wait(self, step: ir.Approval | ir.Signal | ir.Sleep) -> None:
        literal = self.language.literal
        match step:
            case ir.Sleep():
                call = self.saga("sleep", [self.duration(step.duration)])
            case ir.Signal():
                within = self.duration(step.duration)
                options = {"within": within, "where": self._where(step.where)}
                name = literal(step.name)
                call = self.saga("signal", [name], options, gives=step.payload)
            case ir.Approval():
                options = {
                    "fields": self.encoded(step.fields) if step.fields else None,
                    "within": self.duration(step.duration) if step.duration else None,
                }
                call = self.saga("approval", [literal(step.gate)], options)
            case _:
                assert_never(step)
        self.perform(step, call, annotate=self.annotates_waits)

    def sub_saga(self, step: ir.SubSaga) -> None:
        args = [Code(self.module.functions[step.component]), self.config_of(step)]
        self.perform(step, self.saga("attempt_run" if step.attempt else "run", args))

    def duration(self, node: ir.Duration) -> Code:
        unit = self.language.duration(node.ms)
        if not node.times:
            return unit
        return self.language.call(use("pure.duration"), self.code(node.times), unit)

    def encoded(self, value: ir.Expression) -> Code:
        codec = self.module.records.codec(value.type)
        return self.language.call(f"{codec}.encode", self.in_context(value))

    def _where(self, where: ir.Where | None) -> Code | None:
        if not where:
            return None
        code = partial(self.code, where.condition)
        return self.short_closure("matches", where.payload, where, code)

    def _inverse(self, step: ir.Action, inverse: ir.Inverse) -> Code:
        if not (result := inverse.result):
            return self.call(inverse.call)
        if step.binding and step.kind is not Construct.WITNESSED:
            self.same_name[result] = self.same_name.get(step.binding, step.binding)

        def arguments() -> Code:
            return self.language.sequence(map(self.in_context, inverse.call.args))

        # The parameter has its own uses, which must not look like a single one.
        own = ir.count_uses(ir.walk(inverse))[result]
        self.uses[result] += own
        late = self.short_closure("inverse_arguments", result, inverse, arguments)
        self.uses[result] -= own
        method = self.language.word("from_result")
        return self.language.call(
            f"{self.crossing(inverse.call.crossing)}.{method}", late
        )
