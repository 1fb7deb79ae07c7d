"""Pieces of TypeScript. Users' text enters them only through the functions here."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from revl.codegen.code import ATOM, Code, Piece, in_units
from revl.codegen.language import Fields, Language
from revl.codegen.printer import HARD, Doc, Group, Indent, bracketed, joined, printed
from revl.codegen.uses import use
from revl.ir import Json
from revl.plugin import camel_case, printable

from .names import INHERITED, LOCAL_RESERVED, RESERVED

WIDTH = 100
INDENT = "  "

_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}


class Binds(IntEnum):
    """How tightly an expression holds together, loosest first."""

    CONDITIONAL = 1
    COALESCE = 2
    OR = 3
    AND = 4
    EQUALITY = 5
    COMPARISON = 6
    SUM = 7
    PRODUCT = 8
    PREFIX = 9
    ATOM = ATOM


class Block(Group):
    """Statements in braces. An empty one stands for a blank line."""

    def __init__(self, statements: Sequence[Piece]) -> None:
        inside = [Indent(HARD, joined(HARD, statements)), HARD] if statements else []
        super().__init__("{", *inside, "}")


class _Huggable(Code):
    """An array, an object, or a function that ends in a block."""

    __slots__ = ()

    @property
    def before_bracket(self) -> int:
        return sum(len(str(part)) for part in self.parts[:-1])


def laid_out(code: Doc, depth: int = 0) -> str:
    """`code` as it stands `depth` levels in. The first line is not indented."""
    return printed(code, width=WIDTH, indent=INDENT, depth=depth)


def call(function: Piece, *args: Piece) -> Code:
    """It may keep its line and spread its last argument, if a literal or a function."""
    hug, last = None, args[-1] if args else ""
    if isinstance(last, _Huggable):
        hug = len("({") + last.before_bracket
        for other in args[:-1]:
            is_broken = isinstance(other, Code) and other.must_break
            hug += WIDTH if is_broken else len(str(other)) + len(", ")
    if isinstance(function, str):
        return Code(
            bracketed(f"{function}(", args, ")", hug=hug and hug + len(function))
        )
    return Code(function, bracketed("(", args, ")", hug=hug))


def array(items: Iterable[Piece]) -> Code:
    return _Huggable(bracketed("[", items, "]"))


def braces(items: Iterable[Piece]) -> Code:
    return _Huggable(bracketed("{", items, "}", padded=True))


def object_of(entries: Iterable[tuple[str, Piece]], *before: Piece) -> Code:
    # Written plainly, `__proto__` would set the object's prototype.
    items = (
        Code('["__proto__"]' if name == "__proto__" else name, ": ", value)
        for name, value in entries
    )
    return braces((*before, *items))


def options(fields: Fields) -> Code:
    return object_of((camel_case(k), v) for k, v in fields.items() if v is not None)


def named_arguments(fields: Fields) -> list[Code]:
    return [options(fields)] if any(v is not None for v in fields.values()) else []


def spread(value: Code) -> Code:
    return Code("...", value.within(Binds.ATOM))


def member(target: Code, name: str) -> Code:
    return Code(target.within(Binds.ATOM), f".{name}")


def prefix(operator: str, value: Code) -> Code:
    return Code(operator, value.within(Binds.ATOM), binds=Binds.PREFIX)


def awaited(value: Code) -> Code:
    return prefix("await ", value)


def infix(left: Code, operator: str, right: Code, binds: Binds) -> Code:
    parts = (left.within(binds), f" {operator} ", right.within(binds + 1))
    return Code(*parts, binds=binds)


def conditional(condition: Code, then: Code, otherwise: Code) -> Code:
    parts = (condition.within(Binds.OR), " ? ", then.within(Binds.OR), " : ", otherwise)
    return Code(*parts, binds=Binds.CONDITIONAL)


def cast(value: Code, type_: str) -> Code:
    return Code(value.within(Binds.PREFIX), f" as {type_}", binds=Binds.CONDITIONAL)


def arrow(
    params: Iterable[Piece],
    body: Code | Block,
    result: str | None = None,
    *,
    is_async: bool = False,
) -> Code:
    if result and is_async:
        result = f"Promise<{result}>"
    head = call("async " if is_async else "", *params)
    annotation = f": {result}" if result else ""
    kind = _Huggable if isinstance(body, Block) else Code
    return kind(head, f"{annotation} => ", body, binds=Binds.CONDITIONAL)


def escaped(text: str, quote: str) -> str:
    text = text.replace("\\", "\\\\").replace(quote, "\\" + quote)
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() else _ESCAPES.get(c, f"\\u{{{ord(c):x}}}") for c in text
    )


def string(text: str) -> str:
    quote = "'" if text.count('"') > text.count("'") else '"'
    return quote + escaped(text, quote) + quote


def template_text(text: str) -> str:
    return escaped(text, "`").replace("${", "\\${")


def comment(text: str) -> str:
    return f"// {printable(text)}"


def documentation(lines: Iterable[str]) -> str:
    first, *rest = (printable(line).replace("*/", "*\\/") for line in lines)
    if not rest:
        return f"/** {first} */"
    return "\n * ".join(["/**", first, *rest]) + "\n */"


def duration(milliseconds: int) -> Code:
    amount, unit = in_units(milliseconds)
    return Code(f"{use(f'time.{unit}')}({amount})")


def literal(value: Json) -> Code:
    """A value as generated code holds it, so an `int` is a `bigint`."""
    if value is None:
        return Code("null")
    if isinstance(value, str):
        return Code(string(value))
    if isinstance(value, bool):
        return Code("true" if value else "false")
    if isinstance(value, int):
        text = f"{value:_}n" if abs(value) > 9_999 else f"{value}n"
    else:
        text = repr(value)
    return Code(text, binds=Binds.PREFIX if text[0] == "-" else Binds.ATOM)


class TypeScript(Language):
    reserved, local_reserved = RESERVED, LOCAL_RESERVED
    member_reserved, param_reserved = INHERITED, RESERVED | {"step"}
    void, duration_type, body_suffix = "void", "number", "Steps"

    word = staticmethod(camel_case)
    literal = staticmethod(literal)
    duration = staticmethod(duration)
    sequence = staticmethod(array)
    mapping = staticmethod(object_of)
    call = staticmethod(call)
    awaited = staticmethod(awaited)

    def pair(self, first: Piece, second: Piece) -> Code:
        return array([first, second])

    def structure(self, kind: str, fields: Fields) -> Code:
        return options(fields)


TYPESCRIPT = TypeScript()
