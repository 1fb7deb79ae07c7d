"""Values to the wire format and back, checked against their types both ways."""

import json
import math
import sys
from collections.abc import Mapping
from typing import NamedTuple, assert_never

from revl import ir
from revl.ir import Json
from revl.model.builtins import UNIT, Value, format_float, is_int64, parse_int

LARGEST_EXACT = 2**53 - 1
NON_FINITE = ("NaN", "Infinity", "-Infinity")
MAX_REPLY_BYTES = 2_000_000
MAX_OPAQUE_DEPTH = 100
MAX_MESSAGE_LENGTH = 2_000


class TypeMismatch(Exception):
    """A value is not of its type. The message says where, and holds no value."""

    def __init__(self, path: str, problem: str, known: tuple[str, ...] = ()) -> None:
        self.path = path.removeprefix(".")
        self.known = known
        """For an unknown field, the names that the record has."""
        super().__init__(f"`{self.path}` {problem}" if path else f"it {problem}")


def decode(type_: ir.Type, data: Json) -> Value:
    """Fields that the type does not have are ignored."""
    return _Walk(to_wire=False).convert(type_, data, "")


def encode(type_: ir.Type, value: Value) -> Json:
    return _Walk(to_wire=True).convert(type_, value, "")


def decode_reply(crossing: ir.Crossing, data: Json) -> Value:
    return UNIT if crossing.result == ir.UNIT else decode(crossing.result, data)


def decode_input(component: ir.Component, data: Json) -> Value:
    """Fills in defaults, and takes no unknown field at any depth."""
    if isinstance(data, dict):
        data = {
            field.name: encode(field.type, field.default.value)
            for field in component.config_fields
            if field.default
        } | data
    return _Walk(to_wire=False, strict=True).convert(component.config.type, data, "")


def is_over(limit: int, data: Json) -> bool:
    return len(json.dumps(data, separators=(",", ":"))) > limit


def cut_text(message: str) -> str:
    if len(message) <= MAX_MESSAGE_LENGTH:
        return message
    return f"{message[:MAX_MESSAGE_LENGTH]} <cut: {len(message)} characters>"


class _Walk(NamedTuple):
    to_wire: bool
    strict: bool = False

    def convert(self, type_: ir.Type, given: Value, path: str) -> Value:
        match type_:
            case ir.Scalar():
                if (scalar := self._scalar(type_, given)) is not None:
                    return scalar
                if type_ == ir.UNIT and given in (None, UNIT):
                    return None if self.to_wire else UNIT
            case ir.OptType():
                return None if given is None else self.convert(type_.item, given, path)
            case ir.ListType():
                if isinstance(given, list | tuple):
                    return [
                        self.convert(type_.item, item, f"{path}[{index}]")
                        for index, item in enumerate(given)
                    ]
            case ir.MapType():
                if isinstance(given, Mapping) and all(map(_is_text, given)):
                    return {
                        key: self.convert(type_.item, item, f"{path}[...]")
                        for key, item in given.items()
                    }
            case ir.RecordType():
                if isinstance(given, Mapping):
                    return self._record(dict(type_.fields), given, path)
            case ir.VariantType() | ir.ResultType():
                tag = given.get("tag") if isinstance(given, Mapping) else None
                for name, payload in type_.cases:
                    if name == tag:
                        value = {"value": payload} if payload else {}
                        return self._record({"tag": ir.STR, **value}, given, path)
                tags = " or ".join(name for name, _ in type_.cases)
                raise TypeMismatch(path, f"must be an object whose `tag` is {tags}")
            case ir.OpaqueType() | ir.UnmappedType():
                return _opaque(given, path)
            case _:
                assert_never(type_)
        raise TypeMismatch(path, f"is not of type {ir.type_name(type_)}")

    def _record(
        self, fields: dict[str, ir.Type], given: Mapping[str, Value], path: str
    ) -> Value:
        for name in given if self.strict else ():
            if name not in fields:
                raise TypeMismatch(
                    f"{path}.{name}", "is not a known field", tuple(fields)
                )
        for name, type_ in fields.items():
            if name not in given and not isinstance(type_, ir.OptType):
                raise TypeMismatch(f"{path}.{name}", "is missing")
        return {
            name: self.convert(type_, given.get(name), f"{path}.{name}")
            for name, type_ in fields.items()
        }

    def _scalar(self, type_: ir.Scalar, given: Value) -> Value:
        """None if it does not fit."""
        if isinstance(given, bool):
            return given if type_ == ir.BOOL else None
        if type_ == ir.INT:
            return self._int(given)
        if type_ == ir.FLOAT:
            return self._float(given)
        return given if type_ == ir.STR and _is_text(given) else None

    def _int(self, given: Value) -> int | str | None:
        match given:
            case str():
                number = parse_int(given)
            case int() if self.to_wire and is_int64(given):
                number = given
            case int() | float() if abs(given) <= LARGEST_EXACT and given % 1 == 0:
                number = int(given)
            case _:
                return None
        is_text = self.to_wire and number and abs(number) > LARGEST_EXACT
        return str(number) if is_text else number

    def _float(self, given: Value) -> float | str | None:
        match given:
            case float() if self.to_wire:
                number = given
            case int() | float() if abs(given) <= sys.float_info.max:
                number = float(given)
            case str() if given in NON_FINITE:
                number = float(given)
            case _:
                return None
        if not self.to_wire:
            return number
        # JavaScript's JSON has no negative zero.
        return (number or 0.0) if math.isfinite(number) else format_float(number)


def _opaque(given: Value, path: str) -> Json:
    try:
        copy = json.loads(json.dumps(given, allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        raise TypeMismatch(path, "is not JSON") from None
    level = [copy]
    for _ in range(MAX_OPAQUE_DEPTH + 1):
        holders = [each for each in level if isinstance(each, list | dict)]
        if not holders:
            return copy
        level = [v for h in holders for v in (h.values() if isinstance(h, dict) else h)]
    raise TypeMismatch(path, f"is nested more than {MAX_OPAQUE_DEPTH} levels deep")


def _is_text(given: object) -> bool:
    return isinstance(given, str) and (
        given.isascii() or not any("\ud800" <= c <= "\udfff" for c in given)
    )
