"""The room that an engine has for one run. This one has no limits."""

import asyncio
import math
from dataclasses import dataclass, field
from typing import Any

from .calls import Call


@dataclass
class Reserve:
    """What an abort would still add to the run's record."""

    calls: int = 0
    call_bytes: int = 0
    report_bytes: int = 0

    def add(self, other: "Reserve", sign: int = 1) -> None:
        self.calls += sign * other.calls
        self.call_bytes += sign * other.call_bytes
        self.report_bytes += sign * other.report_bytes


@dataclass(eq=False)
class Slot:
    """One pending call's share of the room."""

    call: Call[Any]
    is_granted: bool = False
    decided: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when it is granted, or released before that."""


class Room:
    def __init__(self) -> None:
        self.reserve = Reserve()
        self.open_timers = 0

    def request(self, call: Call[Any], *, is_urgent: bool = False) -> Slot:
        """Slots are granted in order of arrival, as calls may be pending together."""
        slot = Slot(call, is_granted=True)
        slot.decided.set()
        return slot

    def release(self, slot: Slot) -> None:
        """Give back a slot, or stop waiting for it."""

    def abandon(self) -> None:
        """The slots asked for so far may never come back, so none waits for them."""

    def has_room(self, more_calls: int = 0) -> bool:
        """Whether there is room for what is pending, and then for a whole drain."""
        return True

    def admits_inverse(self, call: Call[Any]) -> bool:
        """Whether there is room for `call`, which has its slot, and for the report."""
        return True

    def report_bytes(self) -> float:
        """How large a report may be."""
        return math.inf
