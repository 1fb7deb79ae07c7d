"""What there is to say of the name and the step under the pointer, in Markdown."""

import re
from collections.abc import Iterator

from revl import ir
from revl.diagnostics import printable
from revl.editor.analysis import Analysis
from revl.editor.outline import flattened, outline
from revl.editor.symbols import Symbols
from revl.explain import ExplainedStep, explain_saga, step_facts
from revl.source import Span
from revl.targets.gate import unmapped


def hover(analysis: Analysis, offset: int) -> str | None:
    symbols = Symbols(analysis)
    parts = []
    if name := symbols.at(offset):
        parts += _of_name(analysis, symbols.declarations[name])
    if step := _step_at(analysis, offset):
        parts += _of_step(step)
    return "\n\n".join(parts) or None


def _of_name(analysis: Analysis, declared: Span) -> list[str]:
    for module in analysis.notes.modules:
        for entry in flattened(outline(module.file)):
            if entry.name.span == declared:
                return [_code(entry.summary)]
    type_ = analysis.notes.types.get(declared)
    if type_ is None or isinstance(type_, ir.UnmappedType):
        return []
    return [_code(f"{declared.text}: {ir.type_name(type_)}")]


def _step_at(analysis: Analysis, offset: int) -> ExplainedStep | None:
    """The innermost one that has something to say."""
    program = analysis.program
    if program is None or unmapped(program):
        return None
    earlier = [each for each in program.components if each.span.start <= offset]
    if not earlier:
        return None
    found = [
        step
        for step in explain_saga(earlier[-1], analysis.dispatch).all_steps()
        if not step.facts.callers
        and step.node.span.start <= offset <= _end(step.node)
        and any(step_facts(step))
    ]
    return max(found, key=lambda step: step.node.span.start, default=None)


def _end(node: ir.Step | ir.Read) -> int:
    """An action's own span ends with its forward."""
    calls = (node.inverse, node.lookup) if isinstance(node, ir.Action) else ()
    return max([node.span.end, *(each.call.span.end for each in calls if each)])


def _of_step(step: ExplainedStep) -> Iterator[str]:
    number = f"Step {step.label}: " if step.label else ""
    yield f"**{number}{_escaped(step.title)}**"
    yield "\n".join(
        f"- **{label}**: {_escaped(text)}" if label else f"  - {_escaped(text.strip())}"
        for label, text in step_facts(step)
    )


def _code(text: str) -> str:
    fence = "```" + "`" * max(map(len, re.findall("`+", text)), default=0)
    return f"{fence}revl\n{printable(text)}\n{fence}"


def _escaped(text: str) -> str:
    """Users' text stays text. Our own words between backticks stay code."""
    special = r"`[\w =:(),.…]+`|([\\`*\[\]<>&~]|\b_|_\b)"
    return re.sub(
        special, lambda found: "\\" * bool(found[1]) + found[0], printable(text)
    )
