"""Which effects a later abort would leave with nothing to reverse them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from revl import ir
from revl.flow.structure import commits
from revl.flow.triggers import evaluated_first, reads_in, triggers


class Stranded(NamedTuple):
    """An emission that nothing reverses, although the run can still abort."""

    step: ir.Action | ir.SubSaga
    emission: ir.Action
    """The step itself, or one that stands when its callee returns."""
    later: ir.Node
    """The first step or read after it that can abort."""


class Stranding:
    """Looks at the steps before the commit. After it, a run finishes or says so."""

    def __init__(self) -> None:
        self._first: dict[ir.Node, ir.Node | None] = {}
        self._standing: dict[ir.Component, ir.Action | None] = {}

    def later_aborts(self, component: ir.Component) -> dict[ir.Node, ir.Node]:
        """By action or `run`, the first step or read after it that can abort."""
        body = component.body
        end = next((n for n, step in enumerate(body) if commits(step)), len(body))
        return dict(self._visit(body[:end], self._first_abort(body[end : end + 1]), {}))

    def _visit(
        self,
        body: Sequence[ir.Step],
        later: ir.Node | None,
        after_jump: dict[ir.Construct, ir.Node | None],
    ) -> Iterator[tuple[ir.Node, ir.Node]]:
        for step in reversed(body):
            if isinstance(step, ir.Return):
                later = None
            elif isinstance(step, ir.Jump):
                later = after_jump.get(step.kind)
            elif isinstance(step, ir.Action | ir.SubSaga):
                if later:
                    yield step, later
            elif isinstance(step, ir.For):
                again = later or self._first_abort(step.body) or _in_yield(step)
                jumps = {ir.Construct.BREAK: later, ir.Construct.CONTINUE: again}
                yield from self._visit(step.body, again, jumps)
            elif isinstance(step, ir.Parallel):
                firsts = ((b, self._first_abort(b)) for b in step.branches)
                aborting = [(b, node) for b, node in firsts if node][:2]
                for branch in step.branches:
                    sibling = next((n for b, n in aborting if b is not branch), None)
                    yield from self._visit(branch, later or sibling, {})
            else:
                for inner in ir.children(step).bodies:
                    yield from self._visit(inner, later, after_jump)
            later = self._first_abort([step]) or later

    def left_by(self, step: ir.Node) -> ir.Action | None:
        """An emission with no inverse that stands once this step has succeeded."""
        if isinstance(step, ir.Action):
            is_covered = step.inverse or step.no_inverse
            return (
                step if step.forward.crossing.is_emission and not is_covered else None
            )
        if not isinstance(step, ir.SubSaga):
            return None
        if step.component not in self._standing:
            left = filter(None, map(self.left_by, step.component.nodes))
            self._standing[step.component] = next(left, None)
        return self._standing[step.component]

    def _first_abort(self, body: Sequence[ir.Step]) -> ir.Node | None:
        for step in body:
            if step not in self._first:
                self._first[step] = self._first_abort_in(step)
            if found := self._first[step]:
                return found
        return None

    def _first_abort_in(self, step: ir.Step) -> ir.Node | None:
        if triggers(step, can_be_cancelled=True):
            return step
        if reads := reads_in(*evaluated_first(step)):
            return reads[0]
        if isinstance(step, ir.SubSaga):
            return step if self._first_abort(step.component.body) else None
        nested = filter(None, map(self._first_abort, ir.children(step).bodies))
        return next(nested, _in_yield(step) if isinstance(step, ir.For) else None)


def _in_yield(loop: ir.For) -> ir.Node | None:
    if loop.yields and (ir.reads(loop.yields) or ir.can_fault(loop.yields)):
        return loop.yields
    return None
