"""From source to a checked program."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from revl import ir
from revl.check.declarations.catalogue import Catalogue
from revl.check.declarations.components import check_components
from revl.check.declarations.files import read_source, source_of
from revl.check.declarations.functions import check_functions
from revl.check.declarations.modules import Files, Loader
from revl.check.expressions.patterns import CASE_PATTERN
from revl.check.keys.check import check_keys
from revl.check.notes import Notes
from revl.check.problems import MAX_PROBLEMS, Problems, listed
from revl.check.rules import G4
from revl.check.saga.irreversible import warn_of_irreversible
from revl.check.saga.signals import warn_of_shared_signals
from revl.collector import collector_paused
from revl.diagnostics import Diagnostic, RevlError, in_source_order, require_components
from revl.source import Source, Span
from revl.syntax import tree

_ONCE_LEGAL = (G4.SHARED_KEY, G4.SCREEN_VERB)


class Checked(NamedTuple):
    program: ir.Program
    unused: Sequence[ir.Function]
    """The file's functions that no selected component reaches."""
    skipped: Sequence[tree.Foreign]
    """Its tests and other declarations of the original language, which are not read."""


def compile_file(
    path: str | PathLike[str], components: Sequence[str] = ()
) -> ir.Program:
    """Check a file and all that it imports. `components` selects some by name.

    Raises `RevlError` with every problem found.
    """
    path = Path(path)
    return _compile(read_source(path, path.name), components)


def compile_source(
    text: str, name: str = "saga.revl", components: Sequence[str] = ()
) -> ir.Program:
    """The same, for the text of a file called `name`."""
    return _compile(source_of(text, Path(name).name, name), components)


def compile_deployed(
    path: str | PathLike[str],
    components: Sequence[str] = (),
    *,
    has_flat_patterns: bool = False,
) -> ir.Program:
    """As `compile_file`, for a source that an earlier release may have compiled.

    It can then be compared with the version that mends it. `has_flat_patterns` reads
    `Some(Name)` as revl 0.2 did: as a binding, even if `Name` is a case.
    """
    path = Path(path)
    waived = (*_ONCE_LEGAL, *[CASE_PATTERN] * has_flat_patterns)
    return _compile(read_source(path, path.name), components, waived)


def check_file(path: str | PathLike[str], components: Sequence[str] = ()) -> Checked:
    """As `compile_file`, but a file of declarations alone gives no components."""
    path = Path(path)
    return check_source(read_source(path, path.name), components)


def _compile(
    source: Source, wanted: Sequence[str], waived: Sequence[str] = ()
) -> ir.Program:
    program = check_source(source, wanted, waived).program
    if not program.components:
        raise _no_component(source)
    return program


def _no_component(source: Source) -> RevlError:
    is_empty = not source.text.strip()
    message = f"{source.path} {'is empty' if is_empty else 'has no component'}"
    help = "a saga is written `component Name { … }`"
    return RevlError(Diagnostic(code="no-component", message=message, help=help))


@collector_paused()
def check_source(
    source: Source,
    wanted: Sequence[str] = (),
    waived: Sequence[str] = (),
    *,
    files: Files | None = None,
    notes: Notes | None = None,
) -> Checked:
    """An editor passes its own `files`, and `notes`, filled even on an error."""
    problems = Problems(waived)
    loader = Loader(source, problems, files or Files())
    modules, main = list(loader.modules), loader.main
    catalogue = Catalogue(modules, problems, notes)
    check_functions(catalogue, modules)
    components = check_components(catalogue, main)
    every = dict.fromkeys(
        [*components, *(each for c in components for each in c.callees)]
    )
    problems.unique(tree.Name(each.span, each.full_name) for each in every)
    # Hosts and activity types know an extern by its name alone, whatever its file.
    externs = dict.fromkeys(x for c in components for x in c.crossings if not x.key)
    problems.unique(tree.Name(each.span, each.name) for each in externs)
    if not problems.has_errors:  # else steps are missing, and these would mislead
        for component in every:
            warn_of_irreversible(component, problems)
            warn_of_shared_signals(component, problems)
        check_keys(every, catalogue.approved, problems)
    if problems.is_full:
        end = Span(source, len(source.text), len(source.text))
        message = f"only the first {MAX_PROBLEMS:,} problems are shown"
        problems.found.append(
            Diagnostic(code="too-large", severity="warning", span=end, message=message)
        )
    if problems.has_errors:
        raise RevlError(*problems.found)
    if not components and (wanted or not (main.own or main.file.foreign)):
        raise _no_component(source)
    program = ir.Program(
        source=source,
        components=tuple(components),
        warnings=in_source_order(problems.found),
    )
    if wanted:
        known = program.names
        require_components(wanted, known, f"{source.name} has {listed(known)}")
        program = program.only(wanted)
    reached = set(program.functions)
    own = (catalogue.functions.get(declared) for declared in main.own)
    unused = [each.function for each in own if each and each.function not in reached]
    return Checked(program, unused, main.file.foreign)
