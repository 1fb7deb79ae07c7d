"""Builds statements. Each function is named after its grammar rule."""

from typing import Any

from revl.diagnostics import Edit
from revl.syntax import literals, tree
from revl.syntax.parts import (
    Children,
    extent,
    foreign_form,
    optional_word,
    token_and_operand,
    word,
)
from revl.syntax.tokens import Token, syntax_error


def statements(children: Children) -> tuple[tree.Statement, ...]:
    return tuple(children)


def names(children: Children) -> tuple[tree.Name, ...]:
    return tuple(map(word, children))


def clauses(children: Children) -> tuple[tree.Foreign, ...]:
    return tuple(map(foreign_form, children))


def duration(children: Children) -> tree.Duration:
    return literals.duration(children[0])


def scaled_duration(children: Children) -> tree.Duration:
    return tree.Duration(extent(children), children[1].milliseconds, children[0])


def block(children: Children) -> tree.Block:
    return tree.Block(extent(children), children[1])


def lone_statement(children: Children) -> tree.Block:
    return tree.Block(children[0].span, tuple(children))


def let(children: Children) -> tree.Let:
    keyword, target, annotation, _, value = children
    target = word(target) if isinstance(target, Token) else target
    return tree.Let(extent(children), keyword.text == "var", target, annotation, value)


def record_target(children: Children) -> tree.Unpack:
    return tree.Unpack(False, children[0], None)


def list_target(children: Children) -> tree.Unpack:
    return tree.Unpack(True, children[0], optional_word(children[1]))


def assign(children: Children) -> tree.Assign:
    name, sign, value = children
    span, name = extent(children), word(name)
    if sign.text != "=":
        value = tree.Operation(span, sign.text[0], (name, value))
    return tree.Assign(span, name, value)


def if_(children: Children) -> tree.If:
    _, _, condition, _, then, otherwise = children
    return tree.If(extent(children[:4]), condition, then, otherwise)


def while_(children: Children) -> tree.While:
    return tree.While(extent(children[:4]), children[2], children[4])


def keyworded(children: Children) -> tree.Keyworded | tree.Timer:
    keyword, operand = token_and_operand(children)
    if isinstance(operand, tree.Duration):
        return tree.Timer(extent(children), keyword.text, operand)
    return tree.Keyworded(extent(children), keyword.text, operand)


try_ = parallel = branch = lookup = keyworded


def inverse(children: Children) -> tree.Keyworded:
    keyword, call = children
    is_word = isinstance(call, tree.Name | tree.Literal)
    if keyword.text == "finally" and is_word and call.span.text.lower() == "none":
        help = "write `undo none` if the step needs no reversal"
        raise syntax_error(extent(children), "`finally` needs a call", help)
    if is_word and call.span.text in ("None", "null"):
        message = f"`{keyword.text}` takes a call, or `none`"
        raise syntax_error(call.span, message, "write `none`", Edit(call.span, "none"))
    if not (isinstance(call, tree.Name) and call.text == "none"):
        return tree.Keyworded(extent(children), keyword.text, call)
    return tree.Keyworded(extent(children), keyword.text, None)


def gate(children: Children) -> tree.Keyworded:
    return tree.Keyworded(extent(children), "with", word(children[1]))


def options(children: Children) -> dict[str, Any]:
    """What follows a step's call, by the field of `tree.Action` that takes it."""
    found: dict[str, Any] = {}
    for each in children:
        part = {"lookup": "lookup", "with": "gate"}.get(each.keyword, "inverse")
        if part in found:
            what = "inverse" if part == "inverse" else f"`{each.keyword}`"
            message = f"a step takes only one {what}"
            raise syntax_error(each.span, message, "remove one of them")
        if part == "inverse" and found:
            first = children[0].keyword
            message = f"`{each.keyword}` comes before `{first}`"
            raise syntax_error(each.span, message, f"move it in front of `{first}`")
        found[part] = each if part == "inverse" else each.operand
    return {"inverse": None} | found


def on_abort(children: Children) -> tree.Keyworded:
    return tree.Keyworded(extent(children), "on abort", children[2])


def run(children: Children) -> tree.Run:
    attempt, _, (first, second), version, config = children
    module, name = (word(first), second) if second else (None, first)
    return tree.Run(
        extent([attempt, children[1], config]),
        bool(attempt),
        module,
        word(name),
        optional_word(version),
        config,
    )


def on_compensated(children: Children) -> tree.OnCompensated:
    return tree.OnCompensated(extent(children[:2]), children[2], children[3])


def emit_(children: Children) -> tree.Action:
    prefix, _, call, options, clauses = children
    awaited = bool(prefix) and prefix.text == "await"
    keyword = prefix.text if prefix and not awaited else "emit"
    span = extent(children[:3])
    return tree.Action(span, keyword, awaited, call, clauses=clauses, **options)


def effect_(children: Children) -> tree.Action | tree.Foreign:
    _, _, awaited, call, options = children
    if isinstance(call, tree.Foreign):
        return call
    if gate := options.get("gate"):
        help = "write `emit` for a step that needs an approval"
        raise syntax_error(gate.span, "an `effect` takes no `with`", help)
    return tree.Action(extent(children[:4]), "effect", bool(awaited), call, **options)


def for_(children: Children) -> tree.For:
    parallel, _, _, item, _, items, _, limit, body = children
    limit = limit and literals.literal(limit)
    return tree.For(
        extent(children[:8]), bool(parallel), word(item), items, limit, body
    )


def approval(children: Children) -> tree.Approval:
    _, _, brackets, fields, within = children
    gates = literals.capabilities(brackets)
    if len(gates) != 1 or not gates[0]:
        message = "an approval names exactly one capability"
        raise syntax_error(brackets.span, message, "write `approval[fraud.review]`")
    return tree.Approval(extent(children[:3]), gates[0], fields, within)


def signal(children: Children) -> tree.Signal:
    _, _, name, _, payload, where, within = children
    return tree.Signal(extent(children), word(name), payload, within, where)


def bare_await(children: Children) -> tree.Foreign:
    return tree.Foreign(extent(children), "await")


def foreign(children: Children) -> tree.Foreign:
    return foreign_form(children[0])


foreign_value = foreign
