"""Small questions about a piece of IR, answered once for every target."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, assert_never

from revl.ir.builtins import MAX_RANGE_LENGTH
from revl.ir.expressions import Apply, Invoke, Literal, Name, Read
from revl.ir.node import Binding, Node, Unmapped, walk
from revl.ir.steps import (
    Action,
    Assert,
    Assign,
    Commit,
    Fail,
    For,
    If,
    Jump,
    Let,
    OnAbort,
    Parallel,
    Progress,
    Return,
    Step,
    SubSaga,
    Switch,
    Try,
)
from revl.ir.waits import Approval, Duration, Signal, Sleep


class Children(NamedTuple):
    evaluated: tuple[Node, ...]
    """What the step itself evaluates, before any of its bodies."""
    bodies: tuple[tuple[Step, ...], ...] = ()
    """The steps nested in it. A callee's are not among them."""


def children(step: Step) -> Children:
    """A step's parts, sorted by their role. A loop's `yields` is in neither."""
    match step:
        case If():
            return Children((step.condition,), (step.then, step.otherwise))
        case Switch():
            return Children((step.subject,), tuple(body for _, body in step.arms))
        case For():
            return Children((step.items,), (step.body,))
        case Parallel():
            return Children((), step.branches)
        case (
            Action()
            | OnAbort()
            | SubSaga()
            | Progress()
            | Commit()
            | Fail()
            | Approval()
            | Signal()
            | Sleep()
            | Let()
            | Assign()
            | Try()
            | Jump()
            | Return()
            | Assert()
            | Unmapped()
        ):
            return Children(tuple(step.parts()))
        case _:
            assert_never(step)


def reads(*roots: Node) -> bool:
    """Whether evaluating them can leave the workflow."""
    return any(isinstance(part, Read) for part in walk(*roots))


def can_fault(*roots: Node) -> bool:
    """Whether their pure code can fault."""
    return any(map(_faults, walk(*roots)))


def _faults(node: Node) -> bool:
    if isinstance(node, Apply):
        if node.builtin.name == "range" and isinstance(count := node.args[0], Literal):
            return not isinstance(count.value, int) or count.value > MAX_RANGE_LENGTH
        return node.builtin.can_fault
    if isinstance(node, Invoke):
        return node.function.can_fault
    return isinstance(node, Assert | Duration)


def count_uses(nodes: Iterable[Node]) -> Counter[Binding]:
    return Counter([node.binding for node in nodes if type(node) is Name])


def names_used(*roots: Node) -> set[Binding]:
    return {part.binding for part in walk(*roots) if isinstance(part, Name)}


def always_leaves(body: Sequence[Step]) -> bool:
    """Whether every path through `body` ends in `return` or `fail`."""
    match body[-1] if body else None:
        case Return() | Fail():
            return True
        case If(then=then, otherwise=otherwise):
            return always_leaves(then) and always_leaves(otherwise)
        case Switch(arms=arms):
            return all(always_leaves(arm) for _, arm in arms)
        case _:
            return False


def bindings_of(body: Sequence[Step]) -> list[Binding]:
    """What the steps of `body` bind for later steps, through `parallel` too."""
    found = []
    for step in body:
        if isinstance(step, Parallel):
            found += [name for branch in step.branches for name in bindings_of(branch)]
        elif not isinstance(step, Assign) and (name := getattr(step, "binding", None)):
            found.append(name)
    return found
