"""Writes a source in the one style of `revl fmt`."""

from collections.abc import Iterable

from revl import limits
from revl.codegen.printer import printed
from revl.collector import collector_paused
from revl.diagnostics import Diagnostic, RevlError
from revl.formatter.declarations import file
from revl.formatter.dispatch import Layout
from revl.source import Source, Span
from revl.syntax import tree
from revl.syntax.concrete import comments_between, parse_concrete
from revl.syntax.parser import parse, parse_leniently

WIDTH = 120
"""Wide enough for most steps to stand beside their inverse."""


@collector_paused()
def format_source(source: Source) -> str:
    """Raises `RevlError` if it does not parse."""
    before, _ = parse(source)
    root, comments = parse_concrete(source)
    try:
        text = printed(file(Layout(source, comments), root), width=WIDTH).removeprefix(
            "\n"
        )
    except RecursionError:
        raise limits.too_deep(Span(source, 0, 0)) from None
    if text != source.text and not _reads_as(text, before, comments):
        problem = Diagnostic(
            code="format",
            message=f"formatting would change what {source.path} says",
            help="it was left as it is; please report this as a bug in revl",
        )
        raise RevlError(problem)
    return text


def _texts(comments: Iterable[Span]) -> list[str]:
    return sorted(each.text.rstrip() for each in comments)


def _reads_as(text: str, file: tree.File, comments: list[Span]) -> bool:
    parsed = parse_leniently(Source(name="", path="", text=text))
    if parsed.errors or _texts(comments_between(parsed.tokens)) != _texts(comments):
        return False
    pending: list[tuple[object, object]] = [(file, parsed.file)]
    while pending:
        old, new = pending.pop()
        if type(old) is not type(new):
            return False
        if isinstance(old, tuple) and isinstance(new, tuple) and len(old) == len(new):
            pending += () if isinstance(old, Span) else zip(old, new, strict=True)
        elif old != new:
            return False
    return True
