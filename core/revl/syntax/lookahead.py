"""Looks past a word that could be a name, to see whether it starts a form."""

import re
from collections.abc import Sequence

from revl.durations import UNITS
from revl.syntax.keywords import RESERVED, STARTS_VALUE
from revl.syntax.tokens import Token

_OPENS_BRACES = ("parallel", "branch", "config", "yield", "progress")


def readings(token: Token) -> tuple[str, ...]:
    """The terminals that `token` could be."""
    if token.type != "WORD":
        return (token.type,)
    return (token.text,) if token.text in RESERVED else (token.text, "NAME")


def is_member_name(tokens: Sequence[Token], index: int) -> bool:
    """Whether a reserved word names a method, a field or a parameter here."""
    earlier, following = tokens[index - 1], tokens[index + 1].type
    if following == ":":
        # In `ready ? true : false`, it is a value.
        is_value = tokens[index].text in ("true", "false", "null")
        return not is_value or earlier.type in ("{", "(", ",")
    if following == "=":
        return earlier.type in ("_UPDATE", ",")
    if following == "(":
        return earlier.text == "fn" and tokens[index - 2].type not in (".", "?.")
    before = [token.text for token in tokens[max(0, index - 4) : index]]
    return before == ["idempotent", "(", "key", ":"]


def starts_run(tokens: Sequence[Token], index: int) -> bool:
    """Whether `run` at `index` is the keyword, where a step or its value may start."""
    if tokens[index].text != "run" or "NAME" not in readings(tokens[index + 1]):
        return False
    attempted = tokens[index - 1].text == "attempt"
    if tokens[index - 1 - attempted].text != "=":
        return True
    # After `let x = run`, what follows may be the next step.
    end = index + 2
    if tokens[end].type == "." and tokens[end + 1].type == "WORD":
        end += 2
    elif tokens[index + 1].text in _OPENS_BRACES:
        return False
    end += bool(re.fullmatch(r"v[0-9]+", tokens[end].text))
    return tokens[end].type == "{"


def is_scaled_duration(tokens: Sequence[Token], index: int) -> bool:
    """Whether `(…) * 1d` or `-n * 1d` starts at `index`."""
    while tokens[index].type == "-":
        index += 1
    if tokens[index].type not in ("WORD", "INT", "("):
        return False
    index = (tokens[index].closer or index) + 1
    while tokens[index].type in ("(", "[", ".") and tokens[index + 1].type != "END":
        index = (tokens[index].closer or index + 1) + 1
    kinds = [token.type for token in tokens[index : index + 3]]
    return kinds == ["*", "INT", "WORD"] and tokens[index + 2].text in UNITS


def is_used_as_name(tokens: Sequence[Token], word: str) -> bool:
    """Whether the file may bind `word`. A field of that name does not count."""
    openers: list[int] = []
    for index, token in enumerate(tokens):
        while openers and tokens[openers[-1]].closer <= index:
            openers.pop()
        if token.closer:
            openers.append(index)
        if token.text != word or token.type != "WORD":
            continue
        earlier, following = tokens[index - 1], tokens[index + 1]
        opener = openers[-1] if openers else 0
        if earlier.type in (".", "?."):
            continue
        if following.type == ":":
            if tokens[opener].type == "(" or earlier.text == "signal":
                return True
        elif (
            earlier.text in ("fn", "=", "|")
            or tokens[opener - 1].text in ("let", "var")
            or tokens[opener - 2].text == "use"
            or STARTS_VALUE.isdisjoint(readings(following))
        ):
            return True
    return False
