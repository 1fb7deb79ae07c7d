"""What each operation in `ir.BUILTINS` computes.

Values are plain data: records and maps are dicts, a case is `{"tag", "value"}`, an
`Opt` is its value or None, and `Unit` is `()`.
"""

import math
import operator
import re
import string
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from typing import Any

from revl import ir

Value = Any
IntOperation = Callable[[int, int], int]

UNIT: Value = ()
BLANKS = " \t\n\r"


class Fault(Exception):
    """Pure code has no value to give."""


def case(tag: str, payload: Value) -> Value:
    return {"tag": tag, "value": payload}


def equal(a: Value, b: Value) -> bool:
    """Python's own `==` finds a NaN inside a list, and takes `True` for 1."""
    match a, b:
        case list(), list():
            return len(a) == len(b) and all(map(equal, a, b))
        case dict(), dict():
            return a.keys() == b.keys() and all(equal(a[key], b[key]) for key in a)
        case (bool(), _) | (_, bool()):
            return a is b
    return bool(a == b)


def is_int64(number: int) -> bool:
    return ir.INT_MIN <= number <= ir.INT_MAX


def parse_int(text: str) -> int | None:
    if not re.fullmatch("-?[0-9]+", text):
        return None
    number = Decimal(text)  # `int` refuses a long string, even one of zeros.
    return int(number) if ir.INT_MIN <= number <= ir.INT_MAX else None


def format_float(number: float) -> str:
    """As ECMAScript's `Number::toString` has it."""
    if math.isnan(number):
        return "NaN"
    if number < 0:
        return "-" + format_float(-number)
    if math.isinf(number):
        return "Infinity"
    if number == 0:
        return "0"
    shortest = Decimal(repr(number)).normalize()
    return f"{shortest:f}" if -7 < shortest.adjusted() < 21 else f"{shortest:e}"


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise Fault(message)


def _bounded(operation: Callable[..., int]) -> Callable[..., int]:
    def apply(*operands: int) -> int:
        result = operation(*operands)
        _require(is_int64(result), ir.OVERFLOW)
        return result

    return apply


def _dividing(operation: IntOperation) -> IntOperation:
    def apply(a: int, b: int) -> int:
        _require(b != 0, ir.DIVISION_BY_ZERO)
        return operation(a, b)

    return _bounded(apply)


def _checked(operation: IntOperation) -> Callable[[int, int], Value]:
    def apply(a: int, b: int) -> Value:
        result = operation(a, b)
        return case("Ok", result) if is_int64(result) else case("Err", ir.OVERFLOW)

    return apply


def _checked_division(operation: IntOperation) -> Callable[[int, int], Value]:
    divide = _dividing(operation)
    return lambda a, b: (
        case("Ok", divide(a, b)) if b else case("Err", ir.DIVISION_BY_ZERO)
    )


