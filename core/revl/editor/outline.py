"""The declarations of a file, as a tree."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from revl.editor.walking import config_of
from revl.source import Span
from revl.syntax import tree
from revl.syntax.tokens import between

Kind = Literal[
    "component", "service", "method", "function", "type", "field", "case", "key",
    "variable", "module", "keyword",
]  # fmt: skip


class Entry(NamedTuple):
    kind: Kind
    name: tree.Name
    span: Span
    """All of the declaration that is known."""
    summary: str
    """How it is declared, on one line."""
    children: tuple["Entry", ...] = ()


def outline(file: tree.File) -> list[Entry]:
    entries = [_declaration(each) for each, _ in file.declarations]
    entries += map(_component, file.components)
    return sorted(entries, key=lambda entry: entry.span.start)


def flattened(entries: list[Entry]) -> Iterator[Entry]:
    for entry in entries:
        yield entry
        yield from entry.children


def _declaration(declared: tree.Declaration) -> Entry:
    name = declared.name
    match declared:
        case tree.Function():
            entry = signature("function", declared.signature)
            return entry._replace(span=between(entry.span, declared.body.span))
        case tree.Extern():
            return signature("function", declared.signature)
        case tree.Service():
            methods = [signature("method", each) for each in declared.methods]
            return _parent("service", name, f"service {name.text}", methods)
    definition, start = declared.definition, f"type {name.text} = "
    if isinstance(definition, tree.Fields):
        fields = _fields(definition)
        shown = ", ".join(field.summary for field in fields)
        return _parent("type", name, f"{start}{{ {shown} }}", fields)
    if isinstance(definition, tree.Variant):
        cases = [_case(*each) for each in definition.cases]
        return _parent(
            "type", name, start + " | ".join(c.summary for c in cases), cases
        )
    return _parent("type", name, start + _one_line(definition.span), [])


def signature(kind: Kind, written: tree.Signature) -> Entry:
    first = min([written.span, *(each.span for each in written.modifiers)], key=_start)
    span = between(first, written.span)
    return Entry(kind, written.name, span, _one_line(span))


def _component(component: tree.Component) -> Entry:
    keys = [
        Entry("key", key, between(key.span, type_.span), f"{key.text}: {type_.name}")
        for key, type_ in component.requires
    ]
    config = config_of(component)
    return Entry(
        "component",
        component.name,
        between(component.span, component.body.span),
        _one_line(component.span._replace(end=component.body.span.start)),
        (*keys, *(_fields(config) if config else ())),
    )


def _fields(fields: tree.Fields) -> list[Entry]:
    spans = (between(f.name.span, (f.default or f.type).span) for f in fields.fields)
    return [
        Entry("field", field.name, span, _one_line(span))
        for field, span in zip(fields.fields, spans, strict=True)
    ]


def _case(name: tree.Name, payload: tree.Type | None) -> Entry:
    shown = f"({_one_line(payload.span)})" if payload else ""
    return Entry("case", name, name.span, name.text + shown)


def _parent(kind: Kind, name: tree.Name, summary: str, children: list[Entry]) -> Entry:
    span = between(name.span, children[-1].span if children else name.span)
    return Entry(kind, name, span, summary, tuple(children))


def _start(span: Span) -> int:
    return span.start


def _one_line(span: Span) -> str:
    lines = span.text.split("\n")
    words = " ".join([*(line.partition("//")[0] for line in lines[:-1]), lines[-1]])
    return " ".join(words.split()).replace("( ", "(").replace(", )", ")")
