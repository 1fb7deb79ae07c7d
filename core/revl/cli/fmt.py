"""`revl fmt`"""

import codecs
import os
import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from revl import limits
from revl.check.declarations.files import decode_source, read_source
from revl.cli.printing import print_diagnostics
from revl.diagnostics import Diagnostic, RevlError, UsageError
from revl.formatter import format_source
from revl.project import require_project
from revl.workspace import files_in, with_imports

STANDARD_INPUT = "-"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="*",
        help="a file, a folder, or `-` for standard input "
        "(default: the sources in revl.toml, and the files that they `use`)",
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help="write nothing; list the files that would change, and fail if any would",
    )


def run(args: Namespace) -> int:
    if STANDARD_INPUT in args.paths:
        if len(args.paths) > 1:
            raise UsageError("`-` cannot be mixed with paths", "format them apart")
        return _format_stream(args.check)
    problems: list[Diagnostic] = []
    changed = unchanged = 0
    for path in _files(args.paths):
        try:
            is_changed = _format_file(path, args.check)
        except RevlError as error:
            problems += error.diagnostics
            continue
        changed, unchanged = changed + is_changed, unchanged + (not is_changed)
        if is_changed:
            print(f"{'would format' if args.check else 'formatted'} {path}")
    print_diagnostics(problems)
    if not (changed or problems):
        print(
            f"{unchanged} file{'s are' if unchanged != 1 else ' is'} formatted already"
        )
    return int(bool(problems or (args.check and changed)))


def _files(paths: list[str]) -> Iterator[Path]:
    if not paths:
        yield from with_imports(require_project().files)
    for path in map(Path, dict.fromkeys(paths)):
        found = files_in(path) if os.path.isdir(path) else [path]
        if not found:
            raise UsageError(f"{path} holds no `.revl` file", "name another folder")
        yield from found


def _format_stream(only_check: bool) -> int:
    data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
    source = decode_source(data, "<stdin>", Path("<stdin>"))
    text = format_source(source)
    if not only_check:
        sys.stdout.buffer.write(_encoded_like(data, text))
    elif text != source.text:
        print("would format <stdin>")
        return 1
    return 0


def _format_file(path: Path, only_check: bool) -> bool:
    source = read_source(path, path.name)
    text = format_source(source)
    if text != source.text and not only_check:
        try:
            _replace(Path(os.path.realpath(path)), text)
        except OSError as error:
            problem = Diagnostic(
                code="file",
                message=f"cannot write {path}: {(error.strerror or '').lower()}",
                help="it was left as it is",
            )
            raise RevlError(problem) from None
    return text != source.text


def _encoded_like(original: bytes, text: str) -> bytes:
    """With the same byte-order mark, and the line end of its first line."""
    if original.partition(b"\n")[0].endswith(b"\r"):
        text = text.replace("\n", "\r\n")
    return codecs.BOM_UTF8 * original.startswith(codecs.BOM_UTF8) + text.encode()


def _replace(path: Path, text: str) -> None:
    """Through a second file, so that a full disk or a kill leaves the first whole."""
    with path.open("r+b") as file:  # a rename alone would get past a read-only mode
        data = _encoded_like(file.read(), text)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".revl-fmt-")
    try:
        with os.fdopen(handle, "wb") as staged:
            staged.write(data)
        shutil.copymode(path, name)
        os.replace(name, path)
    finally:
        Path(name).unlink(missing_ok=True)
