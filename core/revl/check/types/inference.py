"""Fits values to types, and learns from use the types of `[]`, `None` and `Ok(…)`.

A body that holds such a value is checked to learn, and then once more to build.
"""

from collections.abc import Iterator
from typing import cast

import attrs

from revl import ir, limits
from revl.check.refusals import refused_value
from revl.check.types.resolution import optional
from revl.ir.node import evolved
from revl.source import Span

UNCONSTRAINED = ir.STR
"""For a type that no use settles. No value of it can exist, so any choice would do."""

_DERIVED = -1


@attrs.frozen(cache_hash=True)
class Open(ir.UnmappedType):
    """A type that is still to be learnt."""

    origin: tuple[Span, int] | None = None


class Inference:
    def __init__(self, repeats: limits.Repeats) -> None:
        self._repeats = repeats
        self.is_learning = True
        self.has_open_types = False
        self._has_guessed = self._has_learnt = False
        self._learnt: dict[Open, ir.Type] = {}
        self._closed: set[ir.Type] = set()

    def fresh(self, span: Span, index: int = 0) -> ir.Type:
        self.has_open_types = True
        return self.resolve(Open("_", origin=(span, index)))

    def derived(self, unknown: ir.UnmappedType, span: Span) -> ir.Type:
        """The type of a part of an unknown value, or of an operation on one."""
        if not isinstance(unknown, Open):
            return unknown
        self._has_guessed = True
        return self.fresh(span, _DERIVED)

    def needs_another_pass(self) -> bool:
        """Whether this pass used a value whose type it may have learnt only later."""
        needed = self._has_guessed and self._has_learnt
        self._has_guessed = self._has_learnt = False
        return needed

    def resolve(self, type_: ir.Type) -> ir.Type:
        """`type_` with all that has been learnt filled in."""
        if not self.has_open_types or type_ in self._closed:
            return type_
        return self._filled(type_, {}, 0)

    def _filled(
        self, type_: ir.Type, done: dict[ir.Type, ir.Type], depth: int
    ) -> ir.Type:
        if type_ in self._closed or type_ in done:
            return done.get(type_, type_)
        if isinstance(type_, Open):
            learnt = self._follow(type_)
            if isinstance(learnt, Open):
                return learnt if self.is_learning else UNCONSTRAINED
            if depth > limits.TYPE_DEPTH:
                raise limits.type_too_large(type_.origin and type_.origin[0])
            return self._filled(learnt, done, depth)
        parts = ir.inner_types(type_)
        filled = [self._filled(part, done, depth + 1) for part in parts]
        if self._closed.issuperset(parts):
            self._closed.add(type_)
            return type_
        done[type_] = _with_parts(type_, filled)
        return done[type_]

    def _follow(self, unknown: Open) -> ir.Type:
        """What it stands for, through other open types. The next look is direct."""
        passed, found = [], cast(ir.Type, unknown)
        while isinstance(found, Open) and found in self._learnt:
            passed.append(found)
            found = self._learnt[found]
        self._learnt.update(dict.fromkeys(passed, found))
        return found

    def unify(self, left: ir.Type, right: ir.Type) -> bool:
        """Whether they can be the same type. An unmapped one can be any."""
        left, right = self.resolve(left), self.resolve(right)
        if left == right:
            return True
        for unknown, other in ((left, right), (right, left)):
            if isinstance(unknown, Open):
                if unknown in ir.walk_type(other):
                    return False
                self._learnt[unknown], self._has_learnt = other, True
                return True
        if isinstance(left, ir.UnmappedType) or isinstance(right, ir.UnmappedType):
            return True
        pairs = _paired_parts(left, right)
        return bool(pairs) and all(self.unify(*pair) for pair in pairs)

    def join(self, left: ir.Type, right: ir.Type) -> ir.Type:
        """The type that both could convert to, or `left` if there is none."""
        left, right = self.resolve(left), self.resolve(right)
        if left == right or isinstance(right, ir.UnmappedType):
            return left
        if isinstance(left, ir.UnmappedType):
            return right
        if (left, right) == (ir.INT, ir.FLOAT):
            return ir.FLOAT
        if isinstance(left, ir.OptType) or isinstance(right, ir.OptType):
            return optional(self.join(unwrapped(left), unwrapped(right)))
        joined = [self.join(*pair) for pair in _paired_parts(left, right)]
        if not joined or joined == list(ir.inner_types(left)):
            return left
        return _with_parts(left, joined)

    def convert(self, value: ir.Expression, wanted: ir.Type) -> ir.Expression | None:
        """`value` as a `wanted`, with each implied conversion spelled out."""
        found, wanted = self.resolve(value.type), self.resolve(wanted)
        if found == wanted:
            return value
        if (found, wanted) == (ir.INT, ir.FLOAT):
            return widened(value)
        if isinstance(wanted, ir.OptType) and not isinstance(
            found, ir.OptType | ir.UnmappedType
        ):
            inner = self.convert(value, wanted.item)
            return inner and ir.Some(span=value.span, type=wanted, value=inner)
        if rebuilt := self._rebuilt(value, found, wanted):
            return rebuilt
        if not self.unify(found, wanted):
            return None
        unmapped = next(_unmapped_parts(found, wanted), None)
        return (
            refused_value(unmapped.construct, value.span, wanted) if unmapped else value
        )

    def _rebuilt(
        self, value: ir.Expression, found: ir.Type, wanted: ir.Type
    ) -> ir.Expression | None:
        """A literal converts part by part, and so does a record with a name."""
        if not _paired_parts(found, wanted):
            return None
        match value, wanted:
            case ir.ListOf(), ir.ListType() if value.items:
                items = [self.convert(item, wanted.item) for item in value.items]
                if all(items):
                    return evolved(value, type=wanted, items=tuple(filter(None, items)))
            case ir.Some(), ir.OptType():
                inner = self.convert(value.value, wanted.item)
                return inner and evolved(value, type=wanted, value=inner)
            case _, ir.RecordType() if fields := _fields_of(value, found):
                if not isinstance(value, ir.RecordOf):
                    self._repeats.add(len(fields), value.span)
                types = wanted.field_types
                converted = [
                    (n, c) for n, v in fields if (c := self.convert(v, types[n]))
                ]
                if len(converted) == len(fields):
                    return ir.RecordOf(
                        span=value.span, type=wanted, fields=tuple(converted)
                    )
        return None


