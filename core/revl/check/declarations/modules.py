"""Files, what each one declares, and what it imports."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from revl import limits
from revl.check.declarations.files import read_source
from revl.check.problems import Problems
from revl.diagnostics import Diagnostic, RevlError
from revl.source import Source, Span
from revl.syntax import tree
from revl.syntax.parser import parse

D_co = TypeVar("D_co", bound=tree.Declaration | tree.Component, covariant=True)


class Declared(Generic[D_co]):
    """A declaration with the module whose names it sees. It is equal only to itself."""

    def __init__(self, syntax: D_co, module: "Module", is_public: bool) -> None:
        self.syntax, self.module, self.is_public = syntax, module, is_public

    @property
    def name(self) -> str:
        return self.syntax.name.text


Versions = dict[str, Declared[tree.Component]]


class Files:
    """How sources are read and parsed. An editor has unsaved and unfinished ones."""

    def read(self, path: Path, name: str, used_at: Span) -> Source:
        return read_source(path, name, used_at)

    def parse(self, source: Source) -> tuple[tree.File, list[Diagnostic]]:
        return parse(source)


class Module:
    def __init__(self, source: Source, problems: Problems, files: Files) -> None:
        self.source = source
        self.file, warnings = files.parse(source)
        problems.found += warnings
        self.own = [
            Declared(syntax, self, is_public or isinstance(syntax, tree.Service))
            for syntax, is_public in self.file.declarations
        ]
        self.types: dict[str, Declared[tree.Declaration]] = {}
        self.services: dict[str, Declared[tree.Declaration]] = {}
        self.callables: dict[str, Declared[tree.Declaration]] = {}
        self.aliases: dict[str, Module] = {}
        for declared in self.own:
            self.add(declared, declared.syntax.name, problems)
        self.own_components = [Declared(c, self, True) for c in self.file.components]
        self.components: dict[str, Versions] = {}
        """Those that `run` can name: its own, and the ones that it imports."""
        for component in self.own_components:
            versions = self.components.setdefault(component.name, {})
            version = component.syntax.version
            versions.setdefault(version.text if version else "v1", component)
        self.exported_components = dict(self.components)

    def callable(self, written: tree.Expression) -> Declared[tree.Declaration] | None:
        """The function or extern that `name` or `alias.name` stands for."""
        match written:
            case tree.Name(text=text):
                return self.callables.get(text)
            case tree.Field(target=tree.Name(text=alias), name=name) if (
                alias in self.aliases
            ):
                return self.aliases[alias].callables.get(name.text)
        return None

    def versions(self, run: tree.Run) -> Versions:
        if not run.module:
            return self.components.get(run.name.text, {})
        other = self.aliases.get(run.module.text)
        return other.exported_components.get(run.name.text, {}) if other else {}

    def component(self, run: tree.Run) -> Declared[tree.Component] | None:
        """As in a header, no version means `v1`: adding one changes no caller."""
        return self.versions(run).get(run.version.text if run.version else "v1")

    def add(
        self, declared: Declared[tree.Declaration], name: tree.Name, problems: Problems
    ) -> None:
        tables = {tree.TypeDeclaration: self.types, tree.Service: self.services}
        table = tables.get(type(declared.syntax), self.callables)
        if (earlier := table.setdefault(name.text, declared)) is not declared:
            problems.repeated(name, earlier.syntax.name.span)

    def import_from(self, other: "Module", name: tree.Name, problems: Problems) -> None:
        versions = other.exported_components.get(name.text)
        if versions and name.text not in self.exported_components:
            earlier = self.components.setdefault(name.text, versions)
            if earlier is not versions:
                problems.repeated(name, next(iter(earlier.values())).syntax.name.span)
        if not versions or any(d.is_public for d in other._by_name.get(name.text, ())):
            for declared in other.exported(name, problems):
                self.add(declared, name, problems)

    @cached_property
    def _by_name(self) -> dict[str, list[Declared[tree.Declaration]]]:
        found: dict[str, list[Declared[tree.Declaration]]] = {}
        for declared in self.own:
            found.setdefault(declared.name, []).append(declared)
        return found

    @cached_property
    def secrets(self) -> dict[str, tree.Foreign]:
        """Each `secret name for capability`, by its capability."""
        forms = (form for form in self.file.foreign if form.construct == "secret")
        return {"".join(form.words[3:]): form for form in forms}

    def exported(
        self, name: tree.Name, problems: Problems
    ) -> list[Declared[tree.Declaration]]:
        named = self._by_name.get(name.text, [])
        public = [declared for declared in named if declared.is_public]
        if named and not public:
            message = f"`{name.text}` is private to {self.source.name}"
            problems.error("G1", name.span, message, "declare it with `pub`")
        elif not named:
            hint = problems.suggest(name, [*self._by_name, *self.exported_components])
            message = f"{self.source.name} has no `{name.text}` to import"
            help = (
                hint
                or "`use` imports types, functions, externs, services and components"
            )
            problems.error("G1", name.span, message, help)
        return public


class Loader:
    def __init__(self, main: Source, problems: Problems, files: Files) -> None:
        self._problems, self._files = problems, files
        self._folder = Path(main.path).parent
        self._loaded: dict[str, Module] = {}
        self._loading: dict[str, Source] = {}
        self.main = self._load(main)

    @property
    def modules(self) -> Iterator[Module]:
        """Each after those that it imports."""
        return iter(self._loaded.values())

    def _load(self, source: Source) -> Module:
        identity = os.path.realpath(source.path)
        self._loading[identity] = source
        module = Module(source, self._problems, self._files)
        for use in module.file.uses:
            other = self._imported(use)
            if (
                use.alias
                and module.aliases.setdefault(use.alias.text, other) is not other
            ):
                message = f"`{use.alias.text}` names two files"
                self._problems.error(
                    "G6", use.alias.span, message, "rename one of them"
                )
            for name in use.names:
                module.import_from(other, name, self._problems)
        del self._loading[identity]
        self._loaded[identity] = module
        return module

    def _imported(self, use: tree.Use) -> Module:
        if os.path.isabs(use.path) or "\0" in use.path:
            raise _bad_use(
                "file", use, "`use` takes a relative path", "start it with `./`"
            )
        path = Path(use.file)
        identity = os.path.realpath(path)
        if identity in self._loading:
            open_files = [source.name for source in self._loading.values()]
            cycle = open_files[list(self._loading).index(identity) :]
            message = f"import cycle: {' -> '.join([*cycle, cycle[0]])}"
            raise _bad_use("G3", use, message, "move what they share into a third file")
        if identity in self._loaded:
            return self._loaded[identity]
        if len(self._loaded) + len(self._loading) >= limits.FILES:
            message = f"this program has more than {limits.FILES} files"
            raise limits.exceeded(message, use.span, "import fewer")
        name = Path(os.path.relpath(path, self._folder)).as_posix()
        return self._load(self._files.read(path, name, use.span))


def _bad_use(code: str, use: tree.Use, message: str, help: str) -> RevlError:
    return RevlError(Diagnostic(code=code, span=use.span, message=message, help=help))
