"""Checks operators and builtin methods against the builtin table."""

from collections.abc import Sequence

from revl import ir
from revl.check.context import Context
from revl.check.declarations.config import constant
from revl.check.expressions import cases, values
from revl.check.problems import listed
from revl.check.refusals import refused_value
from revl.check.rules import G4
from revl.check.types.inference import unwrapped, widened
from revl.check.types.resolution import optional
from revl.ir.builtins import IMPLICIT, ITEM
from revl.source import Span
from revl.syntax import tree

_BITWISE = {"&", "|", "^", "~", "<<", ">>"}
_DIVISIONS = {"Int.%", "Int.div_trunc", "Int.div_floor", "Int.div_euclid", "Int.mod"}
_REFUSED_METHODS = {
    "List.map": "lambda",
    "List.filter": "lambda",
    "Int.to_int32": "Int32",
}
_NUMBERS = (ir.INT, ir.FLOAT)

_INSTEAD = {
    **{
        f"{owner}.{name}": "write `.indexOf(x) >= 0`"
        for owner in ("List", "Str")
        for name in ("contains", "includes")
    },
    **dict.fromkeys(["List.append", "List.add"], "write `xs = xs.push(x)`"),
    **dict.fromkeys(
        ["Int.round", "Int.floor", "Int.ceil"], "an `Int` is whole already: remove this"
    ),
}
"""What to write for methods that other languages have."""


def operation(
    cx: Context, written: tree.Operation, hint: ir.Type | None
) -> ir.Expression:
    span, operator, operands = written
    if number := constant(written):
        return values.literal(cx, number, hint)
    if operator == "emit":
        message = "`emit` starts a step, so it cannot be part of an expression"
        help = "bind its result first, `let x = emit …`; in a `match` arm, add braces"
        return cx.error(G4.MISPLACED_STEP, span, message, help)
    if operator in ("&&", "||"):
        left, right = (cx.check(operand, ir.BOOL) for operand in operands)
        return ir.ShortCircuit(
            span=span,
            type=ir.BOOL,
            operator=ir.Construct(operator),
            left=left,
            right=right,
        )
    if operator == "??":
        return _coalesce(cx, written)
    if operator in ("==", "!="):
        return _equality(cx, written)
    args = [cx.infer(operand) for operand in operands]
    return cx.unknown_operand(span, *args) or _operator(cx, span, operator, args)


def _operator(
    cx: Context, span: Span, operator: str, args: list[ir.Expression]
) -> ir.Expression:
    types = [arg.type for arg in args]
    owner = types[0]
    if operator in _BITWISE:
        help = "for `Bool`, write `&&` or `||`"
        return cx.error("T1", span, f"`{operator}` takes only `Int32`", help)
    if operator != "[]" and all(type_ in _NUMBERS for type_ in types):
        owner = ir.FLOAT if operator == "/" or ir.FLOAT in types else ir.INT
    suffix = "x" if operator == "-" and len(args) == 1 else ""
    builtin = ir.BUILTINS.get(f"{owner.construct}.{operator}{suffix}")
    if builtin is None:
        message = f"`{operator}` does not apply to `{ir.type_name(owner)}`"
        return cx.error("T1", span, message, _instead(operator, owner))
    item = getattr(owner, "item", ITEM)
    fitted = [
        cx.fit(arg, _filled(param, item))
        for arg, param in zip(args, builtin.params, strict=True)
    ]
    return _apply(cx, span, builtin, fitted, item)


def _instead(operator: str, owner: ir.Type) -> str:
    if isinstance(owner, ir.OptType):
        return "say what `None` means first, with `??` or `match`"
    if (operator, owner) == ("[]", ir.STR):
        return "write `.charAt(i)`"
    if operator == "+" and isinstance(owner, ir.ListType):
        return "write `.concat(other)` or `.push(item)`"
    names = (name.partition(".") for name in ir.BUILTINS)
    owners = (each for each, _, name in names if name == operator)
    return f"it applies to {listed(['Int', 'Float'] if operator == '/' else owners)}"