def unwrapped(type_: ir.Type) -> ir.Type:
    return type_.item if isinstance(type_, ir.OptType) else type_


def widened(value: ir.Expression) -> ir.Expression:
    if isinstance(value, ir.Literal) and isinstance(value.value, int):
        return ir.Literal(span=value.span, type=ir.FLOAT, value=float(value.value))
    widen = ir.BUILTINS["Int.widen"]
    return ir.Apply(span=value.span, type=ir.FLOAT, builtin=widen, args=(value,))


def is_path(value: ir.Expression) -> bool:
    while isinstance(value, ir.Field):
        value = value.target
    return isinstance(value, ir.Name)


def _fields_of(value: ir.Expression, found: ir.Type) -> list[tuple[str, ir.Expression]]:
    if isinstance(value, ir.RecordOf) and not value.base:
        return list(value.fields)
    if is_path(value) and isinstance(found, ir.RecordType):
        return [
            (name, ir.Field(span=value.span, type=type_, target=value, name=name))
            for name, type_ in found.fields
        ]
    return []


def _with_parts(type_: ir.Type, parts: list[ir.Type]) -> ir.Type:
    match type_:
        case ir.RecordType():
            return ir.RecordType(tuple(map(ir.Member, type_.field_types, parts)))
        case ir.OptType():
            return optional(*parts)
        case ir.ListType() | ir.MapType() | ir.ResultType():
            return type(type_)(*parts)
    return type_


def _paired_parts(left: ir.Type, right: ir.Type) -> list[tuple[ir.Type, ir.Type]]:
    """The parts that must agree, if the two have the same outer shape."""
    if isinstance(left, ir.RecordType) and isinstance(right, ir.RecordType):
        theirs = dict(right.fields)
        if theirs.keys() == dict(left.fields).keys():
            return [(type_, theirs[name]) for name, type_ in left.fields]
    elif type(left) is type(right) and not isinstance(left, ir.VariantType):
        return list(zip(ir.inner_types(left), ir.inner_types(right), strict=True))
    return []


def _unmapped_parts(*types: ir.Type) -> Iterator[ir.UnmappedType]:
    for type_ in types:
        for part in ir.walk_type(type_):
            if type(part) is ir.UnmappedType:
                yield part
