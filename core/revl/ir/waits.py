"""The steps that wait for a person, a signal or time."""

from __future__ import annotations

from typing import ClassVar

from revl.ir.constructs import Construct
from revl.ir.expressions import Expression
from revl.ir.node import Binding, Node, node
from revl.ir.types import STR, Member, RecordType, Type

DECISION = RecordType((Member("by", STR), Member("note", STR)), "Approval")
"""What an approval binds."""


@node
class Duration(Node):
    """`ms` milliseconds, or with `times` that many for each unit of an `Int`.

    A negative product is zero, and one over `MAX_DURATION_MS` faults.
    """

    construct: ClassVar = Construct.COMPUTED_DURATION
    ms: int
    times: Expression | None = None

    @property
    def fixed_ms(self) -> int | None:
        return None if self.times else self.ms

    def parts(self) -> tuple[Node, ...]:
        return (self.times,) if self.times else ()


def computed(duration: Duration | None) -> tuple[Duration, ...]:
    """A fixed duration has nothing to evaluate, so it is not one of a node's parts."""
    return (duration,) if duration and duration.times else ()


@node
class Wait(Node):
    """What all waits share."""

    ordinal: int
    duration: Duration | None
    """The longest that it waits. Only an approval may have none."""


@node
class Approval(Wait):
    construct: ClassVar = Construct.APPROVAL
    binding: Binding
    gate: str
    fields: Expression | None
    """A record for the approver to see."""

    def parts(self) -> tuple[Node, ...]:
        return *([self.fields] if self.fields else []), *computed(self.duration)


@node
class Where(Node):
    """A pure condition, tried on each signal with its payload bound to `payload`."""

    construct: ClassVar = Construct.WHERE
    payload: Binding
    condition: Expression

    def parts(self) -> tuple[Node, ...]:
        return (self.condition,)


@node
class Signal(Wait):
    """All of a run's waits for one name have the same `payload`."""

    construct: ClassVar = Construct.SIGNAL
    duration: Duration
    binding: Binding
    name: str
    payload: Type
    where: Where | None = None

    def parts(self) -> tuple[Node, ...]:
        return *computed(self.duration), *([self.where] if self.where else [])


@node
class Sleep(Wait):
    construct: ClassVar = Construct.SLEEP
    duration: Duration

    def parts(self) -> tuple[Node, ...]:
        return computed(self.duration)
