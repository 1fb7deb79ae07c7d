"""Pieces of Python, written as black would write them.

Only brackets that end a piece may spread over lines. Anything else is flat, and goes
to black if it is too long.
"""

import keyword
from collections.abc import Iterable
from enum import IntEnum

from revl.codegen import printer
from revl.codegen.code import ATOM, Code, Piece, in_units
from revl.codegen.language import Fields, Language
from revl.codegen.uses import use
from revl.diagnostics import printable
from revl.ir import Json
from revl.targets.names import snake_case

from .names import HOST_RESERVED, LOCAL_RESERVED, RESERVED


class Binds(IntEnum):
    """How tightly an expression holds together, loosest first."""

    CONDITIONAL = 1
    OR = 2
    AND = 3
    NOT = 4
    COMPARISON = 5
    SUM = 6
    PRODUCT = 7
    SIGN = 8
    AWAIT = 9
    ATOM = ATOM


def loose(text: str, binds: Binds) -> Code:
    return Code(text, binds=binds)


def bracketed(opener: str, items: Iterable[Piece], closer: str) -> Code:
    return Code(printer.bracketed(opener, items, closer))


def call(function: Piece, *args: Piece) -> Code:
    return bracketed(f"{function}(", args, ")")


def keywords(values: Fields) -> list[Code]:
    """Keyword arguments, without those that are None."""
    return [
        Code(f"{name}{'_' * keyword.iskeyword(name)}=", value)
        for name, value in values.items()
        if value is not None
    ]


def dictionary(entries: Iterable[tuple[str, Piece]], *before: Piece) -> Code:
    items = (Code(f"{string(key)}: ", value) for key, value in entries)
    return bracketed("{", (*before, *items), "}")


def signature(
    name: str, params: Iterable[str], result: str, *, is_async: bool = False
) -> Code:
    return bracketed(f"{'async ' * is_async}def {name}(", params, f") -> {result}:")


def infix(left: Code, operator: str, right: Code, binds: Binds) -> Code:
    # Comparisons would chain, so neither side may be a bare one.
    left = left.within(binds + (binds is Binds.COMPARISON))
    return loose(f"{left} {operator} {right.within(binds + 1)}", binds)


def conditional(then: Code, condition: Code, otherwise: Code) -> Code:
    text = f"{then.within(Binds.OR)} if {condition.within(Binds.OR)} else {otherwise}"
    return loose(text, Binds.CONDITIONAL)


def escaped(text: str, quote: str = '"') -> str:
    return printable(text.replace("\\", "\\\\")).replace(quote, "\\" + quote)


def string(text: str) -> Code:
    quote = "'" if text.count('"') > text.count("'") else '"'
    return Code(quote + escaped(text, quote) + quote)


def comment(text: str) -> str:
    return f"# {printable(text)}"


def literal(value: Json) -> Code:
    if isinstance(value, str):
        return string(value)
    text = f"{value:_}" if type(value) is int and abs(value) > 9_999 else repr(value)
    return loose(text.replace("e+", "e"), Binds.SIGN if text[0] == "-" else Binds.ATOM)


class Python(Language):
    reserved, local_reserved = RESERVED, LOCAL_RESERVED
    member_reserved, param_reserved = HOST_RESERVED, HOST_RESERVED | {"self", "step"}
    void, duration_type, body_suffix = "None", "timedelta", ""

    word = staticmethod(snake_case)
    literal = staticmethod(literal)
    mapping = staticmethod(dictionary)
    call = staticmethod(call)

    def duration(self, milliseconds: int) -> Code:
        amount, unit = in_units(milliseconds)
        return call(use("timedelta"), f"{unit}={amount}")

    def sequence(self, items: Iterable[Piece]) -> Code:
        return bracketed("[", items, "]")

    def pair(self, first: Piece, second: Piece) -> Code:
        return bracketed("(", (first, second), ")")

    def structure(self, kind: str, fields: Fields) -> Code:
        return call(use(kind), *keywords(fields))

    def awaited(self, value: Code) -> Code:
        return Code("await ", value, binds=Binds.AWAIT)


PYTHON = Python()