def _truncated(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_DIVISIONS: dict[str, IntOperation] = {
    "div_trunc": _truncated,
    "div_floor": operator.floordiv,
    "div_euclid": lambda a, b: a // abs(b) * (1 if b > 0 else -1),
    "mod": lambda a, b: a % abs(b),
}


def _float_quotient(a: float, b: float) -> float:
    if b != 0:
        return a / b
    if a == 0 or math.isnan(a):
        return math.nan
    return math.copysign(math.inf, a) * math.copysign(1, b)


def _float_remainder(a: float, b: float) -> float:
    try:
        return math.fmod(a, b)
    except ValueError:
        return math.nan


def _to_char(code: int) -> str:
    return chr(code) if 0 <= code < 0xD800 or 0xE000 <= code < 0x110000 else ""


def _at(sequence: Value, index: int) -> Value:
    _require(0 <= index < len(sequence), ir.OUT_OF_RANGE)
    return sequence[index]


def _rounding(mode: str) -> Callable[[float], int]:
    def rounded(number: float) -> int:
        if math.isfinite(number):
            whole = int(Decimal(number).to_integral_value(mode))
            if is_int64(whole):
                return whole
        raise Fault(ir.OVERFLOW)

    return rounded


def _range(count: int) -> list[int]:
    if count > ir.MAX_RANGE_LENGTH:
        raise Fault(ir.RANGE_TOO_LONG)
    return list(range(count))


def _repeat(text: str, count: int) -> str:
    _require(len(text) * count <= ir.MAX_REPEAT_LENGTH, ir.TOO_LONG)
    return text * count


def _one_of(characters: str) -> Callable[[str], bool]:
    return frozenset(characters).__contains__


def _position(items: list[Value], wanted: Value) -> int:
    if isinstance(wanted, str) or (type(wanted) is int and wanted not in (0, 1)):
        # Python's own search is far quicker, and right for these.
        return items.index(wanted) if wanted in items else -1
    return next((i for i, item in enumerate(items) if equal(item, wanted)), -1)


def _entry(entries: dict[str, Value], key: str) -> Value:
    _require(key in entries, ir.MISSING_KEY)
    return entries[key]


_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

OPERATIONS: dict[str, Callable[..., Value]] = {
    "==": equal,
    "!=": lambda a, b: not equal(a, b),
    **{
        f"{type_}.{sign}": compare
        for type_ in ("Int", "Float", "Str")
        for sign, compare in _ORDERINGS.items()
    },
    "Bool.!": operator.not_,
    "Bool.template": lambda flag: str(flag).lower(),
    "Int.+": _bounded(operator.add),
    "Int.-": _bounded(operator.sub),
    "Int.*": _bounded(operator.mul),
    "Int.-x": _bounded(operator.neg),
    "Int.%": _dividing(lambda a, b: a - b * _truncated(a, b)),
    **{f"Int.{name}": _dividing(op) for name, op in _DIVISIONS.items()},
    **{f"Int.checked_{name}": _checked_division(op) for name, op in _DIVISIONS.items()},
    "Int.checked_add": _checked(operator.add),
    "Int.checked_sub": _checked(operator.sub),
    "Int.checked_mul": _checked(operator.mul),
    "Int.to_str": str,
    "Int.to_char": _to_char,
    "Int.widen": float,
    "Float.+": operator.add,
    "Float.-": operator.sub,
    "Float.*": operator.mul,
    "Float./": _float_quotient,
    "Float.%": _float_remainder,
    "Float.-x": operator.neg,
    "Float.to_str": format_float,
    "Float.round": _rounding(ROUND_HALF_UP),
    "Float.floor": _rounding(ROUND_FLOOR),
    "Float.ceil": _rounding(ROUND_CEILING),
    "range": _range,
    "Str.+": operator.add,
    "Str.concat": operator.add,
    "Str.length": len,
    "Str.slice": lambda text, start, stop: text[start:stop],
    "Str.indexOf": str.find,
    "Str.charAt": _at,
    "Str.charCodeAt": lambda text, index: ord(_at(text, index)),
    "Str.codepoint_at": lambda text, index: ord(_at(text, index)),
    "Str.repeat": _repeat,
    "Str.split": lambda text, by: text.split(by) if by else [*text],
    "Str.startsWith": str.startswith,
    "Str.endsWith": str.endswith,
    "Str.is_digit": _one_of(string.digits),
    "Str.is_alpha": _one_of(string.ascii_letters),
    "Str.is_alnum": _one_of(string.ascii_letters + string.digits),
    "Str.is_space": _one_of(BLANKS),
    "Str.trim": lambda text: text.strip(BLANKS),
    "Str.to_int": parse_int,
    "List.length": len,
    "List.slice": lambda items, start, stop: items[start:stop],
    "List.concat": operator.add,
    "List.indexOf": _position,
    "List.push": lambda items, item: [*items, item],
    "List.join": lambda items, between: between.join(items),
    "List.[]": _at,
    "Map.empty": dict,
    "Map.set": lambda entries, key, value: entries | {key: value},
    "Map.remove": lambda entries, key: {k: v for k, v in entries.items() if k != key},
    "Map.lookup": dict.get,
    "Map.has": operator.contains,
    "Map.size": len,
    "Map.keys": sorted,
    "Map.[]": _entry,
}

IN_PLACE: dict[str, Callable[..., object]] = {
    "List.push": list.append,
    "Map.set": operator.setitem,
    "Map.remove": lambda entries, key: entries.pop(key, None),
}
"""The same updates, for a value that only one variable holds."""
