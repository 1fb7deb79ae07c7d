"""Checks unsaved, unfinished text, and keeps what it learned with the problems."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from revl import flow, ir, limits
from revl.check.declarations.files import source_of
from revl.check.declarations.modules import Files
from revl.check.notes import Notes
from revl.collector import collector_paused
from revl.compiler import check_source
from revl.diagnostics import Diagnostic, RevlError, in_source_order
from revl.project import Entry, components_from, find_project
from revl.source import Source, Span
from revl.syntax import tree
from revl.syntax.parser import Parsed, parse_leniently
from revl.targets.gate import unmapped
from revl.targets.target import load_target

Unsaved = Mapping[str, str]
"""The text of each open file, by its real path."""

_LAST_PARSED: dict[tuple[str, str], tuple[Source, Parsed]] = {}
"""An edit to one file leaves the others as they were, so they are not parsed again."""


class Analysis(NamedTuple):
    source: Source
    parsed: Parsed
    notes: Notes
    problems: tuple[Diagnostic, ...]
    program: ir.Program | None
    """None if there are errors, other than what a target refuses."""
    dispatch: flow.Dispatch
    imports: frozenset[str]
    """The real paths of the files that it uses, directly or not."""


@collector_paused()
def analyse(path: str, text: str, unsaved: Unsaved) -> Analysis:
    """It never raises. The project's targets are asked what they refuse."""
    files, notes = _LenientFiles(unsaved), Notes()
    source = Source(name=Path(path).name, path=path, text="")
    program: ir.Program | None = None
    dispatch: flow.Dispatch = "auto"
    problems: list[Diagnostic] = []
    try:
        source = files.load(text, source.name, path)
        checked = check_source(source, files=files, notes=notes).program
        problems += checked.warnings
        if not files.errors:
            program, entries = checked, _entries(path)
            problems += _refusals(checked, entries, files)
            if entries:
                options = load_target(entries[0].target).options(entries[0].options)
                dispatch = flow.Policy.of(options).dispatch
    except RevlError as error:
        problems += (each for each in error.diagnostics if each.code != "no-component")
    except Exception as error:  # noqa: BLE001  (it is shown as a diagnostic)
        message = f"revl could not check this: {error!r}"
        help = "please report this as a bug in revl"
        problems.append(Diagnostic(code="internal", message=message, help=help))
    shown = in_source_order([*files.errors, *filter(files.is_sound, problems)])
    imports = frozenset(files.imports)
    parsed = files.parsed.get(source) or parse_leniently(source)
    return Analysis(source, parsed, notes, shown, program, dispatch, imports)


def _entries(path: str) -> list[Entry]:
    project = find_project(Path(path).parent)
    return project.entries_for(path) if project else []


def _refusals(
    program: ir.Program, entries: list[Entry], files: Files
) -> Iterator[Diagnostic]:
    if not entries:
        yield from unmapped(program)
    for entry in entries:
        chosen, target = program, load_target(entry.target)
        if entry.components:
            with components_from(entry):
                checked = check_source(program.source, entry.components, files=files)
            chosen = checked.program
        yield from target.refusals(chosen, target.options(entry.options))


class _LenientFiles(Files):
    """Goes on with what there is of a file, and keeps its errors apart."""

    def __init__(self, unsaved: Unsaved) -> None:
        self.errors: list[Diagnostic] = []
        self.imports: set[str] = set()
        self.parsed: dict[Source, Parsed] = {}
        self._unsaved = unsaved
        self._damaged: list[Span] = []
        self._has_lost_names = False

    def load(self, text: str, name: str, path: str) -> Source:
        source = source_of(text, name, path)
        known = _LAST_PARSED.pop((name, path), None)
        if not known or known[0].text != source.text:
            known = source, parse_leniently(source)
        if len(_LAST_PARSED) >= limits.FILES:
            del _LAST_PARSED[next(iter(_LAST_PARSED))]
        _LAST_PARSED[name, path] = known
        self.parsed[known[0]] = known[1]
        return known[0]

    def read(self, path: Path, name: str, used_at: Span) -> Source:
        self.imports.add(identity := os.path.realpath(path))
        try:
            text = self._unsaved.get(identity)
            if text is None:
                text = super().read(path, name, used_at).text
            return self.load(text, name, str(path))
        except RevlError as error:
            self.errors += error.diagnostics
            self._has_lost_names = True
            return self.load("", name, str(path))

    def parse(self, source: Source) -> tuple[tree.File, list[Diagnostic]]:
        file, _, errors, warnings = self.parsed[source]
        self.errors += errors
        for error in errors:
            around = [each for each in _bodies(file) if _holds(each, error.span)]
            self._damaged += around
            self._has_lost_names |= not around
        return file, warnings

    def is_sound(self, problem: Diagnostic) -> bool:
        """Whether it cannot have been caused by text that the parser skipped."""
        if problem.code == "internal" or not self.errors:
            return True
        return not self._has_lost_names and not any(
            _holds(each, problem.span) for each in self._damaged
        )


def _bodies(file: tree.File) -> Iterator[Span]:
    """Each function and component, from its name to its end."""
    for each in (*(declared for declared, _ in file.declarations), *file.components):
        if isinstance(each, tree.Function | tree.Component):
            start = each.span if isinstance(each, tree.Component) else each.name.span
            yield start._replace(end=each.body.span.end)


def _holds(outer: Span, inner: Span | None) -> bool:
    if inner is None or inner.source is not outer.source:
        return False
    return outer.start <= inner.start <= outer.end
