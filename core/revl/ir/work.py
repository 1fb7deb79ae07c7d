"""What pure code costs. Every engine counts the same work, and stops at the same limit.

A unit is about one operation. Code is charged by its size each time that it repeats,
and an operation on a list, a map or a text by the length of the value.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from weakref import WeakKeyDictionary

from revl.ir.builtins import TO_TEXT
from revl.ir.expressions import (
    Apply,
    Call,
    Invoke,
    ListOf,
    Literal,
    Read,
    Recorded,
    Template,
)
from revl.ir.node import Binding, Node, walk
from revl.ir.program import Component, Function
from revl.ir.steps import (
    Action,
    Assign,
    Fail,
    For,
    Inverse,
    Jump,
    Let,
    Parallel,
    Progress,
    Return,
    Step,
    SubSaga,
)
from revl.ir.types import STR, ListType, MapType, OpaqueType, Scalar, Type, walk_type
from revl.ir.updates import UPDATES, private_updates
from revl.ir.waits import Where

WORK_LIMIT = 10_000_000
WORK_RESERVE = 1_000_000
"""What is left after the limit, for the arguments of steps that are in flight."""
LONGEST_VALUE = 2**24
"""A longer text or list uses up the limit at once, before it can use up memory."""

_SMALL_FUNCTION = 100
"""A function up to this cost is charged as a part of its caller."""
_ITERATION = 6
_BOOKKEEPING = 100
"""The cost of starting a branch or a sub-saga, or of recording a value."""


class Measure(StrEnum):
    """How a value is charged, cheapest first. A runtime has a function for each."""

    TEXT = "text"
    """One unit for each 128 code points, or for each 32 unless all are ASCII."""
    COPIED = "copied"
    """One unit for each 8 items of a list."""
    ITEMS = "items"
    """One unit for each item of a list or entry of a map."""
    DEEP = "deep"
    """8 units for the value and for each value in it, and its texts as above."""


_TEXT_OPERANDS = "< <= > >= indexOf split trim to_int"
_OPERANDS = {
    **{f"Str.{name}": (0, Measure.TEXT) for name in _TEXT_OPERANDS.split()},
    "Str.startsWith": (1, Measure.TEXT),
    "Str.endsWith": (1, Measure.TEXT),
    "List.join": (0, Measure.ITEMS),
}
_RESULTS = {
    **dict.fromkeys(["Str.+", "Str.concat", "Str.slice", "Str.repeat"], Measure.TEXT),
    **dict.fromkeys(["List.push", "List.concat", "List.slice"], Measure.COPIED),
    **dict.fromkeys(["Map.set", "Map.remove", "Str.split", "range"], Measure.ITEMS),
    "List.join": Measure.TEXT,
    "Map.keys": Measure.DEEP,
}
_DIVISIONS = ("div_trunc", "div_floor", "div_euclid", "mod")
_SLOW = {
    **{f"Int.{check}{name}": 10 for check in ("", "checked_") for name in _DIVISIONS},
    **{f"Int.checked_{name}": 6 for name in ("add", "sub", "mul")},
    **{f"Str.is_{name}": 4 for name in ("digit", "alpha", "alnum", "space")},
    **dict.fromkeys(["Float.round", "Float.floor", "Float.ceil"], 15),
    **dict.fromkeys(["Float.to_str", "Str.to_int"], 50),
    **dict.fromkeys(["Int.%", "List.indexOf", *_RESULTS], 4),
}
"""What these cost besides their one unit, as measured in Python."""
_PRINTED = tuple(TO_TEXT.values())


class Work:
    """Where some pure code is charged, and which of its updates need no copy."""

    def __init__(self) -> None:
        self.fixed: dict[For | Function, int] = {}
        """Charged as each iteration or call starts."""
        self.measured: dict[Node, Measure] = {}
        """Expressions whose value is charged as soon as it is known."""
        self.copied: dict[For, list[Binding]] = {}
        """Variables that a loop copies as it starts, so that it alone holds them."""
        self.in_place: set[Assign] = set()
        """Updates of those variables, such as `xs = xs.push(x)`."""

    def _measure(self, node: Node, measure: Measure) -> None:
        measures = (measure, self.measured.get(node, measure))
        self.measured[node] = max(measures, key=list(Measure).index)


def copy_measure(type_: Type) -> Measure:
    return Measure.COPIED if isinstance(type_, ListType) else Measure.ITEMS


def work_of(*roots: Component | Function) -> Work:
    work = Work()
    for root in roots:
        is_function = isinstance(root, Function)
        nodes = root.nodes if isinstance(root, Component) else tuple(walk(root))
        loops = [node for node in nodes if type(node) is For]
        if isinstance(root, Function) and _own_cost(root) > _SMALL_FUNCTION:
            work.fixed[root] = _own_cost(root)
        for loop in loops:
            if not _always_waits(loop.body):
                extra = _ITERATION if loop.limit is None else _BOOKKEEPING
                work.fixed[loop] = extra + _cost(tuple(loop.parts())[1:])
            for binding, steps in private_updates(loop).items():
                if steps[0] not in work.in_place:  # An outer loop has copied it.
                    work.copied.setdefault(loop, []).append(binding)
                    work.in_place.update(steps)
        bodies = [part for loop in loops for part in _repeated_in(loop, work)]
        _find_measures(nodes, set(nodes if is_function else walk(*bodies)), work)
    return work


_OWN_COSTS = WeakKeyDictionary[Component | Function, int]()


def _own_cost(root: Component | Function) -> int:
    if root not in _OWN_COSTS:
        _OWN_COSTS[root] = _cost(root.body)
    return _OWN_COSTS[root]


def _cost(roots: Iterable[Node]) -> int:
    """Of all their branches, but not of the bodies of their loops."""
    total, pending = 0, list(roots)
    while pending:
        node = pending.pop()
        total += 1
        pending += [node.items] if isinstance(node, For) else node.parts()
        if isinstance(node, Apply):
            total += _SLOW.get(node.builtin.name, 0)
        elif isinstance(node, Invoke) and _own_cost(node.function) <= _SMALL_FUNCTION:
            total += _own_cost(node.function)
        elif isinstance(node, SubSaga):
            total += _BOOKKEEPING + _own_cost(node.component)
        elif isinstance(node, Parallel | Recorded):
            total += _BOOKKEEPING
    return total


def _repeated_in(loop: For, work: Work) -> Sequence[Node]:
    """A loop that waits each time is a danger only if a variable can grow in it."""
    may_grow = any(isinstance(node, Assign) for node in walk(loop))
    return tuple(loop.parts())[1:] if may_grow or loop in work.fixed else ()


def _always_waits(body: Sequence[Step]) -> bool:
    """Whether each pass makes a call, so that the history limit bounds the loop."""
    for step in body:
        match step:
            case Action() | Let(value=Read()) | Assign(value=Read()):
                return True
            case SubSaga() if _always_waits(step.component.body):
                return True
        if any(isinstance(part, Jump | Return) for part in walk(step)):
            break
    return False


def _find_measures(nodes: Sequence[Node], repeated: set[Node], work: Work) -> None:
    """What is cheap counts only where it can be done again and again."""
    charges = [
        (node, *charge)
        for node in nodes
        if isinstance(node, (Apply, Template, Progress))
        for charge in _charges(node)
        if node in repeated or not _is_cheap(node, charge[1])
    ]
    if not charges:
        return
    sent = set(walk(*(node for node in nodes if isinstance(node, Call | Fail))))
    # An engine may register an inverse long before its step, and must not fail then.
    # Engines differ in how often they try a `where`.
    free = set(walk(*(node for node in nodes if isinstance(node, Inverse | Where))))
    free.update(step.value for step in work.in_place)
    for node, value, measure in charges:
        is_free = node in free or (measure is Measure.TEXT and node in sent)
        if not is_free and not isinstance(value, Literal | ListOf):
            work._measure(value, measure)


def _is_cheap(node: Node, measure: Measure) -> bool:
    if isinstance(node, Apply) and node.builtin.name == "range":
        return isinstance(node.args[0], Literal)
    if isinstance(node, Apply) and node.builtin.name in ("==", "!="):
        return not _has_any_size(node.args[1].type)
    return measure is Measure.TEXT or _applies(node, UPDATES)


def _charges(node: Apply | Template | Progress) -> Iterator[tuple[Node, Measure]]:
    if isinstance(node, Progress):
        if _has_any_size(node.value.type):
            yield node.value, Measure.DEEP
        return
    if isinstance(node, Template):
        if not all(_applies(part, _PRINTED) for part in node.parts()):
            yield node, Measure.TEXT
        return
    name, args = node.builtin.name, node.args
    if name in _RESULTS:
        yield node, _RESULTS[name]
    if name in _OPERANDS:
        yield args[_OPERANDS[name][0]], _OPERANDS[name][1]
    elif name == "List.indexOf":
        is_flat = isinstance(args[1].type, Scalar)
        yield args[0], Measure.ITEMS if is_flat else Measure.DEEP
    elif name in ("==", "!=") and not any(isinstance(a, Literal) for a in args):
        if args[1].type == STR:
            yield args[1], Measure.TEXT
        elif not isinstance(args[1].type, Scalar):
            yield args[1], Measure.DEEP


def _has_any_size(type_: Type) -> bool:
    return any(isinstance(t, ListType | MapType | OpaqueType) for t in walk_type(type_))


def _applies(node: Node, builtins: Sequence[str]) -> bool:
    return isinstance(node, Apply) and node.builtin.name in builtins
