"""All the flow facts of one component, each computed when it is first asked for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from revl import ir
from revl.flow.aborts import Abort, Point, Points
from revl.flow.calls import CallPolicy, call_policy, calls_of
from revl.flow.effects import Effects
from revl.flow.groups import Group, Grouping
from revl.flow.liveness import Liveness
from revl.flow.policy import Dispatch
from revl.flow.stack import Listing
from revl.flow.stranding import Stranded, Stranding
from revl.flow.structure import Position, Structure


class _Facts:
    """What holds of a component whoever runs it."""

    def __init__(self, component: ir.Component) -> None:
        self.structure = Structure(component)
        self.groupings: dict[Dispatch, Grouping] = {}
        self.flows: dict[Dispatch, Flow] = {}


def _facts(component: ir.Component) -> _Facts:
    # They are kept on the node, as a cached property is, so that they go with it.
    cache = vars(component)
    if "flow" not in cache:
        cache["flow"] = _Facts(component)
    facts: _Facts = cache["flow"]
    return facts


def of(component: ir.Component, dispatch: Dispatch = "auto") -> Flow:
    """The flow of a component that is run as a saga of its own."""
    flows = _facts(component).flows
    if dispatch not in flows:
        flows[dispatch] = Flow(component, dispatch)
    return flows[dispatch]


class Flow:
    """One component, as a saga of its own or as the callee of one `run`."""

    def __init__(
        self,
        component: ir.Component,
        dispatch: Dispatch,
        caller: tuple[Flow, ir.SubSaga] | None = None,
    ) -> None:
        self.component, self.dispatch, self.caller = component, dispatch, caller
        self.callers: tuple[ir.SubSaga, ...] = (
            (*caller[0].callers, caller[1]) if caller else ()
        )
        """The `run` steps that lead here, outermost first."""
        self._structure = _facts(component).structure
        self._effects: Effects = caller[0]._effects if caller else Effects()
        self._stranding: Stranding = caller[0]._stranding if caller else Stranding()
        self._callees: dict[ir.SubSaga, Flow] = {}

    # Steps and their ids

    @property
    def steps(self) -> Mapping[int, ir.Numbered]:
        """Its own numbered steps, by ordinal and in that order."""
        return self._structure.steps

    def callee(self, run: ir.SubSaga) -> Flow:
        if run not in self._callees:
            self._callees[run] = Flow(run.component, self.dispatch, (self, run))
        return self._callees[run]

    def all_steps(self) -> Iterator[tuple[Flow, ir.Numbered]]:
        """Each numbered step, with those of a callee after its `run`."""
        for step in self.steps.values():
            yield self, step
            if isinstance(step, ir.SubSaga):
                yield from self.callee(step).all_steps()

    def find(self, step_id: str) -> tuple[Flow, ir.Numbered] | None:
        """The step that an id such as `3`, `3.0.1` or `2.0/1` names, and its flow."""
        first, _, rest = step_id.partition("/")
        number = first.partition(".")[0]
        step = self.steps.get(int(number)) if number.isdecimal() else None
        if rest:
            return (
                self.callee(step).find(rest) if isinstance(step, ir.SubSaga) else None
            )
        return (self, step) if step else None

    def label(self, step: ir.Numbered) -> str:
        """Its step id without loop paths: `3`, or `2/1` in a callee."""
        return "/".join(str(each.ordinal) for each in (*self.callers, step))

    def place(self, node: ir.Node) -> str:
        """As reports give it: `machine.revl:38 > machine.revl:22` in a callee."""
        return " > ".join(each.span.at for each in (*self.callers, node))

    def position(self, node: ir.Node) -> Position:
        return self._structure.positions[node]

    def has_path(self, loop: ir.For) -> bool:
        """Whether a step id or a recorded value inside it needs the loop's index."""
        return loop in self._structure.loops_with_paths

    # Commit, and what is owed

    @property
    def commit(self) -> ir.Step | None:
        """Its first `commit` or pivot."""
        return self._structure.commit

    def must_finish(self, node: ir.Node) -> bool:
        """Whether it is past its own commit or, through plain `run`s, a caller's."""
        return self.position(node).past_commit or self._is_owed

    @cached_property
    def _is_owed(self) -> bool:
        if not self.caller:
            return False
        flow, run = self.caller
        return not run.attempt and flow.must_finish(run)

    def policy(self, call: ir.Call) -> CallPolicy:
        return self._policies[call]

    @cached_property
    def _policies(self) -> dict[ir.Call, CallPolicy]:
        return {
            call: call_policy(step, role, call, must_finish=self.must_finish(step))
            for step in self.steps.values()
            for role, call in calls_of(step)
        }

    # Local groups

    @property
    def groups(self) -> Sequence[Group]:
        return self._grouping.groups

    def group(self, step: ir.Node) -> Group | None:
        """The group that an action is in, or that a loop is as a whole."""
        return self._grouping.by_member.get(step)

    def not_local_because(self, action: ir.Action) -> str | None:
        return self._grouping.excluded.get(action)

    @cached_property
    def _grouping(self) -> Grouping:
        known, dispatch = _facts(self.component).groupings, self.dispatch
        if dispatch not in known:
            known[dispatch] = Grouping(self.component, self._structure, dispatch)
        return known[dispatch]

    # Aborts

    def aborts(self, step: ir.Step | ir.Read) -> tuple[Abort, ...]:
        """Each way in which this step itself can abort the run, and how that ends."""
        return self._points.aborts(step)

    @property
    def on_success(self) -> Listing:
        """The `finally` calls that it makes when it reaches its end."""
        return self._points.end.below.finals

    @property
    def on_return(self) -> Listing:
        """Those of `on_success` that a callee makes at once. It defers the others."""
        return self._points.end.below.get_released_on_return()

    @cached_property
    def may_have_deferred_finally(self) -> bool:
        """Whether a `commit` here may have a callee's `finally` calls to make."""
        return any(
            action.inverse and action.inverse.kind is ir.Construct.FINALLY
            for callee in self.component.callees
            for action in callee.actions
        )

    def later_abort(self, step: ir.Action | ir.SubSaga) -> ir.Node | None:
        """What can abort the run between this step and the commit or the end."""
        return self._later_aborts.get(step)

    @cached_property
    def stranded(self) -> Sequence[Stranded]:
        return [
            Stranded(step, emission, later)
            for step in self.steps.values()
            if isinstance(step, ir.Action | ir.SubSaga)
            and (emission := self._stranding.left_by(step))
            and (later := self.later_abort(step))
        ]

    @cached_property
    def _later_aborts(self) -> dict[ir.Node, ir.Node]:
        return self._stranding.later_aborts(self.component)

    @cached_property
    def _points(self) -> Points:
        start = Point()
        if self.caller:
            flow, run = self.caller
            start = flow._points.before[run].enter(run)
        groups = self._grouping.by_member
        return Points(self.component, groups, self._effects, self.callers, start)

    @cached_property
    def liveness(self) -> Liveness:
        return Liveness(self.component)
