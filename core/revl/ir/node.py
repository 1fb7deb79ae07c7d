"""What all nodes of the IR share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar, cast, dataclass_transform

import attrs

from revl.ir.types import Type
from revl.source import Span

T = TypeVar("T")


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
def node(cls: type[T]) -> type[T]:
    """Frozen, keyword-only, and equal only to itself."""
    # Slots and a repr per class would double what these cost at every start-up.
    return attrs.frozen(
        cls, kw_only=True, eq=False, repr=False, slots=False, match_args=False
    )


def evolved(original: T, **changes: object) -> T:
    """`attrs.evolve`, which type checkers cannot tell applies to a `node` class."""
    return cast(T, attrs.evolve(cast(Any, original), **changes))


@node
class Node:
    span: Span

    if TYPE_CHECKING:

        @property
        def construct(self) -> str: ...

    def parts(self) -> Iterable[Node]:
        """The nodes written inside this one, in the order that they run."""
        return ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at {self.span.at}>"


@node
class Binding:
    """A name with its type. Two bindings may share a name, so compare by identity."""

    span: Span
    name: str
    type: Type
    mutable: bool = False


@node
class Unmapped(Node):
    """A step, expression or declaration that no target can map, such as `spawn`.

    The gate refuses it, so no plugin is given one.
    """

    name: str
    why: tuple[str, ...] = ()
    help: str | None = None

    @property
    def construct(self) -> str:
        return self.name


def walk(*roots: Node) -> Iterator[Node]:
    """`roots` and all that is written inside them, each before its parts."""
    pending = list(reversed(roots))
    while pending:
        current = pending.pop()
        yield current
        if parts := current.parts():
            pending += reversed(tuple(parts))
