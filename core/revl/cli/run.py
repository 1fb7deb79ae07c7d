"""`revl run`"""

import json
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from typing import TextIO

from revl.cli import running
from revl.cli.printing import print_diagnostics
from revl.diagnostics import Diagnostic
from revl.verify.cases.fail_flag import parse_fail, spelling
from revl.verify.cases.failures import Failure
from revl.verify.output.as_json import run_json
from revl.verify.output.table import heading
from revl.verify.output.timeline import event_lines, outcome_lines
from revl.verify.running.event_loop import run_to_end
from revl.verify.running.events import Event
from revl.verify.running.single_run import SingleRun
from revl.verify.running.subject import Subject, Trial


def configure(parser: ArgumentParser) -> None:
    running.configure(parser)
    parser.add_argument(
        "--fail",
        action="append",
        default=[],
        metavar="CALL[=FAULT]",
        help="inject a fault at a call, gate or signal; may be repeated. "
        f"FAULT is one of: {', '.join(map(spelling, Failure))}",
    )


def run(args: Namespace) -> int:
    backend = running.backend(args)
    running.require_one_saga(backend.program, "`revl run` runs one component")
    (component,) = backend.program.newest.values()
    target = backend.target.name if backend.target else None
    single, out = SingleRun(backend), sys.stdout
    events: list[Event] = []

    def say(*lines: str) -> None:
        if args.format == "text":
            _print(out, "\n".join(lines))

    async def work(config: object, holder: object) -> Trial:
        subject = await Subject.of(component, config, holder)

        def watch(event: Event) -> None:
            events.append(event)
            for line in event_lines(subject.sites, event):
                say(line)

        scenario = tuple(parse_fail(text, subject.sites) for text in args.fail)
        hosts = await subject.hosts(reset=False)
        world = await single.world(subject, hosts, scenario, watch)
        say(*heading(subject, target), "")
        trial = await single.run(subject, world)
        say(*[""] * bool(events), *outcome_lines(trial))
        if args.format == "json":
            _print(out, json.dumps(run_json(subject, target, trial, events), indent=2))
        return trial

    # What hosts print must not end up in the JSON.
    with redirect_stdout(sys.stderr if args.format == "json" else out):
        given = running.given_input(args), running.given_hosts(args, backend.program)
        trial = run_to_end(lambda: work(*given), single.roll_back)
    return _status(trial)


def _print(out: TextIO, text: str) -> None:
    """A reader that leaves, as with `| head`, must not fail a call or stop a drain."""
    try:
        print(text, file=out, flush=True)
    except BrokenPipeError:
        return


def _status(trial: Trial) -> int:
    """An abort that was asked for is no problem."""
    world = trial.world
    missed = [i for i in world.scenario if i not in world.struck]
    print_diagnostics(
        [
            Diagnostic(
                code="usage",
                severity="warning",
                message=f"`--fail {injection}` did nothing: the run never got there",
                help="an inverse runs only after an abort, so fail a later step too"
                if injection.name in world.sites.inverse_names
                else None,
            )
            for injection in missed
        ]
    )
    status = trial.outcome.status
    was_asked_for = status in ("aborted", "cancelled") and bool(world.struck)
    return 0 if status == "completed" or was_asked_for else 1
