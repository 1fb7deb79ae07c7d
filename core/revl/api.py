"""From a checked program to a target's files."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from revl.ir import Program
from revl.targets import output
from revl.targets.emitting import Emission
from revl.targets.hooks import Files
from revl.targets.target import load_target


def render(
    program: Program, target: str, options: Mapping[str, str] | None = None
) -> Files:
    """The files that `target` makes of `program`, by path. Writes nothing."""
    chosen = load_target(target)
    return chosen.render(program, chosen.options(options or {}))


def emit(
    program: Program,
    target: str,
    folder: str | PathLike[str],
    options: Mapping[str, str] | None = None,
) -> output.Written:
    """Write those files to `folder`: all of them, or none."""
    return Emission(program, load_target(target), options or {}, Path(folder)).write()
