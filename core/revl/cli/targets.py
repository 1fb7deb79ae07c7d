"""`revl targets`"""

import json
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from revl.cli import arguments
from revl.cli.printing import print_diagnostics
from revl.diagnostics import RevlError
from revl.ir import BUILTINS, Construct
from revl.targets.target import Target, load_target, target_names


def configure(parser: ArgumentParser) -> None:
    arguments.add_format(parser)


def run(args: Namespace) -> int:
    targets = []
    for name in target_names():
        try:
            targets.append(load_target(name))
        except RevlError as error:
            print_diagnostics(error.diagnostics)
    if args.format == "json":
        print(json.dumps([_as_json(target) for target in targets], indent=2))
    else:
        print("\n\n".join([*map(_describe, targets), construct_table(targets)]))
    return 0


def construct_table(targets: Sequence[Target]) -> str:
    """A Markdown table of which target maps which construct."""
    rows = [["construct", *(target.name for target in targets)]]
    for name in (*Construct, *BUILTINS):
        marks = ("yes" if name in target.allowlist else "-" for target in targets)
        rows.append([f"`{name}`".replace("|", r"\|"), *marks])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _describe(target: Target) -> str:
    lines = [f"{target.name}: {target.description.summary}"]
    for option in target.description.options:
        lines.append(f"  --option {option.name}={option.values}")
        lines += [f"      {line}" for line in textwrap.wrap(option.help, 74)]
    return "\n".join(lines)


def _as_json(target: Target) -> dict[str, object]:
    return {
        "name": target.name,
        "summary": target.description.summary,
        "options": [
            {"name": option.name, "values": option.values, "help": option.help}
            for option in target.description.options
        ],
        "constructs": sorted(target.allowlist),
    }
