"""The wire format: typed values to JSON and back, checked in both directions."""

import dataclasses
import json
import math
import re
import sys
from collections.abc import Callable, Container, Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from numbers import Integral, Rational
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import UUID

from .pure import INT_MAX, INT_MIN, Unit, float_text, to_int

T = TypeVar("T")
Json = Any

MAX_SAFE_INTEGER = 2**53 - 1
MAX_PAYLOAD_BYTES = 2_000_000
"""Temporal takes 2 MiB. The rest is for a codec, or a report around the value."""
MAX_OPAQUE_DEPTH = 100
"""Far short of where Python's JSON gives up, which in a drain would hang the run."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_IP_TYPES = (IPv4Address, IPv4Network, IPv6Address, IPv6Network)
_TEXT_TYPES = (UUID, Decimal, PurePath, *_IP_TYPES)
"""`str` of each is exact."""

_COMPACT = json.JSONEncoder(separators=(",", ":"))


def size_of(value: Json) -> int:
    return len(_COMPACT.encode(value))


def plain(value: Any, wanted: Container[str] = ()) -> Any:
    """A host's object as what it stands for, one level deep, or else the value itself.

    A dataclass, a named tuple, a database row, or an attrs or pydantic model gives a
    dict of its fields. An enum gives its value, a date or time its ISO 8601 text, and a
    `Decimal` or UUID its text. A class cannot have a field named `from`, so `from_`
    stands for it if that is `wanted`.
    """
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, _TEXT_TYPES):
        return str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    kind = type(value)
    if isinstance(value, SimpleNamespace):
        names = list(vars(value))
    elif dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
    elif hasattr(kind, "__attrs_attrs__"):
        names = [field.name for field in kind.__attrs_attrs__]
    elif hasattr(kind, "model_computed_fields"):  # pydantic 2
        names = [*kind.model_fields, *kind.model_computed_fields]
    else:  # pydantic 1, or a named tuple
        names = list(getattr(kind, "__fields__", None) or getattr(value, "_fields", ()))
    fields = {}
    for name in names:
        stem = name.removesuffix("_")
        is_renamed = stem in wanted and name not in wanted and stem not in names
        fields[stem if is_renamed else name] = getattr(value, name, None)
    if names:
        return fields
    is_row = callable(getattr(kind, "keys", None)) and hasattr(kind, "__getitem__")
    return dict(value) if is_row else value


def convert_number(value: Any, *, to_float: bool = False) -> Any:
    """The `int` or `float` that prints as the same number, or else the value itself."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, bool) or not isinstance(value, Decimal | Rational):
        return value
    if isinstance(value, Integral):
        return int(value)
    exact: Any = value
    try:
        if not to_float and INT_MIN <= exact <= INT_MAX and exact == int(exact):
            return int(exact)
        number = float(exact)
        return number if Decimal(repr(number)) == value else value
    except ArithmeticError:  # It is NaN, or too large.
        return value


def is_list(value: object) -> bool:
    is_text = isinstance(value, str | bytes | bytearray | memoryview)
    return isinstance(value, Sequence) and not is_text


class TypeMismatch(Exception):
    """A value is not of its type. The message says where, and never holds the value."""

    def __init__(self, problem: str, path: str = "") -> None:
        super().__init__(f"`{path.lstrip('.')}` {problem}" if path else f"it {problem}")
        self.problem, self.path = problem, path


class Mode(NamedTuple):
    encoding: bool
    strict: bool
    """A field that the type does not have is a mismatch."""
    omit_absent: bool = False
    """Leave out each absent field, which an older worker would refuse as unknown."""


class Codec(Generic[T]):
    def __init__(
        self,
        convert: Callable[[Any, Mode], Any],
        *,
        is_small: bool = False,
        is_ignored: bool = False,
    ) -> None:
        self.convert = convert
        self.is_ignored = is_ignored
        self.is_small = is_small
        """No value of this type takes more than a few bytes."""

    def encode(
        self, value: T, *, strict: bool = False, omit_absent: bool = False
    ) -> Json:
        return self.convert(value, Mode(True, strict, omit_absent))

    def decode(self, value: Json, *, strict: bool = False) -> T:
        decoded: T = self.convert(value, Mode(False, strict))
        return decoded

    def inside(self, path: str, value: Any, mode: Mode) -> Any:
        try:
            return self.convert(value, mode)
        except TypeMismatch as mismatch:
            raise TypeMismatch(mismatch.problem, path + mismatch.path) from None


def _int(value: Any, mode: Mode) -> int | str:
    number = None
    if type(value) is not int:
        value = convert_number(value)
    if isinstance(value, str):
        number = to_int(value)
    elif _is_number(value) and value % 1 == 0:
        exact = mode.encoding and isinstance(value, int)
        if INT_MIN <= value <= INT_MAX if exact else abs(value) <= MAX_SAFE_INTEGER:
            number = int(value)
    if number is None:
        raise TypeMismatch("is not an Int (past 2^53-1 it travels as a decimal string)")
    as_text = mode.encoding and abs(number) > MAX_SAFE_INTEGER
    return str(number) if as_text else number


