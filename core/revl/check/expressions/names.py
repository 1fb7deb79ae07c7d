"""Checks names and field reads."""

from revl import ir
from revl.check.context import Context
from revl.check.expressions import cases, undeclared
from revl.check.problems import Help, invalid, listed, replacing
from revl.check.refusals import refused_value
from revl.check.rules import G4
from revl.check.types.inference import unwrapped
from revl.source import Span
from revl.syntax import tree


def name(cx: Context, written: tree.Name, hint: ir.Type | None) -> ir.Expression:
    span, text = written
    if binding := cx.place.names.get(text):
        if binding in cx.handles and cx.place.may_emit:
            message = f"a compensation cannot use the handle `{text}`"
            cx.error("G7", span, message, "only the handle's own `undo` may release it")
        return ir.Name(
            span=span, type=cx.inference.resolve(binding.type), binding=binding
        )
    if binding := cx.kept.get(text):
        type_ = ir.OptType(unwrapped(cx.inference.resolve(binding.type)))
        return ir.Kept(span=span, type=type_, binding=binding, of_inverse=False)
    if case := cases.construct(cx, written, None, span, hint):
        return case
    if declared := cx.place.module.callables.get(text):
        if isinstance(declared.syntax, tree.Function):
            return refused_value("function value", span)
        return cx.error(
            G4.NOT_A_VALUE,
            span,
            f"extern `{text}` is not a value",
            f"call it: `{text}(…)`",
        )
    if text in cx.place.keys:
        message = f"`{text}` is a service, not a value"
        return cx.error(
            G4.NOT_A_VALUE, span, message, f"call a method: `{text}.method(…)`"
        )
    return undeclared.name(cx, written)


def field(cx: Context, written: tree.Field, hint: ir.Type | None) -> ir.Expression:
    span, text = written.span, written.name.text
    if isinstance(written.target, tree.Name):
        root = written.target.text
        if (
            root == "compensation"
            and cx.place.body == "handler"
            and not written.optional
        ):
            return _inverse_result(cx, written)
        if is_free(cx, root) and root in cx.place.module.aliases:
            return imported(cx, written, None, span, hint)
    target = cx.infer(written.target)
    if unknown := cx.unknown_operand(span, target):
        return unknown
    if isinstance(target.type, ir.OptType) != written.optional:
        return wrong_dot(cx, written, target)
    owner = unwrapped(target.type)
    if isinstance(owner, ir.RecordType) and (type_ := owner.field_types.get(text)):
        type_ = ir.OptType(unwrapped(type_)) if written.optional else type_
        return ir.Field(
            span=span, type=type_, target=target, name=text, optional=written.optional
        )
    if text == "length" and (builtin := ir.BUILTINS.get(f"{owner.construct}.length")):
        return cases.when_present(
            target,
            lambda value: ir.Apply(
                span=span, type=ir.INT, builtin=builtin, args=(value,)
            ),
        )
    if isinstance(owner, ir.UnmappedType):
        return refused_value(owner.construct, span, cx.inference.derived(owner, span))
    if isinstance(owner, ir.OpaqueType):
        return refused_value("field of an opaque value", span)
    return no_such_field(cx, written.name, owner, written.target.span.text)


def imported(
    cx: Context,
    written: tree.Field,
    args: tuple[tree.Expression, ...] | None,
    span: Span,
    hint: ir.Type | None,
) -> ir.Expression:
    """`alias.name`, where it is not the call of a function or an extern."""
    assert isinstance(written.target, tree.Name)
    other, name = cx.place.module.aliases[written.target.text], written.name
    if case := cases.construct(cx, name, args, span, hint, other):
        return case
    if not other.exported(name, cx.problems):
        return invalid(span)
    if name.text in other.callables:
        return refused_value("function value", span)
    message = f"`{written.span.text}` is not a value or a function"
    return cx.error("T1", span, message, "a record is written `{ field: value }`")


def is_free(cx: Context, text: str) -> bool:
    """Whether no binding hides what else the name could mean."""
    return text not in cx.place.names and text not in cx.kept


def no_such_field(
    cx: Context, field: tree.Name, owner: ir.Type, shown: str
) -> ir.Expression:
    if isinstance(owner, ir.RecordType):
        known = owner.field_types
        shown = owner.name or (shown if shown.isidentifier() else "this record")
        help = cx.problems.suggest(field, known) or (
            f"its fields are {listed(known)}" if known else "it has no fields"
        )
    else:
        shown = ir.type_name(owner)
        is_method = f"{owner.construct}.{field.text}" in ir.BUILTINS
        help = (
            f"call it: `.{field.text}()`" if is_method else "only a record has fields"
        )
        if isinstance(owner, ir.MapType) and not is_method:
            help = 'a `Map` has `.size()` and `.lookup("key")`'
    return cx.error("T1", field.span, f"`{shown}` has no field `{field.text}`", help)


def wrong_dot(cx: Context, written: tree.Field, target: ir.Expression) -> ir.Expression:
    shown = ir.type_name(target.type)
    if written.optional:
        return cx.error(
            "T1",
            written.span,
            f"`?.` needs an `Opt`, found `{shown}`",
            _other_dot(written, "write `.`"),
        )
    help = "write `?.`, or say what `None` means with `??` or `match`"
    return cx.error(
        "T1", written.span, f"this `{shown}` may be `None`", _other_dot(written, help)
    )


def _other_dot(written: tree.Field, help: str) -> Help:
    old, new = ("?.", ".") if written.optional else (".", "?.")
    end = written.name.span.start
    dot = written.span._replace(start=end - len(old), end=end)
    return replacing(dot, new, help) if dot.text == old else help


def _inverse_result(cx: Context, written: tree.Field) -> ir.Expression:
    text = written.name.text
    if text not in cx.inverse_results:
        message = f"`{text}` is not the binding of a step with an inverse"
        help = cx.problems.suggest(written.name, cx.inverse_results)
        return cx.error(
            "G1", written.name.span, message, help or "bind such a step with `let`"
        )
    type_ = ir.OptType(unwrapped(cx.inverse_results[text]))
    return ir.Kept(
        span=written.span, type=type_, binding=cx.kept[text], of_inverse=True
    )
