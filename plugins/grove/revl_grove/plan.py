"""What the emitted files say, with every name chosen and every value spelled."""

from typing import NamedTuple

from revl.ir import Component, Crossing, Json, Span, Type
from revl.plugin import Namer


class Value(NamedTuple):
    text: str
    type: Type


class Fields:
    """A block that holds each value once, and grows as its readers ask for them."""

    __slots__ = ("_labels", "_namer", "values")

    def __init__(self) -> None:
        self.values: dict[str, Value] = {}
        self._labels: dict[str, str] = {}
        self._namer = Namer()

    def label(self, wish: str, value: Value) -> str:
        if value.text not in self._labels:
            label = self._labels[value.text] = self._namer.fresh(wish)
            self.values[label] = value
        return self._labels[value.text]


class Invoke(NamedTuple):
    crossing: Crossing
    operation: str
    """`service.method`."""
    args: list[tuple[str, str]]
    """Each parameter, with the field of the activity's input that holds its value."""


class Activity(NamedTuple):
    name: str
    invoke: Invoke | None
    input_type: str
    output_type: str
    outputs: Fields


class Node(NamedTuple):
    name: str
    role: str
    """`forward`, `arming`, `on-abort` or `join`."""
    at: str
    step: str | None
    """The id of the step that it belongs to."""
    inputs: Fields
    activity: Activity
    pair: Activity | None
    """The activity that reverses it."""


class Handler(NamedTuple):
    """`on compensated`."""

    type: str
    values: dict[str, Value]


class Constant(NamedTuple):
    """A literal that Grove cannot spell, and so takes from the workflow's input."""

    value: Json
    span: Span


class Workflow(NamedTuple):
    name: str
    component: Component
    nodes: list[Node]
    edges: list[tuple[str, str]]
    handler: Handler | None
    constants: dict[str, Constant]
    operations: dict[Crossing, str]
