"""The values of tokens: numbers, strings, durations, capabilities and host bodies."""

import math
import re
import textwrap
from collections.abc import Callable

from revl import limits
from revl.durations import UNITS
from revl.ir.types import INT_MAX
from revl.syntax import tree
from revl.syntax.host_bodies import BACKENDS
from revl.syntax.tokens import Token, syntax_error

_WORDS = {"true": True, "false": False, "null": None}
_LONGEST_INT = 66
"""`0b` and 64 digits. Python refuses to convert thousands."""


def literal(token: Token) -> tree.Literal:
    readers: dict[str, Callable[[Token], int | float | str]] = {
        "INT": integer,
        "FLOAT": _float,
        "STRING": string,
    }
    reader = readers.get(token.type)
    return tree.Literal(token.span, reader(token) if reader else _WORDS[token.text])


def integer(token: Token) -> int:
    digits = token.text.replace("_", "")
    if len(digits) <= _LONGEST_INT:
        value = int(digits, 10 if digits.isdigit() else 0)
        if value <= INT_MAX:
            return value
    message = "this number does not fit in an `Int`"
    raise syntax_error(token.span, message, f"the largest `Int` is {INT_MAX}")


def _float(token: Token) -> float:
    if math.isfinite(value := float(token.text)):
        return value
    message = "this number does not fit in a `Float`"
    raise syntax_error(token.span, message, "the largest `Float` is about 1.79e308")


def string(token: Token) -> str:
    text = token.text
    if text.startswith('"""'):
        return text[3:-3].removeprefix("\n")
    return re.sub(rf"\\([\\{text[0]}])", r"\1", text[1:-1])


def duration(token: Token) -> tree.Duration:
    span, (amount, unit) = token.span, token.inner
    if unit.text not in UNITS:
        message = f"expected a unit after `{amount.text}`, found `{unit.text}`"
        raise syntax_error(
            span, message, "the units are ms, s, m, h and d, as in `30s`"
        )
    milliseconds = integer(amount) * UNITS[unit.text]
    if milliseconds > limits.DURATION_DAYS * UNITS["d"]:
        message = f"this is longer than {limits.DURATION_DAYS:,} days"
        raise limits.exceeded(message, span, "give a shorter time")
    return tree.Duration(span, milliseconds)


def capabilities(brackets: Token) -> tuple[str, ...]:
    """`[a.b(x = 1), "c.*"]` holds `a.b` and `c.*`."""
    found: list[str] = []
    depth = 0
    for before, token in zip(brackets.inner, brackets.inner[1:-1], strict=False):
        depth += (token.type == "(") - (before.type == ")")
        if depth or token.type == ",":
            continue
        if token.type not in ("WORD", "STRING", ".") and token.text != "*":
            message = f"unexpected `{token.text}` in a capability"
            raise syntax_error(token.span, message, "write one like `[mail.send]`")
        text = string(token) if token.type == "STRING" else token.text
        if found and "." in (before.type, token.type):
            found[-1] += text
        else:
            found.append(text)
    return tuple(found)


def host_body(token: Token) -> tree.HostBody:
    backend = token.text[1 : token.text.index("{")].strip()
    code = host_code(token.text, token.span.column - 1)
    return tree.HostBody(token.span, BACKENDS.get(backend, backend), code)


def host_code(text: str, margin: int) -> str:
    """The code in `@py { … }`, when that starts after `margin` columns."""
    head, _, rest = text.partition("{")
    first, newline, others = rest[:-1].partition("\n")
    if not first.strip():
        code = textwrap.dedent(others)
    else:
        # Code beside the brace keeps its column, if later lines line up with it.
        before = (" " * margin + head).rpartition("\n")[2]
        code = textwrap.dedent(" " * (len(before) + 1) + first + newline + others)
        if code[0].isspace():
            code = first.strip() + newline + textwrap.dedent(others)
    return re.sub(r"\A(?:[ \t]*+\n)++", "", code).rstrip()
