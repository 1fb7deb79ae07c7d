"""Builds expressions. Each function is named after its grammar rule."""

from typing import Any

from revl import limits
from revl.syntax import literals, operators, tree
from revl.syntax.parts import (
    Children,
    extent,
    word,
)
from revl.syntax.tokens import Token, between

expressions = arms = tuple


def chain(children: Children) -> operators.Chain:
    left, operator, right = children
    if not isinstance(left, operators.Chain):
        left = operators.Chain([left], [])
    left.operators.append(operator)
    left.operands.append(right)
    if len(left.operators) > limits.EXPRESSION_DEPTH**2:
        raise limits.too_deep(operator.span)
    return left


def binary(children: Children) -> tree.Expression:
    return operators.group(children[0])


grouped_chain = binary


def conditional(children: Children) -> tree.Conditional:
    return tree.Conditional(extent(children), *children)


def if_value(children: Children) -> tree.Conditional:
    return tree.Conditional(extent(children), *children[1:])


def lambda_(children: Children) -> tree.Foreign:
    return tree.Foreign(extent(children), "lambda")


def prefixed(children: Children) -> tree.Operation:
    return tree.Operation(extent(children), children[0].text, (children[1],))


def field(children: Children) -> tree.Field:
    target, dot, name = children
    span = between(target.span, name.span)
    return tree.Field(span, target, word(name), dot.text == "?.")


def call(children: Children) -> tree.Call:
    callee, _, args, closer = children
    return tree.Call(between(callee.span, closer.span), callee, args)


def index(children: Children) -> tree.Operation:
    return tree.Operation(extent(children), "[]", (children[0], children[2]))


def name(children: Children) -> tree.Name:
    return word(children[0])


def literal(children: Children) -> tree.Literal:
    return literals.literal(children[0])


def template(children: Children) -> tree.Template:
    pieces = (part.text if isinstance(part, Token) else part for part in children[1:-1])
    return tree.Template(extent(children), tuple(pieces))


def group(children: Children) -> Any:
    return children[1]._replace(span=extent(children))


def list_(children: Children) -> tree.ListOf:
    return tree.ListOf(extent(children), children[1])


def entries(children: Children) -> tuple[tuple[tree.Name, tree.Expression], ...]:
    return tuple(zip(map(word, children[::2]), children[1::2], strict=True))


changes = entries


def record(children: Children) -> tree.RecordOf:
    return tree.RecordOf(extent(children), children[1], None)


def update(children: Children) -> tree.RecordOf:
    return tree.RecordOf(extent(children), children[2], children[1])


def match_(children: Children) -> tree.Match:
    return tree.Match(extent(children), children[1], children[3])


def pattern(children: Children) -> tuple[tree.Name, ...]:
    name, inner = children
    return (word(name), *(inner or ()))


def value_arm(children: Children) -> tree.Arm:
    return tree.Arm(*children)
