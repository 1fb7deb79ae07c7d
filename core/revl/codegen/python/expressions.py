"""Expressions as Python."""

from typing import assert_never

from revl import ir
from revl.codegen.code import Code
from revl.codegen.naming import identifier
from revl.codegen.steps import Lowering
from revl.codegen.uses import use
from revl.codegen.writer import Value
from revl.ir import Construct

from .code import (
    Binds,
    bracketed,
    call,
    conditional,
    dictionary,
    escaped,
    infix,
    keywords,
    literal,
    string,
)
from .names import LOCAL_RESERVED
from .operations import SPELLINGS, negation, spread
from .records import Records, is_plain_field

NONE = Code("None")


class Expressions(Lowering):
    def kept_name(self, kept: ir.Kept) -> str:
        wish = kept.binding.name + "_inverse" * kept.of_inverse
        key = (kept.binding, kept.of_inverse)
        return self.names.name(key, identifier(wish, LOCAL_RESERVED))

    def value(self, node: Value) -> Code:
        match node:
            case ir.Field():
                return self._field(node)
            case ir.Literal():
                return literal(node.value)
            case ir.Apply():
                return self._apply(node)
            case ir.Template():
                return self._template(node)
            case ir.Some():
                return self.code(node.value)
            case ir.Kept():
                return Code(self.kept_name(node))
            case ir.ListOf():
                return bracketed("[", map(self.code, node.items), "]")
            case ir.RecordOf():
                return self._record(node, self.annotation(node.type))
            case ir.CaseOf():
                assert isinstance(self.module.records, Records)
                constructor = self.module.records.constructor(node.type, node.name)
                return call(constructor, *map(self.code, filter(None, [node.payload])))
            case ir.ShortCircuit():
                return self._short_circuit(node)
            case ir.Conditional():
                parts = (node.then, node.condition, node.otherwise)
                return conditional(*map(self.code, parts))
            case _:
                assert_never(node)

    def config_of(self, step: ir.SubSaga) -> Code:
        if not isinstance(step.config, ir.RecordOf):
            return self.code(step.config)
        type_ = self.module.records.config(step.component).type
        return self._record(step.config, type_)

    def both(self, left: Code, right: Code) -> Code:
        return infix(left, "and", right, Binds.AND)

    def is_case(self, subject: str, type_: ir.Type, case: str) -> Code:
        if isinstance(type_, ir.OptType):
            return Code(f"{subject} {'is' if case == 'None' else 'is not'} None")
        return Code(f'{subject}["tag"] == "{case}"')

    def payload(self, subject: str) -> Code:
        return Code(f'{subject}["value"]')

    def copy(self, variable: str, type_: ir.Type) -> Code:
        return Code(f"{variable}.copy()")

    def in_place(self, builtin: str, variable: str, *args: Code) -> Code:
        if builtin == "Map.set":
            # `entries[key] = value` would evaluate the value first.
            return call(use("pure.put"), variable, *args)
        if builtin == "Map.remove":
            return call(f"{variable}.pop", *args, NONE)
        return call(f"{variable}.append", *args)

    def _field(self, node: ir.Field) -> Code:
        if not node.optional:
            target = self.code(node.target).within(Binds.ATOM)
            return Code(f'{target.flat}["{node.name}"]')
        is_present, value = self._test_present(node.target)
        return conditional(Code(f'{value}["{node.name}"]'), is_present, NONE)

    def _short_circuit(self, node: ir.ShortCircuit) -> Code:
        if node.operator is Construct.COALESCE:
            is_present, value = self._test_present(node.left)
            return conditional(value, is_present, self.code(node.right))
        word, binds = (
            ("and", Binds.AND) if node.operator is Construct.AND else ("or", Binds.OR)
        )
        return infix(self.code(node.left), word, self.code(node.right), binds)

    def _test_present(self, optional: ir.Expression) -> tuple[Code, Code]:
        """A test that an `Opt` has a value, and that value, evaluated once."""
        tested = value = self.code(optional)
        if not isinstance(optional, ir.Name | ir.Kept):
            value = Code(self.names.fresh("found"))
            tested = Code(f"({value} := {tested})")
        return infix(tested, "is not", NONE, Binds.COMPARISON), value

    def _apply(self, node: ir.Apply) -> Code:
        name, args = node.builtin.name, [self.code(arg) for arg in node.args]
        if name in ("==", "!=") and "None" in (args[0].flat, args[1].flat):
            operator = "is" if name == "==" else "is not"
            other = args[0] if args[1].flat == "None" else args[1]
            if not any(isinstance(arg, ir.Some) for arg in node.args):
                return infix(other, operator, NONE, Binds.COMPARISON)
        if name in ("==", "!=") and _defeats_equality(node.args[0].type):
            equal = call(use("pure.equal"), *args)
            return equal if name == "==" else negation(equal)
        if name == "List.indexOf" and isinstance(node.args[1].type, ir.Scalar):
            return call(use("pure.position"), *args)
        return SPELLINGS[name](*args)

    def _template(self, node: ir.Template) -> Code:
        """An f-string, if Python 3.11 can have one of these pieces."""
        if not node.parts():
            return string("".join(p for p in node.pieces if isinstance(p, str)))
        if all(map(_fits_f_string, node.pieces)):
            return Code(f'f"{"".join(map(self._f_string_piece, node.pieces))}"')
        items = (string(p) if isinstance(p, str) else self.code(p) for p in node.pieces)
        return call(use("pure.concat"), *items)

    def _f_string_piece(self, piece: str | ir.Expression) -> str:
        if isinstance(piece, str):
            return escaped(piece).replace("{", "{{").replace("}", "}}")
        if isinstance(piece, ir.Apply) and piece.builtin.name == "Int.to_str":
            piece = piece.args[0]
        return "{" + self.code(piece).flat.replace('"', "'") + "}"

    def _record(self, node: ir.RecordOf, type_: str) -> Code:
        base = [spread(self.code(node.base), "**")] if node.base else []
        fields = {name: self.code(value) for name, value in node.fields}
        if not base and all(map(is_plain_field, fields)):
            return call(type_, *keywords(fields))
        return call(type_, dictionary(fields.items(), *base))


def _fits_f_string(piece: str | ir.Expression) -> bool:
    """Whether its code has no braces, and no quotes but those of field names."""
    if isinstance(piece, str):
        return '"' not in piece
    return all(
        isinstance(part, ir.Name | ir.Kept | ir.Invoke | ir.Recorded)
        or (isinstance(part, ir.Field) and not part.optional)
        or (isinstance(part, ir.Apply) and bool(part.args))
        or (isinstance(part, ir.Literal) and type(part.value) is int)
        for part in ir.walk(piece)
    )


def _defeats_equality(type_: ir.Type) -> bool:
    """Inside a container, Python finds a NaN equal to itself, and `True` to 1."""
    return type_ != ir.FLOAT and any(
        inner == ir.FLOAT or isinstance(inner, ir.OpaqueType)
        for inner in ir.walk_type(type_)
    )
