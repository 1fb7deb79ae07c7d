"""Checks the call that a step makes as its forward."""

import re
from typing import NamedTuple

from revl import ir
from revl.check.context import Context
from revl.check.declarations.modules import Declared
from revl.check.declarations.signatures import Callee
from revl.check.expressions import calls
from revl.check.problems import INVALID, Fix, Help, first_word, removing, replacing
from revl.check.refusals import refused_value
from revl.check.rules import G4
from revl.check.saga import call_rules
from revl.diagnostics import Edit
from revl.source import Span
from revl.syntax import tree

_HIDES_CROSSINGS = "fn that reaches an extern"


class Crossed(NamedTuple):
    call: ir.Call
    callee: Callee

    @property
    def type(self) -> ir.Type:
        return self.call.crossing.result


Called = Crossed | ir.UnmappedExpression
"""A call of a crossing, or a stand-in for what is refused or in error."""


def forward_of(cx: Context, written: tree.Action) -> tuple[list[ir.Step], Called]:
    """The statements of its setup block, if it has one, and its call."""
    call, setup = written.call, list[ir.Step]()
    if isinstance(call, tree.Block):
        last = call.statements[-1] if call.statements else None
        if not isinstance(last, tree.Expression):
            message = "an `effect` block ends with its call"
            return [], cx.error(
                G4.BLOCK_WITHOUT_CALL, call.span, message, "make the call its last line"
            )
        with cx.at(
            cx.place._replace(
                steps_allowed=False, enclosing=cx.place.names, can_jump=False
            )
        ):
            setup += cx.steps(call.statements[:-1])
        call = last
    is_emit = written.keyword != "effect"
    if isinstance(call, tree.Operation) and call.operator == "emit" and not is_emit:
        call, is_emit = call.operands[0], True  # `effect emit s.op() undo …`
    target = calls.target_of(cx, call)
    if isinstance(target, Callee):
        with cx.at(cx.place._replace(in_arguments=True)):
            crossed = calls.crossing_call(cx, call, target)
        if not target.is_refused:
            _check_forward(cx, written, Crossed(crossed, target), is_emit)
        call_rules.check_release(cx, crossed)
        return setup, Crossed(crossed, target)
    return setup, not_a_crossing(cx, call, target, must_emit=is_emit, may_emit=is_emit)


def _check_forward(
    cx: Context, written: tree.Action, forward: Crossed, is_emit: bool
) -> None:
    call, callee = forward
    name, is_async = call.crossing.name, call.crossing.is_async
    if call.crossing.is_emission and not is_emit:
        message = f"`{name}` is an emission, so it needs `emit`"
        cx.error(G4.MISSING_EMIT, call.span, message, _as_emit(written, name))
    elif is_emit and not call.crossing.is_emission:
        help = f"declare it `emission`, or write `effect {name}(…) undo …`"
        if callee.kind in ("acquire", "witnessed"):
            help = f"write `effect {name}(…){' undo …' * (callee.kind == 'acquire')}`"
        cx.error(G4.NOT_AN_EMISSION, call.span, f"`{name}` is not an emission", help)
    if written.awaited and not is_async:
        cx.error("A1", written.span, f"`{name}` is not async", _without_await(written))
    elif is_async and not written.awaited and written.keyword in ("emit", "effect"):
        form = "await emit" if written.keyword == "emit" else "effect await"
        fix: Help = f"write `{form} {name}(…)`"
        keyword = _word(written, written.keyword)
        if keyword and not isinstance(written.call, tree.Block):
            fix = replacing(keyword, form, f"write `{form} {name}(…)`")
        cx.error("A1", written.span, f"`{name}` is async", fix)


def _word(written: tree.Action, word: str) -> Span | None:
    """One of the keywords before the step's call, unless a comment is among them."""
    head = written.span._replace(end=written.call.span.start)
    found = list(re.finditer(rf"\b{word}\b", head.text))
    if not found or "//" in head.text:
        return None
    start = head.start + found[-1].start()
    return head._replace(start=start, end=start + len(word))


def _as_emit(written: tree.Action, name: str) -> Help:
    help, inverse = f"write `emit {name}(…) compensate …`", written.inverse
    effect = _word(written, "effect")
    is_plain = not (written.awaited or _word(written, "verified"))
    if not (effect and is_plain) or isinstance(written.call, tree.Block):
        return help
    undo = inverse and first_word(inverse.span, "undo")
    return Fix(
        help, (Edit(effect, "emit"), *([Edit(undo, "compensate")] if undo else []))
    )


def _without_await(written: tree.Action) -> Help:
    word = _word(written, "await")
    return removing(word, "remove `await`") if word else "remove `await`"


def uses(
    cx: Context, written: tree.Expression | None, called: Called
) -> list[tuple[Span, Callee]]:
    """The crossing that is called, or the emissions behind the `fn` that is."""
    if isinstance(called, Crossed):
        return [(called.call.span, called.callee)]
    target = (
        written and called.name == _HIDES_CROSSINGS and calls.target_of(cx, written)
    )
    if isinstance(target, Declared):
        return [(called.span, each) for each in call_rules.emissions_of(cx, target)]
    return []


def not_a_crossing(
    cx: Context,
    written: tree.Expression,
    target: calls.Target | None,
    *,
    must_emit: bool,
    may_emit: bool,
) -> ir.UnmappedExpression:
    assert not isinstance(target, Callee)
    if isinstance(target, ir.UnmappedExpression):
        if target.type is INVALID:
            calls.check_arguments(cx, written)
        return target
    if target and may_emit and call_rules.emissions_of(cx, target):
        type_ = calls.invoke(cx, written, target).type
        why = f"`{target.name}` ({target.syntax.name.span.at}) calls an emission"
        return refused_value(_HIDES_CROSSINGS, written.span, type_, why)
    value = cx.infer(written)
    if isinstance(value, ir.UnmappedExpression):
        if value.type is INVALID:
            calls.check_arguments(cx, written)
        return value
    if must_emit:
        help = "`emit` calls a method or an extern that is declared `emission`"
        return cx.error(
            G4.NOT_AN_EMISSION, written.span, "this is not a call of an emission", help
        )
    return refused_value("step without a crossing", written.span, value.type)
