"""What emitting the same source with another option does to the runs under way."""

from revl import flow, ir
from revl.diff.numbering import local_calls
from revl.diff.verdicts import Verdict
from revl.options import Options


def judge_option(
    name: str, old: Options, new: Options, deployed: ir.Program
) -> Verdict:
    """The verdict on an option whose value differs between `old` and `new`."""
    if name != flow.DISPATCH.name:
        return Verdict.SILENT
    before, after = (flow.Policy.of(each).dispatch for each in (old, new))
    is_alike = all(
        local_calls(component, before) == local_calls(component, after)
        for component in deployed.components
    )
    return Verdict.SAFE if is_alike else Verdict.BREAKS
