"""The steps of a component. A function's body uses the pure ones.

Each action, read, wait, `on abort` and `run` has an ordinal: its place among those
of its component, from 1. Nothing else takes one, so an edit to pure code renumbers
nothing.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from revl.ir.constructs import Construct
from revl.ir.expressions import Call, Expression, Pattern, Read
from revl.ir.node import Binding, Node, Unmapped, node
from revl.ir.waits import Approval, Signal, Sleep

if TYPE_CHECKING:
    from revl.ir.program import Component

DEFAULT_PARALLEL_LIMIT = 20


@node
class Inverse(Node):
    """The call that reverses a forward."""

    kind: Construct
    """`UNDO`, `COMPENSATE` or `FINALLY`."""
    call: Call
    result: Binding | None
    """The forward's result, if the arguments need it.

    They are then evaluated as soon as it arrives, and otherwise before the forward
    starts. Any other argument that can fault or reads has been moved into a `Let`
    before the step.
    """

    @property
    def construct(self) -> Construct:
        return self.kind

    def parts(self) -> tuple[Node, ...]:
        return (self.call,)


@node
class NoInverse(Node):
    """`undo none` or `compensate none`: the forward needs no reversal."""

    construct: ClassVar = Construct.NO_INVERSE


@node
class Lookup(Node):
    """The read that finds a forward's result when its outcome is unknown.

    Its arguments are evaluated before the forward starts, after the inverse's.
    """

    construct: ClassVar = Construct.LOOKUP
    call: Call

    def parts(self) -> tuple[Node, ...]:
        return (self.call,)


@node
class Action(Node):
    """A step that changes the world: a forward, and its inverse if it has one."""

    kind: Construct
    """`EFFECT`, `EMIT`, `ATTEMPT` (binds a `Result`), `BEST_EFFORT`, `PIVOT` or
    `WITNESSED`.

    A witnessed forward returns a `Result`. Its inverse is registered only on `Ok`,
    and the inverse's `result` is the payload.
    """
    ordinal: int
    binding: Binding | None
    forward: Call
    inverse: Inverse | None
    no_inverse: NoInverse | None = None
    lookup: Lookup | None = None

    @property
    def construct(self) -> Construct:
        return self.kind

    def parts(self) -> tuple[Node, ...]:
        clauses = (self.inverse, self.no_inverse, self.lookup)
        return self.forward, *(clause for clause in clauses if clause)


@node
class OnAbort(Node):
    """Registers a call that has no forward. It drains as a `compensate` does."""

    construct: ClassVar = Construct.ON_ABORT
    ordinal: int
    call: Call

    def parts(self) -> tuple[Node, ...]:
        return (self.call,)


@node
class Commit(Node):
    construct: ClassVar = Construct.COMMIT


@node
class Fail(Node):
    construct: ClassVar = Construct.FAIL
    message: Expression
    """Of type `Str`."""

    def parts(self) -> tuple[Node, ...]:
        return (self.message,)


@node
class Parallel(Node):
    construct: ClassVar = Construct.PARALLEL
    branches: tuple[tuple[Step, ...], ...]

    def parts(self) -> list[Node]:
        return [step for branch in self.branches for step in branch]


@node
class For(Node):
    """A loop. With `yields`, it collects a list in input order."""

    item: Binding
    items: Expression
    body: tuple[Step, ...]
    yields: Expression | None = None
    binding: Binding | None = None
    limit: int | None = None
    """How many iterations of a `parallel for` run at once. None: one by one."""

    @property
    def construct(self) -> Construct:
        return Construct.FOR if self.limit is None else Construct.PARALLEL_FOR

    def parts(self) -> tuple[Node, ...]:
        return self.items, *self.body, *([self.yields] if self.yields else [])


@node
class SubSaga(Node):
    """`run`, or `attempt run`, which binds a `Result[T, Str]`."""

    ordinal: int
    binding: Binding | None
    component: Component
    """The callee, which all its callers share. It is not one of this node's parts."""
    config: Expression
    """A record of the callee's config type, with defaults filled in."""
    attempt: bool

    @property
    def construct(self) -> Construct:
        return Construct.ATTEMPT_RUN if self.attempt else Construct.RUN

    def parts(self) -> tuple[Node, ...]:
        return (self.config,)


@node
class Progress(Node):
    construct: ClassVar = Construct.PROGRESS
    value: Expression

    def parts(self) -> tuple[Node, ...]:
        return (self.value,)


@node
class Let(Node):
    """`let` or `var`. With no binding, the value is evaluated and dropped."""

    binding: Binding | None
    value: Expression

    @property
    def construct(self) -> Construct:
        return Construct.VAR if self.binding and self.binding.mutable else Construct.LET

    def parts(self) -> tuple[Node, ...]:
        return (self.value,)


@node
class Assign(Node):
    construct: ClassVar = Construct.VAR
    binding: Binding
    value: Expression

    def parts(self) -> tuple[Node, ...]:
        return (self.value,)


@node
class Try(Node):
    """Bind the payload of an `Ok`, or return the `Err` from the function."""

    construct: ClassVar = Construct.TRY
    binding: Binding
    value: Expression

    def parts(self) -> tuple[Node, ...]:
        return (self.value,)


@node
class If(Node):
    construct: ClassVar = Construct.IF
    condition: Expression
    then: tuple[Step, ...]
    otherwise: tuple[Step, ...]

    def parts(self) -> tuple[Node, ...]:
        return self.condition, *self.then, *self.otherwise


@node
class Switch(Node):
    """`match` over steps. As in `Match`, the last arm needs no test."""

    construct: ClassVar = Construct.MATCH
    subject: Expression
    arms: tuple[tuple[Pattern, tuple[Step, ...]], ...]

    def parts(self) -> tuple[Node, ...]:
        return self.subject, *(step for _, body in self.arms for step in body)


@node
class Jump(Node):
    """`break` or `continue`, in the nearest loop."""

    kind: Construct

    @property
    def construct(self) -> Construct:
        return self.kind


@node
class Return(Node):
    construct: ClassVar = Construct.RETURN
    value: Expression | None

    def parts(self) -> tuple[Node, ...]:
        return (self.value,) if self.value else ()


@node
class Assert(Node):
    construct: ClassVar = Construct.ASSERT
    condition: Expression

    def parts(self) -> tuple[Node, ...]:
        return (self.condition,)


Step = (
    Action
    | OnAbort
    | SubSaga
    | Progress
    | Commit
    | Fail
    | Parallel
    | For
    | Approval
    | Signal
    | Sleep
    | Let
    | Assign
    | Try
    | If
    | Switch
    | Jump
    | Return
    | Assert
    | Unmapped
)

Numbered = Action | OnAbort | SubSaga | Read | Approval | Signal | Sleep
"""The nodes that have an ordinal."""
