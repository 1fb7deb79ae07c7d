"""`revl emit`"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from revl.cli import arguments, sources
from revl.cli.check import notes
from revl.cli.printing import print_diagnostics
from revl.diagnostics import Diagnostic, RevlError, UsageError, in_source_order
from revl.project import find_project
from revl.targets import output
from revl.targets.emitting import Emission


def configure(parser: ArgumentParser) -> None:
    arguments.add_source(parser, optional=True)
    arguments.add_target(parser)
    parser.add_argument(
        "-o", "--output", type=_folder, metavar="DIR", help="default: build/<target>"
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help="write nothing; exit 1 if DIR is out of date",
    )
    arguments.add_diagnostic_format(parser)


def _folder(text: str) -> Path:
    if not text:  # likely an unset shell variable, and `Path("")` is this folder
        raise ArgumentTypeError("it is empty; write `.` for the current folder")
    return Path(text)


def run(args: Namespace) -> int:
    warnings: list[Diagnostic] = []

    def prepare(call: Namespace) -> Emission:
        target = arguments.chosen_target(call)
        assert target
        named = target.options(arguments.given_options(call)).given
        program = arguments.load_program(call)
        folder = call.output or Path("build", target.name)
        emission = Emission(program, target, named, folder)
        warnings.extend(notes(program, target, emission.options))
        if args.check:
            _require_up_to_date(emission.compare())
        else:
            emission.require_room()
        return emission

    # A problem in any source stops the command before it writes the first folder.
    emissions = sources.for_each(_calls(args), prepare)
    if args.check:
        summary = [f"{each.folder} is up to date" for each in emissions]
    else:
        written = [each.write() for each in emissions]
        summary = [line for each in written for line in _summary(each)]
        warnings += (warning for each in written for warning in each.warnings)
    print_diagnostics(in_source_order(warnings), as_json=args.format == "json")
    if args.format == "text":
        print("\n".join(summary))
    return 0


def _calls(args: Namespace) -> list[Namespace]:
    if args.file is None or arguments.chosen_target(args):
        return sources.calls(args)
    project = find_project()
    if project and (entries := project.entries_for(args.file)):
        return sources.calls_for(args, project, entries)
    raise UsageError(
        f"`--target` is needed, since no revl.toml lists {args.file}",
        "see `revl targets`",
    )


def _summary(written: output.Written) -> list[str]:
    folder = written.folder
    return [
        *(f"wrote {folder / path}" for path in written.changed),
        *(f"wrote {folder / path} (yours to edit)" for path in written.started),
        *(f"removed {folder / path}" for path in written.removed),
        *(f"unchanged {folder / path}" for path in written.unchanged),
    ]


def _require_up_to_date(plan: output.Written) -> None:
    why = (
        *(f"{path} is missing or differs" for path in plan.changed),
        *(f"{path} is no longer generated" for path in plan.removed),
    )
    if why:
        message = f"{plan.folder} is out of date"
        help = "run the same command without `--check`"
        raise RevlError(Diagnostic(code="stale", message=message, why=why, help=help))
