"""Tokens, and the error for text that makes no sense."""

import re
from collections.abc import Sequence

from revl.diagnostics import Diagnostic, Edit, RevlError
from revl.source import Span

_SPACE = re.compile(r"[ \t\f]+")


class Token:
    __slots__ = ("closer", "inner", "span", "text", "type")

    def __init__(self, type: str, text: str, span: Span) -> None:
        self.type = type
        """Its terminal in the grammar, or its own text until the driver has chosen."""
        self.text = text
        self.span = span
        self.closer = 0
        """For an opening bracket, the index of the token that closes it."""
        self.inner: Sequence[Token] = ()
        """For a token that stands for several, those tokens."""

    @property
    def is_error(self) -> bool:
        """Whether it is unreadable text, or stands for a bracket that is missing."""
        return self.type == "ERROR" or not (self.text or self.type == "END")


def after_brackets(tokens: Sequence[Token], index: int) -> int:
    """The index after a token, and after all that it encloses if it is an opener."""
    return (tokens[index].closer or index) + 1


def indentation(token: Token) -> int:
    """That of the line that it is on."""
    source = token.span.source
    start = source.line_starts[token.span.line - 1]
    found = _SPACE.match(source.text, start)
    return found.end() - start if found else 0


def starts_line(token: Token) -> bool:
    return token.span.column == indentation(token) + 1


def between(first: Span, last: Span) -> Span:
    return Span(first.source, first.start, last.end)


def syntax_problem(span: Span, message: str, help: str, *edits: Edit) -> Diagnostic:
    return Diagnostic(code="SYNTAX", message=message, span=span, help=help, edits=edits)


def syntax_error(span: Span, message: str, help: str, *edits: Edit) -> RevlError:
    return RevlError(syntax_problem(span, message, help, *edits))
