"""The two files of a Grove output."""

from pathlib import Path

from revl.ir import Program
from revl.plugin import Files, templates
from revl_grove.companion import COMPANION_FILE, GROVE_FILE, NO_OUTPUT, companion
from revl_grove.planner import plan


def render(program: Program) -> Files:
    workflows = plan(program)
    layouts = templates(Path(__file__).parent / "templates")
    text = layouts.get_template(f"{GROVE_FILE}.jinja").render(
        workflows=workflows, no_output=NO_OUTPUT
    )
    return {GROVE_FILE: text, COMPANION_FILE: companion(program, workflows)}
