"""Types. They are finite trees, with aliases resolved, and compare by structure."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple, assert_never
from weakref import WeakValueDictionary

import attrs

from revl.ir.constructs import Construct


@attrs.frozen(cache_hash=True)
class Scalar:
    construct: Construct


INT = Scalar(Construct.INT)
FLOAT = Scalar(Construct.FLOAT)
STR = Scalar(Construct.STR)
BOOL = Scalar(Construct.BOOL)
UNIT = Scalar(Construct.UNIT)

INT_MIN, INT_MAX = -(2**63), 2**63 - 1


@attrs.frozen(cache_hash=True)
class ListType:
    construct: ClassVar = Construct.LIST
    item: Type


@attrs.frozen(cache_hash=True)
class MapType:
    """Its keys are `Str`."""

    construct: ClassVar = Construct.MAP
    item: Type


@attrs.frozen(cache_hash=True)
class OptType:
    """`item` is never an `OptType`, so `Some(x)` may be represented as `x`."""

    construct: ClassVar = Construct.OPT
    item: Type


class Case(NamedTuple):
    name: str
    payload: Type | None


@attrs.frozen(cache_hash=True)
class ResultType:
    construct: ClassVar = Construct.RESULT
    ok: Type
    err: Type

    @property
    def cases(self) -> tuple[Case, ...]:
        return Case("Ok", self.ok), Case("Err", self.err)


class Member(NamedTuple):
    name: str
    type: Type


_SHAPES = WeakValueDictionary[frozenset[Member], frozenset[Member]]()


@attrs.frozen(eq=False)
class RecordType:
    """Structural: neither its name nor the order of its fields matters."""

    construct: ClassVar = Construct.RECORD
    fields: tuple[Member, ...]
    name: str | None = None

    @cached_property
    def field_types(self) -> dict[str, Type]:
        return dict(self.fields)

    @cached_property
    def _shape(self) -> frozenset[Member]:
        """One object for all equal records, so that comparing them takes no time."""
        return _SHAPES.setdefault(frozenset(self.fields), frozenset(self.fields))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RecordType) and (
            self._shape is other._shape or self._shape == other._shape
        )

    def __hash__(self) -> int:
        return hash(self._shape)


@attrs.frozen(cache_hash=True)
class VariantType:
    construct: ClassVar = Construct.VARIANT
    name: str
    cases: tuple[Case, ...]

    @cached_property
    def payloads(self) -> dict[str, Type | None]:
        return dict(self.cases)


@attrs.frozen(cache_hash=True)
class OpaqueType:
    """An undeclared name: any JSON, passed through."""

    construct: ClassVar = Construct.OPAQUE
    name: str


@attrs.frozen(cache_hash=True)
class UnmappedType:
    """A type that no target can map, such as `Bytes`. No plugin is given one."""

    construct: str
    why: tuple[str, ...] = ()
    help: str | None = None


Type = (
    Scalar
    | ListType
    | MapType
    | OptType
    | ResultType
    | RecordType
    | VariantType
    | OpaqueType
    | UnmappedType
)


def inner_types(type_: Type) -> tuple[Type, ...]:
    match type_:
        case Scalar() | OpaqueType() | UnmappedType():
            return ()
        case ListType() | MapType() | OptType():
            return (type_.item,)
        case RecordType():
            return tuple(field.type for field in type_.fields)
        case ResultType() | VariantType():
            return tuple(case.payload for case in type_.cases if case.payload)
        case _:
            assert_never(type_)


def get_cases(type_: Type | None) -> dict[str, Type | None]:
    """The type of each case's payload. Empty for a type with no cases."""
    if isinstance(type_, OptType):
        return {"Some": type_.item, "None": None}
    if isinstance(type_, VariantType):
        return type_.payloads
    return dict(type_.cases) if isinstance(type_, ResultType) else {}


def walk_type(type_: Type, seen: set[Type] | None = None) -> Iterator[Type]:
    """Each distinct type in `type_` that is not yet in `seen`, innermost first."""
    seen = set() if seen is None else seen
    if type_ not in seen:
        seen.add(type_)
        for inner in inner_types(type_):
            yield from walk_type(inner, seen)
        yield type_


def type_name(type_: Type, records: int = 3) -> str:
    """The type as an author would write it, to a few levels of unnamed records."""
    match type_:
        case Scalar() | UnmappedType():
            return str(type_.construct)
        case ListType() | OptType():
            return f"{type_.construct}[{type_name(type_.item, records)}]"
        case MapType():
            return f"Map[Str, {type_name(type_.item, records)}]"
        case ResultType():
            ok, err = (type_name(part, records) for part in inner_types(type_))
            return f"Result[{ok}, {err}]"
        case RecordType():
            if type_.name or not records:
                return type_.name or "{ … }"
            fields = (
                f"{n}: {type_name(part, records - 1)}" for n, part in type_.fields
            )
            return f"{{ {', '.join(fields)} }}"
        case VariantType() | OpaqueType():
            return type_.name
        case _:
            assert_never(type_)
