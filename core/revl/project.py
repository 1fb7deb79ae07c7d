"""revl.toml: a project's sources, each with its target, folder and options."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from revl.diagnostics import (
    Diagnostic,
    RevlError,
    UnknownComponent,
    UsageError,
    did_you_mean,
)
from revl.targets.target import load_target

PROJECT_FILE = "revl.toml"
KEYS = ("file", "target", "folder", "options", "components", "host", "input")


class Place(NamedTuple):
    """Where a `[[source]]` stands: in which file, and as which of its sources."""

    path: Path
    number: int

    def error(self, key: str, problem: str, help: str | None) -> RevlError:
        return _error(f"{self.path}: `{key}` of source {self.number}: {problem}", help)


class Entry(NamedTuple):
    """One `[[source]]`. Its paths are relative to the current folder."""

    place: Place
    file: Path
    target: str
    folder: Path
    options: Mapping[str, str]
    components: tuple[str, ...]
    host: str | None
    """`--host` for `revl verify`."""
    input: str | None
    """`--input` for `revl verify`."""

    def require_file(self) -> None:
        """Not part of reading, since the operator commands need no source."""
        if not os.path.lexists(self.file):
            help = f"give one file, by its path from the folder of {PROJECT_FILE}"
            raise self.place.error("file", f"there is no {self.file}", help)


@contextmanager
def components_from(entry: Entry | None) -> Iterator[None]:
    """Wrap a compile in this, to report a wrong name at the entry that gave it."""
    try:
        yield
    except UnknownComponent as error:
        if not entry:
            raise
        (problem,) = error.diagnostics
        raise entry.place.error("components", problem.message, problem.help) from None


class Project(NamedTuple):
    path: Path
    entries: tuple[Entry, ...]

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys(entry.file for entry in self.entries))

    def entries_for(self, file: str | Path) -> list[Entry]:
        real = os.path.realpath(file)
        return [each for each in self.entries if os.path.realpath(each.file) == real]


def find_project(start: Path = Path()) -> Project | None:
    """The revl.toml in the folder `start`, or in the nearest one above it."""
    start = Path(os.path.abspath(start))
    for folder in (start, *start.parents):
        if os.path.lexists(folder / PROJECT_FILE):
            return read_project(_from_here(folder / PROJECT_FILE))
    return None


def require_project() -> Project:
    if project := find_project():
        return project
    raise UsageError(
        f"no FILE was given, and there is no {PROJECT_FILE} here or above",
        "name a source, or start a project with `revl init`",
    )


def read_project(path: Path) -> Project:
    """Raises `RevlError` for a mistake in the file, with its key."""
    import tomllib  # Here, since most commands are given a file and need none.

    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise _error(f"cannot read {path}: {error.strerror}", None) from None
    except UnicodeDecodeError:
        raise _error(f"{path} is not UTF-8", "save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise _error(f"{path} is not valid TOML: {error}", None) from None
    shape = "list each source under its own `[[source]]`, with `file` and `target`"
    for key in document.keys() - {"source"}:
        raise _error(f"{path}: unknown key `{key}`", shape)
    tables = document.get("source")
    if not (tables and isinstance(tables, list)):
        raise _error(f"{path}: `source` must be a list of tables", shape)
    entries: dict[str, Entry] = {}
    for number, table in enumerate(tables, start=1):
        entry = _Reader(Place(path, number), table).entry()
        if (
            other := entries.setdefault(os.path.realpath(entry.folder), entry)
        ) is entry:
            continue
        raise entry.place.error(
            "folder",
            f"{other.file} is emitted to {entry.folder} too",
            "give each source a `folder` of its own",
        )
    return Project(path, tuple(entries.values()))


class _Reader:
    def __init__(self, place: Place, table: Any) -> None:
        self._place, self.error = place, place.error
        self._table: dict[str, Any] = table if isinstance(table, dict) else {}

    def entry(self) -> Entry:
        for key in self._table:
            if key not in KEYS:
                help = did_you_mean(key, KEYS) or f"the keys are: {', '.join(KEYS)}"
                raise self.error(key, "unknown key", help)
        file = self._required("file", "order.revl")
        target = self._required("target", "temporal-py")
        folder = self._text("folder") or f"build/{target}"
        host, input = self._text("host"), self._text("input")
        return Entry(
            place=self._place,
            file=self._beside(file),
            target=target,
            folder=self._beside(folder),
            options=self._options(target),
            components=self._components(),
            host=str(self._beside(host)) if host and _is_path(host) else host,
            input=input and str(self._beside(input)),
        )

    def _required(self, key: str, example: str) -> str:
        if text := self._text(key):
            return text
        raise self.error(key, "it is missing", f'add it, as in `{key} = "{example}"`')

    def _text(self, key: str) -> str | None:
        text = self._table.get(key)
        if text is None or (isinstance(text, str) and text and "\0" not in text):
            return text
        raise self.error(key, "it must be text that is not empty", "write it in quotes")

    def _components(self) -> tuple[str, ...]:
        names = self._table.get("components", [])
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            return tuple(names)
        help = 'write it as `components = ["Order"]`'
        raise self.error("components", "it must be a list of names", help)

    def _options(self, target_name: str) -> dict[str, str]:
        table = self._table.get("options", {})
        if not isinstance(table, dict):
            help = 'write it as `options = { task-queue = "orders" }`'
            raise self.error("options", "it must be a table", help)
        key = "target"
        try:
            target = load_target(target_name)
            for name, value in table.items():
                key = f"options.{name}"
                if type(value) not in (str, int):
                    raise UsageError(
                        "it must be text or a whole number",
                        "`revl targets` shows what each option takes",
                    )
                target.options({name: str(value)})
        except UsageError as error:
            (problem,) = error.diagnostics
            raise self.error(key, problem.message, problem.help) from None
        return {name: str(value) for name, value in table.items()}

    def _beside(self, path: str) -> Path:
        return _from_here(self._place.path.parent / path)


def _is_path(host: str) -> bool:
    """As against the name of a module, such as `shop.hosts`."""
    return "/" in host or host.partition(":")[0].endswith((".py", ".ts"))


def _from_here(path: Path) -> Path:
    return Path(os.path.relpath(path))


def _error(message: str, help: str | None) -> RevlError:
    return RevlError(Diagnostic(code="project", message=message, help=help))
