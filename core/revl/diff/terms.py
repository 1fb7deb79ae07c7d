"""Terms: what a piece of a saga means, without its names, layout or lines.

Equal terms get the same number, so comparing two costs nothing however much code
stands behind them.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import assert_never

import attrs

from revl import ir
from revl.ir import Span, Type


@attrs.frozen(eq=False, repr=False)
class Term:
    number: int
    head: Hashable
    parts: tuple[Term, ...]
    span: Span | None


NOTHING = Term(0, None, (), None)


class Terms:
    """Numbers the terms of both sides of one comparison."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._shapes: dict[int, tuple[Type, Term]] = {}
        self._origins: dict[tuple[Term, Term], tuple[Span, Span] | None] = {}

    def of(self, head: Hashable, *parts: Term, span: Span | None = None) -> Term:
        key = (head, *(part.number for part in parts))
        number = self._numbers.setdefault(key, len(self._numbers) + 1)
        return Term(number, head, parts, span)

    def shape(self, type_: Type | None) -> Term:
        """A type as the wire sees it, where its name and order do not show."""
        if type_ is None:
            return NOTHING
        # By identity, since comparing types that share parts can take exponential time.
        if id(type_) not in self._shapes:
            self._shapes[id(type_)] = type_, self._shape(type_)
        return self._shapes[id(type_)][1]

    def _shape(self, type_: Type) -> Term:
        named: dict[str, Type | None]
        match type_:
            case ir.Scalar() | ir.OpaqueType() | ir.UnmappedType():
                return self.of(type_.construct)
            case ir.ListType() | ir.MapType() | ir.OptType():
                return self.of(type_.construct, self.shape(type_.item))
            case ir.RecordType():
                kind, named = ir.Construct.RECORD, dict(type_.fields)
            case ir.ResultType() | ir.VariantType():
                kind, named = ir.Construct.VARIANT, dict(type_.cases)
            case _:
                assert_never(type_)
        members = (self.of(name, self.shape(named[name])) for name in sorted(named))
        return self.of(kind, *members)

    def origin(self, old: Term, new: Term) -> tuple[Span, Span] | None:
        """Where the source of two unequal terms first reads differently."""
        trail = []
        pair: tuple[Term, Term] | None = old, new
        found = None
        while pair and not found:
            if pair in self._origins:
                found = self._origins[pair]
                break
            trail.append(pair)
            before, after = pair[0].span, pair[1].span
            if before and after and before.text != after.text:
                found = before, after
            pair = _first_unequal_parts(*pair)
        self._origins.update(dict.fromkeys(trail, found))
        return found


def _first_unequal_parts(old: Term, new: Term) -> tuple[Term, Term] | None:
    pairs = zip(old.parts, new.parts, strict=False) if old.head == new.head else ()
    return next(((a, b) for a, b in pairs if a.number != b.number), None)
