"""Feeds tokens to lark, choosing each one's reading by what the parser can take next.

Newlines mean nothing and most keywords are also legal names, which no LALR grammar can
tell apart alone.
"""

from functools import cached_property
from typing import Any, cast

from lark import Lark
from lark.exceptions import UnexpectedToken
from lark.parsers.lalr_analysis import Shift

from revl import limits
from revl.diagnostics import Diagnostic, RevlError
from revl.durations import UNITS
from revl.syntax.bare_return import is_dangling_return
from revl.syntax.foreign import FORMS
from revl.syntax.hints import DURATION_IS_NO_VALUE, STRAY_DURATION
from revl.syntax.keywords import CONTINUES_VALUE, KEYWORD_BEFORE, RESERVED
from revl.syntax.lookahead import (
    is_member_name,
    is_scaled_duration,
    is_used_as_name,
    readings,
    starts_run,
)
from revl.syntax.scanner import Scanner
from revl.syntax.tokens import Token, between, syntax_error

_OTHERWISE = {"if": "IF_VALUE", "emit": "EMIT_VALUE"}
_ONE_READING = frozenset(".,:)]}")
_MAX_PARSER_STACK = 12 * limits.EXPRESSION_DEPTH


class StuckError(Exception):
    """The token at `index` fits nowhere, or what came before it has `diagnostics`."""

    def __init__(self, index: int, *diagnostics: Diagnostic) -> None:
        self.index, self.diagnostics = index, diagnostics


