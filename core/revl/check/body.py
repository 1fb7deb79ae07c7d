"""Checks one body: the dispatch, the depth limit, and the passes of inference."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from revl import ir, limits
from revl.check.context import Context, Place
from revl.check.declarations.catalogue import Catalogue
from revl.check.expressions import calls, names, operations, values
from revl.check.statements.control import ends_early
from revl.check.statements.dispatch import statement
from revl.check.types.inference import Inference
from revl.source import Span
from revl.syntax import tree

T = TypeVar("T")

_MAX_EXTRA_PASSES = 4
"""Each settles the types that depend on those of the one before."""

_EXPRESSIONS: dict[type, Callable[[Context, Any, ir.Type | None], ir.Expression]] = {
    tree.Name: names.name,
    tree.Field: names.field,
    tree.Call: calls.call,
    tree.Operation: operations.operation,
    tree.Literal: values.literal,
    tree.Template: values.template,
    tree.ListOf: values.list_of,
    tree.RecordOf: values.record_of,
    tree.Conditional: values.conditional,
    tree.Match: values.match,
    tree.Block: values.block,
    tree.Foreign: values.foreign,
}


def check_body(catalogue: Catalogue, place: Place, build: Callable[[Context], T]) -> T:
    inference, found = Inference(catalogue.repeats), catalogue.problems.found
    earlier_problems = len(found)

    def one_pass() -> T:
        return build(
            _Body(catalogue, place._replace(names=place.names.new_child()), inference)
        )

    built = one_pass()
    if not inference.has_open_types:
        return built
    for _ in range(_MAX_EXTRA_PASSES):
        if not inference.needs_another_pass():
            break
        one_pass()
    del found[earlier_problems:]
    inference.is_learning = False
    return one_pass()


class _Body(Context):
    def infer(
        self, written: tree.Expression, hint: ir.Type | None = None
    ) -> ir.Expression:
        self._descend(written.span)
        hint = hint and self.inference.resolve(hint)
        value = _EXPRESSIONS[type(written)](self, written, hint)
        if notes := self.catalogue.notes:
            notes.places[written.span] = self.place
            notes.types[written.span] = self.inference.resolve(value.type)
            notes.wanted[written.span] = hint
        if self.inference.has_open_types or not isinstance(value, ir.Name | ir.Field):
            self.catalogue.types.check_size(value.type, written.span)
        self.depth -= 1
        return value

    def steps(self, statements: Sequence[tree.Statement]) -> tuple[ir.Step, ...]:
        steps: list[ir.Step] = []
        has_left = has_warned = False
        for written in statements:
            self._descend(written.span)
            if notes := self.catalogue.notes:
                notes.places[written.span] = self.place
            numbers = self.ordinal, self.site
            checked = statement(self, written)
            self.depth -= 1
            if not has_left:
                steps += checked
                has_left = ends_early(checked)
                continue
            self.ordinal, self.site = numbers
            if not has_warned:
                has_warned = True
                message = "this is never reached, so it is left out"
                self.problems.warn(
                    "unreachable", written.span, message, "remove it, or move it up"
                )
        return tuple(steps)

    def _descend(self, span: Span) -> None:
        self.depth += 1
        self.deepest = max(self.deepest, self.depth)
        if self.depth > limits.EXPRESSION_DEPTH:
            raise limits.too_deep(span)
