"""Builds the steps that change the world: a forward, with its inverse and lookup."""

from revl import ir
from revl.check.context import Context
from revl.check.keys.rules import Approved
from revl.check.problems import invalid, removing
from revl.check.refusals import refused
from revl.check.rules import G4
from revl.check.saga import approvals, forwards, inverses, lookups
from revl.check.saga.forwards import Called, Crossed
from revl.diagnostics import Label
from revl.ir.node import evolved
from revl.source import Span
from revl.syntax import tree


def action(cx: Context, written: tree.Action, name: tree.Name | None) -> list[ir.Step]:
    with cx.at(cx.scope()):
        steps, forward = forwards.forward_of(cx, written)
    steps += (refused(each.construct, each.span) for each in written.clauses)
    kind = _kind(cx, written, forward, name)
    bound = result = name and ir.Binding(
        span=name.span, name=name.text, type=forward.type
    )
    inverse: Called | None
    if kind is ir.Construct.WITNESSED and isinstance(forward, Crossed):
        result, inverse = _witnessed(cx, written, forward)
    else:
        inverse = inverses.inverse_of(cx, written, forward, result)
    lookup = written.lookup and lookups.lookup_of(cx, written.lookup, forward, bound)
    binding = bound and _bind(cx, bound, kind)
    approval = _check_approval(cx, written, forward, inverse, lookup)
    parts = (forward, inverse, lookup)
    if (
        isinstance(forward, ir.Unmapped)
        or isinstance(inverse, ir.Unmapped)
        or isinstance(lookup, ir.Unmapped)
    ):
        return [each for each in parts if isinstance(each, ir.Unmapped)]
    if binding and (release := cx.catalogue.releases.get(forward.callee)):
        cx.handles[binding] = release
    call, reversal, own = forward.call, None, written.inverse
    if inverse:
        inverses.check_pair(cx, forward, inverse.call, result)
        undoing = inverse.call
        needed = result if result in ir.names_used(undoing) else None
        if needed or kind is ir.Construct.WITNESSED:
            hoisted, call, undoing = _hoist(call, undoing, needed)
            steps += hoisted
        reversal = ir.Inverse(
            span=(own or undoing).span,
            kind=ir.Construct(inverses.keyword_of(written)),
            call=undoing,
            result=needed,
        )
    step = ir.Action(
        span=written.span,
        kind=kind,
        ordinal=cx.next_ordinal(),
        binding=binding,
        forward=call,
        inverse=reversal,
        no_inverse=ir.NoInverse(span=own.span) if own and not own.operand else None,
        lookup=lookup and ir.Lookup(span=lookup.call.span, call=lookup.call),
    )
    if approval:
        is_needed = bool(cx.catalogue.guards(forward.callee))
        cx.catalogue.approved[step] = Approved(approval, is_needed)
    return [*steps, step]


def on_abort(cx: Context, span: Span, written: tree.Expression) -> list[ir.Step]:
    with cx.at(cx.place._replace(in_arguments=True, inverse="on abort")):
        inverse = inverses.inverse_call(cx, written)
    for place, callee in forwards.uses(cx, written, inverse):
        approvals.check_unapproved(cx, place, callee, "`on abort`")
    if isinstance(inverse, ir.Unmapped):
        return [inverse]
    return [ir.OnAbort(span=span, ordinal=cx.next_ordinal(), call=inverse.call)]


def _kind(
    cx: Context, written: tree.Action, forward: Called, name: tree.Name | None
) -> ir.Construct:
    if written.keyword == "pivot" and cx.place.nesting:
        message = "`pivot` commits the saga, so it belongs at the top level of the body"
        cx.error("G6", written.span, message, "move it out of this block")
    if written.keyword == "attempt" and not name:
        return ir.Construct.BEST_EFFORT
    callee = forward.callee if isinstance(forward, Crossed) else None
    if callee and callee.kind == "witnessed" and callee.extern:
        return ir.Construct.WITNESSED
    return ir.Construct(written.keyword)


def _witnessed(
    cx: Context, written: tree.Action, forward: Crossed
) -> tuple[ir.Binding | None, Called]:
    """The payload of its `Ok`, and the declared `undo`, which sees it as `result`."""
    crossing, extern = forward.call.crossing, forward.callee.extern
    assert extern
    name, undo = crossing.name, extern.undo and extern.undo.operand
    if written.inverse:
        message = f"`{name}` is `witnessed`, so its step takes no inverse"
        fix = removing(written.inverse.span, "remove it: the declared `undo` applies")
        cx.error(G4.WRONG_INVERSE, written.inverse.span, message, fix)
    if written.lookup:
        message = f"`{name}` is `witnessed`, so its step takes no `lookup`"
        help = "remove the `lookup`, or make the call a plain `effect … undo …`"
        cx.error(G4.BAD_LOOKUP, written.lookup.span, message, help)
    if not isinstance(crossing.result, ir.ResultType):
        return None, cx.error(
            G4.DECLARED_INVERSE,
            forward.call.span,
            f"`{name}` is `witnessed`, so it must give a `Result`",
            "declare it `-> Result[T, Str]`; its `undo` gets the `T` as `result`",
            Label(crossing.span, "it is declared here"),
        )
    if not undo:
        return None, invalid(written.span)
    payload = ir.Binding(span=undo.span, name="result", type=crossing.result.ok)
    return payload, inverses.declared(cx, written, forward.callee, undo, payload)


def _check_approval(
    cx: Context, written: tree.Action, *parts: Called | None
) -> ir.Binding | None:
    calls = (written.call, written.inverse and written.inverse.operand, written.lookup)
    uses = [
        use
        for call, part in zip(calls, parts, strict=True)
        if part
        for use in forwards.uses(cx, call, part)
    ]
    return approvals.check_step(cx, written, uses)


def _bind(cx: Context, result: ir.Binding, kind: ir.Construct) -> ir.Binding:
    """Later steps see an `attempt` as a `Result`. Its inverse sees the reply itself."""
    if kind is ir.Construct.ATTEMPT:
        result = evolved(result, type=ir.ResultType(result.type, ir.STR))
    cx.declare(result)
    return result


def _hoist(
    forward: ir.Call, inverse: ir.Call, result: ir.Binding | None
) -> tuple[list[ir.Step], ir.Call, ir.Call]:
    """Evaluate before the forward each inverse argument that does not need its result.

    Otherwise a fault or a failed read in one would strand an effect that has landed.
    """

    def is_risky(arg: ir.Expression) -> bool:
        records = any(isinstance(part, ir.Recorded) for part in ir.walk(arg))
        is_plain = not (records or ir.can_fault(arg) or ir.reads(arg))
        return not is_plain and result not in ir.names_used(arg)

    lets: list[ir.Step] = []

    def named(arg: ir.Expression, param: ir.Member) -> ir.Expression:
        if not is_risky(arg):
            return arg
        binding = ir.Binding(span=arg.span, name=param.name, type=arg.type)
        lets.append(ir.Let(span=arg.span, binding=binding, value=arg))
        return ir.Name(span=arg.span, type=arg.type, binding=binding)

    if any(map(is_risky, inverse.args)):
        forward, inverse = (
            evolved(call, args=tuple(map(named, call.args, call.crossing.params)))
            for call in (forward, inverse)
        )
    return lets, forward, inverse
