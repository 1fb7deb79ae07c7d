"""Which steps an engine may run inside the workflow's worker, without a record each.

Such a call runs again if the worker dies, whatever its retry policy. So a step
qualifies only if both its calls are safe to repeat, and the inverses of a whole group
are registered before its first step: a rerun may stop earlier than the lost run did.
"""

from collections.abc import Sequence
from typing import NamedTuple, assert_never

from revl import ir
from revl.flow.policy import Dispatch
from revl.flow.structure import Structure

MAX_GROUP_SIZE = 50
MAX_LOCAL_TIMEOUT_MS = 30 * 60_000


class Group(NamedTuple):
    """Actions that follow each other directly, or all those of one loop's body."""

    actions: tuple[ir.Action, ...]
    opens_run: bool
    """Only pure code and `on abort` come before it. It does not count in a sub-saga.

    Otherwise its first forward is dispatched as usual. That record separates it
    from what came before, which a rerun might otherwise decide differently.
    """
    loop: ir.For | None = None
    """The loop, if its iterations are registered ahead, in batches."""
    lets: tuple[ir.Let, ...] = ()
    """The `let`s of that loop's body that its inverses' arguments need, in order."""
    number: int = 0
    """Its place among the groups of its component, from 1."""

    def is_queued(self, action: ir.Action, *, in_callee: bool) -> bool:
        """Whether this member's forward is the one that puts the group on record."""
        return action is self.actions[0] and (in_callee or not self.opens_run)


class Grouping:
    def __init__(
        self, component: ir.Component, structure: Structure, dispatch: Dispatch
    ) -> None:
        self._structure, self._dispatch = structure, dispatch
        self.groups: list[Group] = []
        self.excluded: dict[ir.Action, str] = {}
        """Why each other action is in no group, reading on from "because"."""
        self._body(component.body, is_top=True)
        self.groups.sort(key=lambda group: group.actions[0].ordinal)
        self.groups = [g._replace(number=n) for n, g in enumerate(self.groups, 1)]
        self.by_member: dict[ir.Node, Group] = {
            member: group
            for group in self.groups
            for member in (*group.actions, group.loop)
            if member
        }

    def _body(self, body: Sequence[ir.Step], *, is_top: bool = False) -> None:
        runs: list[tuple[list[ir.Action], bool]] = []
        current: list[ir.Action] = []
        nothing_before = is_top
        for step in body:
            if not isinstance(step, ir.Action):
                current = []
                self._nested(step, nothing_before)
            elif obstacle := self._obstacle(step, is_top):
                self.excluded[step], current = obstacle, []
            else:
                if not current or not _joins(step, current):
                    current = []
                    runs.append((current, nothing_before and _is_same_on_rerun(step)))
                current.append(step)
            nothing_before = nothing_before and _may_precede(step)

        for actions, opens_run in runs:
            if len(actions) > 1 or opens_run:
                self.groups.append(Group(tuple(actions), opens_run))
            else:
                self.excluded[actions[0]] = "the next step cannot join it in a group"

    def _nested(self, step: ir.Step, nothing_before: bool) -> None:
        if isinstance(step, ir.For) and (group := self._loop(step, nothing_before)):
            self.groups.append(group)
        else:
            for body in ir.children(step).bodies:
                self._body(body)

    def _loop(self, loop: ir.For, nothing_before: bool) -> Group | None:
        actions = tuple(step for step in loop.body if isinstance(step, ir.Action))
        if not actions or any(self._obstacle(each, is_top=False) for each in actions):
            return None
        others = (step for step in loop.body if not isinstance(step, ir.Action))
        if not (
            all(map(_is_pure, others)) and _is_same_on_rerun(*list(loop.parts())[1:])
        ):
            return None
        lets = _lets_for_inverses(loop, actions)
        opens_run = nothing_before and _is_same_on_rerun(loop.items)
        return None if lets is None else Group(actions, opens_run, loop, lets)

    def _obstacle(self, action: ir.Action, is_top: bool) -> str | None:
        inverse, forward = action.inverse, action.forward.crossing
        if self._dispatch == "queue":
            return "`dispatch` is `queue`"
        if action.kind not in (ir.Construct.EFFECT, ir.Construct.EMIT):
            return "what follows depends on how it ends, which a rerun could change"
        if inverse is None:
            past_commit = self._structure.positions[action].past_commit
            if not (past_commit and forward.evidence.fenced):
                return "it has no inverse"
        elif inverse.kind is ir.Construct.FINALLY:
            return "its inverse also runs on success, which a rerun could take back"
        for crossing in (forward, inverse.call.crossing) if inverse else (forward,):
            if obstacle := self._obstacle_in(crossing, is_top):
                return obstacle
        if inverse and inverse.result:
            return "its inverse needs its result"
        if action.lookup:
            return "it has a lookup"
        if ir.reads(action):
            return "its arguments hold a read"
        return None

    def _obstacle_in(self, crossing: ir.Crossing, is_top: bool) -> str | None:
        if crossing.evidence.fenced:
            if crossing.timeout_ms > MAX_LOCAL_TIMEOUT_MS:
                return f"the timeout of `{crossing.name}` is over 30 minutes"
            return None
        # Open runs replay only if keyed steps group as they always have. So the
        # runtime, not this rule, queues a keyed call with a long timeout.
        if not crossing.evidence.keyed:
            return f"`{crossing.name}` may not be repeated"
        if not is_top:
            return f"`{crossing.name}` is not fenced, and is inside a branch or a loop"
        if self._dispatch != "local":
            return f"`{crossing.name}` is not fenced"
        return None


