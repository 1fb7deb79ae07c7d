"""Warns of waits in parallel that would take each other's signals."""

from collections import Counter
from collections.abc import Iterator, Sequence

from revl import ir
from revl.check.problems import Problems
from revl.diagnostics import Label


def warn_of_shared_signals(component: ir.Component, problems: Problems) -> None:
    if not component.signals:
        return
    found: dict[ir.Signal, Label] = {}
    for group in component.nodes:
        if isinstance(group, ir.For) and (group.limit or 1) > 1:
            for wait in _waits(group.body):
                found.setdefault(wait, Label(group.span, "each iteration waits for it"))
        elif isinstance(group, ir.Parallel):
            branches = [list(_waits(branch)) for branch in group.branches]
            waiting = Counter(name for b in branches for name in {w.name for w in b})
            for wait in (w for b in branches for w in b if waiting[w.name] > 1):
                found.setdefault(
                    wait, Label(group.span, "several branches wait for it")
                )
    for wait, label in found.items():
        if not wait.where:
            problems.warn(
                "shared-signal",
                wait.span,
                f"this wait may take a `{wait.name}` signal that is meant for another",
                f"say which one it wants, as in `where {wait.name}.id == id`",
                label,
            )


def _waits(body: Sequence[ir.Step]) -> Iterator[ir.Signal]:
    for node in ir.walk(*body):
        if isinstance(node, ir.Signal):
            yield node
        elif isinstance(node, ir.SubSaga):
            yield from node.component.reached(ir.Signal)
