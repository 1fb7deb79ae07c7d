"""Warns of an emission with no inverse that a later abort could leave standing."""

from revl import flow, ir
from revl.check.problems import Problems
from revl.diagnostics import Label


def warn_of_irreversible(component: ir.Component, problems: Problems) -> None:
    for step, emission, later in flow.of(component).stranded:
        labels = [Label(later.span, "this can still abort")]
        help = (
            "give it a `compensate`, or move it to the end, after a `commit`; "
            "if it needs no reversal, write `compensate none`"
        )
        if isinstance(step, ir.SubSaga):
            labels.insert(0, Label(emission.span, "this is the step"))
            help = "move this `run` to the end, after a `commit`, or let it be reversed"
        message = f"nothing reverses `{emission.forward.crossing.name}` on an abort"
        problems.warn("irreversible", step.span, message, help, *labels)
