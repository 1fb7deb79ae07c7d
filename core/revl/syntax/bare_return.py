"""Diagnoses a `return` that was meant to be bare, and took the next line as a value."""

import re

from revl.diagnostics import Diagnostic
from revl.source import Span

_KEYWORD = "return"
_NEXT_CODE_LINE = re.compile(r"(?:[ \t]*(?://.*)?\n)+([ \t]*)")


def is_dangling_return(span: Span) -> bool:
    """Whether the `return` that starts `span` ends its line, with no indented value."""
    following = _NEXT_CODE_LINE.match(span.source.text, span.start + len(_KEYWORD))
    line = span.source.lines[span.line - 1]
    return bool(following and len(following[1]) <= len(line) - len(line.lstrip()))


def create_dangling_return_error(span: Span) -> Diagnostic:
    keyword = span._replace(end=span.start + len(_KEYWORD))
    return Diagnostic(
        code="SYNTAX",
        span=keyword,
        message="this `return` takes the next line as its value",
        help="a bare `return` ends its block: write `{ return }`",
    )
