"""Components, the functions that they call, and the program that holds them."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeVar

from revl.diagnostics import Diagnostic
from revl.ir.constructs import Construct
from revl.ir.crossings import Crossing, Modifier
from revl.ir.expressions import Call, Expression, Invoke, Kept, Literal
from revl.ir.facts import can_fault
from revl.ir.node import Binding, Node, Unmapped, evolved, node, walk
from revl.ir.steps import Action, Step, SubSaga
from revl.ir.types import OptType, Type
from revl.ir.waits import Duration, Signal, computed
from revl.source import Source, Span

N = TypeVar("N", bound=Node)


@node
class Function(Node):
    """A pure function. Calls among functions form no cycle."""

    construct: ClassVar = Construct.FUNCTION
    name: str
    params: tuple[Binding, ...]
    result: Type
    body: tuple[Step, ...]

    def parts(self) -> tuple[Node, ...]:
        return self.body

    @cached_property
    def can_fault(self) -> bool:
        return can_fault(*self.body)

    @cached_property
    def callees(self) -> tuple[Function, ...]:
        calls = (part for part in walk(*self.body) if isinstance(part, Invoke))
        return tuple(dict.fromkeys(call.function for call in calls))


class ConfigField(NamedTuple):
    name: str
    type: Type
    default: Literal | None
    """Of the field's type, or of its item type if that is an `Opt`."""
    span: Span

    @property
    def is_optional(self) -> bool:
        """Whether an input may leave it out."""
        return self.default is not None or isinstance(self.type, OptType)


@node
class OnCompensated(Node):
    construct: ClassVar = Construct.ON_COMPENSATED
    value: Expression

    def parts(self) -> tuple[Node, ...]:
        return (self.value,)


@node
class Component(Node):
    """A saga. Its span is its header, from `component` to the end of its name."""

    name: str
    version: int
    config: Binding
    """A record of `config_fields`."""
    config_fields: tuple[ConfigField, ...]
    result: Type
    body: tuple[Step, ...]
    """No step follows one that always returns or fails, in this or any other body."""
    deadline: Duration | None
    on_compensated: OnCompensated | None
    id: Expression | None = None
    """The workflow id that each run must have. It is pure, and sees only `config`."""
    modifiers: tuple[Modifier, ...] = ()
    """Where it declares a version, a result, an id, a deadline and each default."""
    unmapped: tuple[Unmapped, ...] = ()

    @property
    def full_name(self) -> str:
        """`Order` for the first version, then `Order_v2`. Unique in a program."""
        return self.name if self.version == 1 else f"{self.name}_v{self.version}"

    @property
    def deadline_ms(self) -> int | None:
        """Its deadline, if that is a fixed one."""
        return self.deadline.fixed_ms if self.deadline else None

    def parts(self) -> tuple[Node, ...]:
        handler = [self.on_compensated] if self.on_compensated else []
        head = (*([self.id] if self.id else []), *computed(self.deadline))
        return *self.unmapped, *head, *self.body, *handler

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """All that is written in it, in source order."""
        return tuple(walk(*self.parts()))

    @cached_property
    def _classes(self) -> frozenset[type[Node]]:
        return frozenset(map(type, self.nodes))

    def has(self, *kinds: type[Node]) -> bool:
        """Whether it holds such a node. This takes no walk."""
        return any(issubclass(each, kinds) for each in self._classes)

    def every(self, kind: type[N]) -> list[N]:
        if not self.has(kind):
            return []
        return [part for part in self.nodes if isinstance(part, kind)]

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        return tuple(self.every(Action))

    @cached_property
    def callees(self) -> tuple[Component, ...]:
        """The components that it runs, at any depth, each after those that it runs."""
        direct = dict.fromkeys(run.component for run in self.every(SubSaga))
        found = (each for callee in direct for each in (*callee.callees, callee))
        return tuple(dict.fromkeys(found))

    def reached(self, kind: type[N]) -> list[N]:
        """As `every`, followed by those that are written in its callees."""
        return [part for saga in (self, *self.callees) for part in saga.every(kind)]

    @cached_property
    def crossings(self) -> tuple[Crossing, ...]:
        return tuple(dict.fromkeys(call.crossing for call in self.reached(Call)))

    @cached_property
    def functions(self) -> tuple[Function, ...]:
        """Those that it reaches, each after the ones that it calls."""
        return _callees_first(call.function for call in self.reached(Invoke))

    @cached_property
    def signals(self) -> dict[str, Type]:
        return {wait.name: wait.payload for wait in self.reached(Signal)}

    @cached_property
    def kept(self) -> frozenset[Binding]:
        """The bindings that `on compensated` looks at. Their names differ."""
        parts = walk(self.on_compensated) if self.on_compensated else ()
        return frozenset(part.binding for part in parts if isinstance(part, Kept))


@node
class Program:
    """The checked components of one file, with all that they reach."""

    source: Source
    components: tuple[Component, ...]
    warnings: tuple[Diagnostic, ...] = ()

    @cached_property
    def crossings(self) -> tuple[Crossing, ...]:
        """Two may share a name, when components bind one key to two services."""
        return tuple(
            dict.fromkeys(c for saga in self.components for c in saga.crossings)
        )

    @cached_property
    def functions(self) -> tuple[Function, ...]:
        return tuple(
            dict.fromkeys(f for saga in self.components for f in saga.functions)
        )

    @cached_property
    def newest(self) -> dict[str, Component]:
        """The highest version of each component, by name."""
        oldest_first = sorted(self.components, key=lambda saga: saga.version)
        return {saga.name: saga for saga in oldest_first}

    @property
    def names(self) -> tuple[str, ...]:
        """Those by which `only` selects a component."""
        both = (name for c in self.components for name in (c.name, c.full_name))
        return tuple(dict.fromkeys(both))

    def only(self, names: Collection[str]) -> Program:
        """A bare name selects all its versions, and `Order_v2` only that one."""
        kept = (c for c in self.components if c.name in names or c.full_name in names)
        return evolved(self, components=tuple(kept))


def _callees_first(roots: Iterable[Function]) -> tuple[Function, ...]:
    found: dict[Function, None] = {}

    def visit(function: Function) -> None:
        if function not in found:
            for callee in function.callees:
                visit(callee)
            found[function] = None

    for root in roots:
        visit(root)
    return tuple(found)
