"""Checks the cases of variants, `Opt` and `Result`, where they are constructed."""

from collections.abc import Callable

from revl import ir
from revl.check.context import Context
from revl.check.declarations.modules import Module
from revl.check.problems import INVALID, listed
from revl.check.refusals import refused_value
from revl.check.types.inference import unwrapped
from revl.check.types.resolution import optional
from revl.source import Span
from revl.syntax import tree


def is_case(cx: Context, name: str) -> bool:
    return name in cx.catalogue.types.cases(cx.place.module)


def construct(
    cx: Context,
    name: tree.Name,
    args: tuple[tree.Expression, ...] | None,
    span: Span,
    hint: ir.Type | None,
    imported: Module | None = None,
) -> ir.Expression | None:
    """The case called `name`, or None if there is no such case."""
    type_ = _owner(cx, name, hint, imported)
    if type_ is None:
        return None
    if isinstance(type_, ir.UnmappedType):
        return refused_value(type_.construct, span)
    wanted = ir.get_cases(type_).get(name.text)
    if (None if args is None else len(args)) != (1 if wanted else None):
        form = f"{name.text}(value)" if wanted else name.text
        message = f"`{name.text}` takes {'one value' if wanted else 'no value'}"
        return cx.miscounted(span, args or (), message, f"write `{form}`")
    payload = cx.infer(args[0], wanted) if args and wanted else None
    if isinstance(type_, ir.OptType):
        if payload:
            return ir.Some(span=span, type=optional(payload.type), value=payload)
        return ir.Literal(span=span, type=type_, value=None)
    payload = cx.fit(payload, wanted) if payload and wanted else None
    return ir.CaseOf(
        span=span, type=cx.inference.resolve(type_), name=name.text, payload=payload
    )


def _owner(
    cx: Context, name: tree.Name, hint: ir.Type | None, imported: Module | None
) -> ir.Type | None:
    module = imported or cx.place.module
    owners = cx.catalogue.types.cases(module, exported=bool(imported)).get(
        name.text, {}
    )
    for expected in (hint, hint and unwrapped(hint)):
        if name.text in ir.get_cases(expected) and (not imported or expected in owners):
            return expected
    if first := next(iter(owners), None):
        if len(owners) > 1 and type(hint) is not ir.UnmappedType:
            message = f"`{name.text}` is a case of {listed(map(ir.type_name, owners))}"
            help = f"say which: `let x: {ir.type_name(first)} = …`"
            cx.error("T1", name.span, message, help)
        return first
    if imported:
        return None
    if name.text == "Some":
        return ir.OptType(INVALID)
    if name.text == "None":
        return ir.OptType(unwrapped(cx.inference.fresh(name.span)))
    if name.text in ("Ok", "Err"):
        return ir.ResultType(
            cx.inference.fresh(name.span), cx.inference.fresh(name.span, 1)
        )
    return None


def when_present(
    target: ir.Expression, apply: Callable[[ir.Expression], ir.Expression]
) -> ir.Expression:
    """`apply` on the target, or for an `Opt` on what it holds, as `?.` does."""
    if not isinstance(target.type, ir.OptType):
        return apply(target)
    held = ir.Binding(span=target.span, name="present", type=target.type.item)
    value = apply(ir.Name(span=target.span, type=held.type, binding=held))
    span, type_ = value.span, ir.OptType(unwrapped(value.type))
    some = value if value.type == type_ else ir.Some(span=span, type=type_, value=value)
    none = ir.Literal(span=span, type=type_, value=None)
    both = ((ir.Pattern("Some", held), some), (ir.Pattern("None", None), none))
    return ir.Match(span=span, type=type_, subject=target, arms=both)
