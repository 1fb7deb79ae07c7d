"""Guesses from the indentation where a missing closing bracket belongs."""

from collections import Counter

from revl.diagnostics import Diagnostic
from revl.source import Span
from revl.syntax.keywords import STARTS_DECLARATION
from revl.syntax.tokens import (
    Token,
    after_brackets,
    indentation,
    starts_line,
    syntax_problem,
)

CLOSERS = {"(": ")", "[": "]", "{": "}", "${": "}", "`": "`"}
_TYPES = {"${": "_HOLE_CLOSE", "`": "TEMPLATE_CLOSE"}


def missing_closer(opener: Token, place: int) -> Token:
    kind = _TYPES.get(opener.text) or CLOSERS[opener.text]
    return Token(kind, "", Span(opener.span.source, place, place))


def place_missing_closers(
    tokens: list[Token], unclosed: list[int]
) -> tuple[list[Token], list[Diagnostic]]:
    """Each of `unclosed` has a made-up closer as late as can be. Move it up."""
    errors, moved, added = [], set[int](), Counter[int]()
    taken = set(unclosed)
    for index in unclosed:
        culprit = _culprit(tokens, index, taken)
        taken.add(culprit)
        errors.append(never_closed(tokens[culprit]))
        moved.add(tokens[index].closer)
        added[_end_of_indented(tokens, culprit)] += 1
    closers = {token.closer for token in tokens if token.closer}
    mended, waiting = list[Token](), list[Token]()
    for index, token in enumerate(tokens):
        for _ in range(added[index]):
            opener = waiting.pop()
            opener.closer = len(mended)
            mended.append(missing_closer(opener, mended[-1].span.end))
        if index in moved:
            continue
        if index in closers:
            waiting.pop().closer = len(mended)
        elif token.closer:
            waiting.append(token)
        mended.append(token)
    return mended, errors


def _culprit(tokens: list[Token], index: int, taken: set[int]) -> int:
    """An inner `{` takes the `}` of the one around it, which is indented less."""
    inner = index + 1
    while tokens[index].type == "{" and inner < tokens[index].closer:
        opener = tokens[inner]
        if opener.type == "{" and inner not in taken:
            closer = tokens[opener.closer]
            if starts_line(closer) and indentation(closer) < indentation(opener):
                index, inner = inner, inner + 1
                continue
        inner = after_brackets(tokens, inner)
    return index


def _end_of_indented(tokens: list[Token], index: int) -> int:
    """The first token after the lines that are indented under an opener."""
    opener = tokens[index]
    depth = indentation(opener)
    index += 1
    while index < opener.closer:
        token = tokens[index]
        if starts_line(token) and indentation(token) <= depth:
            is_body = opener.type == "{" and depth == 0
            if not is_body or token.text in STARTS_DECLARATION:
                break
        index = after_brackets(tokens, index)
    return index


def never_closed(opener: Token) -> Diagnostic:
    what = "template" if opener.text == "`" else f"`{opener.text}`"
    closer = "backtick" if opener.text == "`" else f"`{CLOSERS[opener.text]}`"
    message = f"this {what} is never closed"
    return syntax_problem(opener.span, message, f"add its {closer}")
