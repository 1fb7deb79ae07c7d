"""The `revl` command. Each subcommand is a module, imported only when it is chosen."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from revl.cli.printing import print_diagnostics
from revl.collector import collector_paused
from revl.diagnostics import Diagnostic, RevlError, UsageError, did_you_mean
from revl.targets.hooks import Command
from revl.targets.target import working_targets
from revl.version import __version__

BUILT_IN = {
    "init": "start a project with a small saga and a revl.toml",
    "emit": "write a saga as code for a target",
    "check": "report a file's errors, and what a target would refuse",
    "run": "run a saga and print its timeline",
    "verify": "inject every fault at every step, and check the rollback",
    "explain": "show each step's inverse and retries, and what an abort leaves",
    "diff": "say whether an edit is safe for running workflows",
    "fmt": "format source files",
    "lsp": "run the language server, for an editor",
    "targets": "list the installed targets, their options and what they map",
}
OPERATING = {
    "list": "find the runs that need a person",
    "status": "show where a run is, and what it has left",
    "approve": "let a run through its open gate",
    "deny": "roll back a run at its open gate",
    "signal": "send a run the signal that it waits for",
    "cancel": "let a run's current call finish, then roll it back",
    "retry": "make a held call once more",
    "dismiss": "stop retrying and holding for a call",
    "resolve": "say whether a held pivot, or a call after `commit`, took effect",
    "recover": "roll back a run that was terminated or timed out",
}

SHORT_LIVED = ("emit", "check", "fmt")
"""These run none of the user's code and end at once, so they collect no garbage."""

EPILOG = """\
Start with `revl run FILE`, which needs no server. `revl COMMAND --help` says more.
Exit status: 0, 1 for a problem in the program or its files, 2 for a wrong call."""


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if not argv or argv[0] not in SHORT_LIVED:
        return _run(argv)
    # Python's last collections, over every module, were a tenth of a small `emit`.
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)
    with collector_paused():
        return _run(argv)


def _run(argv: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    args = argparse.Namespace()
    try:
        args = _parser(argv).parse_args(argv)
        status: int = args.run_command(args)
        sys.stdout.flush()
    except RevlError as error:
        as_json = getattr(args, "format", None) == "json"
        print_diagnostics(error.diagnostics, as_json=as_json)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    chosen = argv[0] if argv else ""
    parser = argparse.ArgumentParser(
        prog="revl",
        description="Compile sagas into workflows that roll back.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"revl {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    # The compiler's own commands load no plugin that they do not need.
    added = {} if chosen in (*BUILT_IN, "--version") else _added_commands(chosen)
    helps = BUILT_IN | OPERATING | {name: each.help for name, each in added.items()}
    if chosen and chosen not in helps and not chosen.startswith("-"):
        hint = did_you_mean(chosen, helps) or "`revl --help` lists the commands"
        raise UsageError(f"unknown command `{chosen}`", hint)
    for name, help in helps.items():
        subparser = subparsers.add_parser(name, help=help, description=help)
        if name == chosen and name in OPERATING:
            import_module("revl.cli.operating").configure(name, subparser, argv[1:])
        elif name == chosen:
            command = added.get(name) or import_module(f"revl.cli.{name}")
            command.configure(subparser)
            subparser.set_defaults(run_command=command.run)
    return parser


def _added_commands(chosen: str) -> dict[str, Command]:
    """Raises if two owners claim `chosen`. The help shows other clashes."""
    offers: dict[str, dict[Command, str]] = {}
    problems: list[Diagnostic] = []
    for target in working_targets():
        try:
            for command in target.commands:
                offers.setdefault(command.name, {})[command] = target.name
        except RevlError as error:
            problems += error.diagnostics
    commands = {}
    for name, targets in offers.items():
        owners = ["revl"] * (name in BUILT_IN | OPERATING)
        owners += [f"the target `{target}`" for target in targets.values()]
        if len(owners) == 1:
            (commands[name],) = targets
            continue
        clash = Diagnostic(
            code="plugin",
            message=f"{' and '.join(owners)} each have a command `{name}`",
            help="update or uninstall the target's package; an engine joins the "
            "operator commands through `revl_operator`",
        )
        if name == chosen:
            raise RevlError(clash)
        problems.append(clash)
    if chosen not in (*OPERATING, *commands):
        print_diagnostics(problems)
    return commands