def _joins(action: ir.Action, group: list[ir.Action]) -> bool:
    needed = ir.names_used(action.inverse) if action.inverse else set()
    return (
        len(group) < MAX_GROUP_SIZE
        and _is_same_on_rerun(action)
        and not any(earlier.binding in needed for earlier in group)
    )


def _is_same_on_rerun(*roots: ir.Node) -> bool:
    """Whether a rerun evaluates their expressions to the same values."""
    varying = (ir.Construct.READ, ir.Construct.NOW)
    return not any(node.construct in varying for node in ir.walk(*roots))


def _may_precede(step: ir.Step) -> bool:
    """Whether a group after this step can still open the run."""
    if isinstance(step, ir.If):
        arms = (*step.then, *step.otherwise)
        return _is_same_on_rerun(step.condition) and all(map(_may_precede, arms))
    plain = ir.Let | ir.Assign | ir.Assert | ir.Fail | ir.OnAbort | ir.Progress
    return isinstance(step, plain) and _is_same_on_rerun(step)


def _is_pure(step: ir.Step) -> bool:
    """Whether it neither registers, calls, waits nor leaves its iteration early."""
    match step:
        case ir.Let() | ir.Assign() | ir.Assert() | ir.Fail() | ir.Progress():
            return True
        case ir.If() | ir.Switch() | ir.For():
            bodies = ir.children(step).bodies
            return all(_is_pure(inner) for body in bodies for inner in body)
        case (
            ir.Action()
            | ir.OnAbort()
            | ir.SubSaga()
            | ir.Commit()
            | ir.Parallel()
            | ir.Approval()
            | ir.Signal()
            | ir.Sleep()
            | ir.Try()
            | ir.Jump()
            | ir.Return()
            | ir.Unmapped()
        ):
            return False
        case _:
            assert_never(step)


def _lets_for_inverses(
    loop: ir.For, actions: Sequence[ir.Action]
) -> tuple[ir.Let, ...] | None:
    """None if an inverse needs a value that only running the iteration can give."""
    unknown = {n.binding for n in ir.walk(*loop.body) if isinstance(n, ir.Assign)}
    for step in loop.body:
        if (
            not isinstance(step, ir.Let)
            or ir.can_fault(step)
            or not unknown.isdisjoint(ir.names_used(step))
        ):
            unknown.update(ir.bindings_of([step]))

    needed = ir.names_used(*(each.inverse for each in actions if each.inverse))
    if not unknown.isdisjoint(needed):
        return None
    lets = []
    for step in reversed(loop.body):
        if isinstance(step, ir.Let) and step.binding in needed:
            lets.append(step)
            needed |= ir.names_used(step)
    return tuple(reversed(lets))
