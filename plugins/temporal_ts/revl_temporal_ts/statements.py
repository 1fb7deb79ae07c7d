"""Statements and functions as TypeScript."""

from collections.abc import Callable, Sequence

from revl import ir
from revl.codegen.code import Code, Piece
from revl.codegen.language import NO_FIELDS, Fields
from revl.codegen.printer import Doc
from revl.codegen.uses import use
from revl.codegen.writer import Branch, Function, Module, Write
from revl.plugin import camel_case

from .code import Block, arrow, call, comment, laid_out, named_arguments, prefix
from .expressions import Expressions

_UNIONS = (ir.OptType, ir.ResultType, ir.VariantType)
_CAST_TO_UNION = (ir.Literal, ir.Some, ir.CaseOf)


class TypeScriptWriter(Expressions):
    def __init__(self, module: Module, root: ir.Component | ir.Function) -> None:
        super().__init__(module, root)
        self.out: list[Piece] = []

    def saga(
        self,
        method: str,
        args: Sequence[Piece] = (),
        options: Fields = NO_FIELDS,
        *,
        functions: Sequence[Code] = (),
        gives: ir.Type | None = None,
    ) -> Code:
        use(f"saga.{method}")
        name = f"saga.{camel_case(method)}"
        name += f"<{self.annotation(gives)}>" if gives else ""
        return call(name, *args, *named_arguments(options), *functions)

    def define(self, function: Function, place: str | None = None) -> str:
        is_async, result = function.is_async, function.result
        head = call(f"{'async ' * is_async}function {function.name}", *function.params)
        gives = f": Promise<{result}> " if is_async else f": {result} "
        text = laid_out(Code(head, gives, self._block(function.write)))
        return f"{comment(place)}\n{text}" if place else text

    def closure(self, function: Function) -> Code:
        body = self._block(function.write)
        return arrow(function.params, body, function.result, is_async=function.is_async)

    def short_closure(
        self, wish: str, param: ir.Binding, body: ir.Node, code: Callable[[], Code]
    ) -> Code:
        return arrow([self.param(param)], code(), is_async=ir.reads(body))

    def saga_param(self) -> str:
        return "saga"

    def item_params(self, item: ir.Binding) -> list[str]:
        return ["saga", self.name(item)] if self.uses[item] else ["saga"]

    def line(self, code: Piece) -> None:
        self.out.append(Code(code, ";"))

    def note(self, text: str) -> None:
        self.out.append(comment(text))

    def gap(self) -> None:
        if self.out:
            self.out.append("")

    def drop(self, value: Code) -> None:
        is_awaited = value.parts[0] == "await "
        self.line(value if is_awaited else prefix("void ", value))

    def store(self, binding: ir.Binding, value: Code, *, annotate: bool) -> None:
        target = self.name(binding)
        if binding not in self.declared:
            keyword = "let" if binding.mutable else "const"
            target = f"{keyword} {self.param(binding) if annotate else target}"
        self.line(Code(f"{target} = ", value))

    def bind_payload(self, binding: ir.Binding, value: Code) -> None:
        self.assign(binding, value, annotate=True)

    def let_value(
        self, binding: ir.Binding | None, value: ir.Expression
    ) -> tuple[Code, bool]:
        if isinstance(value.type, _UNIONS):
            return self.code(value), not isinstance(value, _CAST_TO_UNION)
        return self.in_context(value), True

    def declaration(self, binding: ir.Binding, *, set_elsewhere: bool) -> None:
        name = self.name(binding) + "!" * set_elsewhere
        self.line(f"let {name}: {self.annotation(binding.type)}")

    def named(self, value: ir.Expression, wish: str) -> str:
        """Nothing else may use the name, or TypeScript would narrow it there too."""
        binding = value.binding if isinstance(value, ir.Name) else None
        if binding and not binding.mutable and self.uses[binding] == 1:
            return self.name(binding)
        code, name = self.code(value), self.names.fresh(wish)
        self.line(Code(f"const {name}: {self.annotation(value.type)} = ", code))
        return name

    def return_unit(self, *, is_last: bool = False) -> None:
        if not is_last:
            self.line("return")

    def return_if(self, test: Code, value: str) -> None:
        self.line(f"if ({test}) return {value}")

    def throw(self, error: Code) -> None:
        self.line(Code("throw ", error))

    def widen_type(self, value: Code, type_: ir.Type) -> Code:
        return Code(value, f" as {self.annotation(type_)}")

    def throw_unreachable(self) -> None:
        self.line('throw new Error("unreachable")')

    def require(self, condition: Code) -> None:
        self.line(call(use("pure.assert"), condition))

    def branches(self, branches: Sequence[Branch]) -> None:
        parts: list[Doc | str] = []
        for test, write, _ in branches:
            parts += [" else "] if parts else []
            parts += ["if (", test, ") "] if test else []
            parts.append(self._block(write))
        self.out.append(Code(*parts))

    def repeat(self, item: str, items: Code, write: Write) -> None:
        self.out.append(Code(f"for (const {item} of ", items, ") ", self._block(write)))

    def _block(self, write: Write) -> Block:
        outer, self.out = self.out, []
        write()
        block, self.out = Block(self.out), outer
        return block
