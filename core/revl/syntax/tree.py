"""The syntax tree: what was written, before names and types are checked."""

# Annotations are not postponed, since NamedTuple would compile each at start-up.
import os
from collections.abc import Iterator
from typing import NamedTuple

from revl.source import Span


class Name(NamedTuple):
    span: Span
    text: str


class Foreign(NamedTuple):
    """A form of the original language that no target maps."""

    span: Span
    construct: str
    words: tuple[str, ...] = ()


class Type(NamedTuple):
    span: Span
    name: str
    args: tuple["Type", ...] = ()
    module: str | None = None


FUNCTION_TYPE = "function type"
"""The name of any `(A) -> B`."""


# Expressions


class Literal(NamedTuple):
    span: Span
    value: int | float | str | bool | None
    """None is `null`."""


class Template(NamedTuple):
    span: Span
    pieces: tuple["str | Expression", ...]


class ListOf(NamedTuple):
    span: Span
    items: tuple["Expression", ...]


class RecordOf(NamedTuple):
    span: Span
    fields: tuple[tuple[Name, "Expression"], ...]
    base: "Expression | None"


class Field(NamedTuple):
    span: Span
    target: "Expression"
    name: Name
    optional: bool


class Call(NamedTuple):
    span: Span
    callee: "Expression"
    args: tuple["Expression", ...]


class Operation(NamedTuple):
    """A prefix or binary operator, or `[]` for indexing."""

    span: Span
    operator: str
    operands: tuple["Expression", ...]


class Conditional(NamedTuple):
    span: Span
    condition: "Expression"
    then: "Expression"
    otherwise: "Expression"


class Block(NamedTuple):
    span: Span
    statements: tuple["Statement", ...]


class Arm(NamedTuple):
    pattern: tuple[Name, ...]
    """`Ok(Paid(cents))` has three names. The last may be a case or a binding."""
    body: "Expression"


class Match(NamedTuple):
    span: Span
    subject: "Expression"
    arms: tuple[Arm, ...]


Expression = (
    Name
    | Literal
    | Template
    | ListOf
    | RecordOf
    | Field
    | Call
    | Operation
    | Conditional
    | Match
    | Block
    | Foreign
)


# Statements


class Duration(NamedTuple):
    span: Span
    milliseconds: int
    times: Expression | None = None
    """The `n` of `n * 1d`."""


class Keyworded(NamedTuple):
    """A keyword and at most one operand, such as `fail why` or `parallel { … }`.

    `on abort` counts as one keyword. `undo none` and `compensate none` have no operand.
    """

    span: Span
    keyword: str
    operand: Expression | None


class Timer(NamedTuple):
    """`sleep` or `deadline`."""

    span: Span
    keyword: str
    duration: Duration


class Unpack(NamedTuple):
    """`{ a, b }` or `[a, b, ...rest]` after `let`."""

    is_list: bool
    names: tuple[Name, ...]
    rest: Name | None


class Let(NamedTuple):
    span: Span
    mutable: bool
    target: Name | Unpack
    annotation: Type | None
    value: "Statement"


class Assign(NamedTuple):
    span: Span
    name: Name
    value: Expression


class If(NamedTuple):
    span: Span
    condition: Expression
    then: Block
    otherwise: Block | None


class While(NamedTuple):
    span: Span
    condition: Expression
    body: Block


class For(NamedTuple):
    span: Span
    is_parallel: bool
    item: Name
    items: Expression
    limit: Literal | None
    body: Block


class Action(NamedTuple):
    span: Span
    keyword: str
    """`effect`, `emit`, `attempt` or `pivot`."""
    awaited: bool
    call: Expression
    inverse: Keyworded | None
    gate: Name | None = None
    clauses: tuple[Foreign, ...] = ()
    lookup: Expression | None = None


class Run(NamedTuple):
    """`run Disk v2 { … }`, or `attempt run`."""

    span: Span
    attempted: bool
    module: Name | None
    name: Name
    version: Name | None
    config: RecordOf


class Approval(NamedTuple):
    span: Span
    gate: str
    fields: RecordOf | None
    within: Duration | None


class Signal(NamedTuple):
    span: Span
    name: Name
    payload: Type
    within: Duration | None
    where: Expression | None


class Parameter(NamedTuple):
    """Also a field of a record type or of a config block."""

    name: Name
    type: Type
    clauses: tuple[Foreign, ...]
    default: Expression | None


class Fields(NamedTuple):
    """A config block, or a record type."""

    span: Span
    fields: tuple[Parameter, ...]


class OnCompensated(NamedTuple):
    span: Span
    result: Type
    body: Block


Statement = (
    Expression
    | Keyworded
    | Timer
    | Let
    | Assign
    | If
    | While
    | For
    | Action
    | Run
    | Approval
    | Signal
    | Fields
    | OnCompensated
)


def calls_in(root: object) -> Iterator[Call]:
    pending: list[object] = [root]
    while pending:
        part = pending.pop()
        if isinstance(part, Call):
            yield part
        if isinstance(part, tuple) and not isinstance(part, Span):
            pending += reversed(part)


# Declarations


class Modifier(NamedTuple):
    span: Span
    word: str
    capabilities: tuple[str, ...] | None = None
    parameter: Name | None = None
    amount: int = 0
    """N of `retry N` or `attempts N`, or a duration in milliseconds."""
    every: Duration | None = None
    """The pause of `retry for`."""
    parameters: tuple[Name, ...] = ()
    """Those of its capabilities: `calls` in `emission[sms(calls=1)]`."""


class Signature(NamedTuple):
    span: Span
    """From `fn` to its result."""
    name: Name
    is_generic: bool
    params: tuple[Parameter, ...]
    result: Type | None
    clauses: tuple[Foreign, ...]
    modifiers: tuple[Modifier, ...] = ()


class Function(NamedTuple):
    name: Name
    signature: Signature
    body: Block


class Service(NamedTuple):
    name: Name
    modifiers: tuple[Modifier, ...]
    methods: tuple[Signature, ...]


class HostBody(NamedTuple):
    span: Span
    backend: str
    code: str | None
    """None if it is in another file."""


class Extern(NamedTuple):
    name: Name
    signature: Signature
    undo: Keyworded | None
    """Its keyword is `undo`, or the claim that follows: `idempotent` or `pure`."""
    compensate: Expression | None
    config: Fields | None
    bodies: tuple[HostBody, ...]


class Variant(NamedTuple):
    cases: tuple[tuple[Name, Type | None], ...]


class TypeDeclaration(NamedTuple):
    name: Name
    is_generic: bool
    definition: Fields | Variant | Type


Declaration = TypeDeclaration | Function | Service | Extern


class Use(NamedTuple):
    span: Span
    path: str
    names: tuple[Name, ...]
    alias: Name | None

    @property
    def file(self) -> str:
        """The path of the file that it names, from the current folder."""
        folder = os.path.dirname(self.span.source.path)
        return os.path.normpath(os.path.join(folder, self.path))


class Requirement(NamedTuple):
    key: Name
    service: Type


class Component(NamedTuple):
    span: Span
    name: Name
    version: Name | None
    requires: tuple[Requirement, ...]
    result: Type | None
    clauses: tuple[Foreign, ...]
    body: Block


class File(NamedTuple):
    uses: tuple[Use, ...]
    declarations: tuple[tuple[Declaration, bool], ...]
    """Each with whether it is `pub`."""
    components: tuple[Component, ...]
    foreign: tuple[Foreign, ...]
