"""Finds the source files that a tool should work on."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from revl.check.declarations.files import read_source
from revl.diagnostics import RevlError
from revl.syntax.parser import parse_leniently

_INSTALLED = ("node_modules", "site-packages")


def files_in(folder: Path) -> list[Path]:
    """The `.revl` files under it, but for those in hidden folders and packages."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [f for f in folders if f[0] != "." and f not in _INSTALLED]
        found += [Path(parent, name) for name in names if name.endswith(".revl")]
    return sorted(path for path in found if path.is_file())


def with_imports(paths: Iterable[Path]) -> Iterator[Path]:
    """Each once, with the files that it can be read to `use`."""
    pending, seen = list(paths), set()
    for path in pending:
        if (identity := os.path.realpath(path)) in seen:
            continue
        seen.add(identity)
        try:
            uses = parse_leniently(read_source(path, path.name)).file.uses
        except RevlError:
            uses = ()
        used = (Path(use.file) for use in uses)
        pending += filter(os.path.isfile, used)
        yield path
