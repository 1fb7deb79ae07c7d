"""Checks the steps that wait for a person, a signal or time."""

from revl import ir
from revl.check.context import Context
from revl.check.problems import before, replacing
from revl.check.refusals import refused
from revl.check.rules import G4
from revl.check.types.resolution import optional
from revl.diagnostics import Label
from revl.source import Span
from revl.syntax import tree

REPEATED_GATE = "approval in a loop or parallel"


def approval(
    cx: Context, written: tree.Approval, name: tree.Name | None
) -> list[ir.Step]:
    span, gate = written.span, written.gate
    fields = (
        cx.infer(written.fields) if written.fields and written.fields.fields else None
    )
    within = written.within and duration(cx, written.within)
    binding = cx.bind(_required(cx, name, span, "decision"), ir.DECISION)
    cx.approvals[binding] = gate
    if cx.place.in_loop or cx.place.in_parallel:
        return [refused(REPEATED_GATE, span)]
    pass_gate(cx, gate, span)
    return [
        ir.Approval(
            span=span,
            ordinal=cx.next_ordinal(),
            binding=binding,
            gate=gate,
            fields=fields,
            duration=within,
        )
    ]


def pass_gate(cx: Context, gate: str, span: Span) -> None:
    if (earlier := cx.gates.setdefault(gate, span)) != span:
        cx.error(
            G4.REPEATED_APPROVAL,
            span,
            f"`{gate}` is approved twice on one path",
            "reuse the first approval, or name another gate",
            Label(earlier, "a repeat of this decision could open the second gate"),
        )


def signal(cx: Context, written: tree.Signal, name: tree.Name | None) -> list[ir.Step]:
    span, payload = written.span, cx.resolve_type(written.payload)
    if written.within:
        within = duration(cx, written.within)
    else:
        message = "a wait for a signal needs a time limit"
        cx.error("SYNTAX", span, message, "add one, such as `within 1h`")
        within = ir.Duration(span=span, ms=1)
    where = written.where and _where(cx, written.where, written.name, payload)
    wait = ir.Signal(
        span=span,
        ordinal=cx.next_ordinal(),
        binding=cx.bind(_required(cx, name, span, "event"), optional(payload)),
        name=written.name.text,
        payload=payload,
        duration=within,
        where=where,
    )
    check_payload(cx, wait, written.payload.span)
    return [wait]


def _where(
    cx: Context, written: tree.Expression, name: tree.Name, type_: ir.Type
) -> ir.Where:
    payload = ir.Binding(span=name.span, name=name.text, type=type_)
    place = cx.scope()._replace(pure="`where`", payload=payload, steps_allowed=False)
    # An earlier wait often binds the signal's own name, so hiding it is no error.
    place.names[name.text] = payload
    with cx.at(place):
        condition = cx.check(written, ir.BOOL)
    return ir.Where(span=written.span, payload=payload, condition=condition)


def check_payload(cx: Context, wait: ir.Signal, span: Span) -> None:
    first = cx.signals.setdefault(wait.name, wait)
    if first.payload != wait.payload:
        message = f"signal `{wait.name}` has two types"
        other = Label(first.span, f"here it is a `{ir.type_name(first.payload)}`")
        cx.error("T1", span, message, "use one type, or two signals", other)


def sleep(cx: Context, written: tree.Timer) -> list[ir.Step]:
    length = duration(cx, written.duration)
    return [ir.Sleep(span=written.span, ordinal=cx.next_ordinal(), duration=length)]


def duration(cx: Context, written: tree.Duration) -> ir.Duration:
    span, ms = written.span, written.milliseconds
    if not ms:
        cx.error("T1", span, "this must be longer than zero", "the shortest is `1ms`")
    times = written.times and cx.check(
        written.times, ir.INT, "it multiplies a duration"
    )
    return ir.Duration(span=span, ms=ms, times=times)


def _required(
    cx: Context, name: tree.Name | None, span: Span, example: str
) -> tree.Name:
    if not name:
        help = f"write `let {example} = await …`"
        fix = replacing(before(span), f"let {example} = ", help)
        cx.error("SYNTAX", span, "this wait gives a value, which needs a name", fix)
    return name or tree.Name(span, "_")
