"""Grove's syntax, with errors in words."""

import re
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from revl_grove.model.document import GroveError

_IN_WORDS = {
    "NAME": "a name",
    "VERSION": "a version such as `v1`",
    "STRING": "a string with no escapes",
    "NUMBER": "a number",
    "BOOLEAN": "`true`, `false`",
    "$END": "the end of the file",
}
_WORD = re.compile(r"\w{1,40}|.", re.DOTALL)


@cache
def _parser() -> Lark:
    return Lark.open("grove.lark", rel_to=__file__, parser="lalr")


def parse(text: str) -> Tree[Token]:
    parser: Any = _parser().parse_interactive(text)  # lark leaves this class untyped
    try:
        tree: Tree[Token] = parser.resume_parse()
    except (UnexpectedToken, UnexpectedCharacters) as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        offset = len(text) if at_end else error.pos_in_stream or 0
        word = _WORD.match(text, offset)
        found = f"`{ascii(word[0])[1:-1]}`" if word else _IN_WORDS["$END"]
        expected = " or ".join(sorted(map(_describe, parser.accepts())))
        raise GroveError(
            f"expected {expected}, found {found}",
            line=text.count("\n", 0, offset) + 1,
            column=offset - text.rfind("\n", 0, offset),
        ) from None
    return tree


def _describe(terminal: str) -> str:
    if terminal in _IN_WORDS:
        return _IN_WORDS[terminal]
    spelling = _parser().get_terminal(terminal).pattern.value.removesuffix(r"\b")
    return f"`{spelling}`"
