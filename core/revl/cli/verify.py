"""`revl verify`"""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from revl.cli import running, sources
from revl.cli.printing import print_diagnostics
from revl.diagnostics import Diagnostic
from revl.verify.judging.results import Sweep
from revl.verify.output.as_json import sweep_json
from revl.verify.output.table import as_text
from revl.verify.output.wording import counted
from revl.verify.running.event_loop import run_to_end
from revl.verify.running.subject import Subject
from revl.verify.sweep import Progress, sweep


def configure(parser: ArgumentParser) -> None:
    running.configure(parser, optional_file=True)
    parser.add_argument(
        "--strict",
        action="store_true",
        help="also fail if a case would need a person",
    )


def run(args: Namespace) -> int:
    everything: list[Sweep] = []
    for call in sources.calls(args, interpret=True):
        sweeps = _sweeps(call)
        if args.format == "text":
            is_alone = len(sweeps) == 1 and not call.component
            tables = (as_text(each, _rerun(call, each, is_alone)) for each in sweeps)
            print("\n" * bool(everything) + "\n\n".join(tables))
        everything += sweeps
    is_ok = all(each.ok for each in everything)
    if args.strict and (count := sum(len(e.needing_a_person) for e in everything)):
        is_ok = False
        problem = Diagnostic(
            code="strict",
            message=f"{counted(count, 'case')} would need a person, with `--strict`",
            help="`revl explain` names the declarations that would prevent it",
        )
        print_diagnostics([problem])
    if args.format == "json":
        sagas = [sweep_json(each) for each in everything]
        print(json.dumps({"ok": is_ok, "sagas": sagas}, indent=2))
    return 0 if is_ok else 1


def _sweeps(args: Namespace) -> list[Sweep]:
    backend = running.backend(args)
    components = backend.program.components
    if args.input is not None:
        running.require_one_saga(backend.program, "`--input` is for one component")
    config = running.given_input(args)

    async def work(holder: object, progress: Progress) -> list[Sweep]:
        subjects = [await Subject.of(saga, config, holder) for saga in components]
        return await sweep(backend, subjects, progress)

    # What hosts print must not end up in the table or the JSON.
    with _progress_bar(backend.name) as progress, redirect_stdout(sys.stderr):
        holder = running.given_hosts(args, backend.program)
        return run_to_end(lambda: work(holder, progress))


def _rerun(args: Namespace, sweep: Sweep, is_alone: bool) -> list[str]:
    subject = sweep.subject
    flags = [
        ("--component", None if is_alone else subject.component.full_name),
        ("--target", sweep.target),
        *(("--option", option) for option in args.option),
        ("--address", args.address),
        ("--input", json.dumps(subject.config) if args.input == "-" else args.input),
        ("--host", args.host),
    ]
    words = [word for flag, value in flags if value for word in (flag, value)]
    return ["revl", "run", args.file, *words]


@contextmanager
def _progress_bar(where: str) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress  # only a terminal pays for it
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task(f"verifying on {where}", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
