"""What the builders of the tree share."""

from typing import Any

from revl.syntax import tree
from revl.syntax.tokens import Token, between

Children = list[Any]


def word(token: Token) -> tree.Name:
    return tree.Name(token.span, token.text)


def optional_word(token: Token | None) -> tree.Name | None:
    return word(token) if token else None


def foreign_form(token: Token) -> tree.Foreign:
    words = tuple(part.text for part in token.inner)
    return tree.Foreign(token.span, token.text, words)


def extent(children: Children) -> Any:
    present = [child for child in children if child]
    return between(present[0].span, present[-1].span)


def token_and_operand(children: Children) -> tuple[Token, Any]:
    return children[0], children[1] if len(children) > 1 else None
