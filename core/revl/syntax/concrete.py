"""The concrete tree: every token and comment as written, under the grammar's rules."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from lark import Lark

from revl.source import Source, Span
from revl.syntax.driver import Driver
from revl.syntax.parser import load_grammar
from revl.syntax.scanner import Scanner
from revl.syntax.tokens import Token

_MARKS = frozenset("{}()[],;:.")
_COMMENT = re.compile(r"//[^\n]*")


class Node:
    """A rule of revl.lark, with the parts of it that were written."""

    __slots__ = ("children", "rule")

    def __init__(self, rule: str, children: list["Part"]) -> None:
        self.rule = str(rule)
        self.children = children
        if not rule.startswith("_"):  # lark builds these up piece by piece
            self.children = [c for c in children if isinstance(c, Token) or c.children]


Part = Node | Token


class Concrete(NamedTuple):
    root: Node
    comments: list[Span]


def parse_concrete(source: Source) -> Concrete:
    """For a source that `parse` accepts."""
    scanner = Scanner(source)
    scanner.scan()
    root = Driver(_node_builder(), scanner).feed_from(0)
    return Concrete(root, list(comments_between(scanner.tokens)))


def comments_between(tokens: Sequence[Token]) -> Iterator[Span]:
    end = 0
    for token in tokens:
        source, start, _ = token.span
        if start - end > 1:
            for found in _COMMENT.finditer(source.text, end, start):
                yield Span(source, *found.span())
        end = token.span.end


def kind(part: Part) -> str:
    """A node's rule. A token's terminal, or its text if that is a mark."""
    if isinstance(part, Node):
        return part.rule
    return part.text if part.text in _MARKS and not part.inner else part.type


def first_token(part: Part) -> Token:
    while isinstance(part, Node):
        part = part.children[0]
    return part


def last_token(part: Part) -> Token:
    while isinstance(part, Node):
        part = part.children[-1]
    return part


@cache
def _node_builder() -> Lark:
    return load_grammar(
        "revl-concrete", keep_all_tokens=True, maybe_placeholders=False, tree_class=Node
    )
