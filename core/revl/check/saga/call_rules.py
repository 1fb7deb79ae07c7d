"""Rules that bind a call wherever it stands: emissions, reads and handles."""

from revl import ir
from revl.check.context import Context
from revl.check.declarations.catalogue import AnyDeclared
from revl.check.declarations.signatures import Callee
from revl.check.problems import Help, Problems, before, replacing
from revl.check.rules import G4
from revl.diagnostics import Label
from revl.syntax import tree


def unmarked_emission(
    cx: Context, written: tree.Expression, crossing: ir.Crossing
) -> ir.UnmappedExpression:
    span, name = written.span, crossing.name
    if cx.place.inverse in ("undo", "finally"):
        return _in_exact_inverse(cx, written, name)
    keyword = "await emit" if crossing.is_async else "emit"
    help: Help = f"give it a step of its own first: `let x = {keyword} {name}(…)`"
    if written is cx.statement_value:
        help = replacing(before(span), f"{keyword} ", f"write `{keyword} {name}(…)`")
    elif cx.place.extern or cx.place.body == "handler":
        help = "only a step can emit: move this call into the component's steps"
    message = f"`{name}` is an emission, so it needs `emit`"
    return cx.error(G4.MISSING_EMIT, span, message, help)


def emitting_function(
    cx: Context, written: tree.Expression, function: AnyDeclared
) -> ir.UnmappedExpression:
    """No target maps `emit wrapper(…)` either, so the help does not propose it."""
    crossing = emissions_of(cx, function)[0].crossing
    name = crossing.name
    if cx.place.inverse in ("undo", "finally"):
        return _in_exact_inverse(cx, written, name)
    return cx.error(
        G4.MISSING_EMIT,
        written.span,
        f"`{function.name}` calls the emission `{name}`, which needs `emit`",
        f"keep the `fn` pure, and write `emit {name}(…)` in the component",
        Label(crossing.span, "this is an emission"),
    )


def _in_exact_inverse(
    cx: Context, written: tree.Expression, name: str
) -> ir.UnmappedExpression:
    return cx.error(
        "G5",
        written.span,
        f"`{cx.place.inverse}` cannot reach the emission `{name}`",
        "call something that is not an emission; or declare the step's own call "
        "`emission` too, and write `emit … compensate …`",
        "an emission can offset a change, but not reverse it exactly",
    )


def check_release(cx: Context, call: ir.Call) -> None:
    for arg in call.args:
        held = arg.value if isinstance(arg, ir.Some) else arg
        release = cx.handles.get(held.binding) if isinstance(held, ir.Name) else None
        if release and release.call and release.call.crossing is call.crossing:
            message = f"`{arg.span.text}` is released outside its own `undo`"
            help = "remove this: a rollback would release it again"
            cx.error("G7", call.span, message, help)


def emissions_of(cx: Context, function: AnyDeclared) -> list[Callee]:
    checked = cx.catalogue.functions.get(function)
    reached = checked.reaches if checked else ()
    return [each for each in reached if each.crossing.is_emission]


def reject_unsafe_reads(
    component: ir.Component, reads: list[ir.Read], problems: Problems
) -> None:
    """`reads` are those outside any step's arguments, in it or in what it runs."""
    if all(read.call.crossing.evidence.only_read for read in reads):
        return
    calls = [step.forward for step in component.reached(ir.Action)]
    calls += (each.call for each in component.reached(ir.Inverse))
    calls += (each.call for each in component.reached(ir.OnAbort))
    changing = {call.crossing: call for call in reversed(calls)}
    for read in reads:
        if call := changing.get(read.call.crossing):
            name = call.crossing.name
            problems.error(
                G4.UNSAFE_READ,
                read.span,
                f"`{name}` changes something, so it cannot be read",
                f"write `let x = effect {name}(…) undo …`",
                Label(call.span, "a step uses it here to change the world"),
                "a read has no inverse, and no report would name it",
            )
