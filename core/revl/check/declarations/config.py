"""Checks a config block, of a component or an extern."""

from itertools import chain

from revl import ir
from revl.check.declarations.modules import Module
from revl.check.problems import Help, Problems
from revl.check.rules import G4
from revl.check.types.inference import unwrapped
from revl.check.types.resolution import SCALARS, Types
from revl.syntax import tree

LITERAL_TYPES: dict[type, ir.Type] = {
    int: ir.INT,
    float: ir.FLOAT,
    str: ir.STR,
    bool: ir.BOOL,
}


def config_fields(
    block: tree.Fields | None, module: Module, types: Types, problems: Problems
) -> tuple[ir.ConfigField, ...]:
    written = block.fields if block else ()
    fields = []
    for field, (name, type_) in zip(
        written, types.members(written, module), strict=True
    ):
        if found := types.not_data(type_):
            _not_data(field, name + found[0], found[1], module, problems)
        default = _default(field.default, type_, problems) if field.default else None
        fields.append(ir.ConfigField(name, type_, default, field.name.span))
    return tuple(fields)


def _not_data(
    field: tree.Parameter, path: str, part: ir.Type, module: Module, problems: Problems
) -> None:
    shown = ir.type_name(part)
    help: Help = "use a record, a variant or a built-in type of data, such as `Str`"
    if isinstance(part, ir.OpaqueType):
        name = tree.Name(field.type.span, shown)
        known = chain(module.types, SCALARS)
        help = problems.suggest(name, known) or f"declare it: `type {shown} = {{ … }}`"
    elif part.construct == tree.FUNCTION_TYPE:
        help = "pass a variant that names the choice, and `match` on it in a `fn`"
    what = "a function" if part.construct == tree.FUNCTION_TYPE else f"`{shown}`"
    message = f"config field `{path}` is not data"
    why = f"no input can be checked against {what}"
    problems.error(G4.NOT_DATA, field.type.span, message, help, why)


def constant(written: tree.Expression) -> tree.Literal | None:
    """A literal, or a negated number as one."""
    match written:
        case tree.Literal():
            return written
        case tree.Operation(
            operator="-", operands=[tree.Literal(value=int() | float() as n)]
        ):
            return None if isinstance(n, bool) else tree.Literal(written.span, -n)
    return None


def _default(
    written: tree.Expression, type_: ir.Type, problems: Problems
) -> ir.Literal | None:
    span = written.span
    is_none = isinstance(written, tree.Name) and written.text == "None"
    literal = tree.Literal(span, None) if is_none else constant(written)
    if literal is None:
        message = "a default is a number, a plain string, `true`, `false` or `null`"
        problems.error("SYNTAX", span, message, "make the field an `Opt`, and use `??`")
        return None
    if literal.value is None:
        if isinstance(type_, ir.OptType):
            return ir.Literal(span=span, type=type_, value=None)
        if is_none:
            shown = ir.type_name(type_)
            message = f"expected `{shown}`, found `None`"
            problems.error("T1", span, message, f"write `{shown}?`")
        return None  # `null` here says that there is no default
    value = ir.Literal(
        span=span, type=LITERAL_TYPES[type(literal.value)], value=literal.value
    )
    if (value.type, unwrapped(type_)) == (ir.INT, ir.FLOAT):
        return ir.Literal(span=span, type=ir.FLOAT, value=float(literal.value))
    if isinstance(unwrapped(type_), ir.UnmappedType):
        return None
    if value.type != unwrapped(type_):
        message = (
            f"expected `{ir.type_name(type_)}`, found `{ir.type_name(value.type)}`"
        )
        problems.error("T1", span, message, "give a default of the field's type")
        return None
    return value
