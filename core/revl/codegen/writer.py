"""What a language spells, for the lowering to write one top-level function with."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from revl import ir
from revl.codegen.code import Code, Piece
from revl.codegen.declarations import Declarations
from revl.codegen.language import NO_FIELDS, Fields, Language
from revl.codegen.naming import identifier
from revl.codegen.uses import use
from revl.targets.names import Namer

Write = Callable[[], None]
"""Writes the statements of a block."""

Value = (
    ir.Literal
    | ir.Kept
    | ir.Field
    | ir.Template
    | ir.ListOf
    | ir.RecordOf
    | ir.CaseOf
    | ir.Some
    | ir.Apply
    | ir.ShortCircuit
    | ir.Conditional
)
"""The expressions that each language spells in a way of its own."""


class Module(NamedTuple):
    """What all the functions of the workflows' module share."""

    language: Language
    names: Namer
    records: Declarations
    crossings: Mapping[ir.Crossing, str]
    functions: Mapping[ir.Function | ir.Component, str]
    """The name of each pure function, and of the function with a component's steps."""


class Branch(NamedTuple):
    test: Code | None
    """None for the last one, if it takes all that is left."""
    write: Write
    note: str | None = None


class Function(NamedTuple):
    name: str
    """For one inside another it is only a suggestion, which a lambda ignores."""
    params: Sequence[str]
    result: str | None
    """None if it gives nothing."""
    write: Write
    is_async: bool = False
    assigns: Sequence[ir.Binding] = ()
    """Variables of the function around it that it gives their value."""


class Writer(ABC):
    def __init__(self, module: Module, root: ir.Component | ir.Function) -> None:
        self.module, self.language, self.root = module, module.language, root
        self.names = Namer(outer=module.names)
        nodes = root.nodes if isinstance(root, ir.Component) else ir.walk(root)
        self.uses = ir.count_uses(nodes)
        self.declared: set[ir.Binding] = set()
        self.same_name: dict[ir.Binding, ir.Binding] = {}

    def name(self, binding: ir.Binding) -> str:
        if isinstance(self.root, ir.Component) and binding is self.root.config:
            return "config"
        binding = self.same_name.get(binding, binding)
        wish = identifier(binding.name, self.language.local_reserved)
        return self.names.name(binding, wish)

    def annotation(self, type_: ir.Type) -> str:
        return self.module.records.annotation(type_)

    def param(self, binding: ir.Binding) -> str:
        return f"{self.name(binding)}: {self.annotation(binding.type)}"

    def crossing(self, crossing: ir.Crossing) -> str:
        return use(f"crossings.{self.module.crossings[crossing]}")

    # Expressions

    @abstractmethod
    def code(self, node: ir.Expression) -> Code: ...

    @abstractmethod
    def value(self, node: Value) -> Code: ...

    def in_context(self, node: ir.Expression) -> Code:
        """`node` where its type is already known, as for an argument."""
        return self.code(node)

    def condition(self, node: ir.Expression) -> Code:
        return self.code(node)

    def config_of(self, step: ir.SubSaga) -> Code:
        return self.in_context(step.config)

    @abstractmethod
    def both(self, left: Code, right: Code) -> Code: ...

    @abstractmethod
    def is_case(self, subject: str, type_: ir.Type, case: str) -> Code: ...

    @abstractmethod
    def payload(self, subject: str) -> Code:
        """Of a case of a variant."""

    @abstractmethod
    def copy(self, variable: str, type_: ir.Type) -> Code:
        """A shallow copy of a list or a map."""

    @abstractmethod
    def in_place(self, builtin: str, variable: str, *args: Code) -> Code:
        """`List.push`, `Map.set` or `Map.remove`, changing the variable's own value."""

    @abstractmethod
    def saga(
        self,
        method: str,
        args: Sequence[Piece] = (),
        options: Fields = NO_FIELDS,
        *,
        functions: Sequence[Code] = (),
        gives: ir.Type | None = None,
    ) -> Code:
        """A call of the runtime. `gives` is a type that its arguments do not imply."""

    # Functions

    @abstractmethod
    def define(self, function: Function, place: str | None = None) -> str:
        """The text of a top-level function."""

    @abstractmethod
    def closure(self, function: Function) -> Code: ...

    @abstractmethod
    def short_closure(
        self, wish: str, param: ir.Binding, body: ir.Node, code: Callable[[], Code]
    ) -> Code:
        """A function that gives `code`, which spells the parts of `body`."""

    @abstractmethod
    def saga_param(self) -> str:
        """The parameter of a parallel branch."""

    @abstractmethod
    def item_params(self, item: ir.Binding) -> list[str]:
        """The parameters of a function that the runtime calls for each item."""

    def read_kept(self, handler: ir.OnCompensated) -> None:  # noqa: B027
        """Write what must come before the value of `on compensated`."""

    # Statements

    @abstractmethod
    def line(self, code: Piece) -> None: ...

    @abstractmethod
    def note(self, text: str) -> None: ...

    @abstractmethod
    def gap(self) -> None:
        """A blank line, unless a block has just opened."""

    @abstractmethod
    def drop(self, value: Code) -> None:
        """Evaluate a value that nothing uses."""

    @abstractmethod
    def store(self, binding: ir.Binding, value: Code, *, annotate: bool) -> None:
        """Give a variable a value. Unless it is in `declared`, this is its first."""

    @abstractmethod
    def let_value(
        self, binding: ir.Binding | None, value: ir.Expression
    ) -> tuple[Code, bool]:
        """The code of a variable's value, and whether the variable needs its type."""

    @abstractmethod
    def declaration(self, binding: ir.Binding, *, set_elsewhere: bool) -> None:
        """A variable with no value yet."""

    @abstractmethod
    def named(self, value: ir.Expression, wish: str) -> str:
        """A name for `value` that a type checker may narrow."""

    @abstractmethod
    def return_unit(self, *, is_last: bool = False) -> None: ...

    @abstractmethod
    def return_if(self, test: Code, value: str) -> None: ...

    @abstractmethod
    def throw(self, error: Code) -> None: ...

    @abstractmethod
    def require(self, condition: Code) -> None: ...

    def widen_type(self, value: Code, type_: ir.Type) -> Code:
        """`value` as the whole of `type_`, which earlier tests may have narrowed."""
        return value

    def throw_unreachable(self) -> None:
        """End a branch that no value can reach."""
        self.require(self.language.literal(False))

    @abstractmethod
    def branches(self, branches: Sequence[Branch]) -> None: ...

    @abstractmethod
    def repeat(self, item: str, items: Code, write: Write) -> None: ...
