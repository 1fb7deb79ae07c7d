"""Checks literals, templates, and the expressions that choose between values."""

from revl import ir
from revl.check.context import Context
from revl.check.declarations.config import LITERAL_TYPES
from revl.check.expressions import patterns
from revl.check.expressions.names import no_such_field
from revl.check.problems import invalid, listed, replacing
from revl.check.refusals import refused_value
from revl.check.types.inference import unwrapped
from revl.syntax import tree


def literal(cx: Context, written: tree.Literal, hint: ir.Type | None) -> ir.Expression:
    span, value = written
    if value is None:
        return cx.error(
            "T2",
            span,
            "`null` is only a config default",
            replacing(span, "None", "write `None`"),
        )
    return ir.Literal(span=span, type=LITERAL_TYPES[type(value)], value=value)


def foreign(cx: Context, written: tree.Foreign, hint: ir.Type | None) -> ir.Expression:
    return refused_value(written.construct, written.span)


def template(
    cx: Context, written: tree.Template, hint: ir.Type | None
) -> ir.Expression:
    pieces = (
        piece if isinstance(piece, str) else as_text(cx, piece)
        for piece in written.pieces
    )
    return ir.Template(span=written.span, type=ir.STR, pieces=tuple(pieces))


def as_text(cx: Context, written: tree.Expression) -> ir.Expression:
    value = cx.infer(written)
    if isinstance(value.type, ir.Scalar) and value.type in ir.TO_TEXT:
        builtin = ir.BUILTINS[ir.TO_TEXT[value.type]]
        return ir.Apply(span=value.span, type=ir.STR, builtin=builtin, args=(value,))
    if value.type == ir.STR:
        return value
    why = "only `Str`, `Int`, `Float` and `Bool` print the same on every target"
    return cx.unknown_operand(value.span, value) or cx.fit(value, ir.STR, why)


def list_of(cx: Context, written: tree.ListOf, hint: ir.Type | None) -> ir.Expression:
    hint = hint and unwrapped(hint)
    wanted = hint.item if isinstance(hint, ir.ListType) else None
    if written.items:
        item, items = cx.joined(
            [cx.infer(each, wanted) for each in written.items], wanted
        )
    else:
        item, items = wanted or cx.inference.fresh(written.span), []
    return ir.ListOf(span=written.span, type=ir.ListType(item), items=tuple(items))


def record_of(
    cx: Context, written: tree.RecordOf, hint: ir.Type | None
) -> ir.Expression:
    span = written.span
    cx.problems.unique((name for name, _ in written.fields), "T1")
    hint = hint and unwrapped(hint)
    base = cx.infer(written.base, hint) if written.base else None
    wanted = base.type if base else hint
    if base and not isinstance(wanted, ir.RecordType):
        message = (
            f"only a record can be updated, and this is `{ir.type_name(base.type)}`"
        )
        return cx.unknown_operand(span, base) or cx.error(
            "T1", base.span, message, "give a record"
        )
    if not isinstance(wanted, ir.RecordType):
        fields = [(name.text, cx.infer(value)) for name, value in written.fields]
        type_ = ir.RecordType(
            tuple(ir.Member(name, value.type) for name, value in fields)
        )
        return ir.RecordOf(span=span, type=type_, fields=tuple(fields))
    types = wanted.field_types
    fields = [
        (name.text, cx.check(value, types[name.text]))
        if name.text in types
        else (name.text, no_such_field(cx, name, wanted, ""))
        for name, value in written.fields
    ]
    given = dict(fields)
    if not base and not types.keys() <= given.keys():
        if given.keys() <= types.keys():
            missing = listed(name for name in types if name not in given)
            message = f"`{ir.type_name(wanted)}` also needs {missing}"
            cx.error("T1", span, message, "give every field; an absent `Opt` is `None`")
        return invalid(span)
    return ir.RecordOf(span=span, type=wanted, fields=tuple(fields), base=base)


def conditional(
    cx: Context, written: tree.Conditional, hint: ir.Type | None
) -> ir.Expression:
    condition = cx.check(written.condition, ir.BOOL)
    branches = [cx.infer(written.then, hint), cx.infer(written.otherwise, hint)]
    type_, (then, otherwise) = cx.joined(branches, hint)
    return ir.Conditional(
        span=written.span,
        type=type_,
        condition=condition,
        then=then,
        otherwise=otherwise,
    )


def match(cx: Context, written: tree.Match, hint: ir.Type | None) -> ir.Expression:
    subject = cx.infer(written.subject)
    checked = [
        (pattern, cx.infer(body, hint))
        for pattern, body in patterns.check_arms(cx, written, subject)
    ]
    reached = [(pattern, value) for pattern, value in checked if pattern]
    if unknown := cx.unknown_operand(written.span, subject):
        return unknown
    if not reached:
        return invalid(written.span)
    type_, values = cx.joined([value for _, value in reached], hint)
    arms = zip((pattern for pattern, _ in reached), values, strict=True)
    return ir.Match(span=written.span, type=type_, subject=subject, arms=tuple(arms))


def block(cx: Context, written: tree.Block, hint: ir.Type | None) -> ir.Expression:
    last = _as_value(written.statements[-1]) if written.statements else None
    inner = cx.scope()
    with cx.at(
        inner._replace(steps_allowed=False, enclosing=inner.names, can_jump=False)
    ):
        body = cx.steps(written.statements[:-1] if last else written.statements)
        value = cx.infer(last, hint) if last else None
    if escape := next(
        (step for step in body[-1:] if isinstance(step, ir.Unmapped)), None
    ):
        return refused_value(escape.name, escape.span)
    if not value:
        return cx.error(
            "T1", written.span, "this block has no value", "end it with an expression"
        )
    return (
        ir.Block(span=written.span, type=value.type, body=body, value=value)
        if body
        else value
    )


def _as_value(statement: tree.Statement) -> tree.Expression | None:
    if isinstance(statement, tree.If) and statement.otherwise:
        span, condition, then, _ = statement
        return tree.Conditional(span, condition, then, statement.otherwise)
    return statement if isinstance(statement, tree.Expression) else None
