"""A command with no FILE stands for one call for each source in revl.toml."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from typing import TypeVar

from revl.cli import arguments
from revl.diagnostics import Diagnostic, RevlError, UsageError
from revl.flow import PAYLOAD_LIMIT, POLICY_OPTIONS
from revl.project import Entry, Project, require_project

T = TypeVar("T")

FOR_ONE_SOURCE = {
    "component": "--component",
    "output": "-o",
    "host": "--host",
    "input": "--input",
}


def calls(args: Namespace, *, interpret: bool = False) -> list[Namespace]:
    """`args` itself if it has a file. Otherwise a copy for each of the project's.

    `--target` picks out the sources that have it. Without that flag, `interpret`
    leaves their targets out, and keeps only the options that the interpreter has.
    """
    if args.file is not None:
        return [args]
    project = require_project()
    return calls_for(args, project, project.entries, interpret=interpret)


def calls_for(
    args: Namespace,
    project: Project,
    entries: Iterable[Entry],
    *,
    interpret: bool = False,
) -> list[Namespace]:
    target = arguments.chosen_target(args)
    chosen = [each for each in entries if not target or each.target == target.name]
    if target and not chosen:
        raise UsageError(
            f"no source in {project.path} has the target {target.name}",
            "name a FILE, or leave out `--target`",
        )
    for entry in chosen:
        entry.require_file()
    found = [_call(args, each, interpret and not target) for each in chosen]
    if interpret:  # A source with two targets is the same saga to the interpreter.
        ignored = {"output": None, "components_from": None}
        found = list({repr(vars(c) | ignored): c for c in found}.values())
    for name, flag in FOR_ONE_SOURCE.items():
        if getattr(args, name, None) and len(found) > 1:
            raise UsageError(
                f"`{flag}` is for one source, and {project.path} lists {len(found)}",
                "name a FILE and its `--target`",
            )
    return found


def for_each(calls: Iterable[Namespace], work: Callable[[Namespace], T]) -> list[T]:
    """Raises the problems of all the sources, not only those of the first."""
    results = []
    problems: list[Diagnostic] = []
    for call in calls:
        try:
            results.append(work(call))
        except UsageError:
            raise
        except RevlError as error:
            problems += error.diagnostics
    if problems:
        raise RevlError(*problems)
    return results


def _call(args: Namespace, entry: Entry, interpret: bool) -> Namespace:
    of_interpreter = {option.name for option in (*POLICY_OPTIONS, PAYLOAD_LIMIT)}
    options = [
        f"{name}={text}"
        for name, text in entry.options.items()
        if not interpret or name in of_interpreter
    ]
    listed = {
        "component": list(entry.components),
        "output": entry.folder,
        "host": entry.host,
        "input": entry.input,
    }
    filled = {name: getattr(args, name, None) or of for name, of in listed.items()}
    filled |= {
        "file": str(entry.file),
        "target": None if interpret else entry.target,
        "backend": None,
        "components_from": None if args.component else entry,
        "option": [*options, *args.option],
    }
    return Namespace(**vars(args) | filled)
