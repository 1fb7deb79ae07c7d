"""A stretch of a saga, reduced to what a replay or a host could notice of it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import attrs

from revl.diff.terms import NOTHING, Term
from revl.diff.verdicts import Verdict
from revl.ir import Span


class Aspect(NamedTuple):
    """One way in which two events of the same kind can differ."""

    verdict: Verdict
    message: str
    """`{}` stands for the event."""


_OTHER_PATH = "so a run may take a path other than the one it recorded"
_IF_CALLED = "; a run that has already drained past it fails replay"
IF_FAILED = "; a run in which it has already failed may fail replay"

CONDITION = Aspect(Verdict.BREAKS, "what decides {} changed, " + _OTHER_PATH)
ITEMS = Aspect(Verdict.BREAKS, "what {} goes over changed, " + _OTHER_PATH)
STATE = Aspect(Verdict.BREAKS, "a `var` is updated differently in {}, " + _OTHER_PATH)
LIMIT = Aspect(Verdict.BREAKS, "the limit of {} changed, so calls start at other times")
TIMER = Aspect(Verdict.BREAKS, "{} gained or lost its timer")
TIMES = Aspect(
    Verdict.BREAKS,
    "the time of {} is computed differently, and a time of zero has no timer",
)
PAYLOAD = Aspect(Verdict.BREAKS, "{} would accept other signals, " + _OTHER_PATH)
FAULTS = Aspect(Verdict.BREAKS, "code before {} faults on other values, " + _OTHER_PATH)
OVERFLOWS = Aspect(Verdict.SILENT, "arithmetic before {} overflows on other values")
ARGUMENTS = Aspect(Verdict.SILENT, "the arguments of {} changed")
INVERSE = Aspect(Verdict.SILENT, "the inverse of {} changed" + _IF_CALLED)
INVERSE_ARGUMENTS = Aspect(Verdict.SILENT, "the inverse of {} gets other arguments")
LOOKUP = Aspect(Verdict.SILENT, "the lookup of {} changed" + IF_FAILED)
REPORTING = Aspect(Verdict.SILENT, "{} gained or lost its `none`" + _IF_CALLED)
DURATION = Aspect(Verdict.SILENT, "{} waits for a different time")
FIELDS = Aspect(Verdict.SILENT, "{} shows its approver something else")
MESSAGE = Aspect(Verdict.SILENT, "the message of {} changed")
RESULT = Aspect(Verdict.SILENT, "the result at {} changed")


class Event(NamedTuple):
    """A call, a wait, or a place where control turns."""

    key: Hashable
    """Two sagas can share histories only if they have the same keys, in order."""
    name: str
    span: Span
    aspects: Mapping[Aspect, Term]
    closes: bool = False
    """It only marks where an arm, a branch or a loop ends."""


class Faults(NamedTuple):
    """The operations that can fault, in the order that they run."""

    all: Term = NOTHING
    likely: Term = NOTHING
    """Without those that can only overflow, which recorded values rarely do."""


@attrs.define
class Path:
    store: Term = NOTHING
    """Every assignment and jump so far."""
    faults: Faults = attrs.Factory(Faults)
    """Since the last event."""
    events: list[Event] = attrs.Factory(list)
    value: Term = NOTHING
