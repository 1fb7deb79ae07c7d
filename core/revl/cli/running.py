"""The arguments that `revl run` and `revl verify` share."""

from argparse import ArgumentParser, Namespace

from revl.cli import arguments
from revl.diagnostics import UsageError
from revl.ir import Json, Program
from revl.verify.hosts.loading import load_hosts
from revl.verify.running.backend import Backend
from revl.verify.running.inputs import read_input


def configure(parser: ArgumentParser, *, optional_file: bool = False) -> None:
    arguments.add_source(parser, optional=optional_file)
    arguments.add_target(parser)
    parser.add_argument(
        "--input",
        metavar="JSON",
        help="the config fields: a JSON object, a file that holds one, or `-` for "
        "standard input (default: made-up values)",
    )
    parser.add_argument(
        "--host",
        metavar="MODULE",
        help="your hosts, which are really called: `hosts.py`, `hosts.ts`, "
        "`shop.hosts` or `hosts.py:Class` (default: stand-ins)",
    )
    parser.add_argument(
        "--address",
        metavar="HOST:PORT",
        help="the target's server or database (default: start a temporary one)",
    )
    arguments.add_format(parser, "`json` prints the same as data")


def backend(args: Namespace) -> Backend:
    target, options = arguments.chosen_target(args), arguments.given_options(args)
    return Backend(arguments.load_program(args), target, options, args.address)


def given_input(args: Namespace) -> Json:
    return None if args.input is None else read_input(args.input)


def given_hosts(args: Namespace, program: Program) -> object | None:
    return None if args.host is None else load_hosts(args.host, program)


def require_one_saga(program: Program, why: str) -> None:
    """Versions of one component count as one."""
    if len(program.newest) > 1:
        names = ", ".join(program.newest)
        raise UsageError(
            f"{why}, and the file has {len(program.newest)}",
            f"choose with `--component NAME`: {names}",
        )