def _float(value: Any, mode: Mode) -> float | str:
    if type(value) is not float:
        value = convert_number(value, to_float=True)
    is_named = value in ("NaN", "Infinity", "-Infinity")
    is_own = mode.encoding and isinstance(value, float)
    if not (
        is_named or is_own or (_is_number(value) and abs(value) <= sys.float_info.max)
    ):
        raise TypeMismatch("is not a Float")
    number = float(value)
    if not mode.encoding:
        return number
    # Adding zero turns -0.0 into 0.0, which is all that JavaScript's JSON can send.
    return number + 0.0 if math.isfinite(number) else float_text(number)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _str(value: Any, _: Mode) -> str:
    if type(value) is not str:
        value = plain(value)
    if not isinstance(value, str) or (not value.isascii() and _SURROGATE.search(value)):
        raise TypeMismatch("is not a Str")
    return value


def _bool(value: Any, _: Mode) -> bool:
    if not isinstance(value, bool):
        raise TypeMismatch("is not a Bool")
    return value


def _unit(value: Any, mode: Mode) -> Unit | None:
    if value is not None and value != ():
        raise TypeMismatch("is not null")
    return None if mode.encoding else ()


def _opaque(value: Any, _: Mode) -> Json:
    try:
        copy = json.loads(json.dumps(value, allow_nan=False, default=plain))
    except (TypeError, ValueError, RecursionError):
        raise TypeMismatch("is not JSON") from None
    level = [copy]
    for _depth in range(MAX_OPAQUE_DEPTH + 1):
        holders = [each for each in level if isinstance(each, list | dict)]
        if not holders:
            return copy
        level = [v for h in holders for v in (h.values() if isinstance(h, dict) else h)]
    raise TypeMismatch(f"is nested more than {MAX_OPAQUE_DEPTH} levels deep")


INT: Codec[int] = Codec(_int, is_small=True)
FLOAT: Codec[float] = Codec(_float, is_small=True)
STR: Codec[str] = Codec(_str)
BOOL: Codec[bool] = Codec(_bool, is_small=True)
UNIT: Codec[Unit] = Codec(_unit, is_small=True)
OPAQUE: Codec[Json] = Codec(_opaque)
IGNORED: Codec[Unit] = Codec(
    lambda _, mode: _unit(None, mode), is_small=True, is_ignored=True
)
"""A reply that is declared `Unit`."""


class Opt(Codec[T | None]):
    def __init__(self, item: Codec[T]) -> None:
        def convert(value: Any, mode: Mode) -> Any:
            return None if value is None else item.convert(value, mode)

        super().__init__(convert, is_small=item.is_small)


def list_of(item: Codec[T]) -> Codec[list[T]]:
    def convert(value: Any, mode: Mode) -> list[Any]:
        if type(value) is not list and not is_list(value):
            raise TypeMismatch("is not a list")
        return [item.inside(f"[{at}]", each, mode) for at, each in enumerate(value)]

    return Codec(convert)


def map_of(item: Codec[T]) -> Codec[dict[str, T]]:
    def convert(value: Any, mode: Mode) -> dict[str, Any]:
        return {
            STR.inside("[key]", key, mode): item.inside("[...]", each, mode)
            for key, each in _object(value).items()
        }

    return Codec(convert)


def record(
    fields: Mapping[str, Codec[Any]], defaults: Mapping[str, Json] | None = None
) -> Codec[Any]:
    omitted = {name: None for name, codec in fields.items() if isinstance(codec, Opt)}
    omitted.update(defaults or {})

    def is_absent(name: str, present: Mapping[str, Any]) -> bool:
        is_null = present.get(name) is None and omitted.get(name, False) is None
        return is_null or name not in present

    def convert(value: Any, mode: Mode) -> dict[str, Any]:
        present = _fields(value, fields)
        given = {**omitted, **present}
        if mode.strict and (unknown := given.keys() - fields.keys()):
            shown = _SURROGATE.sub("?", min(map(str, unknown))[:100])
            raise TypeMismatch("is not a known field", f".{shown}")
        for name in fields:
            if name not in given:
                raise TypeMismatch("is missing", f".{name}")
        return {
            name: codec.inside(f".{name}", given[name], mode)
            for name, codec in fields.items()
            if not (mode.omit_absent and is_absent(name, present))
        }

    return Codec(convert, is_small=all(codec.is_small for codec in fields.values()))


def variant(cases: Mapping[str, Codec[Any] | None]) -> Codec[Any]:
    by_tag = {
        tag: record({"tag": STR, "value": codec} if codec else {"tag": STR})
        for tag, codec in cases.items()
    }

    def convert(value: Any, mode: Mode) -> Any:
        tag = plain(_fields(value).get("tag"))
        if not isinstance(tag, str) or tag not in by_tag:
            raise TypeMismatch(f"is not one of {', '.join(cases)}", ".tag")
        return by_tag[tag].convert(value, mode)

    return Codec(convert, is_small=all(c is None or c.is_small for c in cases.values()))


def _fields(value: object, wanted: Container[str] = ()) -> Mapping[Any, Any]:
    return value if isinstance(value, Mapping) else _object(plain(value, wanted))


def _object(value: object) -> Mapping[Any, Any]:
    if not isinstance(value, Mapping):
        raise TypeMismatch("is not an object")
    return value


def only_argument(args: Sequence[Json]) -> Json:
    if len(args) != 1:
        raise TypeMismatch("is not one argument")
    return args[0]
