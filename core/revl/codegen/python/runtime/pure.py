"""revl's operators and builtins, where Python's own would give another answer."""

import math
import re
from datetime import timedelta
from decimal import Decimal
from typing import Any, Generic, Literal, TypedDict, TypeVar

T = TypeVar("T")
E = TypeVar("E")

INT_MIN, INT_MAX = -(2**63), 2**63 - 1
MAX_REPEAT_LENGTH = 2**24
MAX_RANGE_LENGTH = 1_000_000
MAX_DURATION = timedelta(days=36_500)
DIVISION_BY_ZERO = "revl: division by zero"
SPACE = " \t\n\r"

Unit = tuple[()]
Opaque = Any
"""Any JSON value, for a type that the source names and does not declare."""


class Fault(Exception):
    """Pure code has no value to give, so the saga aborts."""


class Ok(TypedDict, Generic[T]):
    tag: Literal["Ok"]
    value: T


class Err(TypedDict, Generic[E]):
    tag: Literal["Err"]
    value: E


Result = Ok[T] | Err[E]


def ok(value: T) -> Result[T, Any]:
    return {"tag": "Ok", "value": value}


def err(error: E) -> Result[Any, E]:
    return {"tag": "Err", "value": error}


def require(condition: bool) -> None:
    if not condition:
        raise Fault("revl: assertion failed")


def equal(left: object, right: object) -> bool:
    """Like `==`, but NaN differs from itself at any depth, and `True` from 1."""
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(equal, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        same_keys = left.keys() == right.keys()
        return same_keys and all(equal(item, right[key]) for key, item in left.items())
    return isinstance(left, bool) == isinstance(right, bool) and left == right


def int64(number: int) -> int:
    if not INT_MIN <= number <= INT_MAX:
        raise Fault("revl: Int overflow")
    return number


def _divisor(number: int) -> int:
    if number == 0:
        raise Fault(DIVISION_BY_ZERO)
    return number


def mod(left: int, right: int) -> int:
    """Never negative."""
    return left % abs(_divisor(right))


def remainder(left: int, right: int) -> int:
    """Has the sign of `left`."""
    return mod(left, right) if left >= 0 else -mod(-left, right)


def div_floor(left: int, right: int) -> int:
    return int64(left // _divisor(right))


def div_trunc(left: int, right: int) -> int:
    return div_floor(left - remainder(left, right), right)


def div_euclid(left: int, right: int) -> int:
    return div_floor(left - mod(left, right), right)


def checked(number: int) -> Result[int, str]:
    return ok(number) if INT_MIN <= number <= INT_MAX else err("revl: Int overflow")


def checked_div_trunc(left: int, right: int) -> Result[int, str]:
    return ok(div_trunc(left, right)) if right else err(DIVISION_BY_ZERO)


def checked_div_floor(left: int, right: int) -> Result[int, str]:
    return ok(div_floor(left, right)) if right else err(DIVISION_BY_ZERO)


def checked_div_euclid(left: int, right: int) -> Result[int, str]:
    return ok(div_euclid(left, right)) if right else err(DIVISION_BY_ZERO)


def checked_mod(left: int, right: int) -> Result[int, str]:
    return ok(mod(left, right)) if right else err(DIVISION_BY_ZERO)


def to_char(number: int) -> str:
    is_scalar = 0 <= number <= 0x10FFFF and not 0xD800 <= number <= 0xDFFF
    return chr(number) if is_scalar else ""


def divide(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def float_remainder(left: float, right: float) -> float:
    return math.nan if right == 0 or math.isinf(left) else math.fmod(left, right)


def floor(number: float) -> int:
    return int64(math.floor(number) if math.isfinite(number) else INT_MAX + 1)


def ceil(number: float) -> int:
    return int64(math.ceil(number) if math.isfinite(number) else INT_MAX + 1)


def round_float(number: float) -> int:
    """A tie rounds away from zero."""
    fraction, whole = math.modf(number)
    return floor(whole + math.copysign(abs(fraction) >= 0.5, number))


def duration(times: int, unit: timedelta) -> timedelta:
    if unit and times > MAX_DURATION // unit:
        raise Fault("revl: duration too long")
    return unit * max(times, 0)


def count_to(stop: int) -> list[int]:
    if stop > MAX_RANGE_LENGTH:
        raise Fault("revl: range too long")
    return list(range(stop))


def float_text(number: float) -> str:
    """As JavaScript prints it: `3`, `1e+21`, `1e-7`, `NaN`."""
    if not math.isfinite(number):
        return str(Decimal(number))
    if number == 0:
        return "0"
    digits = Decimal(repr(number).removesuffix(".0"))
    return format(digits, "f" if 1e-6 <= abs(number) < 1e21 else "e")


def bool_text(flag: bool) -> str:
    return "true" if flag else "false"


def _in_range(index: int, length: int) -> int:
    if not 0 <= index < length:
        raise Fault("revl: index out of range")
    return index


def item(items: list[T], index: int) -> T:
    return items[_in_range(index, len(items))]


def char_at(text: str, index: int) -> str:
    return text[_in_range(index, len(text))]


def substring(text: str, start: int, stop: int) -> str:
    return text[start:stop]


def sublist(items: list[T], start: int, stop: int) -> list[T]:
    return items[start:stop]


def index_of(items: list[Any], wanted: object) -> int:
    return next((at for at, each in enumerate(items) if equal(each, wanted)), -1)


def position(items: list[T], wanted: T) -> int:
    """`index_of` for scalars, which Python's own search finds more quickly."""
    try:
        # It would find a NaN, which equals nothing.
        return items.index(wanted) if equal(wanted, wanted) else -1
    except ValueError:
        return -1


def concat(*pieces: str) -> str:
    return "".join(pieces)


def join(items: list[str], separator: str) -> str:
    return separator.join(items)


def split(text: str, separator: str) -> list[str]:
    return text.split(separator) if separator else list(text)


def repeat(text: str, times: int) -> str:
    if len(text) * times > MAX_REPEAT_LENGTH:
        raise Fault("revl: Str too long")
    return text * times if text and times > 0 else ""


def trim(text: str) -> str:
    return text.strip(SPACE)


def is_digit(text: str) -> bool:
    return is_alnum(text) and text.isdigit()


def is_alpha(text: str) -> bool:
    return is_alnum(text) and text.isalpha()


def is_alnum(text: str) -> bool:
    return len(text) == 1 and text.isascii() and text.isalnum()


def is_space(text: str) -> bool:
    return len(text) == 1 and text in SPACE


def to_int(text: str) -> int | None:
    sign, digits = (-1, text[1:]) if text.startswith("-") else (1, text)
    significant = digits.lstrip("0")
    if not re.fullmatch("[0-9]+", digits) or len(significant) > 19:
        return None
    number = sign * int(significant or "0")
    return number if INT_MIN <= number <= INT_MAX else None


def entry(entries: dict[str, T], key: str) -> T:
    if key not in entries:
        raise Fault("revl: key not found")
    return entries[key]


def has(entries: dict[str, Any], key: str) -> bool:
    return key in entries


def with_entry(entries: dict[str, T], key: str, value: T) -> dict[str, T]:
    return {**entries, key: value}


def put(entries: dict[str, T], key: str, value: T) -> None:
    entries[key] = value


def without(entries: dict[str, T], key: str) -> dict[str, T]:
    return {other: value for other, value in entries.items() if other != key}
