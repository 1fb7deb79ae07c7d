"""Checks `lookup`, the read that finds a forward's result if that was lost."""

from revl import ir
from revl.check.context import Context
from revl.check.declarations.signatures import Callee
from revl.check.expressions import calls
from revl.check.problems import INVALID, invalid
from revl.check.rules import G4
from revl.check.saga.forwards import Called, Crossed
from revl.diagnostics import Label
from revl.syntax import tree


def lookup_of(
    cx: Context, written: tree.Expression, forward: Called, result: ir.Binding | None
) -> Called:
    place = cx.scope()._replace(in_arguments=True)
    if result:
        place.names[result.name] = result
    with cx.at(place):
        target = calls.target_of(cx, written)
        if isinstance(target, ir.UnmappedExpression):
            return target
        if not isinstance(target, Callee):
            if (value := cx.infer(written)).type is INVALID:
                return invalid(value.span)
            help = "call a plain method or a `pure` extern, as in `lookup s.find(id)`"
            return cx.error(G4.BAD_LOOKUP, written.span, "a `lookup` is one read", help)
        call = calls.crossing_call(cx, written, target)
    if result and result in ir.names_used(call):
        message = f"a `lookup` cannot use `{result.name}`, which it is there to find"
        help = (
            "pass something that the forward was given; the host also gets its `step`"
        )
        cx.error(G4.BAD_LOOKUP, call.span, message, help)
    if _is_read(cx, call) and isinstance(forward, Crossed):
        _check_result(cx, forward.call.crossing, call)
    return Crossed(call, target)


def _is_read(cx: Context, call: ir.Call) -> bool:
    crossing = call.crossing
    if crossing.is_async:
        message = f"a `lookup` cannot be async, and `{crossing.name}` is"
        cx.error(
            "A1", call.span, message, "remove `async`: every call is awaited anyway"
        )
    elif not crossing.evidence.only_read:
        used_at = cx.catalogue.usage.changing.get(crossing.span)
        cx.error(
            G4.BAD_LOOKUP,
            call.span,
            f"`{crossing.name}` changes something, so it cannot be a `lookup`",
            "declare a plain method that only finds the result",
            Label(used_at, "it is used to change the world here")
            if used_at
            else Label(crossing.span, "this is not declared as a read"),
        )
    return crossing.evidence.only_read


def _check_result(cx: Context, forward: ir.Crossing, call: ir.Call) -> None:
    found, name = call.crossing.result, call.crossing.name
    if isinstance(forward.result, ir.OptType):
        cx.error(
            G4.BAD_LOOKUP,
            call.span,
            f"`{forward.name}` gives an `Opt`, so a `lookup` cannot say what it found",
            "have it give a record that holds the `Opt`",
            "`None` could be its result, or mean that the call never landed",
        )
        return
    wanted = ir.BOOL if forward.result == ir.UNIT else ir.OptType(forward.result)
    if not cx.inference.unify(found, wanted):
        shown = "Bool" if wanted == ir.BOOL else f"{ir.type_name(forward.result)}?"
        cx.error(
            G4.BAD_LOOKUP,
            call.span,
            f"a `lookup` for `{forward.name}` gives `{shown}`, "
            f"but `{name}` gives `{ir.type_name(found)}`",
            f"declare it `-> {shown}`",
            Label(call.crossing.span, "it is declared here"),
        )
