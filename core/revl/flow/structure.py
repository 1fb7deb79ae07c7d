"""Where each node of a component is: inside which loops, and past `commit` or not."""

from typing import NamedTuple

from revl import ir


class Branch(NamedTuple):
    """One branch of a `parallel`, or the iterations of a `parallel for`."""

    group: ir.Parallel | ir.For
    loops: int
    """How many loops of the same component are around the group."""
    position: int | None
    """None in a `parallel for`, where the step's loop path says which."""


class Position(NamedTuple):
    loops: tuple[ir.For, ...] = ()
    """The loops around it, outermost first. Each adds an index to its step id."""
    branches: tuple[Branch, ...] = ()
    past_commit: bool = False


def commits(node: ir.Node) -> bool:
    return node.construct in (ir.Construct.COMMIT, ir.Construct.PIVOT)


class Structure:
    def __init__(self, component: ir.Component) -> None:
        self.positions: dict[ir.Node, Position] = {}
        self.commit: ir.Step | None = None
        self.loops_with_paths: set[ir.For] = set()
        has_blocks = component.has(ir.Block)
        for step in component.body:
            position = Position(past_commit=self.commit is not None)
            if has_blocks or ir.children(step).bodies:
                self._visit(step, position)
            else:  # It holds no loop or branch, so all of it is in one position.
                self.positions.update(dict.fromkeys(ir.walk(step), position))
            if self.commit is None and commits(step):
                self.commit = step
        numbered = (node for node in self.positions if isinstance(node, ir.Numbered))
        self.steps = {n.ordinal: n for n in sorted(numbered, key=lambda n: n.ordinal)}

    def _visit(self, node: ir.Node, position: Position) -> None:
        self.positions[node] = position
        if isinstance(node, ir.Numbered) or node.construct in _DIFFER_BY_ITERATION:
            self.loops_with_paths.update(position.loops)

        depth, branches = len(position.loops), position.branches
        if isinstance(node, ir.Parallel):
            for number, body in enumerate(node.branches):
                around = (*branches, Branch(node, depth, number))
                inside = position._replace(branches=around)
                for step in body:
                    self._visit(step, inside)
        elif isinstance(node, ir.For):
            items, *repeated = node.parts()
            self._visit(items, position)
            around = (*branches, Branch(node, depth, None)) if node.limit else branches
            inside = position._replace(loops=(*position.loops, node), branches=around)
            for part in repeated:
                self._visit(part, inside)
        else:
            for part in node.parts():
                self._visit(part, position)


_DIFFER_BY_ITERATION = (ir.Construct.UUID, ir.Construct.NOW)
