"""Counting the work of pure code, at the places that `ir.work_of` gives."""

from typing import assert_never
from weakref import WeakKeyDictionary

from revl import ir
from revl.model.builtins import Fault, Value

_WORK = WeakKeyDictionary[ir.Component, ir.Work]()


class Exhausted(Fault):
    """The run's pure code has done all the work that it may."""


class Meter:
    """One run's total."""

    def __init__(self, component: ir.Component) -> None:
        if component not in _WORK:
            sagas = component, *component.callees
            _WORK[component] = ir.work_of(*sagas, *component.functions)
        self.work = _WORK[component]
        self.left = ir.WORK_LIMIT
        self._has_reserve = True

    def spend(self, units: int) -> None:
        self.left -= units
        if units and self.left < 0:
            if self._has_reserve:
                self.left, self._has_reserve = ir.WORK_RESERVE, False
            raise Exhausted(f"pure code did more than {ir.WORK_LIMIT:,} units of work")

    def charge(self, measure: ir.Measure, value: Value) -> None:
        match measure:
            case ir.Measure.TEXT:
                self._by_length(value, per_unit=128 if value.isascii() else 32)
            case ir.Measure.COPIED:
                self._by_length(value, per_unit=8)
            case ir.Measure.ITEMS:
                self._by_length(value, per_unit=1)
            case ir.Measure.DEEP:
                self.spend(8)
                self._inside(value)
            case _:
                assert_never(measure)

    def _by_length(self, value: Value, per_unit: int) -> None:
        is_too_long = len(value) > ir.LONGEST_VALUE
        self.spend(ir.WORK_LIMIT + 1 if is_too_long else len(value) // per_unit)

    def _inside(self, value: Value) -> None:
        if isinstance(value, str):
            self.charge(ir.Measure.TEXT, value)
        elif isinstance(value, list | dict):
            self.spend(8 * len(value))
            for inner in value.values() if isinstance(value, dict) else value:
                self._inside(inner)
