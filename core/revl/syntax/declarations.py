"""Builds types and declarations. Each function is named after its grammar rule."""

from itertools import pairwise
from typing import Any

from revl.syntax import literals, tree
from revl.syntax.host_bodies import BACKENDS
from revl.syntax.keywords import RESERVED
from revl.syntax.parts import (
    Children,
    extent,
    foreign_form,
    optional_word,
    token_and_operand,
    word,
)
from revl.syntax.tokens import Token, between, syntax_error

type_name = type_list = parameter_list = modifiers = named_parameter = bodies = tuple
parenthesised = either_colour = tuple

_OFTEN_TRAILING = ("timeout", "attempts", "retry for", "settles", "fenced")


def file(children: Children) -> tree.File:
    def each(kind: type) -> tuple[Any, ...]:
        return tuple(child for child in children if type(child) is kind)

    foreign = tuple(map(foreign_form, each(Token)))
    return tree.File(each(tree.Use), each(tuple), each(tree.Component), foreign)


def use(children: Children) -> tree.Use:
    path, names = children
    return tree.Use(path.span, literals.string(path), names, None)


def use_as(children: Children) -> tree.Use:
    path, alias = children
    return tree.Use(path.span, literals.string(path), (), word(alias))


def declaration(children: Children) -> tuple[tree.Declaration, bool]:
    return children[1], bool(children[0])


# Types


def type_declaration(children: Children) -> tree.TypeDeclaration:
    name, type_params, definition = children
    return tree.TypeDeclaration(word(name), bool(type_params), definition)


def config(children: Children) -> tree.Fields:
    return tree.Fields(children[0].span, children[-2])


record_type = config


def variant(children: Children) -> tree.Variant:
    return tree.Variant(tuple(children))


def payload_case(children: Children) -> tuple[tree.Name, tree.Type | None]:
    name, payload = token_and_operand(children)
    return word(name), payload


bare_case = payload_case


def named_type(children: Children) -> tree.Type:
    (first, second), _, args, closer = children
    span = extent([first, second, closer])
    if second:
        return tree.Type(span, second.text, args or (), first.text)
    return tree.Type(span, first.text, args or ())


def question(children: Children) -> Any:
    return children[0]


def optional_type(children: Children) -> Any:
    inner, marks = children
    for _ in marks.text:
        inner = tree.Type(extent(children), "Opt", (inner,))
    return inner


def grouped_type(children: Children) -> Any:
    opener, types, closer = children[0]
    if len(types or ()) != 1:
        help = "write `Unit` for nothing, and a record type for several values"
        raise syntax_error(extent([opener, closer]), "revl has no tuples", help)
    return types[0]


def function_type(children: Children) -> tree.Type:
    return tree.Type(extent([children[0][0], children[1]]), tree.FUNCTION_TYPE)


# Functions, services and externs


def parameter(children: Children) -> tree.Parameter:
    return tree.Parameter(word(children[0]), *children[1:])


def signature(children: Children) -> tree.Signature:
    fn, either_colour, name, type_params, _, params, closer, result, clauses = children
    if either_colour is not None:
        clauses = (*clauses, tree.Foreign(fn.span, "fn|async"))
    span = extent([fn, closer, result])
    return tree.Signature(span, word(name), bool(type_params), params, result, clauses)


def modifier(children: Children) -> tree.Modifier:
    keyword, operand = token_and_operand(children)
    plain = tree.Modifier(keyword.span, keyword.text)
    if operand is None or keyword.text == "route":
        return plain
    if keyword.text == "idempotent":
        return plain._replace(parameter=_named(operand, "key"))
    if isinstance(operand, tree.Duration):
        return plain._replace(span=extent(children), amount=operand.milliseconds)
    if keyword.text in ("retry", "attempts"):
        return plain._replace(span=extent(children), amount=literals.integer(operand))
    named = (word(name) for name, sign in pairwise(operand.inner) if sign.text == "=")
    return plain._replace(
        capabilities=literals.capabilities(operand), parameters=tuple(named)
    )


def retry_for(children: Children) -> tree.Modifier:
    _, _, window, _, every = children
    span = extent(children)
    return tree.Modifier(span, "retry for", amount=window.milliseconds, every=every)


def confined(children: Children) -> tree.Modifier:
    parameter = _named(children[0], "confined")
    return tree.Modifier(children[0][0].span, "confined", parameter=parameter)


def _named(pair: tuple[Token, Token], wanted: str) -> tree.Name:
    label, name = pair
    if label.text != wanted:
        message = f"expected `{wanted}`, found `{label.text}`"
        raise syntax_error(label.span, message, f"write `({wanted}: {name.text})`")
    return word(name)


def method(children: Children) -> Any:
    return children[1]._replace(modifiers=children[0])


def function(children: Children) -> tree.Function:
    _reject_reserved(children[1].name)
    return tree.Function(children[1].name, method(children), children[2])


def _reject_reserved(name: tree.Name) -> None:
    if name.text in RESERVED:
        message = f"`{name.text}` is a reserved word, so it cannot name a function"
        help = "choose another name; only a method or a field may have this one"
        raise syntax_error(name.span, message, help)


def service(children: Children) -> tree.Service:
    modifiers, name, *methods = children
    for earlier, later in pairwise(methods):
        _reject_trailing_modifier(earlier, later)
    return tree.Service(word(name), modifiers, tuple(methods))


def _reject_trailing_modifier(earlier: tree.Signature, later: tree.Signature) -> None:
    line = earlier.span._replace(start=earlier.span.end - 1).line
    for each in later.modifiers:
        if (each.word in _OFTEN_TRAILING or each.parameter) and (
            each.span.line == line < later.span.line
        ):
            raise syntax_error(
                each.span,
                f"this `{each.word}` would apply to the next method",
                f"move it in front of `fn {earlier.name.text}`",
            )


def extern(children: Children) -> tree.Extern:
    modifiers, signature, undo, compensate, approval, config, bodies = children
    _reject_reserved(signature.name)
    if approval:
        modifiers = (*modifiers, approval)
    signature = signature._replace(modifiers=modifiers)
    return tree.Extern(signature.name, signature, undo, compensate, config, bodies)


def declared_undo(children: Children) -> tree.Keyworded:
    undo, claim, call = children
    return tree.Keyworded(extent(children), (claim or undo).text, call)


def needs_approval(children: Children) -> tree.Modifier:
    return tree.Modifier(extent(children), "requires approval")


def body(children: Children) -> tree.HostBody:
    if len(children) == 1:
        return literals.host_body(children[0])
    backend = children[0].text[1:]
    return tree.HostBody(extent(children), BACKENDS.get(backend, backend), None)


# Components


def component(children: Children) -> tree.Component:
    _, boot, keyword, name, version, headers, result, clauses, body = children
    foreign = [part for part in headers if isinstance(part, tree.Foreign)]
    if boot:
        foreign.append(tree.Foreign(boot.span, "boot"))
    return tree.Component(
        between(keyword.span, name.span),
        word(name),
        optional_word(version),
        tuple(part for part in headers if isinstance(part, tree.Requirement)),
        result,
        (*foreign, *clauses),
        body,
    )


def headers(children: Children) -> list[tree.Requirement | tree.Foreign]:
    return [part for header in children for part in header]


def header(children: Children) -> list[tree.Requirement | tree.Foreign]:
    if children[0].text == "provides":
        return [tree.Foreign(children[0].span, "provides")]
    return [part for bind in children[1::2] for part in bind]


def bind(children: Children) -> list[tree.Requirement | tree.Foreign]:
    first, second, service, clauses = children
    return [tree.Requirement(word(second or first), service), *clauses]
