"""What revl tells an author about a problem: what, where, why, and what to do."""

import unicodedata
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

import attrs

from revl.source import Span

EXCERPT_WIDTH = 120


class Label(NamedTuple):
    """Another place that explains a problem, such as a declaration or a second step."""

    span: Span
    text: str


class Edit(NamedTuple):
    """Put `text` in place of `span`. An empty span inserts it."""

    span: Span
    text: str


@attrs.frozen(kw_only=True)
class Diagnostic:
    code: str
    message: str
    span: Span | None = None
    why: tuple[str, ...] = ()
    help: str | None = None
    severity: Literal["error", "warning"] = "error"
    construct: str | None = None
    """For a refusal, the construct that the target does not map."""
    rule: str | None = None
    """The stable name of the rule, where one code covers several."""
    labels: tuple[Label, ...] = ()
    edits: tuple[Edit, ...] = ()
    """What `help` says, as changes that a tool can make together. None overlap."""

    def render(self, *, colour: bool = False) -> str:
        title = f"{self.severity}[{self.code}]"
        if colour:
            title = f"\x1b[1;{31 if self.severity == 'error' else 33}m{title}\x1b[0m"
        lines = [f"{title}: {printable(self.message)}"]
        if self.span:
            lines += _excerpt(self.span, "-->", "^")
        for span, text in self.labels:
            lines += _excerpt(span, ":::", "-")
            lines[-1] += f" {printable(text)}"
        lines += [f"why: {printable(reason)}" for reason in self.why]
        if self.help:
            lines.append(f"help: {printable(self.help)}")
        if self.rule:
            lines.append(f"rule: {self.rule}")
        return "\n".join(lines)

    def as_json(self) -> dict[str, object]:
        span = self.span
        return {
            "severity": self.severity,
            "code": self.code,
            "message": self.message,
            "file": span and span.source.path,
            "line": span and span.line,
            "column": span and span.column,
            "construct": self.construct,
            "why": list(self.why),
            "help": self.help,
            "rule": self.rule,
            "labels": [_with_place(*label) for label in self.labels],
            "edits": [_with_place(*edit) for edit in self.edits],
        }


class RevlError(Exception):
    """A problem in the user's program or files. It holds all of them, in order."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__()
        self.diagnostics = in_source_order(diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(diagnostic.render() for diagnostic in self.diagnostics)


class UsageError(RevlError):
    """A wrong call, such as an unknown target or option."""

    def __init__(self, message: str, help: str | None = None) -> None:
        super().__init__(Diagnostic(code="usage", message=message, help=help))


class UnknownComponent(UsageError):
    """A name that selects no component, so its caller can say where it was written."""

    def __init__(self, name: str, help: str) -> None:
        super().__init__(f"unknown component `{name}`", help)


def require_components(
    wanted: Iterable[str], known: Collection[str], otherwise: str
) -> None:
    """`otherwise` is the help for a name that is not close to a known one."""
    for name in wanted:
        if name not in known:
            raise UnknownComponent(name, did_you_mean(name, known) or otherwise)


def in_source_order(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Sort by file and place, and drop exact repeats."""

    def place(diagnostic: Diagnostic) -> tuple[str, int]:
        span = diagnostic.span
        return (span.source.name, span.start) if span else ("", 0)

    return tuple(sorted(dict.fromkeys(diagnostics), key=place))


def closest(name: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches  # only a failing compile pays for it

    by_folded = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name.lower(), by_folded, n=1)
    return by_folded[close[0]] if close else None


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    meant = closest(name, known)
    return meant and f"did you mean `{meant}`?"


def printable(text: str) -> str:
    """Keep users' text on one line, and from steering a terminal or a comment."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def excerpt_start(span: Span) -> int:
    """The index in its line from which `EXCERPT_WIDTH` characters are shown."""
    is_long = len(span.source.lines[span.line - 1]) > EXCERPT_WIDTH
    return max(0, span.column - 1 - EXCERPT_WIDTH // 2) if is_long else 0


def _with_place(span: Span, text: str) -> dict[str, object]:
    end = span._replace(start=span.end)
    return {
        "text": text,
        "file": span.source.path,
        "line": span.line,
        "column": span.column,
        "endLine": end.line,
        "endColumn": end.column,
    }


def _excerpt(span: Span, arrow: str, mark: str) -> list[str]:
    line, column = span.source.lines[span.line - 1], span.column - 1
    first = excerpt_start(span)
    last = first + EXCERPT_WIDTH
    stop = min(column + span.end - span.start, last)
    before, marked, after = (
        printable(part.replace("\t", "    "))
        for part in (line[first:column], line[column:stop], line[stop:last])
    )
    gutter = " " * len(str(span.line))
    return [
        f"{gutter}{arrow} {printable(span.source.path)}:{span.line}:{span.column}",
        f"{gutter} |",
        f"{span.line} | {before}{marked}{after}".rstrip(),
        f"{gutter} | {' ' * _cells(before)}{mark * max(1, _cells(marked))}",
    ]


def _cells(text: str) -> int:
    """How wide a terminal draws `text`."""
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
        if not unicodedata.combining(c)
    )
