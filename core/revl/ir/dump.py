"""The IR as JSON, for people and tools that inspect it."""

from typing import Any

import attrs

from revl.ir.builtins import Builtin
from revl.ir.crossings import Crossing, Json
from revl.ir.node import Node
from revl.ir.program import Component, Function, Program
from revl.ir.types import Type, type_name
from revl.source import Span


def dump(program: Program, *, spans: bool = True) -> Json:
    """With `spans=False`, it does not depend on comments or layout."""
    callees = (each for saga in program.components for each in saga.callees)
    components = dict.fromkeys((*program.components, *callees))
    return {
        "source": program.source.name,
        "crossings": [_fields(crossing, spans) for crossing in program.crossings],
        "functions": [_fields(function, spans) for function in program.functions],
        "components": [_fields(component, spans) for component in components],
    }


def _fields(value: Any, spans: bool) -> Json:
    fields = attrs.asdict(value, recurse=False)
    kind = {"node": type(value).__name__} if isinstance(value, Node) else {}
    return kind | {name: _json(field, spans) for name, field in fields.items()}


def _json(value: object, spans: bool) -> Json:
    if isinstance(value, Span):
        return f"{value.at}:{value.column}" if spans else None
    if isinstance(value, Crossing | Function | Builtin):
        return value.name
    if isinstance(value, Component):
        return value.full_name
    if isinstance(value, Type):
        return type_name(value)
    if isinstance(value, tuple):
        items = [_json(item, spans) for item in value]
        names = getattr(value, "_fields", None)
        return dict(zip(names, items, strict=True)) if names else items
    return _fields(value, spans) if attrs.has(type(value)) else value
