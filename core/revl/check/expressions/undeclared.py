"""Says what to do about a name that nothing declares."""

from revl import ir
from revl.check.context import Context
from revl.check.expressions.builtins import FUNCTIONS
from revl.check.problems import Fix, Help, after, invalid, replacing
from revl.check.rules import G4
from revl.syntax import tree
from revl.syntax.hints import IN_BODIES, UNDECLARED

_ELSEWHERE = {
    **dict.fromkeys(["Date", "time", "datetime"], "`now()` gives the time"),
    **dict.fromkeys(["random", "crypto"], "`uuid()` gives a fresh id"),
    **{name: f"it is a method: `x.{name}()`" for name in ("round", "floor", "ceil")},
    "Math": "a `Float` has `.round()`, `.floor()` and `.ceil()`",
    "step": "only a host sees `step`; a saga has `run_id()` and `uuid()`",
}


def name(cx: Context, written: tree.Name) -> ir.Expression:
    place, (span, text) = cx.place, written
    if place.extern and (
        text in ("result", "config")
        or any(param.name.text == text for param in place.extern.signature.params)
    ):
        return _hidden_from_inverse(cx, written)
    if cx.problems.follows_undeclared(span, UNDECLARED):
        return invalid(span)
    if text in place.module.types:
        help = "write a case without its type, and a record as `{ field: value }`"
        return cx.error("G1", span, f"`{text}` is a type, not a value", help)
    return cx.error("G1", span, f"`{text}` is not declared", _help(cx, written))


def _help(cx: Context, written: tree.Name) -> Help:
    place, (span, text) = cx.place, written
    for owner in (place.payload, place.names.get("config")):
        if (
            owner
            and isinstance(owner.type, ir.RecordType)
            and text in owner.type.field_types
        ):
            meant = f"{owner.name}.{text}"
            return replacing(span, meant, f"did you mean `{meant}`?")
    if text in place.module.services:
        return f"call it through a key: `requires key: {text}`"
    if text in place.module.components:
        return f"a component is a step of its own: `run {text} {{ … }}`"
    if text in FUNCTIONS:
        return f"call it: `{text}({'n' * (text == 'range')})`"
    if hint := UNDECLARED.get(text):
        return replacing(span, IN_BODIES[text], hint) if text in IN_BODIES else hint
    known = (place.names, place.keys, cx.kept, place.module.callables)
    own = (name for names in known for name in names)
    if near := cx.problems.suggest(written, own) or _ELSEWHERE.get(text):
        return near
    if near := cx.problems.suggest(written, FUNCTIONS):
        return near
    if place.payload:
        return f"`where` sees the signal under its own name, `{place.payload.name}`"
    if place.pure == "`deadline`":
        return "a `deadline` is fixed before the first step, so it sees only `config`"
    if place.pure == "`id`":
        return "an `id` is fixed before the first step, so it sees only `config`"
    if place.extern:
        return "a declared inverse calls an extern; declare it, or import it with `use`"
    return "bind it with `let` first, or declare it; a name ends with its block"


def _hidden_from_inverse(cx: Context, written: tree.Name) -> ir.Expression:
    if cx.place.inverse == "compensate":
        why = "a declared `compensate` sees neither the parameters nor `result`"
        help = "remove it from the extern, and write `compensate …` on each step"
    else:
        why = "a declared `undo` sees only `result`"
        help = "return what the inverse needs as part of the result, and pass `result`"
    message = f"a declared `{cx.place.inverse}` cannot use `{written.text}`"
    return cx.error(G4.DECLARED_INVERSE, written.span, message, help, why)


def key(
    cx: Context, root: tree.Name, method: tree.Name
) -> ir.UnmappedExpression | None:
    """The error for `root.method(…)`, if `root` looks like a missing key."""
    place = cx.place
    if place.module.services.get(root.text) or cx.problems.skips_suggestions:
        return None
    offering = [
        name
        for name, service in place.module.services.items()
        if method.text in cx.catalogue.methods(service)
    ]
    if not offering:
        return None
    alike = (name for name in offering if name.lower() == root.text.lower())
    named = next(alike, None)
    added = f"{root.text}: {named or offering[0]}"
    help: Help | None = None if named else cx.problems.suggest(root, place.keys)
    if not (header := place.component):
        help = "only a component calls a service: move this call into one"
    elif not help:
        help = requiring(header, added)
    return cx.error("G1", root.span, f"`{root.text}` is not declared", help)


def requiring(header: tree.Component, added: str) -> Fix:
    if header.requires and not header.clauses:
        end, text = header.requires[-1].service.span, f", {added}"
    else:
        end, text = (header.version or header.name).span, f" requires {added}"
    return replacing(after(end), text, f"add `requires {added}` to the component")