def method(
    cx: Context,
    span: Span,
    receiver: ir.Expression,
    name: tree.Name,
    args: Sequence[tree.Expression],
) -> ir.Expression:
    owner = receiver.type
    full_name = f"{owner.construct}.{name.text}"
    if unknown := cx.unknown_operand(span, receiver):
        return unknown
    if full_name in _REFUSED_METHODS:
        return refused_value(_REFUSED_METHODS[full_name], span)
    builtin = ir.BUILTINS.get(full_name)
    if not builtin or not builtin.params or full_name in IMPLICIT:
        return _no_such_method(cx, name, owner)
    item = getattr(owner, "item", ITEM)
    own, *params = (_filled(param, item) for param in builtin.params)
    if len(args) != len(params):
        shown = ", ".join(map(ir.type_name, params))
        message = (
            f"`{name.text}` takes {len(params)} argument{'s' * (len(params) != 1)}"
        )
        return cx.miscounted(span, args, message, f"it is `{name.text}({shown})`")
    fitted = [cx.fit(receiver, own), *map(cx.check, args, params)]
    return _apply(cx, span, builtin, fitted, item)


def _no_such_method(cx: Context, name: tree.Name, owner: ir.Type) -> ir.Expression:
    prefix = f"{owner.construct}."
    known = [
        each.removeprefix(prefix)
        for each in ir.BUILTINS
        if each.startswith(prefix) and each not in IMPLICIT
    ]
    known = [each for each in known if each.isidentifier()]
    instead = _INSTEAD.get(f"{prefix}{name.text}")
    help = (
        instead
        or cx.problems.suggest(name, known)
        or (
            f"it has {listed(known)}"
            if known
            else "write a `fn` that takes it as an argument"
        )
    )
    code = "HOST-METHOD" if isinstance(owner, ir.OpaqueType) else "T1"
    return cx.error(
        code, name.span, f"`{ir.type_name(owner)}` has no method `{name.text}`", help
    )


def empty_map(cx: Context, span: Span, hint: ir.Type | None) -> ir.Expression:
    hint = hint and unwrapped(hint)
    item = hint.item if isinstance(hint, ir.MapType) else cx.inference.fresh(span)
    return _apply(cx, span, ir.BUILTINS["Map.empty"], [], item)


def _apply(
    cx: Context,
    span: Span,
    builtin: ir.Builtin,
    args: list[ir.Expression],
    item: ir.Type,
) -> ir.Expression:
    match args:
        case [_, ir.Literal(value=0)] if builtin.name in _DIVISIONS:
            cx.error("T1", span, "this divides by zero", "divide by something else")
        case [items, ir.Literal(value=int(index))] if builtin.name == "List.[]" and (
            index < 0 or (isinstance(items, ir.ListOf) and index >= len(items.items))
        ):
            help = "the first item is `xs[0]`, and the last `xs[xs.length - 1]`"
            cx.error("T1", span, f"index {index} is out of range", help)
    type_ = _filled(builtin.result, cx.inference.resolve(item))
    return ir.Apply(span=span, type=type_, builtin=builtin, args=tuple(args))


def _filled(signature: ir.Type, item: ir.Type) -> ir.Type:
    if isinstance(signature, ir.OptType):
        return optional(_filled(signature.item, item))
    if isinstance(signature, ir.ListType | ir.MapType):
        return type(signature)(_filled(signature.item, item))
    return item if signature is ITEM else signature


def _coalesce(cx: Context, written: tree.Operation) -> ir.Expression:
    span = written.span
    left = cx.infer(written.operands[0])
    right = cx.infer(written.operands[1], unwrapped(left.type))
    if unknown := cx.unknown_operand(span, left):
        return unknown
    if not isinstance(left.type, ir.OptType):
        message = f"`??` needs an `Opt` on its left, found `{ir.type_name(left.type)}`"
        return cx.error(
            "T1", left.span, message, "remove the `??`: this is never `None`"
        )
    item = cx.inference.join(left.type.item, unwrapped(right.type))
    if (left.type.item, item) == (ir.INT, ir.FLOAT):
        left = cases.when_present(left, widened)
    left = cx.fit(left, ir.OptType(item))
    type_ = left.type if isinstance(right.type, ir.OptType) else item
    return ir.ShortCircuit(
        span=span,
        type=type_,
        operator=ir.Construct.COALESCE,
        left=left,
        right=cx.fit(right, type_),
    )


def _equality(cx: Context, written: tree.Operation) -> ir.Expression:
    first, second = written.operands
    head = first.callee if isinstance(first, tree.Call) else first
    if isinstance(head, tree.Name) and head.text[0].isupper():
        # A case takes its type from the other side.
        right = cx.infer(second)
        left = cx.infer(first, right.type)
    else:
        left = cx.infer(first)
        right = cx.infer(
            second,
            None if isinstance(second, tree.Conditional | tree.Match) else left.type,
        )
    _, args = cx.joined([left, right], None)
    return cx.unknown_operand(written.span, *args) or _apply(
        cx, written.span, ir.BUILTINS[written.operator], args, ITEM
    )
