"""What can be written at the cursor.

A made-up name goes in at the cursor, so that a half-typed line parses. The parser says
which keywords could stand there, and the checker which names.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from revl import ir
from revl.check.context import Place
from revl.check.declarations.modules import Module
from revl.check.types.inference import unwrapped
from revl.check.types.resolution import CONTAINERS, SCALARS
from revl.editor.analysis import Analysis, Unsaved, analyse
from revl.editor.outline import Entry, Kind, flattened, outline, signature
from revl.editor.walking import Visit, binding_of, type_of, walk
from revl.source import Source
from revl.syntax import tree
from revl.syntax.driver import Driver
from revl.syntax.parser import parser_at

_MADE_UP = "__cursor__"

_STEPS = [
    *("effect", "emit", "attempt emit", "pivot emit", "run", "attempt run", "fail"),
    *("await approval", "await signal", "sleep", "deadline", "parallel", "branch"),
    *("parallel for", "yield", "progress", "config", "on abort", "on compensated"),
    "id",
]
_KEYWORDS = [
    *("use", "as", "pub", "type", "fn", "service", "extern", "component", "requires"),
    *("emission", "idempotent", "fenced", "settles", "timeout", "attempts", "every"),
    *("retry for", "retry", "validated", "pure", "acquire", "witnessed", "async"),
    *("let", "var", "if", "else", "while", "for", "of", "limit", "match", "try"),
    *("return", "break", "continue", "true", "false"),
    *("undo", "compensate", "finally", "lookup", "with", "where", "within"),
    *("approval", "signal"),
]


class Suggestion(NamedTuple):
    text: str
    kind: Kind
    detail: str = ""


def completions(source: Source, offset: int, unsaved: Unsaved) -> list[Suggestion]:
    before = re.sub(
        r"[A-Za-z0-9_]{1,200}\Z", "", source.text[max(0, offset - 200) : offset]
    )
    start = max(0, offset - 200) + len(before)
    rest = re.sub(r"\A[A-Za-z0-9_]+", "", source.text[offset:])
    head = source.text[:start] + _MADE_UP
    analysis = analyse(source.path, head + rest, unsaved)
    tokens, visit = analysis.parsed.tokens, _visit(analysis, start)
    words = (
        n for n, t in enumerate(tokens) if t.type == "WORD" and t.span.start == start
    )
    if (index := next(words, None)) is None:
        return []  # it is in a comment or a string
    if tokens[index - 1].type in (".", "?."):
        return list(_after_dot(analysis, visit))
    if not (driver := parser_at(analysis.source, index)):
        return []
    found: list[Suggestion] = []
    if not visit and tokens[index - 1].type in ("{", ","):
        found += _record_fields(
            analyse(source.path, f"{head}: 0{rest}", unsaved), start
        )
    if not found:
        found += _names(analysis, driver, index, visit)
        found += _keywords(driver, visit)
    return list({each.text: each for each in reversed(found)}.values())[::-1]


def _visit(analysis: Analysis, start: int) -> Visit | None:
    """The node that the made-up name became, or is the last part of."""
    for visit in walk(analysis.parsed.file, analysis.notes):
        match visit.node:
            case tree.Field(name=name) | (tree.Name() as name):
                if name.text == _MADE_UP and name.span.start <= start < name.span.end:
                    return visit
            case tree.Type(name=text) if text == _MADE_UP:
                return visit
    return None


def _keywords(driver: Driver, visit: Visit | None) -> Iterator[Suggestion]:
    in_component = not (visit and visit.place) or visit.place.steps_allowed
    steps = [*_STEPS, "commit"] if in_component else []
    for words in (*steps, *_KEYWORDS):
        if driver.can_take("break" if words == "commit" else words.split()[0]):
            yield Suggestion(words, "keyword")


def _names(
    analysis: Analysis, driver: Driver, index: int, visit: Visit | None
) -> Iterator[Suggestion]:
    if not analysis.notes.modules:
        return
    module, earlier = analysis.notes.modules[-1], driver.tokens[index - 1].text
    brackets = driver.open_brackets(index)
    if earlier == "run":
        yield from _declared(module, "component")
    elif driver.can_take("FLOAT"):
        yield from _values(analysis, module, visit, driver.tokens[index].span.start)
    elif (
        earlier == ":"
        and driver.tokens[index - 2].text == "key"
        and brackets
        and (driver.tokens[index - 4].text == "idempotent")
    ):
        yield from _keys_of_method(analysis)
    elif earlier == ":" and not brackets:
        yield from _declared(module, "service")
    elif earlier in (":", "->", "[", "=") or (
        visit and isinstance(visit.node, tree.Type)
    ):
        yield from (Suggestion(name, "type") for name in (*SCALARS, *CONTAINERS))
        yield from _declared(module, "type")
    elif earlier in ("{", ",") and len(brackets) > 1:
        yield from _declared(module, "case")


def _values(
    analysis: Analysis, module: Module, visit: Visit | None, start: int
) -> Iterator[Suggestion]:
    place = visit.place if visit else _place_before(analysis, start)
    for name, binding in place.names.items() if place else ():
        if binding.span.start < start:
            type_ = analysis.notes.types.get(binding.span, binding.type)
            yield Suggestion(name, "variable", _shown(type_))
    for name, service in place.keys.items() if place else ():
        yield Suggestion(name, "key", service.name if service else "")
    yield from _declared(module, "function")
    yield from _declared(module, "case")
    yield from (Suggestion(name, "case") for name in ("Some", "None", "Ok", "Err"))
    yield from (Suggestion(name, "module") for name in module.aliases)
    yield Suggestion("range", "function", "(Int) -> List[Int]")
    for construct, result in ir.RECORDED.items() if place and place.component else ():
        yield Suggestion(construct.name.lower(), "function", f"() -> {_shown(result)}")


def _place_before(analysis: Analysis, start: int) -> Place | None:
    """For a statement that does not parse yet, that of the one before it."""
    places = analysis.notes.places
    earlier = [s for s in places if s.source is analysis.source and s.start <= start]
    return places[max(earlier, key=lambda span: span.start)] if earlier else None


def _after_dot(analysis: Analysis, visit: Visit | None) -> Iterator[Suggestion]:
    if not (visit and analysis.notes.modules):
        return
    aliases, (node, place, _) = analysis.notes.modules[-1].aliases, visit
    if isinstance(node, tree.Type) and node.module in aliases:
        yield from _exports(aliases[node.module], "type", "service")
    if not isinstance(node, tree.Field):
        return
    target = node.target
    if isinstance(target, tree.Name) and not binding_of(target, place):
        service = place.keys.get(target.text) if place else None
        if service and isinstance(service.syntax, tree.Service):
            methods = service.syntax.methods
            yield from (_suggestion(signature("method", each)) for each in methods)
        elif target.text in aliases:
            yield from _exports(aliases[target.text], "function", "case")
    if owner := type_of(target, place, analysis.notes):
        yield from _fields(owner)
        yield from _builtin_methods(owner)


def _fields(owner: ir.Type) -> Iterator[Suggestion]:
    for name, type_ in owner.fields if isinstance(owner, ir.RecordType) else ():
        yield Suggestion(name, "field", _shown(type_))


def _builtin_methods(owner: ir.Type) -> Iterator[Suggestion]:
    for full_name, builtin in ir.BUILTINS.items():
        prefix, _, name = full_name.partition(".")
        is_callable = name.isidentifier() and full_name not in ir.IMPLICIT
        if prefix == owner.construct and is_callable and builtin.params:
            params = ", ".join(map(_shown, builtin.params[1:]))
            yield Suggestion(name, "method", f"({params}) -> {_shown(builtin.result)}")


def _record_fields(analysis: Analysis, start: int) -> Iterator[Suggestion]:
    for node, _, _ in walk(analysis.parsed.file, analysis.notes):
        if isinstance(node, tree.RecordOf):
            written = {name.text: name.span.start for name, _ in node.fields}
            wanted = analysis.notes.wanted.get(node.span)
            if wanted and written.get(_MADE_UP) == start:
                fields = _fields(unwrapped(wanted))
                yield from (each for each in fields if each.text not in written)


def _keys_of_method(analysis: Analysis) -> Iterator[Suggestion]:
    yield Suggestion("step", "keyword", "a key of its own for each call")
    for node, _, _ in walk(analysis.parsed.file, analysis.notes):
        if isinstance(node, tree.Signature) and any(
            each.parameter and each.parameter.text == _MADE_UP
            for each in node.modifiers
        ):
            yield from (Suggestion(each.name.text, "variable") for each in node.params)


def _declared(module: Module, kind: Kind) -> Iterator[Suggestion]:
    """Its own, and those that it imports."""
    tables = (module.types, module.services, module.callables)
    declared = [each.syntax for table in tables for each in table.values()]
    components = [
        each.syntax for v in module.components.values() for each in v.values()
    ]
    visible = tree.File(
        (), tuple((each, True) for each in declared), tuple(components), ()
    )
    return (_suggestion(e) for e in flattened(outline(visible)) if e.kind == kind)


def _exports(module: Module, *kinds: Kind) -> Iterator[Suggestion]:
    public = tuple((each.syntax, True) for each in module.own if each.is_public)
    entries = flattened(outline(module.file._replace(declarations=public)))
    return (_suggestion(entry) for entry in entries if entry.kind in kinds)


def _suggestion(entry: Entry) -> Suggestion:
    return Suggestion(entry.name.text, entry.kind, entry.summary)


def _shown(type_: ir.Type) -> str:
    return "" if isinstance(type_, ir.UnmappedType) else ir.type_name(type_)
