"""One line for each step, in the words of its source."""

from typing import assert_never

from revl import ir
from revl.durations import format_duration

EXCERPT_LENGTH = 60

_KEYWORDS = {
    ir.Construct.ATTEMPT: "attempt emit",
    ir.Construct.BEST_EFFORT: "attempt emit",
    ir.Construct.WITNESSED: "effect",
    ir.Construct.PIVOT: "pivot emit",
}


def title(node: ir.Step | ir.Read) -> str:
    match node:
        case ir.Action():
            return f"{_KEYWORDS.get(node.kind, node.kind)} {node.forward.crossing.name}"
        case ir.Read():
            return f"read {node.call.crossing.name}"
        case ir.OnAbort():
            return f"on abort {node.call.crossing.name}"
        case ir.SubSaga():
            return f"{'attempt ' * node.attempt}run {node.component.full_name}"
        case ir.Progress():
            return f"progress {excerpt(node.value)}"
        case ir.Fail():
            return f"fail {excerpt(node.message)}"
        case ir.If():
            return f"if ({excerpt(node.condition)})"
        case ir.Switch():
            return f"match {excerpt(node.subject)}"
        case ir.For():
            loop = f"for ({node.item.name} of {excerpt(node.items)})"
            return f"parallel {loop} limit {node.limit}" if node.limit else loop
        case ir.Approval():
            within = f" within {duration(node.duration)}" if node.duration else ""
            return f"await approval[{node.gate}]{within}"
        case ir.Signal():
            where = f" where {excerpt(node.where.condition)}" if node.where else ""
            return f"await signal {node.name}{where} within {duration(node.duration)}"
        case ir.Sleep():
            return f"sleep {duration(node.duration)}"
        case ir.Let() | ir.Assign() | ir.Try():
            return f"compute {excerpt(node.value)}"
        case (
            ir.Commit()
            | ir.Parallel()
            | ir.Jump()
            | ir.Return()
            | ir.Assert()
            | ir.Unmapped()
        ):
            return str(node.construct)
        case _:
            assert_never(node)


def excerpt(node: ir.Node) -> str:
    text = " ".join(node.span.text.split())
    return text if len(text) <= EXCERPT_LENGTH else text[: EXCERPT_LENGTH - 3] + "..."


def duration(written: ir.Duration) -> str:
    return excerpt(written) if written.times else format_duration(written.ms)
