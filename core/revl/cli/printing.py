"""Showing diagnostics, to a person or to a program."""

import json
import os
import sys
from collections.abc import Sequence

from revl.diagnostics import Diagnostic


def print_diagnostics(
    diagnostics: Sequence[Diagnostic], *, as_json: bool = False
) -> None:
    """Text goes to standard error. JSON is the command's result, on standard output."""
    if as_json:
        print(json.dumps([each.as_json() for each in diagnostics], indent=2))
    elif diagnostics:
        colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
        rendered = (each.render(colour=colour) for each in diagnostics)
        print("\n\n".join(rendered), file=sys.stderr)
