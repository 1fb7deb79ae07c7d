"""Checks a step's inverse, alone and against its forward."""

from collections import ChainMap

from revl import ir
from revl.check.context import Context
from revl.check.declarations.catalogue import Release
from revl.check.declarations.signatures import Callee
from revl.check.expressions import calls
from revl.check.problems import Help, first_word, removing, replacing
from revl.check.rules import G4
from revl.check.saga import call_rules
from revl.check.saga.forwards import Called, Crossed, not_a_crossing
from revl.diagnostics import Label
from revl.syntax import tree

_KEYWORDS = {
    "effect": ("undo", "finally"),
    "emit": ("compensate",),
    "attempt": ("compensate",),
    "pivot": (),
}
_NEED_UNDO = ("host object", "step without a crossing")
"""The refused forwards for which the original language demands an `undo` too."""


def keyword_of(written: tree.Action) -> str:
    if written.inverse:
        return written.inverse.keyword
    return "undo" if written.keyword == "effect" else "compensate"


def inverse_of(
    cx: Context, written: tree.Action, forward: Called, result: ir.Binding | None
) -> Called | None:
    """The step's own inverse, or else the one that its extern declares."""
    own, allowed = written.inverse, _KEYWORDS[written.keyword]
    if own and own.keyword not in allowed:
        message = f"`{written.keyword}` cannot have `{own.keyword}`"
        return cx.error(G4.WRONG_INVERSE, own.span, message, _instead(cx, own, allowed))
    if own and own.operand:
        place = cx.scope()._replace(in_arguments=True, inverse=own.keyword)
        if result:
            place.names[result.name] = result
        with cx.at(place):
            return inverse_call(cx, own.operand)
    if isinstance(forward, ir.Unmapped):
        if not own and "undo" in allowed and forward.name in _NEED_UNDO:
            _missing_undo(cx, written, "this `effect`")
        return None
    callee = forward.callee
    if own:
        if release := cx.catalogue.releases.get(callee):
            _not_the_release(cx, forward, release, own.span)
    elif "compensate" in allowed and callee.extern and callee.extern.compensate:
        return declared(cx, written, callee, callee.extern.compensate, None)
    elif "undo" in allowed and not callee.is_refused:
        _missing_undo(cx, written, f"`effect {callee.crossing.name}`", callee)
    return None


def declared(
    cx: Context,
    step: tree.Action,
    callee: Callee,
    written: tree.Expression,
    result: ir.Binding | None,
) -> Called:
    """An inverse that an extern declares, spelled out for one step."""
    place = cx.place._replace(
        module=callee.module,
        names=ChainMap({"result": result} if result else {}),
        keys={},
        component=None,
        extern=callee.extern,
        in_arguments=True,
        inverse=keyword_of(step),
    )
    with cx.at(place):
        inverse = inverse_call(cx, written)
    root = inverse.call if isinstance(inverse, Crossed) else inverse
    cx.catalogue.repeats.add(sum(1 for _ in ir.walk(root)), step.span)
    return inverse


def _instead(cx: Context, own: tree.Keyworded, allowed: tuple[str, ...]) -> Help:
    if not allowed:
        return removing(own.span, "remove it: a pivot is never reversed")
    if allowed[0] == "undo" and _calls_emission(cx, own.operand):
        return "declare the step's own call `emission`, and write `emit` for `effect`"
    help, keyword = f"write `{allowed[0]}`", first_word(own.span, own.keyword)
    return replacing(keyword, allowed[0], help) if keyword else help


def _missing_undo(
    cx: Context, written: tree.Action, shown: str, callee: Callee | None = None
) -> None:
    help = "add `undo` and the call that reverses it, or `undo none` if it needs none"
    if release := callee and cx.catalogue.releases.get(callee):
        help = _spelling(release)
    cx.error(G4.MISSING_UNDO, written.span, f"{shown} has no `undo`", help)


def _calls_emission(cx: Context, written: tree.Expression | None) -> bool:
    target = written and calls.target_of(cx, written)
    return isinstance(target, Callee) and target.crossing.is_emission


