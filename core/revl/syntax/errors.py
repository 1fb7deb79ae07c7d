"""Words a syntax error: what could have come, and what the author likely meant."""

from typing import NamedTuple

from revl.diagnostics import Diagnostic, Edit, closest
from revl.syntax.driver import Driver
from revl.syntax.hints import (
    BEFORE_FN,
    DURATION,
    HINTS,
    REPLACEMENTS,
    RUN,
    WAITING_TIME,
)
from revl.syntax.keywords import RESERVED
from revl.syntax.tokens import Token, between, syntax_problem

_SHOWN_LENGTH = 30

# What to ask for, most telling first. Each is shown if its terminals could come next.
_WANTED = [
    ("service", "a declaration"),
    ("break", "a step or `}`"),
    ("DURATION", "a duration"),
    ("STRING FLOAT", "an expression"),
    ("timeout }", "a method or `}`"),
    ("fn", "`fn`"),
    ("HOST_BODY", "a host body such as `@py { … }`"),
    ("BLOCK", "`{`"),
    ("_HOLE_CLOSE", "`}`"),
    ("INT", "a whole number"),
    ("STRING", "a string"),
    ("_UPDATE", "the rest of a record"),
]
_MARKS = ["=>", "=", ":", "of", "else", "emit", "{", ",", ")", "]", "}", "(", "->"]


class _Mistake(NamedTuple):
    """Each condition lists alternatives. An empty one always holds."""

    hint: str
    at: str = ""
    after: str = ""
    before: str = ""
    expecting: str = ""
    since: str = ""
    """Words, one of which came earlier in the line."""


_ON_ABORT = "`on abort` takes one call and no inverse: `on abort orders.reject(id)`"
_LOOK_BACK = "check what comes just before it"
_WAITS = "sleep deadline within"
_BRACE_THE_ARM = "an arm that holds a statement or a step needs braces"
_RETRY_FOR = "write `retry for 1h`, or `retry for 1h every 5m`"
_BIND_FIRST = (
    "a step gives its value only to `let` or `var`: bind it, then use that name"
)
_SIGNAL = "write `let x = await signal name: Type [where condition] within 1h`"
_MISTAKES = [
    _Mistake(_BIND_FIRST, at="effect", after="= return ( ,"),
    _Mistake(_BIND_FIRST, at="compensate", since="emit", expecting="break"),
    _Mistake(_SIGNAL, at="within :", since="signal"),
    _Mistake(_SIGNAL, after="if", since="signal"),
    _Mistake("write `attempts 3`, or `retry for 1h`", at="retries tries max_attempts"),
    _Mistake(
        "`progress` takes one value; a record can hold more", ",", since="progress"
    ),
    _Mistake("a `var` needs a first value: `var x = 0`", since="var", expecting="="),
    _Mistake("a `:` follows each field's name", at="= } ,", expecting=":", since="{"),
    _Mistake(
        "a value never changes: assign a copy, from `set`, `push` or `concat`",
        at="=",
        after="]",
        expecting="break",
    ),
    _Mistake(f"`retry for`: {BEFORE_FN}", after="for", since="retry", expecting="("),
    _Mistake(_RETRY_FOR, at="every"),
    _Mistake(f"{_RETRY_FOR}; `attempts 3` bounds the attempts", after="retry"),
    _Mistake("write how many in all, as in `attempts 3`", after="attempts"),
    _Mistake(
        "write `idempotent(key: step)`, or name a parameter in place of `step`",
        at=") . , =",
        since="idempotent",
        after="step key (",
    ),
    _Mistake("the count comes first, as in `n * 1s`", at="*", since=_WAITS),
    _Mistake("write one duration, as in `90m`", at="+ -", since=_WAITS),
    _Mistake(WAITING_TIME, after="*", expecting="DURATION"),
    _Mistake(
        "a sub-saga brings its own inverses: remove this",
        at="undo compensate",
        after="}",
        since="run",
    ),
    _Mistake(RUN, expecting="{", since="run"),
    _Mistake(DURATION, after="for", expecting="DURATION"),
    _Mistake(
        "a condition or a loop's head goes in parentheses",
        after="if for while",
        expecting="(",
    ),
    _Mistake(DURATION, expecting="DURATION"),
    _Mistake("a bare `return` ends its block: write `{ return }`", after="return"),
    _Mistake(_BRACE_THE_ARM, after="=>"),
    _Mistake(
        "a pattern is a case or `_`; test values with `if`",
        before="=>",
        expecting="NAME",
    ),
    _Mistake(HINTS["foreach"], at="let var const", after="(", expecting="NAME"),
    _Mistake(
        "modifiers go before `fn`, not after the signature", at="}", expecting="fn"
    ),
    _Mistake("a method has no body: a host implements it", at="{", expecting="fn"),
    _Mistake("nothing goes between methods", at="; ,", expecting="fn"),
    _Mistake(
        "nothing but a space or `;` goes between steps", at=",", expecting="break"
    ),
    _Mistake("a case is written alone, without its type", at="::", expecting="break"),
    _Mistake("a component's input is its `config { … }`", at="(", expecting="provides"),
    _Mistake("`requires` goes before `->`", at="requires", expecting="BLOCK"),
    _Mistake("a result type follows `->`", at=":", after=")", expecting="->"),
    _Mistake("types look like `List[Str]`", at="<"),
    _Mistake(
        "a record type is declared with `type`, and then named", "{", after=": ->"
    ),
    _Mistake("arguments go by position, without names", at=":", expecting=")"),
    _Mistake("`==` compares; only a `var` can be assigned", "=", expecting=")"),
    _Mistake(
        "a value never changes: assign a copy, as in `p = { p | x = 1 }`",
        at="=",
        expecting="break",
    ),
    _Mistake(_BRACE_THE_ARM, at="= += -= *= /= %=", expecting=","),
    _Mistake("write `+= 1`", at="+", after="+"),
    _Mistake("to count, write `for (i of range(n))`", at=".", after="."),
    _Mistake("write `{ record | field = value }`, or `list.concat(other)`", at="..."),
]


