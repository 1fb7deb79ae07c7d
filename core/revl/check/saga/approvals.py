"""Checks that a call which needs an approval is made `with` one that covers it."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile

from revl import ir
from revl.check.context import Context
from revl.check.declarations.signatures import Callee
from revl.check.problems import Help, after, replacing
from revl.check.rules import G4
from revl.diagnostics import Label
from revl.source import Span
from revl.syntax import tree

Use = tuple[Span, Callee]


def check_step(
    cx: Context, written: tree.Action, uses: Sequence[Use]
) -> ir.Binding | None:
    """Gives the approval that the step is made `with`."""
    approval = written.gate and _approval(cx, written.gate)
    if written.gate and not approval:
        return None
    gate = cx.approvals[approval] if approval else None
    needed = [*dict.fromkeys(c for _, each in uses for c in cx.catalogue.guards(each))]
    for span, callee in uses:
        for capability in cx.catalogue.guards(callee):
            if not (gate and fnmatchcase(capability, gate)):
                _missing(cx, span, callee, capability, _help(cx, written, needed))
    return approval


def check_unapproved(cx: Context, span: Span, callee: Callee, what: str) -> None:
    """For a call in a place that cannot have `with`."""
    for capability in cx.catalogue.guards(callee):
        help = f"{what} cannot have `with`: make this call in a step that has one"
        _missing(cx, span, callee, capability, help)


def _approval(cx: Context, name: tree.Name) -> ir.Binding | None:
    named = cx.infer(name)
    if isinstance(named, ir.Name) and named.binding in cx.approvals:
        return named.binding
    if not isinstance(named, ir.Unmapped):
        help = "bind one first: `let ok = await approval[capability]`"
        cx.error(
            G4.MISSING_APPROVAL, name.span, f"`{name.text}` is not an approval", help
        )
    return None


def _missing(
    cx: Context, span: Span, callee: Callee, capability: str, help: Help
) -> None:
    guard = cx.catalogue.guarded[capability]
    cx.error(
        G4.MISSING_APPROVAL,
        span,
        f"`{callee.crossing.name}` needs an approval for `{capability}`",
        help,
        Label(guard.crossing.span, "this is declared `requires approval`"),
    )


def _help(cx: Context, written: tree.Action, needed: list[str]) -> Help:
    """A step has one `with`, so one gate must cover all that the step needs."""
    for approval, gate in () if cx.problems.skips_suggestions else cx.approvals.items():
        name = approval.name
        is_visible = cx.place.names.get(name) is approval
        if is_visible and all(fnmatchcase(capability, gate) for capability in needed):
            if written.gate:
                return replacing(written.gate.span, name, f"write `with {name}`")
            last = written.inverse or written.call
            return replacing(after(last.span), f" with {name}", f"add `with {name}`")
    columns = takewhile(lambda each: len(set(each)) == 1, zip(*needed, strict=False))
    prefix = "".join(each[0] for each in columns)
    gate = needed[0] if len(needed) == 1 else f'"{prefix}*"'
    wait = f"await approval[{gate}]"
    if written.gate:
        return (
            "a step has one `with`, and its gate must cover each of the step's calls: "
            f"write `let {written.gate.text} = {wait}`"
            + ", or give the calls one capability"
            * (len(needed) > 1)
        )
    return f"add `with ok`, after `let ok = {wait}`"
