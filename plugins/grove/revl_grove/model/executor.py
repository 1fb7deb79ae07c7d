"""Running a workflow: forward along its edges, and back along them if a node fails."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from revl_grove.model.document import Activity, Document, Fields, Json, Path, Versioned


class Invocation(NamedTuple):
    operation: str
    """`service.method`."""
    args: dict[str, Json]
    node: str
    compensating: bool


Services = Callable[[Invocation], Awaitable[Json]]
"""Answers a `data` block. Any exception fails its activity."""


class Failure(NamedTuple):
    node: str
    error: Exception


class Execution(NamedTuple):
    outputs: dict[str, Json]
    """Of the nodes that completed, in the order that they did."""
    failure: Failure | None
    """The first node to fail."""
    failed_compensations: list[Failure]
    result: Json
    """The value of `on compensated`, if it ran."""


async def execute(
    document: Document, workflow: Versioned, input: Json, services: Services
) -> Execution:
    return await _Run(document, workflow, input, services).to_the_end()


_Work = Coroutine[Any, Any, None]


class _Run:
    def __init__(
        self, document: Document, workflow: Versioned, input: Json, services: Services
    ) -> None:
        self._document = document
        self._workflow = document.workflows[workflow]
        self._services = services
        self._roots: dict[str, Json] = {"input": input}
        self._outputs: dict[str, Json] = {}
        self._compensations: dict[str, Json] = {}
        self._failure: Failure | None = None
        self._failed_compensations: list[Failure] = []

    async def to_the_end(self) -> Execution:
        await _sweep(self._workflow.after, self._start)
        result = None
        if self._failure:
            await _sweep(self._completed_in_reverse(), self._start_compensation)
            result = self._on_compensated()
        return Execution(
            self._outputs, self._failure, self._failed_compensations, result
        )

    def _start(self, name: str) -> _Work | None:
        if self._failure:
            return None
        node = self._workflow.nodes[name]
        activity = self._document.activities[node.activity]
        input = self._roots["input"]
        try:
            if node.inputs is not None:
                input = _evaluate(node.inputs, self._roots)
        except KeyError as missing:
            error = LookupError(f"it reads the node {missing}, which has not completed")
            self._failure = Failure(name, error)
            return None
        if activity.data:
            return self._perform(name, activity, input)
        self._complete(name, _evaluate(activity.returns, {"input": input}))
        return None

    async def _perform(self, name: str, activity: Activity, input: Json) -> None:
        try:
            output = await self._call(name, activity, input, compensating=False)
        except Exception as error:  # noqa: BLE001 (a service may raise anything)
            self._failure = self._failure or Failure(name, error)
        else:
            self._complete(name, output)

    def _complete(self, name: str, output: Json) -> None:
        self._outputs[name] = self._roots[name] = output

    def _completed_in_reverse(self) -> dict[str, list[str]]:
        """The edges among completed nodes, turned round, the newest node first."""
        waits_for: dict[str, list[str]] = {name: [] for name in reversed(self._outputs)}
        for later in self._outputs:
            for earlier in self._workflow.after[later]:
                waits_for[earlier].append(later)
        return waits_for

    def _start_compensation(self, name: str) -> _Work | None:
        pair = self._document.pair_of(self._workflow.nodes[name].activity)
        return self._compensate(name, pair) if pair else None

    async def _compensate(self, name: str, pair: Activity) -> None:
        try:
            self._compensations[name] = await self._call(
                name, pair, self._outputs[name], compensating=True
            )
        except Exception as error:  # noqa: BLE001 (a service may raise anything)
            self._failed_compensations.append(Failure(name, error))

    async def _call(
        self, node: str, activity: Activity, input: Json, *, compensating: bool
    ) -> Json:
        roots = {"input": input}
        for data in activity.data:
            args = _evaluate(data.args, roots)
            invocation = Invocation(data.operation, args, node, compensating)
            roots[data.name] = await self._services(invocation)
        return _evaluate(activity.returns, roots)

    def _on_compensated(self) -> Json:
        if self._workflow.on_compensated is None:
            return None
        roots = dict.fromkeys(self._workflow.nodes) | self._roots
        roots["compensation"] = self._compensations
        return _evaluate(self._workflow.on_compensated, roots)


async def _sweep(
    waits_for: Mapping[str, Iterable[str]], start: Callable[[str], _Work | None]
) -> None:
    """Start each node once those that it waits for are over, and await them all.

    `start` gives None for a node that takes no time. Nodes that are ready together
    start in the order of `waits_for`.
    """
    rank = {name: index for index, name in enumerate(waits_for)}
    graph = TopologicalSorter(waits_for)
    graph.prepare()

    def advance() -> None:
        started = {}
        while ready := graph.get_ready():
            for name in ready:
                if work := start(name):
                    started[name] = work
                else:
                    graph.done(name)
        for name in sorted(started, key=rank.__getitem__):
            tasks.create_task(finish(name, started[name]))

    async def finish(name: str, work: _Work) -> None:
        await work
        graph.done(name)
        advance()

    async with asyncio.TaskGroup() as tasks:
        advance()


def _evaluate(fields: Fields, roots: Mapping[str, Json]) -> dict[str, Json]:
    return {
        label: _follow(value, roots) if isinstance(value, Path) else value
        for label, value in fields.items()
    }


def _follow(path: Path, roots: Mapping[str, Json]) -> Json:
    value = roots[path.root]
    for field in path.fields:
        value = value.get(field) if isinstance(value, dict) else None
    return value
