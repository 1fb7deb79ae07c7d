"""`revl diff --against REF`: the sources and their options, against those at a ref."""

import json
import os
import re
from argparse import Namespace
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

import attrs

from revl.cli import arguments
from revl.cli.git import Checkout, checked_out
from revl.cli.old_source import FLAT_RELEASE, NESTED_RELEASE, compile_old_source
from revl.compiler import compile_file
from revl.diagnostics import Diagnostic, RevlError, printable, require_components
from revl.diff import Diff, Verdict, diff, judge_option
from revl.diff.verdicts import name_change, worst
from revl.ir import Json, Program
from revl.project import (
    Entry,
    components_from,
    find_project,
    read_project,
    require_project,
)
from revl.targets.emitting import recorded_options
from revl.targets.manifest import MANIFEST, Manifest
from revl.targets.target import load_target

OWN_QUEUE = "let open runs finish on the old worker, and give the new one its own queue"
KEEP_WORKER = "keep the old worker until its runs have finished"


class _Package(NamedTuple):
    """A source as it is emitted. Without a project, only the program is known."""

    program: Program
    target: str | None = None
    options: Mapping[str, str] = {}


class _Setting(NamedTuple):
    name: str
    old: str | None
    new: str | None
    verdict: Verdict
    is_accepted: bool = False

    @property
    def change_name(self) -> str:
        return name_change(self.name, f"{self.old} {self.new}")

    @property
    def remedy(self) -> str:
        return KEEP_WORKER if self.name in ("task-queue", "target") else OWN_QUEUE


class _Comparison(NamedTuple):
    file: Path
    folder: Path | None
    components: Diff
    settings: tuple[_Setting, ...]

    @property
    def verdict(self) -> Verdict:
        settings = (each.verdict for each in self.settings if not each.is_accepted)
        return worst([self.components.verdict, *settings])

    def accept(self, names: Collection[str]) -> "_Comparison":
        settings = (
            s._replace(is_accepted=s.change_name in names) for s in self.settings
        )
        components = self.components.accept(names)
        return self._replace(components=components, settings=tuple(settings))


def run(args: Namespace) -> int:
    project = find_project() if args.old else require_project()
    listed = project.entries if project else ()
    entries = project.entries_for(args.old) if project and args.old else listed
    with checked_out(args.against) as checkout:
        old_entries: tuple[Entry, ...] = ()
        if project and (old_project := checkout.find(project.path)):
            with chdir(checkout.directory), _at(args.against):
                old_entries = read_project(old_project).entries
        comparer = _Comparer(args, checkout)
        by_folder = {entry.folder: entry for entry in old_entries}
        gone = [e for e in old_entries if e.folder not in {n.folder for n in listed}]
        comparisons = []
        for entry in entries:
            moved = next((each for each in gone if each.file == entry.file), None)
            old = by_folder.get(entry.folder) or moved
            gone = [each for each in gone if each is not old]
            comparisons.append(comparer.listed(old, entry))
        if not args.old:
            comparisons += [comparer.removed(entry) for entry in gone]
        elif not entries:
            comparisons.append(comparer.unlisted(Path(os.path.relpath(args.old))))
    _require_known(args.component, comparisons)
    comparisons = [each.accept(args.accept) for each in comparisons]
    verdict = worst(each.verdict for each in comparisons)
    if args.format == "json":
        sources = [_as_json(each) for each in comparisons]
        print(json.dumps({"verdict": verdict.value, "sources": sources}, indent=2))
    else:
        print("\n\n".join("\n".join(_lines(each)) for each in comparisons))
    return 0 if verdict is Verdict.SAFE else 1


def _require_known(names: Collection[str], comparisons: list[_Comparison]) -> None:
    judged = [j.component for each in comparisons for j in each.components.components]
    known = [*judged, *(re.sub(r"_v\d+$", "", name) for name in judged)]
    require_components(
        names, known, "no source has one of that name, here or at the ref"
    )