def unexpected(driver: Driver, index: int) -> Diagnostic:
    tokens = driver.tokens
    if driver.can_take("*") and not driver.can_take("OPERATOR"):
        return _no_unit(tokens, index)
    token = tokens[index]
    found = f"`{token.text[:_SHOWN_LENGTH]}`" if token.text else "the end of the file"
    message = f"expected {_wanted(driver)}, found {found}"
    help, meant = _hint(tokens, index, driver), REPLACEMENTS.get(token.text)
    if not help:
        words = (*RESERVED, "timeout", "attempts", "fenced", "settles", "retry")
        meant = closest(token.text, sorted(filter(driver.can_take, words)))
        help = f"did you mean `{meant}`?" if meant else _LOOK_BACK
    fits = meant and (meant in ("&&", "||") or driver.can_take(meant))
    edits = [Edit(token.span, meant)] if meant and fits else []
    return syntax_problem(token.span, message, help, *edits)


def _no_unit(tokens: list[Token], index: int) -> Diagnostic:
    """For `sleep n`, where `index` is just after the `n`."""
    start = index - 1
    while tokens[start - 1].text not in _WAITS.split() or tokens[start - 2].type == ".":
        start -= 1
    span = between(tokens[start].span, tokens[index - 1].span)
    keyword, count = tokens[start - 1].text, span.text
    if tokens[index].type in ("OPERATOR", "-", "??"):
        help = f"put the count in parentheses, as in `{keyword} (n + 1) * 1s`"
        return syntax_problem(tokens[index].span, "expected `*` and a unit", help)
    message = f"`{keyword}` needs a unit"
    if tokens[start].type not in ("WORD", "(", "-"):
        return syntax_problem(span, message, WAITING_TIME)
    if len(count) > _SHOWN_LENGTH or not count.isprintable():
        count = "…"
    help = f"if it counts seconds, write `{keyword} {count} * 1s`; or use ms, m, h or d"
    return syntax_problem(
        span, message, help, Edit(span._replace(start=span.end), " * 1s")
    )


def _wanted(driver: Driver) -> str:
    for terminals, description in _WANTED:
        if all(map(driver.can_take, terminals.split())):
            return description
    wanted = ["a name"] * driver.can_take("NAME")
    wanted += [f"`{mark}`" for mark in _MARKS if driver.can_take(mark)]
    return " or ".join(wanted[:3]) or "something else"


def _hint(tokens: list[Token], index: int, driver: Driver) -> str | None:
    word, earlier = tokens[index].text, tokens[index - 1].text
    following = tokens[min(index + 1, len(tokens) - 1)].text
    line = _earlier_on_line(tokens, index)
    if "abort" in line and "on" in line:
        return _ON_ABORT
    if word in HINTS:
        return HINTS[word]
    if earlier in HINTS and earlier != "await":
        return f"instead of `{earlier}`, {HINTS[earlier]}"
    if driver.can_take("_UPDATE"):
        return HINTS.get(_before_opener(tokens, index)) or (
            "a block cannot stand here, so its `{` starts a record: `{ name: value }`"
        )
    for mistake in _MISTAKES:
        seen = (
            (mistake.at, word),
            (mistake.after, earlier),
            (mistake.before, following),
        )
        if (
            all(not texts or text in texts.split() for texts, text in seen)
            and (not mistake.expecting or driver.can_take(mistake.expecting))
            and (not mistake.since or not line.isdisjoint(mistake.since.split()))
        ):
            return mistake.hint
    if word in RESERVED and driver.can_take("NAME") and not driver.can_take("break"):
        return f"`{word}` is a reserved word, so it cannot be a name"
    return None


def _earlier_on_line(tokens: list[Token], index: int) -> set[str]:
    """The tokens before `index`, on the line of the last of them."""
    line = tokens[index - 1].span.line
    near = tokens[max(0, index - 50) : index]
    return {token.text for token in near if token.span.line == line}


def _before_opener(tokens: list[Token], index: int) -> str:
    """The word in front of the innermost bracket that is open at `index`."""
    opener = next(n for n in reversed(range(index)) if tokens[n].closer >= index)
    return tokens[opener - 1].text
