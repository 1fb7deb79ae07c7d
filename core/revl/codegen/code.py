"""A piece of code that knows how tightly it binds."""

from __future__ import annotations

from collections.abc import Callable

from revl.codegen.printer import Doc, Group
from revl.durations import format_duration

ATOM = 100
"""Binds more tightly than any operator. Each language numbers its own below this."""

_UNITS = {
    "d": "days",
    "h": "hours",
    "m": "minutes",
    "s": "seconds",
    "ms": "milliseconds",
}


class Code(Group):
    """In an f-string it gives its text on one line."""

    __slots__ = ("binds",)

    def __init__(self, *parts: Doc | str, binds: int = ATOM) -> None:
        self.binds, self.hug = binds, None
        # Most pieces have one part, and there are many of them.
        if len(parts) != 1:
            Doc.__init__(self, *parts)
        elif isinstance(only := parts[0], str):
            self.parts, self.flat, self.head, self.must_break = parts, only, None, False
        else:
            self.parts, self.flat = parts, only.flat
            self.head, self.must_break = only.head, only.must_break

    def within(self, binds: int) -> Code:
        """In parentheses, unless it holds together at least that tightly."""
        return self if self.binds >= binds else Code("(", self, ")")


Piece = Code | str

Spelling = Callable[..., Code]
"""Gives a builtin's code from that of its arguments."""


def in_units(milliseconds: int) -> tuple[str, str]:
    """A duration as an amount and a unit, such as `("30", "seconds")`."""
    text = format_duration(milliseconds)
    amount = text.rstrip("dhms")
    return amount, _UNITS[text.removeprefix(amount)]
