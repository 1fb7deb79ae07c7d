"""`revl diff`: whether an edit is safe for the workflows that are already running."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from revl.cli import arguments, diff_against
from revl.cli.old_source import (
    FLAT_RELEASE,
    NESTED_RELEASE,
    RELEASES,
    compile_old_source,
)
from revl.compiler import compile_file
from revl.diagnostics import RevlError, UsageError
from revl.diff import Verdict, diff


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "old", metavar="OLD", nargs="?", help="the source that is deployed"
    )
    parser.add_argument(
        "new", metavar="NEW", nargs="?", help="the source to replace it with"
    )
    parser.add_argument(
        "--against",
        metavar="GIT-REF",
        help="compare one file, or each source in revl.toml with its options, "
        "against what was there at this commit, tag or branch",
    )
    arguments.add_component(parser, "judge")
    parser.add_argument(
        "--option",
        action="append",
        default=[],
        metavar="dispatch=auto|queue|local",
        help="how both are emitted (default: judge for each)",
    )
    parser.add_argument(
        "--accept",
        action="append",
        default=[],
        metavar="NAME",
        help="let one unsafe change pass, by the name that is printed with it",
    )
    parser.add_argument(
        "--old-revl",
        choices=RELEASES,
        help="the release that deployed the old source: up to 0.2, or from 0.3 on",
    )
    arguments.add_format(parser)


def run(args: Namespace) -> int:
    if args.against is not None and args.new is None:
        return diff_against.run(args)
    if args.against is not None or args.new is None:
        raise UsageError(
            "`revl diff` compares two files, or the working tree with a git ref",
            "write `revl diff OLD NEW`, or `revl diff --against GIT-REF [FILE]`",
        )
    options = arguments.given_options(args)
    try:
        old = compile_old_source(Path(args.old), (), args.old_revl or NESTED_RELEASE)
    except RevlError:
        if args.old_revl:
            raise
        old = compile_old_source(Path(args.old), (), FLAT_RELEASE)
    new = compile_file(args.new)
    result = diff(old, new, options, args.component).accept(args.accept)
    as_json = args.format == "json"
    print(json.dumps(result.as_json(), indent=2) if as_json else result.as_text())
    return 0 if result.verdict is Verdict.SAFE else 1
