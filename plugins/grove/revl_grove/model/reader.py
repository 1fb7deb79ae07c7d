"""Reading Grove's text, and checking that each name in it means something."""

import json
import math
from collections.abc import Container
from graphlib import CycleError, TopologicalSorter
from typing import Any

from lark import Token, Tree

from revl_grove.model.document import (
    Activity,
    Data,
    Document,
    Fields,
    GroveError,
    Node,
    Path,
    Versioned,
    Workflow,
)
from revl_grove.model.parser import parse

Syntax = Tree[Any]


def read(text: str) -> Document:
    """Raises `GroveError` at the first problem."""
    declarations: list[Any] = parse(text).children
    document = Document(workflows={}, activities={})
    for tree in _each("activity", declarations):
        name, version, *parts = tree.children
        key = _new_declaration(name, version, document.activities)
        document.activities[key] = _activity(parts)
    for tree in _each("workflow", declarations):
        name, version, *parts = tree.children
        key = _new_declaration(name, version, document.workflows)
        document.workflows[key] = _workflow(parts, document)
    return document


def _each(kind: str, trees: list[Syntax]) -> list[Syntax]:
    return [tree for tree in trees if tree.data == kind]


def _error(token: Token, message: str) -> GroveError:
    return GroveError(message, token.line or 1, token.column or 1)


def _versioned(name: Token, version: Token) -> Versioned:
    return Versioned(str(name), int(version[1:]))


def _new_declaration(name: Any, version: Any, taken: Container[Versioned]) -> Versioned:
    key = _versioned(name, version)
    if key in taken:
        raise _error(name, f"`{key}` is declared twice")
    return key


def _add_root(name: Token, roots: set[str]) -> None:
    if name in roots or name in ("true", "false", "compensation"):
        raise _error(name, f"the name `{name}` is already taken")
    roots.add(str(name))


def _activity(parts: list[Any]) -> Activity:
    *blocks, apply = parts
    roots, data = {"input"}, []
    for block in blocks:
        name, service, method, args = block.children
        data.append(Data(str(name), f"{service}.{method}", _fields(args, roots)))
        _add_root(name, roots)
    return Activity(tuple(data), _fields(apply.children[-1], roots))


def _workflow(parts: list[Any], document: Document) -> Workflow:
    declared: list[list[Any]] = [tree.children for tree in _each("node", parts)]
    roots = {"input"}
    for name, *_ in declared:
        _add_root(name, roots)
    nodes = {}
    for name, activity, version, inputs in declared:
        key = _versioned(activity, version)
        if key not in document.activities:
            raise _error(activity, f"there is no activity `{key}`")
        nodes[str(name)] = Node(key, _fields(inputs, roots) if inputs else None)
    return Workflow(
        nodes,
        _predecessors(_each("edge", parts), nodes),
        _handler(_each("handler", parts), roots | {"compensation"}, nodes),
    )


def _check_node(name: Token, nodes: Container[str]) -> None:
    if name not in nodes:
        raise _error(name, f"there is no node `{name}`")


def _predecessors(edges: list[Any], nodes: dict[str, Node]) -> dict[str, list[str]]:
    after: dict[str, list[str]] = {name: [] for name in nodes}
    for edge in edges:
        earlier, later = edge.children
        _check_node(earlier, nodes)
        _check_node(later, nodes)
        after[later].append(str(earlier))
    try:
        TopologicalSorter(after).prepare()
    except CycleError as error:
        closing = next(e for e in edges if e.children == error.args[1][:2])
        start = closing.children[0]
        raise _error(start, f"edges lead from `{start}` back to it") from None
    return after


def _handler(
    handlers: list[Any], roots: set[str], nodes: Container[str]
) -> Fields | None:
    if not handlers:
        return None
    if len(handlers) > 1:
        raise _error(handlers[1].children[0], "a workflow has one `on compensated`")
    returned = handlers[0].children[-1]
    for path in returned.find_data("path"):
        root, *fields = path.children
        if root == "compensation" and fields:
            _check_node(fields[0], nodes)
    return _fields(returned, roots)


def _fields(block: Any, roots: Container[str]) -> Fields:
    fields: Fields = {}
    for field in block.children:
        label, value = field.children
        if label in fields:
            raise _error(label, f"the field `{label}` is given twice")
        first, *rest = value.children
        if value.data == "literal":
            fields[str(label)] = _literal(first)
        elif first in roots:
            fields[str(label)] = Path(str(first), tuple(map(str, rest)))
        else:
            raise _error(first, f"`{first}` names nothing here")
    return fields


def _literal(token: Token) -> str | int | float | bool:
    value: str | int | float | bool = json.loads(token)
    if isinstance(value, float) and not math.isfinite(value):
        raise _error(token, "this number is too large")
    return value
