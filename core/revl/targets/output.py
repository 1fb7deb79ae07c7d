"""Bringing an output folder up to date: wholly or not at all, and only our own files.

A manifest in the folder records each generated file. One counts as ours to replace
while its first line is what we wrote, and ours to remove only while all of it is.
"""

import os
import shutil
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from revl.diagnostics import Diagnostic, RevlError
from revl.targets.broken_imports import find_broken_imports
from revl.targets.directory_lock import lock_directory
from revl.targets.hooks import Files, Starter
from revl.targets.manifest import MANIFEST, Fingerprint, Manifest, read_file
from revl.version import __version__

STAGING = ".revl-staging"


class Written(NamedTuple):
    """What bringing `folder` up to date does to it, as paths inside it."""

    folder: Path
    changed: tuple[str, ...]
    unchanged: tuple[str, ...]
    removed: tuple[str, ...]
    started: tuple[str, ...]
    """Starter files that were not there yet."""
    warnings: tuple[Diagnostic, ...] = ()
    """The lines in the user's files that import what is no longer generated."""


def compare(files: Files, folder: Path) -> Written:
    """What `write` would do, if no file of the user's stood in its way."""
    with explaining_os_errors(folder), lock_directory(folder):
        return _plan(_contents(files), files, folder)


def check_no_conflicts(files: Files, directory: Path) -> None:
    """Raises if a file of the user's is where one of `files` would go."""
    with explaining_os_errors(directory), lock_directory(directory):
        _raise_conflicts(_plan(_contents(files), files, directory))


def write(files: Files, folder: Path, options: Mapping[str, str] = {}) -> Written:
    contents = _contents(files)
    generated = {
        path: Fingerprint.of(content)
        for path, content in contents.items()
        if not isinstance(files[path], Starter)
    }
    manifest = Manifest(generated, options, __version__).as_bytes()
    with (
        explaining_os_errors(folder),
        _create_directory(folder),
        lock_directory(folder),
    ):
        plan = _plan(contents, files, folder)
        _raise_conflicts(plan)
        edits: dict[str, bytes | None] = dict.fromkeys(plan.removed)
        edits |= {path: contents[path] for path in (*plan.changed, *plan.started)}
        if read_file(folder / MANIFEST) != manifest:
            edits[MANIFEST] = manifest
        if edits:
            with _uninterrupted():
                _apply(edits, folder)
        return plan._replace(warnings=tuple(find_broken_imports(files, folder)))


@contextmanager
def _create_directory(directory: Path) -> Iterator[None]:
    """An error in the block removes the directories that this created."""
    created = [each for each in (directory, *directory.parents) if not each.exists()]
    try:
        if created:
            directory.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        _remove_empty(created)
        raise


def _raise_conflicts(plan: Written) -> None:
    if conflicts := list(_conflicts(plan)):
        raise RevlError(*conflicts)


def _contents(files: Files) -> dict[str, bytes]:
    return {
        path: (file.text if isinstance(file, Starter) else file).encode()
        for path, file in sorted(files.items())
    }


def _plan(contents: dict[str, bytes], files: Files, folder: Path) -> Written:
    changed, unchanged, started = [], [], []
    for path, content in contents.items():
        if isinstance(file := files[path], Starter):
            is_wanted = not _inside_project(folder, file.unless_inside)
            if is_wanted and not os.path.lexists(folder / path):
                started.append(path)
        elif read_file(folder / path) == content.replace(b"\r\n", b"\n"):
            unchanged.append(path)
        else:
            changed.append(path)
    removed = [
        path
        for path, fingerprint in Manifest.read(folder).generated.items()
        if path not in files
        and _stays_inside(folder, path)
        and (stale := read_file(folder / path)) is not None
        and Fingerprint.of(stale) == fingerprint
    ]
    return Written(
        folder, tuple(changed), tuple(unchanged), tuple(removed), tuple(started)
    )


def _inside_project(folder: Path, marker: str | None) -> bool:
    """A marker in the home folder, or above a repository, is there by accident."""
    if not marker or os.path.exists(folder / marker):
        return False
    home = Path(os.path.expanduser("~")).resolve()
    for parent in folder.resolve().parents:
        if parent != home and os.path.exists(parent / marker):
            return True
        if os.path.exists(parent / ".git"):
            break
    return False


def _conflicts(plan: Written) -> Iterator[Diagnostic]:
    recorded = Manifest.read(plan.folder).generated
    is_inside = cache(partial(_stays_inside, plan.folder))
    for path in (*plan.changed, *plan.started):
        content, ours = read_file(plan.folder / path), recorded.get(path)
        if not (
            is_inside(os.path.dirname(path))
            and (not os.path.islink(plan.folder / path) or is_inside(path))
        ):
            why = "it is behind a link that leads out of the output folder"
        elif content is None:
            continue
        elif not ours:
            why = "revl did not generate it"
        elif Fingerprint.of(content).first_line != ours.first_line:
            why = "it has been replaced since revl generated it"
        else:
            continue
        yield Diagnostic(
            code="output",
            message=f"will not overwrite {plan.folder / path}",
            why=(why,),
            help="move it away, or choose another folder; nothing was written",
        )


def _stays_inside(folder: Path, path: str) -> bool:
    return (folder / path).resolve().is_relative_to(folder.resolve())


def _apply(edits: dict[str, bytes | None], folder: Path) -> None:
    """Stage every new file first, so that a full disk leaves the old output whole."""
    staging = folder / STAGING
    parents = {parent for path in edits for parent in (folder / path).parents}
    new_folders = [parent for parent in parents if not parent.exists()]
    moves: list[tuple[Path, Path]] = []

    def move(source: Path, destination: Path) -> None:
        destination.parent.mkdir(parents=True, exist_ok=True)
        os.replace(source, destination)
        moves.append((source, destination))

    try:
        staging.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(edits.values()):
            if content is not None:
                (staging / f"{number}.new").write_bytes(content)
        for number, (path, content) in enumerate(edits.items()):
            if (folder / path).exists():
                move(folder / path, staging / f"{number}.old")
            if content is not None:
                move(staging / f"{number}.new", folder / path)
    except OSError:
        for source, destination in reversed(moves):
            os.replace(destination, source)
        shutil.rmtree(staging, ignore_errors=True)
        _remove_empty(new_folders)
        raise
    shutil.rmtree(staging)
    _remove_empty([parent for parent in parents if folder in parent.parents])


def _remove_empty(folders: list[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C and `kill` take effect once the folder is whole again."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    held = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, held)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def explaining_os_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_ours = not error.filename or STAGING in str(error.filename)
        problem = Diagnostic(
            code="output",
            message=f"cannot write to {folder}",
            why=(f"{folder if is_ours else error.filename}: {error.strerror}",),
            help="choose a folder that you can write to with `-o`; nothing was changed",
        )
        raise RevlError(problem) from None
