"""Which bindings are read, and where."""

from collections import Counter
from collections.abc import Sequence

from revl import ir


class Liveness:
    def __init__(self, component: ir.Component) -> None:
        self._all = ir.count_uses(component.nodes)
        self.uses: Counter[ir.Binding] = self._all.copy()
        """How often each binding is read. Its own step's inverse does not count,
        since that gets the result as a parameter."""
        for action in component.actions:
            if action.inverse and (result := action.inverse.result):
                self.uses[result] -= ir.count_uses(ir.walk(action.inverse))[result]

    def used_after(self, branch: Sequence[ir.Step]) -> list[ir.Binding]:
        """What a parallel branch binds for the steps after its group."""
        inside = ir.count_uses(ir.walk(*branch))
        bound = ir.bindings_of(branch)
        return [binding for binding in bound if self._all[binding] > inside[binding]]
