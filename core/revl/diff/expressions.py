"""Evaluates expressions to terms. A name stands for the term that it was bound to."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import TypeVar, assert_never

from revl import ir
from revl.diff import paths
from revl.diff.paths import Faults, Path
from revl.diff.recorder import Recorder
from revl.diff.terms import NOTHING, Term, Terms

Body = TypeVar("Body")

_ONLY_OVERFLOW = frozenset({"Int.+", "Int.-", "Int.*", "Int.-x"})
_DIVISIONS = ("Int.%", "Int.mod", "Int.div_", "Int.checked_div_")


class Evaluator(ABC):
    def __init__(self, terms: Terms, functions: dict[ir.Function, Path]) -> None:
        self.terms = terms
        self.functions = functions
        self.recorder = Recorder(terms)
        self.values: dict[ir.Binding, Term] = {}
        self.members: dict[tuple[ir.Binding, str], Term] = {}
        """The fields of `config`, so that using one does not depend on the others."""
        self.kept: dict[ir.Binding, Term] = {}
        """Each binding with the moment from which `on compensated` sees it."""
        self.loop_depth = 0
        self.caller = NOTHING
        """The `run` step that is being traced, if any."""

    @abstractmethod
    def steps(self, body: Sequence[ir.Step]) -> Term: ...

    def each(self, expressions: Iterable[ir.Expression]) -> list[Term]:
        return [self.value(expression) for expression in expressions]

    def value(self, node: ir.Expression | None) -> Term:
        if node is None:
            return NOTHING
        term = partial(self.terms.of, span=node.span)
        match node:
            case ir.Literal():
                return term(("literal", repr(node.value)))
            case ir.Name():
                bound = self.values[node.binding]
                if node.binding.mutable:
                    return term("load", self.recorder.path.store, bound)
                return bound
            case ir.Kept():
                store = self.recorder.path.store if node.binding.mutable else NOTHING
                return term(("kept", node.of_inverse), self.kept[node.binding], store)
            case ir.Field(target=ir.Name(binding=binding), name=name) if (
                binding,
                name,
            ) in self.members:
                return self.members[binding, name]
            case ir.Field():
                return term((node.construct, node.name), self.value(node.target))
            case ir.Template():
                pieces = (
                    term(("text", each)) if isinstance(each, str) else self.value(each)
                    for each in node.pieces
                )
                return term(node.construct, *pieces)
            case ir.ListOf():
                return term(node.construct, *self.each(node.items))
            case ir.RecordOf():
                base = self.value(node.base)
                fields = {name: self.value(value) for name, value in node.fields}
                names = sorted(fields)
                return term(("record", *names), base, *(fields[n] for n in names))
            case ir.CaseOf():
                return term((node.construct, node.name), self.value(node.payload))
            case ir.Some():
                return term(node.construct, self.value(node.value))
            case ir.Apply():
                applied = term(("apply", node.builtin.name), *self.each(node.args))
                if node.builtin.can_fault:
                    likely = NOTHING if _can_only_overflow(node) else applied
                    self.recorder.may_fault(Faults(applied, likely))
                return applied
            case ir.ShortCircuit():
                right = {node.operator: node.right}
                name = f"the `{node.operator}`"
                return self.choose(name, node.left, right, self.value)
            case ir.Conditional():
                arms = {True: node.then, False: node.otherwise}
                return self.choose("the `if`", node.condition, arms, self.value)
            case ir.Match():
                return self.match(node.subject, node.arms, self.value)
            case ir.Block():
                outer = self.recorder.path.store
                self.steps(node.body)
                value = self.value(node.value)
                self.recorder.path.store = outer
                return value
            case ir.Invoke():
                args, callee = self.each(node.args), self.functions[node.function]
                self.recorder.may_fault_within("invoke", args, [callee.faults])
                return term("invoke", callee.store, *args)
            case ir.Read():
                name = node.call.crossing.name
                aspects = {paths.ARGUMENTS: self.arguments(node.call)}
                return self.recorder.event(
                    ("read", name), f"the read `{name}`", node.span, aspects
                )
            case ir.Recorded(kind=ir.Construct.UUID):
                return term((node.kind, node.site, self.loop_depth), self.caller)
            case ir.Recorded():
                is_clock = node.kind is ir.Construct.NOW
                return term(node.kind, self.recorder.latest if is_clock else NOTHING)
            case ir.UnmappedExpression():
                raise AssertionError("the gate refuses it first")
            case _:
                assert_never(node)

    def arguments(self, call: ir.Call) -> Term:
        shapes = (self.terms.shape(param.type) for param in call.crossing.params)
        return self.terms.of("call", *self.each(call.args), *shapes, span=call.span)

    def choose(
        self,
        name: str,
        subject: ir.Expression,
        arms: dict[bool, Body] | dict[ir.Construct, Body],
        run: Callable[[Body], Term],
    ) -> Term:
        runs: dict[Hashable, Callable[[], Term]]
        runs = {label: partial(run, arm) for label, arm in arms.items()}
        return self.recorder.fork(name, subject.span, self.placed(subject), runs)

    def match(
        self,
        subject: ir.Expression,
        arms: Sequence[tuple[ir.Pattern, Body]],
        run: Callable[[Body], Term],
    ) -> Term:
        matched = self.placed(subject)
        runs: dict[Hashable, Callable[[], Term]] = {}
        for pattern, arm in arms:
            if pattern.binding:
                payload = self.terms.of(("payload", pattern.label), matched)
                self.values[pattern.binding] = payload
            runs[pattern.label] = partial(run, arm)
        return self.recorder.fork("the `match`", subject.span, matched, runs)

    def placed(self, node: ir.Expression | None) -> Term:
        """Its value, tied to where it is used: a name's is where it was bound."""
        return self.terms.of("use", self.value(node), span=node.span if node else None)


def _can_only_overflow(node: ir.Apply) -> bool:
    if node.builtin.name.startswith(_DIVISIONS):
        divisor = node.args[1]
        return isinstance(divisor, ir.Literal) and divisor.value != 0
    return node.builtin.name in _ONLY_OVERFLOW
