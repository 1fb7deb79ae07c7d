"""Finds every use of a name across files, and renames it."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from revl.check.declarations.files import read_source
from revl.diagnostics import Edit, RevlError
from revl.editor.analysis import Analysis, Unsaved, analyse
from revl.editor.symbols import Symbols
from revl.source import Source, Span


class CannotRenameError(Exception):
    """Its text says why, for the user."""


class References:
    """The names in `paths` that lead to `declared`, with that one."""

    def __init__(self, declared: Span, paths: Iterable[str], unsaved: Unsaved) -> None:
        self._declared, self._unsaved = declared, unsaved
        self._analyses = list(self._mentioning(paths))
        self.spans = [
            name
            for analysis in self._analyses
            for name, found in Symbols(analysis).declarations.items()
            if found.start == declared.start and _same_file(found, declared)
        ]

    def _mentioning(self, paths: Iterable[str]) -> Iterator[Analysis]:
        home = os.path.realpath(self._declared.source.path)
        every = (self._declared.source.path, *paths)
        for identity, path in {os.path.realpath(each): each for each in every}.items():
            try:
                text = self._unsaved.get(identity)
                text = read_source(Path(path), path).text if text is None else text
            except RevlError:
                continue
            if self._declared.text in text:
                analysis = analyse(path, text, self._unsaved)
                if identity == home or home in analysis.imports:
                    yield analysis

    def renamed(self, new: str) -> list[Edit]:
        """Raises `CannotRenameError` unless every file checks as well as before."""
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", new):
            raise CannotRenameError(
                f"`{new}` is not a name: use ASCII letters, digits and `_`"
            )
        if self._declared.text == "config":
            raise CannotRenameError("`config` cannot be renamed")
        for analysis in self._analyses:
            if analysis.parsed.errors:
                name = analysis.source.name
                raise CannotRenameError(f"mend the syntax errors in {name} first")
        texts = {
            os.path.realpath(each.source.path): self._edited(each.source, new)
            for each in self._analyses
        }
        for before, text in zip(self._analyses, texts.values(), strict=True):
            after = analyse(before.source.path, text, {**self._unsaved, **texts})
            if added := _errors(after) - _errors(before):
                problem = next(p for p in after.problems if p.code in added)
                place = problem.span.at if problem.span else before.source.name
                raise CannotRenameError(f"that would break {place}: {problem.message}")
        return [Edit(span, new) for span in self.spans]

    def _edited(self, source: Source, new: str) -> str:
        pieces, end = list[str](), 0
        for start in sorted(span.start for span in self.spans if span.source is source):
            pieces += source.text[end:start], new
            end = start + len(self._declared.text)
        return "".join(pieces) + source.text[end:]


def _errors(analysis: Analysis) -> Counter[str]:
    return Counter(each.code for each in analysis.problems if each.severity == "error")


def _same_file(one: Span, other: Span) -> bool:
    return os.path.realpath(one.source.path) == os.path.realpath(other.source.path)
