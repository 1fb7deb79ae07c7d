"""The stack before each step, and how a run that aborts there would end."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate
from typing import Literal, NamedTuple

from revl import ir
from revl.flow.effects import Body, Effects
from revl.flow.groups import Group
from revl.flow.stack import Listing, Stack, stacked
from revl.flow.structure import commits
from revl.flow.triggers import Trigger, evaluated_first, reads_in, triggers

Doubt = Literal["never", "if-a-worker-vanishes", "always"]


class Abort(NamedTuple):
    """How a run that aborts at one step ends, if every inverse succeeds."""

    trigger: Trigger
    reverses: Listing
    in_doubt: Doubt
    """Whether the report says that the step itself may or may not have happened."""
    irreversible: Listing
    held: Listing
    committed: Listing
    holds_first: bool = False
    """The run holds at the step, and aborts only if an operator dismisses it."""
    unfinished: bool = False
    """It is past a commit, so the report names the step as `unfinished`."""


def doubt(action: ir.Action) -> Doubt:
    """What is known of a forward that failed, once its lookup and inverse have run."""
    if action.no_inverse:
        return "never"
    evidence, inverse = action.forward.crossing.evidence, registered_first(action)
    if inverse and evidence.fenced and inverse.call.crossing.evidence.fenced:
        return "never"
    if evidence.settles_ms is not None and (inverse or action.lookup):
        return "if-a-worker-vanishes"
    return "always"


def registered_first(action: ir.Action) -> ir.Inverse | None:
    """Its inverse, if that is on the stack before the forward starts."""
    inverse = action.inverse
    is_late = action.kind is ir.Construct.WITNESSED or (inverse and inverse.result)
    return None if is_late else inverse


class Point(NamedTuple):
    """A place between two steps."""

    outer: Stack = Stack()
    """What its callers had registered, which its own `commit` leaves alone."""
    below: Stack = Stack()
    above: Stack = Stack()
    """Later branches of the parallel groups around it."""
    in_parallel: bool = False
    committed: Listing = Listing()
    can_be_cancelled: bool = True
    must_finish: bool = False

    def push(self, stack: Stack) -> Point:
        newer = stack.concurrent() if self.in_parallel else stack
        return self._replace(below=self.below.then(newer))

    def commit(self, *, in_callee: bool) -> Point:
        past = self._replace(can_be_cancelled=False, must_finish=True)
        if in_callee:
            return past._replace(below=self.below.committed_in_callee())
        committed = self.committed.then(self.below.forwards)
        return past._replace(below=self.below.committed(), committed=committed)

    def enter(self, run: ir.SubSaga) -> Point:
        """Where the callee starts. Under `attempt run` it is rolled back alone."""
        if run.attempt:
            return Point(can_be_cancelled=self.can_be_cancelled)
        return self._replace(outer=self.outer.then(self.below), below=Stack())

    def abort(self, trigger: Trigger, in_doubt: Doubt = "never") -> Abort:
        stack = stacked((self.outer, self.below, self.above))
        return Abort(
            trigger,
            reverses=stack.inverses,
            in_doubt="never" if self.must_finish else in_doubt,
            irreversible=stack.irreversible,
            held=Listing(),
            committed=self.committed,
            unfinished=self.must_finish,
        )


class Points:
    """The point before each step and read of one component, as run by `callers`."""

    def __init__(
        self,
        component: ir.Component,
        groups: Mapping[ir.Node, Group],
        effects: Effects,
        callers: tuple[ir.SubSaga, ...],
        start: Point,
    ) -> None:
        self._groups, self._effects, self._callers = groups, effects, callers
        self.before: dict[ir.Node, Point] = {}
        self.end = self._body(component.body, start)

    def aborts(self, step: ir.Step | ir.Read) -> tuple[Abort, ...]:
        point = self.before.get(step)
        if point is None:  # a read in an inverse that needs the result
            return ()
        found = triggers(step, can_be_cancelled=point.can_be_cancelled)
        if isinstance(step, ir.Action) and not self._trusts_rejection(step):
            found.remove(Trigger.REJECTED)
        return tuple(self._abort(step, trigger, point) for trigger in found)

    def _trusts_rejection(self, action: ir.Action) -> bool:
        """A lost run may have applied a local call, unless a fence says otherwise."""
        group = self._groups.get(action)
        if not group or action.forward.crossing.evidence.fenced:
            return True
        return group.is_queued(action, in_callee=bool(self._callers))

    def _abort(self, step: ir.Step | ir.Read, trigger: Trigger, point: Point) -> Abort:
        abort = point.abort(trigger)
        if trigger not in (Trigger.FAILS, Trigger.REJECTED):
            return abort
        if isinstance(step, ir.Action):
            group = self._groups.get(step)
            if trigger is Trigger.FAILS:
                if registered_first(step) and not group:
                    point = point.push(self._own(Stack.of(step)))
                abort = point.abort(trigger, doubt(step))
                if step.kind is ir.Construct.PIVOT:
                    return _pivot_in_doubt(abort, point)
            elif group and not group.loop and step.inverse:
                path = (*(run.ordinal for run in self._callers), step.ordinal)
                abort = abort._replace(reverses=abort.reverses.without(path))
        is_owed = point.must_finish and step.construct != ir.Construct.ATTEMPT
        return abort._replace(holds_first=is_owed)

    def _own(self, stack: Stack) -> Stack:
        return stack.inside(*self._callers)

    def _body(self, body: Body, point: Point) -> Point:
        for step in body:
            point = self._step(step, point)
            if commits(step):
                point = point.commit(in_callee=bool(self._callers))
        return point

    def _step(self, step: ir.Step, point: Point) -> Point:
        group = self._groups.get(step) if isinstance(step, ir.Action) else None
        if group and not group.loop and step is group.actions[0]:
            members = (Stack.of(each) for each in group.actions if each.inverse)
            point = point.push(self._own(stacked(members)))
        self.before[step] = point
        self.before.update(dict.fromkeys(reads_in(*evaluated_first(step)), point))

        if isinstance(step, ir.For):
            self._iteration(step, point)
        elif isinstance(step, ir.Parallel):
            self._branches(step, point)
        else:
            for body in ir.children(step).bodies:
                self._body(body, point)
        if group and isinstance(step, ir.Action) and step.inverse:
            return point
        return point.push(self._own(self._effects.of([step], finished=True)))

    def _iteration(self, loop: ir.For, point: Point) -> None:
        if loop.limit:
            point = point._replace(in_parallel=True)
        others = self._effects.of(loop.body, finished=not loop.limit).repeated()
        end = self._body(loop.body, point.push(self._own(others)))
        if loop.yields:
            self.before.update(dict.fromkeys(reads_in(loop.yields), end))

    def _branches(self, group: ir.Parallel, point: Point) -> None:
        siblings = [
            self._own(self._effects.of(body, finished=False)).uncertain().concurrent()
            for body in group.branches
        ]
        belows = accumulate(siblings, Stack.then, initial=point.below)
        aboves = list(
            accumulate(
                reversed(siblings[1:]),
                lambda later, sibling: sibling.then(later),
                initial=point.above,
            )
        )
        for body, below in zip(group.branches, belows, strict=False):
            start = point._replace(below=below, above=aboves.pop(), in_parallel=True)
            self._body(body, start)


def _pivot_in_doubt(abort: Abort, point: Point) -> Abort:
    """Its own component's earlier steps are kept, in case the pivot went through."""
    finals = Stack(inverses=point.below.finals)
    rest = point._replace(below=finals).abort(abort.trigger)
    return abort._replace(
        reverses=rest.reverses, held=point.below.undos, holds_first=True
    )
