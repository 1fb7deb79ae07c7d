"""Expressions. Each is fully typed, and every conversion is a node of its own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from revl.ir.builtins import Builtin
from revl.ir.constructs import Construct
from revl.ir.crossings import Crossing
from revl.ir.node import Binding, Node, Unmapped, node
from revl.ir.types import Type, get_cases

if TYPE_CHECKING:
    from revl.ir.program import Function
    from revl.ir.steps import Step


@node
class Typed(Node):
    type: Type


@node
class Literal(Typed):
    """A number, string, Boolean, or `None` of an `Opt`. A `Float` is finite."""

    value: int | float | str | bool | None

    @property
    def construct(self) -> Construct:
        return Construct.NONE if self.value is None else Construct.LITERAL

    @property
    def wire_value(self) -> int | float | str | bool | None:
        """An `Int` that JavaScript's numbers cannot hold exactly travels as text."""
        is_large = isinstance(self.value, int) and abs(self.value) >= 2**53
        return str(self.value) if is_large else self.value


@node
class Name(Typed):
    """A binding's value. `config` is the binding `Component.config`."""

    construct: ClassVar = Construct.NAME
    binding: Binding


@node
class Kept(Typed):
    """In `on compensated`: a step's binding, or its inverse's result, as an `Opt`."""

    construct: ClassVar = Construct.NAME
    binding: Binding
    of_inverse: bool


@node
class Field(Typed):
    """`target.name`, or `target?.name`, which is `None` when the target is."""

    target: Expression
    name: str
    optional: bool = False

    @property
    def construct(self) -> Construct:
        return Construct.OPTIONAL_FIELD if self.optional else Construct.FIELD

    def parts(self) -> tuple[Node, ...]:
        return (self.target,)


@node
class Template(Typed):
    """Text, and expressions that are already of type `Str`."""

    construct: ClassVar = Construct.TEMPLATE
    pieces: tuple[str | Expression, ...]

    def parts(self) -> list[Node]:
        return [piece for piece in self.pieces if not isinstance(piece, str)]


@node
class ListOf(Typed):
    construct: ClassVar = Construct.LIST_LITERAL
    items: tuple[Expression, ...]

    def parts(self) -> tuple[Node, ...]:
        return self.items


@node
class RecordOf(Typed):
    """A record literal, or with `base` a copy of it with some fields replaced."""

    fields: tuple[tuple[str, Expression], ...]
    base: Expression | None = None

    @property
    def construct(self) -> Construct:
        return Construct.RECORD_UPDATE if self.base else Construct.RECORD_LITERAL

    def parts(self) -> list[Node]:
        values: list[Node] = [value for _, value in self.fields]
        return [self.base, *values] if self.base else values


@node
class CaseOf(Typed):
    """A case of a variant or of a `Result`."""

    construct: ClassVar = Construct.CASE
    name: str
    payload: Expression | None

    def parts(self) -> tuple[Node, ...]:
        return (self.payload,) if self.payload else ()


@node
class Some(Typed):
    """A `T` as an `Opt[T]`, whether written or implied."""

    construct: ClassVar = Construct.SOME
    value: Expression

    def parts(self) -> tuple[Node, ...]:
        return (self.value,)


@node
class Apply(Typed):
    """An operator or builtin, with all its arguments evaluated left to right."""

    builtin: Builtin
    args: tuple[Expression, ...]

    @property
    def construct(self) -> str:
        return self.builtin.name

    def parts(self) -> tuple[Node, ...]:
        return self.args


@node
class ShortCircuit(Typed):
    """`&&`, `||` or `??`: `right` runs only if `left` does not decide."""

    operator: Construct
    left: Expression
    right: Expression

    @property
    def construct(self) -> Construct:
        return self.operator

    def parts(self) -> tuple[Node, ...]:
        return self.left, self.right


@node
class Conditional(Typed):
    construct: ClassVar = Construct.CONDITIONAL
    condition: Expression
    then: Expression
    otherwise: Expression

    def parts(self) -> tuple[Node, ...]:
        return self.condition, self.then, self.otherwise


class Pattern(NamedTuple):
    case: str | None
    """`Some` or `None` for an `Opt`. None stands for `_`."""
    binding: Binding | None
    """It takes the payload of the innermost case."""
    nested: tuple[str, ...] = ()
    """The cases inside `case`, outermost first: `Paid` in `Ok(Paid(cents))`."""

    @property
    def cases(self) -> tuple[str, ...]:
        return (self.case, *self.nested) if self.case else ()

    @property
    def label(self) -> str:
        """As it is written, without the binding."""
        return "(".join(self.cases) + ")" * len(self.nested) or "_"

    def get_tests(self, subject: Type) -> Iterator[tuple[Type, str]]:
        """Each of `cases`, with the type of the value that must have it."""
        for case in self.cases:
            yield subject, case
            subject = get_cases(subject).get(case) or subject


@node
class Match(Typed):
    """Its arms are exhaustive and each can be reached, so the last needs no test."""

    construct: ClassVar = Construct.MATCH_EXPRESSION
    subject: Expression
    arms: tuple[tuple[Pattern, Expression], ...]

    def parts(self) -> tuple[Node, ...]:
        return self.subject, *(value for _, value in self.arms)


@node
class Block(Typed):
    """An arm with statements. They neither jump out of it nor assign outside it."""

    construct: ClassVar = Construct.BLOCK
    body: tuple[Step, ...]
    value: Expression

    def parts(self) -> tuple[Node, ...]:
        return *self.body, self.value


@node
class Invoke(Typed):
    """A call of a pure function, with defaults filled in."""

    construct: ClassVar = Construct.FUNCTION
    function: Function
    args: tuple[Expression, ...]

    def parts(self) -> tuple[Node, ...]:
        return self.args


@node
class Call(Node):
    """A crossing with its arguments."""

    crossing: Crossing
    args: tuple[Expression, ...]

    @property
    def construct(self) -> Construct:
        return self.crossing.construct

    def parts(self) -> tuple[Node, ...]:
        return self.args


@node
class Read(Typed):
    """A crossing inside an expression. It is trusted to change nothing."""

    construct: ClassVar = Construct.READ
    ordinal: int
    call: Call

    def parts(self) -> tuple[Node, ...]:
        return (self.call,)


@node
class Recorded(Typed):
    """`run_id()`, `uuid()` or `now()`: not pure, but the same on every replay."""

    kind: Construct
    site: int
    """Its place among the recorded values of its component, from 1."""

    @property
    def construct(self) -> Construct:
        return self.kind


@node
class UnmappedExpression(Unmapped):
    type: Type


Expression = (
    Literal
    | Name
    | Kept
    | Field
    | Template
    | ListOf
    | RecordOf
    | CaseOf
    | Some
    | Apply
    | ShortCircuit
    | Conditional
    | Match
    | Block
    | Invoke
    | Read
    | Recorded
    | UnmappedExpression
)
