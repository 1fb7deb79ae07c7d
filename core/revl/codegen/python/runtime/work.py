"""Counting the work of pure code, so that a run stops before its worker gives up.

A unit is about one operation. Each function but `spend` charges for a value by its
size, and gives it back.
"""

from collections.abc import Callable, Sized
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
S = TypeVar("S", bound=Sized)

LIMIT = 10_000_000
RESERVE = 1_000_000
"""What is left after the limit, for the arguments of steps that are in flight."""
LONGEST = 2**24
"""A longer text or list uses up the limit at once, before it can use up memory."""


class Exhausted(Exception):
    """The run's pure code has done all the work that it may."""


class _Budget:
    def __init__(self, left: float, is_enforced: Callable[[], bool] | None) -> None:
        self.left = left
        self._is_enforced = is_enforced

    def run_out(self) -> None:
        if ask := self._is_enforced:
            self._is_enforced = None
            if not ask():
                self.left = float("inf")
                return
            self.left = RESERVE
        raise Exhausted(f"pure code did more than {LIMIT:,} units of work")


_UNLIMITED = _Budget(float("inf"), None)
# Runs share this module, and each has its own tasks, which inherit the variable.
_BUDGET = ContextVar("budget", default=_UNLIMITED)


def start(is_enforced: Callable[[], bool]) -> None:
    """Begin counting. `is_enforced` is asked once, when the limit is reached."""
    _BUDGET.set(_Budget(LIMIT, is_enforced))


def spend(units: int) -> None:
    budget = _BUDGET.get()
    budget.left -= units
    if budget.left < 0 and units:
        budget.run_out()


def text(value: str) -> str:
    if len(value) >= 32:
        spend(_units(len(value), 128 if value.isascii() else 32))
    return value


def copied(value: S) -> S:
    spend(_units(len(value), 8))
    return value


def items(value: S) -> S:
    spend(_units(len(value), 1))
    return value


def deep(value: T) -> T:
    spend(8)
    _spend_inside(value)
    return value


def _spend_inside(value: object) -> None:
    if isinstance(value, str):
        text(value)
    elif isinstance(value, list | dict):
        spend(8 * len(value))
        for inner in value.values() if isinstance(value, dict) else value:
            _spend_inside(inner)


def _units(size: int, per_unit: int) -> int:
    return size // per_unit if size <= LONGEST else LIMIT + 1