class _Comparer:
    def __init__(self, args: Namespace, checkout: Checkout) -> None:
        self._args, self._checkout = args, checkout

    def listed(self, old: Entry | None, new: Entry) -> _Comparison:
        with components_from(new):
            program = compile_file(new.file, new.components)
        if old is None:  # Before the project had a revl.toml, or this entry in it.
            folder = self._checkout.directory / new.folder
            options = recorded_options(load_target(new.target), folder)
            old = new._replace(options=options if folder.exists() else new.options)
            # Only the new file is sure to have the components that the entry names.
            before = self._load_unlisted(old.file, program, folder)
            before = before and (
                before.only(new.components) if new.components else before
            )
        else:
            before = self._load_listed(old)
        earlier = _Package(before, old.target, old.options) if before else None
        later = _Package(program, new.target, new.options)
        return self._compare(new.file, new.folder, earlier, later)

    def unlisted(self, file: Path) -> _Comparison:
        later = _Package(compile_file(file))
        before = self._load_unlisted(file, later.program, None)
        return self._compare(file, None, _Package(before) if before else None, later)

    def removed(self, old: Entry) -> _Comparison:
        before = self._load_listed(old)
        if self._args.component:
            before = before.only(self._args.component)
        return _Comparison(old.file, old.folder, diff(before, before.only(())), ())

    def _load_listed(self, entry: Entry) -> Program:
        """The revl.toml at the ref lists it, so a missing file is an error."""
        file = self._checkout.find(entry.file)
        if file is None:
            message = f"revl.toml lists {entry.file}, but git does not have that file"
            help = "compare it with a copy of the deployed file: `revl diff OLD NEW`"
            with _at(self._args.against):
                raise RevlError(Diagnostic(code="git", message=message, help=help))
        with _at(self._args.against), components_from(entry):
            folder = self._checkout.directory / entry.folder
            return self._compile(file, entry.components, folder)

    def _load_unlisted(
        self, file: Path, new: Program, output_directory: Path | None
    ) -> Program | None:
        old_file = self._checkout.find(file)
        origin = old_file or self._find_origin(new)
        if origin is None:
            return None
        with _at(self._args.against):
            old = self._compile(origin, (), output_directory)
        # The components that stayed in another file are not this one's to keep.
        return old.only(new.names) if not old_file and origin.exists() else old

    def _find_origin(self, new: Program) -> Path | None:
        """A source that declared a component of `new`, and no longer does."""
        declaration = re.compile(rf"\bcomponent\s+({'|'.join(new.names)})\b")

        def find_names(file: Path) -> set[str]:
            text = file.read_text("utf-8", "replace") if file.is_file() else ""
            return set(declaration.findall(text))

        for file in self._checkout.list_sources():
            if find_names(self._checkout.directory / file) - find_names(file):
                return file
        return None

    def _compile(
        self, file: Path, components: Sequence[str], output_directory: Path | None
    ) -> Program:
        release = self._args.old_revl or self._find_release(output_directory)
        with chdir(self._checkout.directory):
            return compile_old_source(file, components, release)

    def _find_release(self, output_directory: Path | None) -> str | None:
        """By the manifests at the ref, if they agree."""
        manifests = (output_directory or self._checkout.root).rglob(MANIFEST)
        releases = {
            NESTED_RELEASE if Manifest.read(path.parent).version else FLAT_RELEASE
            for path in manifests
        }
        return releases.pop() if len(releases) == 1 else None

    def _compare(
        self, file: Path, folder: Path | None, old: _Package | None, new: _Package
    ) -> _Comparison:
        options = _dispatch(old or new) | arguments.given_options(self._args)
        before, after = old.program if old else new.program.only(()), new.program
        if names := self._args.component:
            before, after = before.only(names), after.only(names)
        settings = tuple(_changed_settings(old, new)) if old else ()
        return _Comparison(file, folder, diff(before, after, options), settings)


@contextmanager
def _at(ref: str) -> Iterator[None]:
    try:
        yield
    except RevlError as error:
        why = f"this is in the file as it was at `{ref}`"
        found = (attrs.evolve(each, why=(*each.why, why)) for each in error.diagnostics)
        raise RevlError(*found) from None


def _dispatch(package: _Package) -> dict[str, str]:
    """Nothing if it is not known, so that the edit is judged for every value."""
    if not package.target:
        return {}
    target = load_target(package.target)
    options = target.options(package.options)
    declared = target.description.options
    return {o.name: str(options[o]) for o in declared if o.name == "dispatch"}


def _changed_settings(old: _Package, new: _Package) -> Iterator[_Setting]:
    if old.target != new.target:
        yield _Setting("target", old.target, new.target, Verdict.BREAKS)
    elif new.target:
        target = load_target(new.target)
        before = target.options(old.options).for_program(old.program)
        after = target.options(new.options).for_program(new.program)
        for option in target.description.options:
            if before.differ(after, option):
                name = option.name
                verdict = judge_option(name, before, after, old.program)
                texts = before.given.get(name), after.given.get(name)
                yield _Setting(name, *texts, verdict)


def _lines(comparison: _Comparison) -> Iterator[str]:
    folder = f" -> {comparison.folder}" if comparison.folder else ""
    yield printable(f"{comparison.file}{folder}")
    for each in comparison.settings:
        old, new = (f"`{t}`" if t else "the default" for t in (each.old, each.new))
        yield printable(f"{each.name}: {each.verdict.words}: from {old} to {new}")
        if each.is_accepted:
            yield f"  accepted: {each.change_name}"
        elif each.verdict is not Verdict.SAFE:
            yield f"  remedy: {each.remedy}"
            yield f"  to deploy it anyway: --accept {each.change_name}"
    if comparison.components.components:
        yield comparison.components.as_text()


def _as_json(comparison: _Comparison) -> Json:
    return {
        "file": str(comparison.file),
        "folder": comparison.folder and str(comparison.folder),
        "verdict": comparison.verdict.value,
        "options": [
            {
                "name": each.name,
                "old": each.old,
                "new": each.new,
                "verdict": each.verdict.value,
                "remedy": each.remedy,
                "accept": each.change_name,
                "accepted": each.is_accepted,
            }
            for each in comparison.settings
        ],
        "components": comparison.components.as_json()["components"],
    }
