"""Walks a syntax tree together with what the checker noted of it."""

from collections.abc import Iterator
from typing import NamedTuple

from revl import ir
from revl.check.context import Place
from revl.check.notes import Notes
from revl.check.types.inference import unwrapped
from revl.source import Span
from revl.syntax import tree


class Visit(NamedTuple):
    node: tuple[object, ...]
    place: Place | None
    """That of the nearest statement or expression that the checker reached."""
    component: tree.Component | None


def walk(file: tree.File, notes: Notes) -> Iterator[Visit]:
    """Each node comes before those inside it."""
    pending = [Visit(file, None, None)]
    while pending:
        node, place, component = pending.pop()
        if isinstance(node, tree.Component):
            component = node
            # `deadline` and `on compensated` see what the steps beside them see.
            steps = (notes.places.get(each.span) for each in node.body.statements)
            place = next(filter(None, steps), None)
        elif node and isinstance(node[0], Span):
            noted = notes.places.get(node[0])
            place = noted if noted and (noted.body != "handler" or not place) else place
        yield Visit(node, place, component)
        pending += (
            Visit(part, place, component)
            for part in reversed(node)
            if isinstance(part, tuple) and not isinstance(part, Span)
        )


def binding_of(name: tree.Name, place: Place | None) -> ir.Binding | None:
    binding = place.names.get(name.text) if place else None
    is_bound = binding and (
        binding.span.start <= name.span.start or name.text == "config"
    )
    return binding if is_bound else None


def type_of(
    value: tree.Expression, place: Place | None, notes: Notes
) -> ir.Type | None:
    """Without its `?`. Names and fields have one even in a step that has errors."""
    fields = []
    while value.span not in notes.types and isinstance(value, tree.Field):
        fields.append(value.name.text)
        value = value.target
    found = notes.types.get(value.span)
    if not found and isinstance(value, tree.Name):
        binding = binding_of(value, place)
        found = notes.types.get(binding.span) if binding else None
    for name in reversed(fields):
        owner = found and unwrapped(found)
        found = (
            owner.field_types.get(name) if isinstance(owner, ir.RecordType) else None
        )
    return found and unwrapped(found)


def config_of(component: tree.Component | None) -> tree.Fields | None:
    statements = component.body.statements if component else ()
    return next((each for each in statements if isinstance(each, tree.Fields)), None)
