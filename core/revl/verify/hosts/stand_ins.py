"""Values of the declared types, for input and replies that the user did not supply."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar, assert_never

from revl import ir
from revl.engine import Request, Wait
from revl.ir import Json
from revl.model import wire
from revl.verify.cases.sites import indexes_of, label_of

T = TypeVar("T")

MAX_HINTS = 24
MAX_LENGTH = 25


class StandIns:
    """Each place in a value, such as `config.items[].sku`, has a few candidates.

    The first is taken, unless `choices` names another.
    """

    def __init__(
        self, component: ir.Component, choices: Mapping[str, int] | None = None
    ) -> None:
        self.component = component
        self.choices = choices or {}
        self.places: dict[str, int] = {}
        """The places filled so far, with how many candidates each has."""
        self._hints, self._polled = _hints(component), _polled(component)

    def choosing(self, place: str, candidate: int) -> "StandIns":
        return StandIns(self.component, {**self.choices, place: candidate})

    def config(self) -> Json:
        """A field with a default is left to it."""
        return {
            name: self._value(type_, f"config.{name}", name, 1)
            for name, type_, default, _ in self.component.config_fields
            if not default
        }

    def reply(self, crossing: ir.Crossing, request: Request) -> Json:
        # A loop that polls shows most if it hears "not yet" once, and then "done".
        is_first_poll = crossing in self._polled and request.step.endswith(".0")
        place = f"{crossing.name} at first" if is_first_poll else crossing.name
        return self._value(crossing.result, place, crossing.method, request.step)

    def payload(self, signal: ir.Signal, wait: Wait) -> Json:
        """Each wait with a `where` gets values of its own, and those that it wants."""
        numbers = [label_of(wait.step), *(n + 1 for n in indexes_of(wait.step))]
        serial = ".".join(map(str, numbers)) if signal.where else 1
        name = signal.name
        payload = self._value(signal.payload, f"signal {name}", name, serial)
        for path, value in wait.wanted:
            payload = _with(payload, path, value)
        return payload

    def _pick(self, place: str, candidates: Sequence[T]) -> T:
        self.places[place] = len(candidates)
        return candidates[self.choices.get(place, 0) % len(candidates)]

    def _value(self, type_: ir.Type, place: str, label: str, serial: int | str) -> Json:
        """`serial` tells apart the items of a list, and the replies to steps."""
        match type_:
            case ir.Scalar():
                return self._scalar(type_, place, label, serial)
            case ir.OptType():
                is_some = self._pick(f"{place}?", (True, False))
                return (
                    self._value(type_.item, place, label, serial) if is_some else None
                )
            case ir.ListType():
                return [
                    self._value(type_.item, f"{place}[]", label, _within(serial, index))
                    for index in range(self._length(place))
                ]
            case ir.MapType():
                keys = [f"key-{index + 1}" for index in range(self._length(place))]
                keys += self._pick(f"{place} keys", ([], self._hints[ir.STR]))
                return {
                    key: self._value(
                        type_.item, f"{place}[]", label, _within(serial, n)
                    )
                    for n, key in enumerate(keys)
                }
            case ir.RecordType():
                return {
                    name: self._value(inner, f"{place}.{name}", name, serial)
                    for name, inner in type_.fields
                }
            case ir.VariantType() | ir.ResultType():
                tag, payload = self._pick(f"{place} tag", type_.cases)
                if not payload:
                    return {"tag": tag}
                value = self._value(payload, f"{place}.{tag}", label, serial)
                return {"tag": tag, "value": value}
            case ir.OpaqueType() | ir.UnmappedType():
                return f"{label}-{serial}"
            case _:
                assert_never(type_)

    def _scalar(
        self, type_: ir.Scalar, place: str, label: str, serial: int | str
    ) -> Json:
        if type_ == ir.UNIT:
            return None
        if type_ == ir.BOOL:
            return self._pick(place, (True, False))
        usual: Json = f"{label}-{serial}"
        if type_ != ir.STR:
            usual = int(re.split("[./]", str(serial))[-1])
        return self._pick(place, (usual, *self._hints[type_]))

    def _length(self, place: str) -> int:
        # Lists inside lists would otherwise double with each level.
        usual = 2 if place.count("[]") < 2 else 1
        others = (n for n in self._hints[ir.INT] if type(n) is int)
        fitting = [n for n in others if 0 < n <= MAX_LENGTH and "[]" not in place]
        return self._pick(f"{place} length", (usual, *fitting, 0))


def _with(data: Json, path: Sequence[str], value: Json) -> Json:
    if not path:
        return value
    fields = data if isinstance(data, dict) else {}
    return fields | {path[0]: _with(fields.get(path[0]), path[1:], value)}


def _within(serial: int | str, index: int) -> str:
    return f"{index + 1}" if serial == 1 else f"{serial}.{index + 1}"


def _polled(component: ir.Component) -> set[ir.Crossing]:
    """Those that are called in a loop that can be left early."""
    loops = ([*ir.walk(*loop.body)] for loop in component.reached(ir.For))
    return {
        node.crossing
        for nodes in loops
        if any(isinstance(node, ir.Jump | ir.Return) for node in nodes)
        for node in nodes
        if isinstance(node, ir.Call)
    }


def _hints(component: ir.Component) -> dict[ir.Type, list[Json]]:
    """Values on both sides of each constant that the saga computes or compares with."""
    found: dict[ir.Type, dict[Json, None]] = {ir.INT: {}, ir.FLOAT: {}, ir.STR: {}}
    for literal in _operands(component):
        value: Json = literal.value
        if literal.type == ir.STR:
            found[ir.STR][value] = None
        elif literal.type in found:
            for near in (value + 1, value, value - 1):
                found[ir.FLOAT][float(near)] = None
                if literal.type == ir.INT and ir.INT_MIN <= near <= ir.INT_MAX:
                    found[ir.INT][wire.encode(ir.INT, near)] = None
    return {type_: list(values)[:MAX_HINTS] for type_, values in found.items()}


def _operands(component: ir.Component) -> Iterator[ir.Literal]:
    for node in (*component.reached(ir.Apply), *ir.walk(*component.functions)):
        if isinstance(node, ir.Apply):
            for arg in node.args:
                inner = arg.parts() if isinstance(arg, ir.ListOf | ir.Some) else (arg,)
                yield from (part for part in inner if isinstance(part, ir.Literal))
    yield from (field.default for field in component.config_fields if field.default)
