"""A Grove file as the reader gives it."""

from typing import Any, NamedTuple

Json = Any


class GroveError(Exception):
    """Text that is not Grove, as far as its documentation shows."""

    def __init__(self, message: str, line: int, column: int) -> None:
        super().__init__(f"{line}:{column}: {message}")
        self.message, self.line, self.column = message, line, column


class Path(NamedTuple):
    root: str
    fields: tuple[str, ...]


Fields = dict[str, Path | str | int | float | bool]


class Versioned(NamedTuple):
    name: str
    version: int

    def __str__(self) -> str:
        return f"{self.name} v{self.version}"


class Data(NamedTuple):
    """A `data` block: one call of a service, whose reply goes by `name`."""

    name: str
    operation: str
    args: Fields


class Activity(NamedTuple):
    data: tuple[Data, ...]
    returns: Fields


class Node(NamedTuple):
    activity: Versioned
    inputs: Fields | None


class Workflow(NamedTuple):
    nodes: dict[str, Node]
    after: dict[str, list[str]]
    """For each node, those that have an edge to it."""
    on_compensated: Fields | None


class Document(NamedTuple):
    workflows: dict[Versioned, Workflow]
    activities: dict[Versioned, Activity]

    def pair_of(self, activity: Versioned) -> Activity | None:
        """The activity that reverses `activity`, if there is one."""
        name, version = activity
        return self.activities.get(Versioned(f"compensate_{name}", version))
