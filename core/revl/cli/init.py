"""`revl init`"""

import json
import os
import shlex
from argparse import ArgumentParser, Namespace
from importlib.resources import files
from pathlib import Path

from revl.compiler import compile_source
from revl.diagnostics import Diagnostic, RevlError, UsageError
from revl.project import PROJECT_FILE
from revl.targets.target import load_target

SOURCE = "order.revl"
PROJECT = """\
# `revl emit`, `check`, `verify` and `fmt` with no file take these sources.
[[source]]
file = "order.revl"
target = {target}
folder = "order_saga"
options = {{}} # `revl targets` lists them
"""


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", metavar="DIR", nargs="?", default=".", help="(default: this folder)"
    )
    parser.add_argument(
        "--target",
        "-t",
        metavar="T",
        help="(default: temporal-ts beside a package.json, otherwise temporal-py)",
    )


def run(args: Namespace) -> int:
    folder = Path(args.folder)
    is_node = os.path.exists(folder / "package.json")
    target = load_target(args.target or ("temporal-ts" if is_node else "temporal-py"))
    saga = files("revl.cli").joinpath("starter", SOURCE).read_text(encoding="utf-8")
    if target.refusals(compile_source(saga, SOURCE), target.options({})):
        raise UsageError(
            f"{target.name} cannot map the starter saga",
            f"leave out `--target`, then fit {SOURCE} and {PROJECT_FILE} to it",
        )
    project = PROJECT.format(target=json.dumps(target.name))
    _write_all({folder / SOURCE: saga, folder / PROJECT_FILE: project})
    print(f"wrote {folder / SOURCE}\nwrote {folder / PROJECT_FILE}\n\nNext:")
    if folder != Path():
        print(f"  cd {shlex.quote(str(folder))}")
    print(
        "  revl verify   # fail every step, and check each rollback",
        f"  revl emit     # write the {target.name} package to order_saga/",
        sep="\n",
    )
    return 0


def _write_all(texts: dict[Path, str]) -> None:
    """Write every file or none, and never over one that is there."""
    written = []
    try:
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8", newline="\n") as file:
                written.append(path)
                file.write(text)
    except OSError as error:
        for path in written:
            path.unlink()
        problem = Diagnostic(
            code="output",
            message=f"cannot create {error.filename or path}: {error.strerror}",
            help="name another folder, as in `revl init sagas`; nothing was written",
        )
        raise RevlError(problem) from None
