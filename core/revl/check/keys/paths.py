"""The conditions under which a step runs, and whether two steps can both run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from revl import ir
from revl.check.keys.values import ANY_INPUT, Value, Values

_MOST_FACTS = 16
"""Taken from one condition."""
_FARTHEST = 100
"""Two paths that differ in more facts than this are not compared."""
_ORDERINGS = {
    "<": (False, True),
    ">": (True, True),
    "<=": (True, False),
    ">=": (False, False),
}
"""Each as `<`: whether its operands swap, and whether that then holds."""


class Together(IntEnum):
    NEVER = 0
    MAYBE = 1
    """Their conditions share an input, so one may exclude the other."""
    SURELY = 2
    """Some input makes both run."""


class Fact(NamedTuple):
    """That `subject` is, or is not, a constant."""

    subject: Value
    constant: Value
    holds: bool


class Path(NamedTuple):
    """A fact, and the path that led to it."""

    fact: Fact
    before: Path | None
    length: int
    kept_by: int
    """The bits of the loops in which each iteration that goes on has this fact."""


def extended(path: Path | None, facts: Iterable[Fact], kept_by: int = 0) -> Path | None:
    for fact in facts:
        if not fact.subject.is_constant:
            path = Path(fact, path, _length(path) + 1, kept_by)
    return path


def are_possible(facts: Iterable[Fact]) -> bool:
    return all((s is c) == holds for s, c, holds in facts if s.is_constant)


def of_condition(values: Values, condition: Value, holds: bool) -> list[Fact]:
    facts: list[Fact] = []
    pending = [(condition, holds)]
    while pending:
        value, holds = pending.pop()
        has_room = len(facts) + len(pending) < _MOST_FACTS
        if value.operator == "Bool.!" and value.parts[0].operator != "Bool.!":
            pending.append((value.parts[0], not holds))
        elif value.operator == ("&&" if holds else "||") and has_room:
            pending += ((part, holds) for part in value.parts)
        else:
            facts.append(_fact(values, value, holds))
    return facts


def _fact(values: Values, value: Value, holds: bool) -> Fact:
    name = value.operator if isinstance(value.operator, str) else ""
    if name in ("==", "!="):
        holds = holds == (name == "==")
        for subject, other in (value.parts, value.parts[::-1]):
            if other.is_constant:
                return Fact(subject, other, holds)
            if other.operator == "case" and len(other.parts) == 1:
                return Fact(values.case(subject), values.case(other), holds)
        value = values.make("==", *value.parts)
    elif ordering := _ORDERINGS.get(name.partition(".")[2]):
        value = values.make("<", *value.parts[:: -1 if ordering[0] else 1])
        holds = holds == ordering[1]
    return Fact(value, values.constant(True), holds)


def of_arms(values: Values, step: ir.Switch, subject: Value) -> Iterator[list[Fact]]:
    def get_facts(pattern: ir.Pattern) -> Iterator[Fact]:
        value = subject
        for type_, case in pattern.get_tests(step.subject.type):
            if isinstance(type_, ir.OptType):
                yield Fact(value, values.constant(None), case == "None")
            else:
                yield Fact(values.case(value), values.constant(case), True)
            value = values.get_payload(value, type_, case)

    earlier: list[list[Fact]] = []
    for pattern, _ in step.arms:
        facts = list(get_facts(pattern))
        # An earlier arm that tested one thing more than this one has ruled that out.
        excluded = [each[-1] for each in earlier if each[:-1] == facts]
        yield facts + [fact._replace(holds=not fact.holds) for fact in excluded]
        if facts and len(earlier) < _MOST_FACTS:
            earlier.append(facts)


def since(path: Path | None, start: Path | None) -> Iterator[Path]:
    """The last facts of `path` that come after `start`, newest first."""
    for _ in range(_FARTHEST):
        if path is None or path.length <= _length(start):
            return
        yield path
        path = path.before


def together(one: Path | None, other: Path | None, constrained: int) -> Together:
    """`constrained` has the inputs that some `fail` has tied to each other."""
    ours: set[Fact] = set()
    theirs: set[Fact] = set()
    for _ in range(_FARTHEST):
        if one is other:
            break
        if one and one.length >= _length(other):
            ours.add(one.fact)
            one = one.before
        elif other:
            theirs.add(other.fact)
            other = other.before
    if _contradict(ours, theirs):
        return Together.NEVER
    left, right = _inputs(ours - theirs), _inputs(theirs - ours)
    is_tied = left & right or (left & constrained and right & constrained)
    is_unsure = is_tied or ANY_INPUT in (left, right) or one is not other
    return Together.MAYBE if is_unsure else Together.SURELY


def _contradict(ours: set[Fact], theirs: set[Fact]) -> bool:
    known = {subject: constant for subject, constant, holds in ours if holds}
    return any(
        Fact(subject, constant, not holds) in ours
        or (holds and known.get(subject, constant) is not constant)
        for subject, constant, holds in theirs
    )


def _inputs(facts: set[Fact]) -> int:
    inputs = 0
    for fact in facts:
        # One with no input is fixed, and may be fixed as false.
        inputs |= fact.subject.inputs or ANY_INPUT
    return inputs


def _length(path: Path | None) -> int:
    return path.length if path else 0
