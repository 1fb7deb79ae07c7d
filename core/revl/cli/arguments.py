"""The arguments that several commands share."""

from argparse import ArgumentParser, Namespace

from revl.compiler import compile_file
from revl.diagnostics import UsageError
from revl.ir import Program
from revl.project import components_from
from revl.targets.target import Target, load_target, target_names

BACKEND_SUFFIXES = {"typescript": "ts", "python": "py"}


def add_source(parser: ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        nargs="?" if optional else None,
        help="a .revl or .rvl source" + " (default: those in revl.toml)" * optional,
    )
    add_component(parser, "take")
    parser.set_defaults(components_from=None)  # or the source in revl.toml


def add_component(parser: ArgumentParser, verb: str) -> None:
    parser.add_argument(
        "--component",
        action="append",
        default=[],
        metavar="NAME",
        help=f"{verb} only this component; may be repeated",
    )


def add_target(parser: ArgumentParser) -> None:
    parser.add_argument("--target", "-t", metavar="T", help="see `revl targets`")
    parser.add_argument(
        "--backend",
        choices=BACKEND_SUFFIXES,
        help="the language, for a target named without one (default: typescript)",
    )
    parser.add_argument(
        "--option",
        action="append",
        default=[],
        metavar="K=V",
        help="set one of the target's options; may be repeated",
    )


def add_format(parser: ArgumentParser, help: str | None = None) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text", help=help)


def add_diagnostic_format(parser: ArgumentParser) -> None:
    add_format(
        parser, "`json` prints only the diagnostics, as a list on standard output"
    )


def load_program(args: Namespace) -> Program:
    with components_from(args.components_from):
        return compile_file(args.file, components=args.component)


def chosen_target(args: Namespace) -> Target | None:
    """`--target X --backend python` means `X-py`, as in the original revl."""
    if args.target is None:
        if args.backend:
            raise UsageError("`--backend` needs `--target`", "see `revl targets`")
        return None
    suffix = BACKEND_SUFFIXES[args.backend or "typescript"]
    if (
        args.target not in target_names()
        and f"{args.target}-{suffix}" in target_names()
    ):
        return load_target(f"{args.target}-{suffix}")
    target = load_target(args.target)
    if args.backend and not target.name.endswith(f"-{suffix}"):
        message = f"{target.name} has no {args.backend} backend"
        raise UsageError(message, "leave out `--backend`")
    return target


def given_options(args: Namespace) -> dict[str, str]:
    options = {}
    for option in args.option:
        name, equals, value = option.partition("=")
        if not equals:
            raise UsageError(
                f"`--option {option}` has no value", "write `--option K=V`"
            )
        options[name] = value
    return options
