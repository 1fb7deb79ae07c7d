"""Forms of the original language that are refused, so only their extent is read."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from revl.syntax.keywords import RESERVED, STARTS_DECLARATION
from revl.syntax.tokens import Token, after_brackets

_STOPS = frozenset([")", "]", "}", ";", "END", "_HOLE_CLOSE"])


def _through_braces(tokens: Sequence[Token], index: int) -> int:
    while tokens[index].type not in _STOPS and not (
        tokens[index].text in STARTS_DECLARATION and _is_keyword(tokens, index)
    ):
        opener, index = tokens[index].type, after_brackets(tokens, index)
        if opener == "{" and tokens[index].type != "{":
            break
    return index


def _through_brackets(tokens: Sequence[Token], index: int) -> int:
    index += 1
    while tokens[index].type in ("(", "[", "STRING"):
        index = after_brackets(tokens, index)
    return index


def _up_to_undo(tokens: Sequence[Token], index: int) -> int:
    index += 1
    while not _starts_something_else(tokens, index):
        index = after_brackets(tokens, index)
    return index


def _rest_of_line(tokens: Sequence[Token], index: int) -> int:
    line, index = tokens[index].span.line, index + 1
    while not (
        _starts_something_else(tokens, index)
        or tokens[index].type in ("{", "=")
        or tokens[index].span.line != line
    ):
        index = after_brackets(tokens, index)
    return index


def _bound(tokens: Sequence[Token], index: int) -> int:
    return (
        index + 1
        if tokens[index + 1].type in _STOPS
        else after_brackets(tokens, index + 1)
    )


def _is_keyword(tokens: Sequence[Token], index: int) -> bool:
    is_reserved = tokens[index].type == "WORD" and tokens[index].text in RESERVED
    return is_reserved and tokens[index - 1].type not in (".", "?.")


def _starts_something_else(tokens: Sequence[Token], index: int) -> bool:
    token = tokens[index]
    return token.type in _STOPS or (
        _is_keyword(tokens, index) and token.text not in ("as", "of", "for", "pure")
    )


class Form(NamedTuple):
    terminal: str
    construct: str
    end: Callable[[Sequence[Token], int], int]
    """From the index of its first word, the index after its last token."""
    before: str | None = None
    """The token that must come next for the word to start this form."""


_DECLARATION, _STEP = "FOREIGN_DECLARATION", "FOREIGN_STEP"
_CLAUSE, _VALUE = "FOREIGN_CLAUSE", "FOREIGN_VALUE"

FORMS: dict[str, list[Form]] = {
    **{
        word: [Form(_DECLARATION, word, _through_braces)]
        for word in ("test", "lifecycle", "prop", "fault", "event", "retention")
        + ("composition", "site", "layer")
    },
    "secret": [Form(_DECLARATION, "secret", _rest_of_line)],
    "capability": [Form(_DECLARATION, "capability", _rest_of_line)],
    "model": [
        Form(_DECLARATION, "model", _through_braces, "council"),
        Form(_DECLARATION, "model", _rest_of_line, "role"),
    ],
    "provide": [Form(_STEP, "provide", _through_braces)],
    "every": [Form(_STEP, "every", _through_braces)],
    "after": [Form(_STEP, "after", _through_braces)],
    "on": [Form(_STEP, "on", _through_braces, "NAME")],
    "route": [Form(_STEP, "route model", _through_braces, "model")],
    "intercept": [Form(_STEP, "intercept", _through_braces, "NAME")],
    "isolate": [Form(_STEP, "isolate", _rest_of_line, "NAME")],
    "handoff": [Form(_STEP, "handoff", _rest_of_line)],
    "spawn": [Form(_STEP, "spawn", _up_to_undo)],
    "subscribe": [Form(_STEP, "subscribe", _up_to_undo)],
    "lease": [Form(_STEP, "lease", _up_to_undo, "NAME")],
    "shared": [Form(_STEP, "shared", _up_to_undo, "NAME")],
    "cache": [
        Form(_CLAUSE, "cache", _rest_of_line, "NAME"),
        Form(_CLAUSE, "cache", _rest_of_line, "pure"),
    ],
    "derives": [Form(_CLAUSE, "derives", _rest_of_line, "NAME")],
    "liveness": [Form(_CLAUSE, "liveness", _rest_of_line, "INT")],
    "within": [Form(_CLAUSE, "within", _bound, "{")],
    "acting": [Form(_CLAUSE, "acting", _bound, "{")],
    "carrying": [Form(_CLAUSE, "carrying", _bound, "(")],
    "replay": [Form(_CLAUSE, "replay", _bound, "(")],
    "under": [Form(_CLAUSE, "under", _bound, "STRING")],
    "in": [Form(_CLAUSE, "in", _bound, "[")],
    "hole": [Form(_VALUE, "hole", _through_brackets)],
    "asset": [Form(_VALUE, "asset", _bound, "STRING")],
    "endorse": [Form(_VALUE, "endorse", _through_brackets, "[")],
}