class Driver:
    def __init__(self, lark: Lark, scanner: Scanner) -> None:
        self.tokens = scanner.tokens
        self._parser = lark.parse_interactive("").parser_state
        self._stack: list[int] = self._parser.state_stack
        self._values: list[object] = self._parser.value_stack
        self._table = self._parser.parse_conf.states
        self._terminals = {each.pattern.value: each.name for each in lark.terminals}
        self._terminals["END"] = "$END"
        self._updates = scanner.updates

    def feed_from(self, index: int, stop: int | None = None) -> Any:
        """Parse to the end of the file, and return what the builder made of it.

        With `stop`, it gets stuck at that token.
        """
        feed: Any = self._parser.feed_token
        while True:
            if index == stop:
                raise StuckError(index)
            try:
                token, following = self._read(index)
                result = feed(token, token.type == "$END")
            except UnexpectedToken:
                raise StuckError(index) from None
            except RevlError as error:
                raise StuckError(index, *error.diagnostics) from None
            if token.type == "$END":
                return result
            if len(self._stack) > _MAX_PARSER_STACK:
                raise limits.too_deep(token.span)
            index = following

    def open_brackets(self, index: int) -> list[tuple[int, Token]]:
        """Those around `index`, outermost first, each with the parser's depth in it."""
        return [
            (depth, value)
            for depth, value in enumerate(self._values, 2)
            if isinstance(value, Token) and value.closer >= index
        ]

    def find_dangling_return(self) -> Token | None:
        """A `return` at the end of a line that is reading the next statement."""
        values: list[Any] = self._values
        for value in values:
            is_return = isinstance(value, Token) and value.type == "RETURN"
            if is_return and is_dangling_return(value.span):
                return cast(Token, value)
        return None

    def drop_last(self) -> None:
        """Forget the last token or finished rule."""
        del self._stack[-1], self._values[-1]

    def can_take(self, terminal: str, depth: int | None = None) -> bool:
        """Follow the reductions that `terminal` would cause, without making them."""
        terminal = self._terminals.get(terminal, terminal)
        table, stack = self._table, self._stack
        kept, pushed = depth or len(stack), list[int]()
        while entry := table[pushed[-1] if pushed else stack[kept - 1]].get(terminal):
            action, rule = entry
            if action is Shift:
                return True
            for _ in rule.expansion:
                if pushed:
                    pushed.pop()
                else:
                    kept -= 1
            below = pushed[-1] if pushed else stack[kept - 1]
            pushed.append(table[below][rule.origin.name][1])
        return False

    def _read(self, index: int) -> tuple[Token, int]:
        """The token to feed at `index`, and the index after it."""
        token = self.tokens[index]
        kind = token.type
        if kind in _ONE_READING:
            return Token(self._terminals[kind], kind, token.span), index + 1
        if kind in ("INT", "FLOAT"):
            following = self.tokens[index + 1]
            if self.can_take("DURATION") and following.type != "*":
                if kind == "FLOAT" or "NAME" not in readings(following):
                    raise StuckError(index)
                return self._merged("DURATION", token.text, index, index + 2)
            if self.can_take("FLOAT") or self.tokens[index - 1].text == "retry":
                _check_number_ends(self.tokens[index - 1], token, following)
        if kind in ("WORD", "(") and (end := self._lambda_head_end(index)):
            return self._merged("LAMBDA", "lambda", index, end)
        if kind == "WORD":
            for form in FORMS.get(token.text, ()):
                if self._starts(form.terminal, form.before, index):
                    end = form.end(self.tokens, index)
                    return self._merged(form.terminal, form.construct, index, end)
            kind = self._word(index)
        elif kind == "[" and self.can_take("BRACKETS"):
            return self._merged("BRACKETS", "[", index, token.closer + 1)
        elif kind == "{" and self.can_take("BLOCK") and not self._is_record(index):
            kind = "BLOCK"
        chosen = Token(self._terminals.get(kind, kind), token.text, token.span)
        chosen.closer = token.closer
        return chosen, index + 1

    def _merged(self, kind: str, text: str, start: int, end: int) -> tuple[Token, int]:
        inner = self.tokens[start:end]
        token = Token(kind, text, between(inner[0].span, inner[-1].span))
        token.inner = inner
        return token, end

    def _starts(self, terminal: str, before: str | None, index: int) -> bool:
        if before and before not in readings(self.tokens[index + 1]):
            return False
        earlier, word, following = (self.tokens[index + n].text for n in (-1, 0, 1))
        if earlier == "=" and terminal == "FOREIGN_STEP" and word not in RESERVED:
            return False
        return following not in (":", "compensated", "abort") and self.can_take(
            terminal
        )

    def _word(self, index: int) -> str:
        word = self.tokens[index].text
        if word not in self._terminals and word not in RESERVED:
            return "NAME"
        following = self.tokens[index + 1]
        if self.tokens[index - 1].type in (".", "?."):
            return "NAME"
        if word in RESERVED:
            if word == "return" and following.type in ("}", ";"):
                return "BARE_RETURN"
            if is_member_name(self.tokens, index):
                return "NAME"
            if word in _OTHERWISE and not self.can_take(word):
                return _OTHERWISE[word]
            return word
        if not self.can_take(word):
            return "NAME"
        return "NAME" if self.can_take("NAME") and not self._is_keyword(index) else word

    def _is_keyword(self, index: int) -> bool:
        """For a word that stands where both its keyword and a name could."""
        tokens = self.tokens
        word, following = tokens[index].text, tokens[index + 1]
        if not KEYWORD_BEFORE.get(word, set()).isdisjoint(readings(following)):
            return True
        match word:
            case "run" | "attempt":
                return starts_run(tokens, index + (word == "attempt"))
            case "sleep" | "deadline" | "within":
                return is_scaled_duration(tokens, index + 1)
            case "progress":
                return following.type in CONTINUES_VALUE and not self._names_progress
            case "id":
                return following.type == "(" and not self._is_id_a_name
        return False

    @cached_property
    def _is_id_a_name(self) -> bool:
        return is_used_as_name(self.tokens, "id")

    @cached_property
    def _names_progress(self) -> bool:
        return is_used_as_name(self.tokens, "progress")

    def _is_record(self, index: int) -> bool:
        first = self.tokens[index + 1]
        has_field = first.type == "WORD" and self.tokens[index + 2].type == ":"
        return (has_field or self.tokens[index] in self._updates) and self.can_take("{")

    def _lambda_head_end(self, index: int) -> int | None:
        """The index after `x =>`, `(x, y) =>` or `(x): T =>`."""
        tokens = self.tokens
        end = (tokens[index].closer or index) + 1
        if tokens[end].type == ":" and tokens[index].closer:
            end += 1
            if tokens[end].type == "WORD":
                end += 1
            if tokens[end].type == "[":
                end = tokens[end].closer + 1
        return end + 1 if tokens[end].type == "=>" and self.can_take("LAMBDA") else None


def _check_number_ends(earlier: Token, number: Token, following: Token) -> None:
    """Commas are optional, so `[0b102]` or `[2x]` would read as two values."""
    touches = number.span.end == following.span.start
    if touches and following.type in ("WORD", "INT", "FLOAT"):
        span = between(number.span, following.span)
        help = "numbers look like `1_000`, `0xff` or `2.5e3`"
        if following.text in UNITS:
            help = STRAY_DURATION.get(earlier.text, DURATION_IS_NO_VALUE)
        elif not following.text[0].isdigit() and earlier.text == "retry":
            return
        raise syntax_error(span, f"`{span.text[:30]}` is not a number", help)