def inverse_call(cx: Context, written: tree.Expression) -> Called:
    may_emit = cx.place.may_emit
    if isinstance(written, tree.Operation) and written.operator == "emit":
        if not may_emit and _calls_emission(cx, written.operands[0]):
            return inverse_call(cx, written.operands[0])  # removing `emit` would not do
        message = f"`{cx.place.inverse}` takes a call without `emit`"
        keyword = written.span._replace(end=written.span.start + len("emit"))
        code = G4.WRONG_INVERSE if may_emit else "G5"
        return cx.error(code, written.span, message, removing(keyword, "remove `emit`"))
    target = calls.target_of(cx, written)
    if not isinstance(target, Callee):
        return not_a_crossing(cx, written, target, must_emit=False, may_emit=may_emit)
    call = calls.crossing_call(cx, written, target)
    name = call.crossing.name
    if call.crossing.is_emission and not may_emit:
        call_rules.unmarked_emission(cx, written, call.crossing)
    elif target.kind == "acquire" or (
        target.kind == "witnessed" and cx.place.component
    ):
        message = f"an inverse cannot call `{name}`, which acquires something"
        help = "nothing would release it; call something else"
        cx.error(G4.WRONG_INVERSE, call.span, message, help)
    if call.crossing.is_async:
        message = f"an inverse cannot be async, and `{name}` is"
        help = "remove `async`: every call is awaited anyway"
        cx.error("A1", call.span, message, help)
    call_rules.check_release(cx, call)
    return Crossed(call, target)


def check_pair(
    cx: Context, forward: Crossed, inverse: ir.Call, result: ir.Binding | None
) -> None:
    crossing = forward.call.crossing
    release = cx.catalogue.releases.get(forward.callee)
    if release and not _spells(release, inverse, result):
        _not_the_release(cx, forward, release, inverse.span)
    if inverse.crossing.evidence.fenced:
        _check_fence(cx, crossing, inverse)
    if crossing.scope and inverse.crossing.scope != crossing.scope:
        cx.error(
            G4.WRONG_INVERSE,
            inverse.span,
            f"`{inverse.crossing.name}` is in the scope `{inverse.crossing.scope}`, "
            f"so it cannot reverse a call in `{crossing.scope}`",
            "declare one inverse for each scope",
            "the two scopes may be on different machines",
        )


def _check_fence(cx: Context, forward: ir.Crossing, inverse: ir.Call) -> None:
    name = inverse.crossing.name
    if forward.key != inverse.crossing.key:
        needed = "a forward on the same service key"
        help = f"reverse it through its own service, or remove `fenced` from `{name}`"
    elif not forward.evidence.fenced:
        needed = "a fenced forward"
        help = (
            f"declare `{forward.name}` `fenced` too, or remove `fenced` from `{name}`"
        )
    else:
        return
    cx.error(
        G4.UNFENCED_FORWARD,
        inverse.span,
        f"`{name}` is fenced, so it needs {needed}",
        help,
        Label(forward.span, "its fence never sees this call"),
        "a fenced inverse reverses only what its fence has seen",
    )


def _not_the_release(
    cx: Context, forward: Crossed, release: Release, span: ir.Span
) -> None:
    name = forward.call.crossing.name
    message = f"the `undo` of `{name}` must be the one that it declares"
    label = Label(release.written.span, "the declared `undo`")
    cx.error(G4.WRONG_INVERSE, span, message, _spelling(release), label)


def _spelling(release: Release) -> str:
    return (
        f"write `undo {release.written.span.text}`, "
        "with the name that this step binds in place of `result`"
    )


def _spells(release: Release, inverse: ir.Call, result: ir.Binding | None) -> bool:
    """Only the callee and the place of `result` are fixed."""
    if not release.call or release.call.crossing is not inverse.crossing:
        return False
    return all(
        isinstance(given, ir.Unmapped) or result in ir.names_used(given)
        for wanted, given in zip(release.call.args, inverse.args, strict=True)
        if release.handle in ir.names_used(wanted)
    )
