"""The explanation of one saga, as a tree of steps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from revl import flow, ir
from revl.explain.people import Need, needs
from revl.explain.titles import title


class Arm(NamedTuple):
    """An arm of an `if` or a `match`, a parallel branch, a loop's body or a callee."""

    label: str
    steps: tuple[ExplainedStep, ...]


class ExplainedStep(NamedTuple):
    node: ir.Step | ir.Read
    facts: flow.Flow
    """Of the component that it is written in."""
    arms: tuple[Arm, ...] = ()

    @property
    def title(self) -> str:
        return title(self.node)

    @property
    def at(self) -> str:
        return self.facts.place(self.node)

    @property
    def label(self) -> str | None:
        """`3`, or `2/1` in a callee. None for a step that has no number."""
        node = self.node
        return self.facts.label(node) if isinstance(node, ir.Numbered) else None

    @property
    def aborts(self) -> tuple[flow.Abort, ...]:
        return self.facts.aborts(self.node)

    @property
    def needs(self) -> list[Need]:
        return list(needs(self.node, self.facts))

    @property
    def call(self) -> ir.Call | None:
        if isinstance(self.node, ir.Action):
            return self.node.forward
        return self.node.call if isinstance(self.node, ir.Read | ir.OnAbort) else None

    @property
    def group(self) -> flow.Group | None:
        """The local group that it runs in."""
        return self.facts.group(self.node)

    @property
    def local_group(self) -> int | None:
        """The number of its group, or of the one that it gets with `dispatch=local`."""
        possible = flow.of(self.facts.component, "local")
        group = self.group or possible.group(self.node)
        return group.number if group else None

    @property
    def not_local_because(self) -> str | None:
        """Why not even `dispatch=local` would run it locally."""
        if self.group or not isinstance(self.node, ir.Action):
            return None
        return flow.of(self.facts.component, "local").not_local_because(self.node)


class ExplainedSaga(NamedTuple):
    component: ir.Component
    steps: tuple[ExplainedStep, ...]
    on_success: flow.Listing
    """The `finally` calls that a run makes when it reaches the end."""

    def all_steps(self) -> Iterator[ExplainedStep]:
        """In source order, with the nested ones and those of callees."""
        pending = list(reversed(self.steps))
        while pending:
            step = pending.pop()
            yield step
            pending += (s for arm in step.arms[::-1] for s in arm.steps[::-1])


def explain_saga(
    component: ir.Component, dispatch: flow.Dispatch = "auto"
) -> ExplainedSaga:
    facts = flow.of(component, dispatch)
    return ExplainedSaga(component, _body(component.body, facts), facts.on_success)


def _body(body: Sequence[ir.Step], facts: flow.Flow) -> tuple[ExplainedStep, ...]:
    return tuple(each for step in body for each in _step(step, facts))


def _step(step: ir.Step, facts: flow.Flow) -> Iterator[ExplainedStep]:
    """The step, with a line of its own for each read in it."""
    reads = flow.reads_in(*ir.children(step).evaluated)
    early = set(flow.reads_in(*flow.evaluated_first(step)))
    yield from (ExplainedStep(read, facts) for read in reads if read in early)
    if facts.aborts(step) or not isinstance(step, ir.Let | ir.Assign):
        yield ExplainedStep(step, facts, tuple(_arms(step, facts)))
    yield from (ExplainedStep(read, facts) for read in reads if read not in early)


def _arms(step: ir.Step, facts: flow.Flow) -> Iterator[Arm]:
    bodies = [_body(body, facts) for body in ir.children(step).bodies]
    if isinstance(step, ir.SubSaga):
        yield Arm("callee", _body(step.component.body, facts.callee(step)))
    elif isinstance(step, ir.For):
        yielded = flow.reads_in(step.yields) if step.yields else []
        yield Arm("each", (*bodies[0], *(ExplainedStep(r, facts) for r in yielded)))
    elif isinstance(step, ir.If):
        yield from map(Arm, ("then", "else"), bodies)
    elif isinstance(step, ir.Switch):
        yield from map(Arm, (pattern.label for pattern, _ in step.arms), bodies)
    else:
        yield from (Arm(f"branch {n}", body) for n, body in enumerate(bodies, 1))
