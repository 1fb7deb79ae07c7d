"""Which updates of a list or a map in a loop can change it in place."""

from revl.ir.expressions import Apply, Call, Expression, Invoke, Name
from revl.ir.node import Binding, Node, walk
from revl.ir.steps import Assign, For, Progress, Return
from revl.ir.types import OpaqueType, walk_type

UPDATES = ("List.push", "Map.set", "Map.remove")
_COPIES = (*UPDATES, "List.concat", "List.slice")


def private_updates(loop: For) -> dict[Binding, list[Assign]]:
    """The outer variables that it only updates, and whose value nothing in it keeps."""
    nodes = tuple(walk(loop))
    updates: dict[Binding, list[Assign]] = {}
    for node in nodes:
        if isinstance(node, Assign):
            updates.setdefault(node.binding, []).append(node)
    for node in nodes if updates else ():
        if not isinstance(node, Assign | Name) and hasattr(node, "binding"):
            updates.pop(node.binding, None)  # It is declared in the loop.
        for part in node.parts():
            if isinstance(part, Name) and _may_keep(node, part):
                updates.pop(part.binding, None)
    return {
        binding: steps
        for binding, steps in updates.items()
        if all(_updates(step.value, binding) for step in steps)
    }


def _updates(value: Expression, binding: Binding) -> bool:
    if not isinstance(value, Apply) or value.builtin.name not in UPDATES:
        return False
    return isinstance(value.args[0], Name) and value.args[0].binding is binding


def _may_keep(user: Node, name: Name) -> bool:
    """Whether the very list or map that `name` gives can outlast this use of it."""
    if isinstance(user, Apply | Invoke):
        is_copy = isinstance(user, Apply) and user.builtin.name in _COPIES
        if is_copy and name.type == user.type:
            return False
        return any(
            each == name.type or isinstance(each, OpaqueType)
            for each in walk_type(user.type)
        )
    # A call's arguments are encoded at once, and a `return` leaves the loop.
    return not isinstance(user, Call | Progress | Return)
