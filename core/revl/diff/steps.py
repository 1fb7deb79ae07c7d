"""Reduces the parts of a single step to terms: its calls, timer and result."""

from functools import partial

from revl import ir
from revl.diff import paths
from revl.diff.expressions import Evaluator
from revl.diff.paths import Aspect, Faults
from revl.diff.terms import NOTHING, Term


class StepTerms(Evaluator):
    def _action(self, step: ir.Action) -> None:
        forward, inverse = step.forward.crossing.name, step.inverse
        aspects = {
            paths.ARGUMENTS: self.arguments(step.forward),
            paths.INVERSE: NOTHING,
            paths.INVERSE_ARGUMENTS: NOTHING,
            paths.REPORTING: self.terms.of(("none", step.no_inverse is None)),
            paths.LOOKUP: NOTHING,
        }
        late = None
        if inverse:
            if inverse.result:
                self.values[inverse.result] = self.terms.of("own result")
                late = self.recorder.aside(partial(self.arguments, inverse.call))
                arguments = self.terms.of("late", late.value, late.faults.all)
            else:
                arguments = self.arguments(inverse.call)
            head = (inverse.kind, inverse.call.crossing.name)
            aspects[paths.INVERSE] = self.terms.of(head, span=inverse.span)
            aspects[paths.INVERSE_ARGUMENTS] = arguments
        if step.lookup:
            asked = step.lookup.call
            aspects[paths.LOOKUP] = self.terms.of(
                ("lookup", asked.crossing.name), self.arguments(asked), span=asked.span
            )

        # `effect` and `emit` differ for the checker alone.
        kind = ir.Construct.EMIT if step.kind is ir.Construct.EFFECT else step.kind
        manner = "" if kind is ir.Construct.EMIT else f"the {kind} "
        name = f"{manner}`{forward}`"
        reply = self.recorder.event((kind, forward), name, step.span, aspects)
        self._bind(step.binding, reply)
        if late and late.events:
            self.recorder.splice(late, f"the inverse of {name}", step.span)

    def _accepted(self, wait: ir.Signal) -> Term:
        shape = self.terms.shape(wait.payload)
        if not wait.where:
            return shape
        self.values[wait.where.payload] = self.terms.of("payload")
        test = self.recorder.aside(partial(self.placed, wait.where.condition))
        return self.terms.of("where", test.value, test.faults.all, shape)

    def _bind(self, binding: ir.Binding | None, value: Term) -> None:
        if binding:
            if binding.mutable:
                value = self.recorder.store("var", value, span=binding.span)
            self.values[binding] = value
            self.kept[binding] = self._kept(value)

    def _kept(self, value: Term) -> Term:
        moment = self.recorder.latest, self.recorder.path.faults.all
        return self.terms.of("bound", value, *moment)

    def _timer(self, duration: ir.Duration | None) -> dict[Aspect, Term]:
        times = self.placed(duration.times) if duration and duration.times else NOTHING
        length = self.terms.of(("duration", duration and duration.ms))
        if times is not NOTHING:
            self.recorder.may_fault(
                Faults(all=self.terms.of("too long", times, length))
            )
        return {
            paths.TIMER: self.terms.of(("timer", duration is not None)),
            paths.TIMES: times,
            paths.DURATION: length,
        }

    def _result(self, value: ir.Expression | None) -> dict[Aspect, Term]:
        return {paths.RESULT: self._encoded(value)}

    def _encoded(self, value: ir.Expression | None) -> Term:
        shape = self.terms.shape(value.type if value else None)
        return self.terms.of("encoded", self.placed(value), shape)
