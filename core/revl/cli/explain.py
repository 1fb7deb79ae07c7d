"""`revl explain`: each step's inverse and retries, and what an abort there leaves."""

import json
import sys
from argparse import ArgumentParser, Namespace

from revl import ir
from revl.cli import arguments
from revl.explain import Explanation, explain

_DIAGRAMS = {"mermaid": Explanation.as_mermaid, "dot": Explanation.as_dot}
_FORMATS = {
    "text": Explanation.as_text,
    "json": lambda explanation: json.dumps(explanation.as_json(), indent=2),
    **_DIAGRAMS,
}


def configure(parser: ArgumentParser) -> None:
    arguments.add_source(parser)
    arguments.add_target(parser)
    parser.add_argument(
        "--format",
        choices=(*_FORMATS, "ir"),
        default="text",
        help="`mermaid` and `dot` draw a diagram; `ir` prints what targets are given",
    )


def run(args: Namespace) -> int:
    target, options = arguments.chosen_target(args), arguments.given_options(args)
    program = arguments.load_program(args)
    if args.format == "ir":
        print(json.dumps(ir.dump(program), indent=2))
        return 0
    explanation = explain(program, target, options)
    print(_FORMATS[args.format](explanation))
    notes = explanation.target
    # A diagram has no place for these, and must stay fit for a pipe.
    if args.format in _DIAGRAMS and notes and (notes.refusals or notes.limits):
        print(notes.as_text(), file=sys.stderr)
    return 0
