"""Expressions as TypeScript.

TypeScript narrows a type by what was assigned or tested, and then rejects code that
revl accepts, such as a second test that cannot succeed. So `code` gives each value its
whole type, and tests on the source's names avoid narrowing them.
"""

from collections.abc import Callable, Hashable
from typing import assert_never

from revl import ir
from revl.codegen.code import Code
from revl.codegen.steps import Lowering
from revl.codegen.uses import use
from revl.codegen.writer import Module, Value
from revl.ir import Construct

from .code import (
    Binds,
    array,
    call,
    cast,
    conditional,
    infix,
    literal,
    member,
    object_of,
    options,
    spread,
    string,
    template_text,
)
from .operations import SPELLINGS

_OPTIONAL_UNIT = ir.OptType(ir.UNIT)
_IN_PLACE = {"List.push": "push", "Map.set": "set", "Map.remove": "delete"}


class Expressions(Lowering):
    def __init__(self, module: Module, root: ir.Component | ir.Function) -> None:
        super().__init__(module, root)
        self._compared: set[Hashable] = set()

    def in_context(self, node: ir.Expression) -> Code:
        match node:
            case _ if node in self.work.measured:
                return self.code(node)
            case ir.Literal():
                return literal(node.value)
            case ir.Some():
                return self.in_context(node.value)
            case ir.ListOf() | ir.RecordOf() | ir.CaseOf():
                return self._built(node)
            case ir.Conditional():
                return self._conditional(node, self.in_context)
            case _:
                return self.code(node)

    def condition(self, node: ir.Expression) -> Code:
        """TypeScript narrows nothing in code that a bare `false` makes unreachable."""
        code = self.code(node)
        return cast(code, "boolean") if isinstance(node, ir.Literal) else code

    def value(self, node: Value) -> Code:
        match node:
            case ir.Field():
                return self._field(node)
            case ir.Literal() if node.value is None:
                return call(f"{use('pure.none')}<{self._item_annotation(node.type)}>")
            case ir.Literal():
                return literal(node.value)
            case ir.Some():
                function = f"{use('pure.some')}<{self._item_annotation(node.type)}>"
                return call(function, self.in_context(node.value))
            case ir.Apply():
                return self._apply(node)
            case ir.Template():
                return Code("`", *map(self._template_piece, node.pieces), "`")
            case ir.Kept():
                method = "inverseResult" if node.of_inverse else "result"
                function = f"kept.{method}<{self._item_annotation(node.type)}>"
                return call(function, string(node.binding.name))
            case ir.ListOf() if node.items and isinstance(
                node.items[0].type, ir.Scalar
            ):
                return self._built(node)
            case ir.ListOf() | ir.RecordOf() | ir.CaseOf():
                return cast(self._built(node), self.annotation(node.type))
            case ir.ShortCircuit() if node.operator is Construct.COALESCE:
                return self._coalesce(node)
            case ir.ShortCircuit():
                is_and = node.operator is Construct.AND
                symbol, binds = ("&&", Binds.AND) if is_and else ("||", Binds.OR)
                left, right = self.condition(node.left), self.condition(node.right)
                return infix(left, symbol, right, binds)
            case ir.Conditional():
                return self._conditional(node, self.code)
            case _:
                assert_never(node)

    def both(self, left: Code, right: Code) -> Code:
        return infix(left, "&&", right, Binds.AND)

    def is_case(self, subject: str, type_: ir.Type, case: str) -> Code:
        if isinstance(type_, ir.OptType):
            return Code(f"{subject} {'===' if case == 'None' else '!=='} null")
        return Code(f"{subject}.tag === {string(case)}")

    def payload(self, subject: str) -> Code:
        return Code(f"{subject}.value")

    def copy(self, variable: str, type_: ir.Type) -> Code:
        is_list = isinstance(type_, ir.ListType)
        return Code(f"[...{variable}]" if is_list else f"new Map({variable})")

    def in_place(self, builtin: str, variable: str, *args: Code) -> Code:
        return call(f"{variable}.{_IN_PLACE[builtin]}", *args)

    def _built(self, node: ir.ListOf | ir.RecordOf | ir.CaseOf) -> Code:
        if isinstance(node, ir.ListOf):
            return array(map(self.in_context, node.items))
        if isinstance(node, ir.RecordOf):
            base = [spread(self.code(node.base))] if node.base else []
            return object_of(((n, self.in_context(v)) for n, v in node.fields), *base)
        value = self.in_context(node.payload) if node.payload else None
        return options({"tag": string(node.name), "value": value})

    def _item_annotation(self, type_: ir.Type) -> str:
        assert isinstance(type_, ir.OptType | ir.MapType)
        return self.annotation(type_.item)

    def _conditional(
        self, node: ir.Conditional, arm: Callable[[ir.Expression], Code]
    ) -> Code:
        condition = self.condition(node.condition)
        return conditional(condition, arm(node.then), arm(node.otherwise))

    def _field(self, node: ir.Field) -> Code:
        if not node.optional:
            return member(self.code(node.target), node.name)
        if node.type == _OPTIONAL_UNIT:
            return call(
                use("pure.unitField"), self.code(node.target), string(node.name)
            )
        return _or_else(self._chain(node), Code("null"))

    def _chain(self, node: ir.Expression) -> Code:
        """An `Opt` that may give `undefined` for None."""
        if isinstance(node, ir.Field) and node.optional:
            return Code(self._chain(node.target).within(Binds.ATOM), f"?.{node.name}")
        return self.code(node)

    def _coalesce(self, node: ir.ShortCircuit) -> Code:
        if node.left.type == _OPTIONAL_UNIT:
            is_some = call(use("pure.isSome"), self.code(node.left))
            return conditional(is_some, Code("undefined"), self.code(node.right))
        left = self._chain(node.left)
        if tested := _reference(node.left):
            again = (part for part in ir.walk(node.right) if isinstance(part, ir.Typed))
            if any(_reference(part) == tested for part in again):
                left = cast(left, self.annotation(node.left.type))
        return _or_else(left, self.code(node.right))

    def _apply(self, node: ir.Apply) -> Code:
        name = node.builtin.name
        if name in ("==", "!="):
            return self._equality(name, *node.args)
        if name == "Map.empty":
            return call(f"new Map<string, {self._item_annotation(node.type)}>")
        spell = self.condition if name == "Bool.!" else self.code
        return SPELLINGS[name](*map(spell, node.args))

    def _equality(self, name: str, left: ir.Expression, right: ir.Expression) -> Code:
        if isinstance(right, ir.Literal) and right.value is None:
            test = "pure.isNone" if name == "==" else "pure.isSome"
            return call(use(test), self.code(left))
        args = self.in_context(left), self.in_context(right)
        is_primitive = left.type in (ir.INT, ir.FLOAT, ir.STR)
        if (
            is_primitive
            and self._claim_whole_type(left)
            and (isinstance(right, ir.Literal) or self._claim_whole_type(right))
        ):
            return infix(args[0], f"{name}=", args[1], Binds.EQUALITY)
        return SPELLINGS[name](*args)

    def _claim_whole_type(self, node: ir.Expression) -> bool:
        """Whether `===` is sure to accept it. That may narrow it, so only once."""
        reference = _reference(node)
        if reference is None:
            return isinstance(node, ir.Invoke | ir.Read) or (
                isinstance(node, ir.Apply) and node.type == ir.INT
            )
        is_new = reference not in self._compared
        self._compared.add(reference)
        return is_new

    def _template_piece(self, piece: str | ir.Expression) -> Code:
        if isinstance(piece, str):
            return Code(template_text(piece))
        if isinstance(piece, ir.Apply) and piece.builtin.name in ir.TO_TEXT.values():
            piece = piece.args[0]
        return Code("${", self.code(piece), "}")


def _or_else(left: Code, right: Code) -> Code:
    """`??` may not stand beside `&&` or `||` without parentheses."""
    left, right = left.within(Binds.EQUALITY), right.within(Binds.EQUALITY)
    return infix(left, "??", right, Binds.COALESCE)


def _reference(node: ir.Node) -> Hashable:
    """What TypeScript would narrow if `node` were tested, or None."""
    if isinstance(node, ir.Field):
        target = _reference(node.target)
        return target and (target, node.name)
    return node.binding if isinstance(node, ir.Name) else None
