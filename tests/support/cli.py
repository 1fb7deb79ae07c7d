"""Calling `revl` in this process, as a shell would."""

from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from revl.cli import main

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


class Call(NamedTuple):
    status: int
    out: str
    err: str


def revl(*argv):
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        try:
            status = main([str(arg) for arg in argv])
        except SystemExit as stop:
            status = stop.code
    return Call(status, out.getvalue(), err.getvalue())


def tree(folder):
    """Every file under `folder`, with its bytes."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
