"""Statements and functions as Python."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from revl import ir
from revl.codegen.code import Code, Piece
from revl.codegen.language import NO_FIELDS, Fields
from revl.codegen.uses import use
from revl.codegen.writer import Branch, Function, Module, Write

from .code import call, comment, keywords, signature, string
from .expressions import Expressions
from .layout import INDENT, Lines

_TYPED_BY_ITSELF = (ir.Name, ir.Field, ir.Invoke, ir.Read, ir.RecordOf)


class PythonWriter(Expressions):
    annotates_waits = True

    def __init__(self, module: Module, root: ir.Component | ir.Function) -> None:
        super().__init__(module, root)
        self.out = Lines()
        self._mentioned: set[ir.Binding] = set()
        self._items: set[ir.Binding] = set()
        self._unchanging: set[ir.Binding] | None = None
        """Inside a loop, the variables from before it that it does not assign."""

    def name(self, binding: ir.Binding) -> str:
        self._mentioned.add(binding)
        return super().name(binding)

    def loop(self, step: ir.For, items: Code) -> None:
        outer = self._unchanging
        if outer is None:
            assigned = {n.binding for n in ir.walk(step) if isinstance(n, ir.Assign)}
            self._unchanging = (self.declared | self._items) - assigned
        self._items.add(step.item)
        super().loop(step, items)
        self._unchanging = outer

    @contextmanager
    def _capturing(self) -> Iterator[None]:
        """ruff flags a function that reads a loop's variable, which may change later.

        Ours are called only while their own step runs.
        """
        if self._unchanging is None:
            yield
            return
        outside, outer = self.declared | self._items, self._mentioned
        self._mentioned = set()
        yield
        if self._mentioned & (outside - self._unchanging):
            use("lint.B023")
        self._mentioned |= outer

    def saga(
        self,
        method: str,
        args: Sequence[Piece] = (),
        options: Fields = NO_FIELDS,
        *,
        functions: Sequence[Code] = (),
        gives: ir.Type | None = None,
    ) -> Code:
        return call(use(f"saga.{method}"), *args, *functions, *keywords(options))

    def define(self, function: Function, place: str | None = None) -> str:
        with self.out.block(_header(function.name, function)):
            if place:
                self.note(place)
            function.write()
        text = str(self.out)
        if text.endswith(f"\n{INDENT}return"):
            use("lint.PLR1711")
        return text

    def closure(self, function: Function) -> Code:
        name = self.names.fresh(function.name)
        with self._capturing(), self.out.definition(_header(name, function)):
            for binding in function.assigns:
                self.line(f"nonlocal {self.name(binding)}")
            function.write()
        return Code(name)

    def short_closure(
        self, wish: str, param: ir.Binding, body: ir.Node, code: Callable[[], Code]
    ) -> Code:
        if not any(isinstance(p, ir.Read | ir.Match | ir.Block) for p in ir.walk(body)):
            head = f"lambda {self.name(param)}: "
            with self._capturing():
                return Code(head, code())

        def write() -> None:
            self.line(Code("return ", code()))

        result = "bool" if isinstance(body, ir.Where) else "list[object]"
        params = [self.param(param)]
        return self.closure(Function(wish, params, result, write, ir.reads(body)))

    def saga_param(self) -> str:
        return "saga: Saga"

    def item_params(self, item: ir.Binding) -> list[str]:
        return [self.saga_param(), self.param(item)]

    def read_kept(self, handler: ir.OnCompensated) -> None:
        kept = (node for node in ir.walk(handler) if isinstance(node, ir.Kept))
        for local, node in {self.kept_name(node): node for node in kept}.items():
            source = "inverse_results" if node.of_inverse else "results"
            target = f"{local}: {self.annotation(node.type)} = "
            self.line(call(f"{target}kept.{source}.get", string(node.binding.name)))

    def line(self, code: Piece) -> None:
        self.out.line(code)

    def note(self, text: str) -> None:
        self.out.line(comment(text))

    def gap(self) -> None:
        self.out.gap()

    def drop(self, value: Code) -> None:
        self.line(value if value.flat.startswith("await ") else Code("_ = ", value))

    def store(self, binding: ir.Binding, value: Code, *, annotate: bool) -> None:
        needs_type = annotate and binding not in self.declared
        target = self.param(binding) if needs_type else self.name(binding)
        self.line(Code(f"{target} = ", value))

    def let_value(
        self, binding: ir.Binding | None, value: ir.Expression
    ) -> tuple[Code, bool]:
        # mypy would give a `var` the narrowed type of its first value.
        is_obvious = isinstance(value.type, ir.Scalar) or (
            isinstance(value, _TYPED_BY_ITSELF) and not (binding and binding.mutable)
        )
        is_widened = binding is not None and binding.type != value.type
        return self.code(value), is_widened or not is_obvious

    def declaration(self, binding: ir.Binding, *, set_elsewhere: bool) -> None:
        self.line(self.param(binding))
        if set_elsewhere and binding.mutable:
            use("lint.F821")  # ruff misses the `nonlocal` once it is assigned again.

    def named(self, value: ir.Expression, wish: str) -> str:
        code = self.code(value)
        if isinstance(value, ir.Name | ir.Kept):
            return code.flat
        name = self.names.fresh(wish)
        self.line(Code(f"{name}: {self.annotation(value.type)} = ", code))
        return name

    def return_unit(self, *, is_last: bool = False) -> None:
        self.line("return ()")

    def return_if(self, test: Code, value: str) -> None:
        with self.out.block(f"if {test}:"):
            self.line(f"return {value}")

    def throw(self, error: Code) -> None:
        self.line(Code("raise ", error))

    def throw_unreachable(self) -> None:
        self.line('raise AssertionError("unreachable")')

    def require(self, condition: Code) -> None:
        self.line(call(use("pure.require"), condition))

    def branches(self, branches: Sequence[Branch]) -> None:
        for number, (test, write, note) in enumerate(branches):
            header = f"{'elif' if number else 'if'} {test}:" if test else "else:"
            with self.out.block(header, note):
                write()

    def repeat(self, item: str, items: Code, write: Write) -> None:
        with self.out.block(f"for {item} in {items}:"):
            write()


def _header(name: str, function: Function) -> Code:
    result = function.result or "None"
    return signature(name, function.params, result, is_async=function.is_async)
