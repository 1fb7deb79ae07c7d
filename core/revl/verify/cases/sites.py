"""From a step, as a request names it, back to its place in the saga."""

import re
from collections.abc import Iterator
from typing import NamedTuple, assert_never

from revl import flow, ir
from revl.engine import Request
from revl.verify.cases.failures import suffix_of


class Site(NamedTuple):
    """A call or a wait as it is written, whichever iteration runs it."""

    flow: flow.Flow
    node: ir.Numbered

    @property
    def at(self) -> str:
        return self.flow.place(self.node)

    @property
    def name(self) -> str:
        match node := self.node:
            case ir.Action():
                return node.forward.crossing.name
            case ir.Read() | ir.OnAbort():
                return node.call.crossing.name
            case ir.Approval():
                return node.gate
            case ir.Signal():
                return node.name
            case ir.Sleep():
                return "sleep"
            case ir.SubSaga():
                return node.component.full_name
            case _:
                assert_never(node)

    @property
    def calls(self) -> dict[str, ir.Call]:
        """By the suffix that names each in `--fail`."""
        return {suffix_of(role): call for role, call in flow.calls_of(self.node)}

    def nesting(self) -> Iterator["Site"]:
        """The `run` steps that lead here, outermost first, and then itself."""
        if self.flow.caller:
            yield from Site(*self.flow.caller).nesting()
        yield self

    @property
    def is_past_commit(self) -> bool:
        """Its own component's or a caller's, so that a cancel changes nothing."""
        return any(each.flow.position(each.node).past_commit for each in self.nesting())


class Sites:
    def __init__(self, component: ir.Component) -> None:
        self.component = component
        self.by_label = {
            owner.label(node): Site(owner, node)
            for owner, node in flow.of(component).all_steps()
            if not isinstance(node, ir.SubSaga)
        }
        self._places = {label: site.at for label, site in self.by_label.items()}
        self.place_width = max(map(len, self._places.values()), default=0)
        self.inverse_names = {
            call.crossing.name
            for site in self.by_label.values()
            for role, call in flow.calls_of(site.node)
            if role in ("undo", "abort")
        }

    def __getitem__(self, step: str) -> Site:
        return self.by_label[label_of(step)]

    def node(self, step: str) -> ir.Numbered:
        return self[step].node

    def at(self, step: str) -> str:
        return self._places[label_of(step)]

    def policy(self, request: Request) -> flow.CallPolicy:
        site = self[request.step]
        return site.flow.policy(site.calls[suffix_of(request.direction)])

    def crossing(self, request: Request) -> ir.Crossing | None:
        """None if the saga has no such call, which only a faulty engine can ask for."""
        site = self.by_label.get(label_of(request.step))
        for role, call in flow.calls_of(site.node) if site else ():
            if (role, call.crossing.name) == (request.direction, request.call):
                return call.crossing
        return None

    def lanes(self, step: str) -> list[tuple[object, int]]:
        """Each run of a group around `step`, with its branch, outermost first."""
        found: list[tuple[object, int]] = []
        parts = step.split("/")
        for depth, site in enumerate(self[step].nesting()):
            _, *path = parts[depth].split(".")
            for group, loops, position in site.flow.position(site.node).branches:
                lane = int(path[loops]) if position is None else position
                found.append(((group, *parts[:depth], *path[:loops]), lane))
        return found

    def attempts_around(self, step: str) -> list[str]:
        """The steps of the `attempt run`s that it is inside, outermost first."""
        parts = step.split("/")
        runs = enumerate(self[step].flow.callers, 1)
        return ["/".join(parts[:depth]) for depth, run in runs if run.attempt]


def label_of(step: str) -> str:
    """Without its loop indexes."""
    return re.sub(r"\.\d+", "", step) if "." in step else step


def indexes_of(step: str) -> list[int]:
    return [int(index) for index in re.findall(r"\.(\d+)", step)]


def in_order(step: str) -> tuple[int, ...]:
    return tuple(map(int, re.split("[./]", step)))
