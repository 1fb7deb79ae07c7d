"""Collects diagnostics, so that one run reports all of them."""

from collections.abc import Container, Iterable
from itertools import islice
from typing import Literal, NamedTuple

from revl import ir
from revl.check.rules import G4
from revl.diagnostics import Diagnostic, Edit, Label, closest
from revl.source import Span
from revl.syntax import tree

INVALID = ir.UnmappedType("invalid")
"""The type of what has been reported already. It fits anywhere, so nothing cascades."""

MAX_PROBLEMS = 1_000
MAX_SUGGESTIONS = 50
"""Each one compares against every known name."""


class Fix(NamedTuple):
    """A help that a tool can carry out."""

    help: str
    edits: tuple[Edit, ...]


Help = str | Fix


def replacing(span: Span, text: str, help: str) -> Fix:
    return Fix(help, (Edit(span, text),))


def removing(span: Span, help: str = "remove it") -> Fix:
    """It takes the spaces that follow too."""
    text, end = span.source.text, span.end
    while text.startswith(" ", end):
        end += 1
    return replacing(span._replace(end=end), "", help)


def first_word(span: Span, word: str) -> Span | None:
    """The place of `word`, if `span` starts with it."""
    starts = span.source.text.startswith(word, span.start)
    return span._replace(end=span.start + len(word)) if starts else None


def before(span: Span) -> Span:
    return span._replace(end=span.start)


def after(span: Span) -> Span:
    return span._replace(start=span.end)


class Problems:
    def __init__(self, waived: Container[str] = ()) -> None:
        self._waived = waived
        self.found: list[Diagnostic] = []

    @property
    def has_errors(self) -> bool:
        return any(problem.severity == "error" for problem in self.found)

    @property
    def is_full(self) -> bool:
        return len(self.found) >= MAX_PROBLEMS

    @property
    def skips_suggestions(self) -> bool:
        """Whether there are too many to search the program for a fix to each."""
        return len(self.found) >= MAX_SUGGESTIONS

    def is_waived(self, rule: str) -> bool:
        return rule in self._waived

    def error(
        self, code: str, span: Span, message: str, help: Help | None, *why: str | Label
    ) -> ir.UnmappedExpression:
        """Record it, and give a stand-in for the expression that is wrong."""
        if self.is_waived(code):
            return invalid(span)
        # However many warnings came first, an error must be kept to fail the compile.
        if not self.is_full or self.found[-1].severity != "error":
            self.found.append(_diagnostic("error", code, span, message, help, why))
        return invalid(span)

    def warn(
        self, code: str, span: Span, message: str, help: Help, *why: str | Label
    ) -> None:
        if not self.is_full:
            self.found.append(_diagnostic("warning", code, span, message, help, why))

    def follows_undeclared(
        self, span: Span, words: Container[str] | None = None
    ) -> bool:
        """Whether it is the rest of a line such as `throw "no"`, reported already."""
        last = self.found[-1] if self.found else None
        if not (last and last.code == "G1" and last.span):
            return False
        if words is not None and last.span.text not in words:
            return False
        return last.span.at == span.at and last.span.end <= span.start

    def suggest(self, name: tree.Name, known: Iterable[str]) -> Fix | None:
        """The known name that `name` may be a misspelling of."""
        if self.skips_suggestions:
            return None
        meant = closest(name.text, known)
        if meant is None or meant == name.text:
            return None
        # The span of `alias.Name` covers the alias too, and that of `List[T]` more.
        is_exact = name.span.text == name.text
        edits = (Edit(name.span, meant),) if is_exact else ()
        return Fix(f"did you mean `{meant}`?", edits)

    def unique(self, names: Iterable[tree.Name], code: str = "G6") -> None:
        first: dict[str, tree.Name] = {}
        for name in names:
            if (earlier := first.setdefault(name.text, name)) is not name:
                self.repeated(name, earlier.span, code)

    def repeated(self, name: tree.Name, earlier: Span, code: str = "G6") -> None:
        message = f"`{name.text}` is declared twice"
        first = Label(earlier, "the first")
        self.error(code, name.span, message, "rename one of them", first)


def _diagnostic(
    severity: Literal["error", "warning"],
    code: str,
    span: Span,
    message: str,
    help: Help | None,
    why: tuple[str | Label, ...],
) -> Diagnostic:
    return Diagnostic(
        severity=severity,
        code="G4" if isinstance(code, G4) else code,
        rule=code.value if isinstance(code, G4) else None,
        span=span,
        message=message,
        why=tuple(each for each in why if isinstance(each, str)),
        labels=tuple(each for each in why if isinstance(each, Label)),
        help=help.help if isinstance(help, Fix) else help,
        edits=help.edits if isinstance(help, Fix) else (),
    )


def invalid(span: Span) -> ir.UnmappedExpression:
    return ir.UnmappedExpression(span=span, name=INVALID.construct, type=INVALID)


def listed(names: Iterable[str]) -> str:
    shown = [f"`{name}`" for name in islice(names, 13)]
    return ", ".join(shown[:12]) + (" and more" if len(shown) > 12 else "")
