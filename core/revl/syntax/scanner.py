"""Text to tokens, with brackets paired and templates and host bodies taken apart."""

import re

from revl import limits
from revl.diagnostics import Diagnostic, RevlError
from revl.source import Source, Span
from revl.syntax import hints
from revl.syntax.brackets import (
    CLOSERS,
    missing_closer,
    never_closed,
    place_missing_closers,
)
from revl.syntax.host_bodies import body_end
from revl.syntax.keywords import STARTS_DECLARATION
from revl.syntax.tokens import Token, syntax_problem

_DIGITS = r"[0-9](?:_?[0-9])*+"
_EXPONENT = rf"[eE][+-]?{_DIGITS}"
_TOKEN = re.compile(
    rf"""(?:[ \t\n\f]++|//[^\n]*+)*+
    (?: (?P<WORD>[A-Za-z_][A-Za-z0-9_]*+)
      | (?P<opener>[(\[{{]) | (?P<closer>[)\]}}])
      | (?P<stray>/\*)
      | (?P<ASSIGN>[-+*/%]=)
      | (?P<mark>->|=>|\.\.\.|\?\.|\?\?|::|[-*.,:;?~]|[!=](?!=)|\|(?!\|))
      | (?P<OPERATOR>[=!]==?|<<|>>|[<>]=?|&&|\|\||[+/%&^])
      | (?P<FLOAT>{_DIGITS}(?:\.{_DIGITS}(?:{_EXPONENT})?|{_EXPONENT}))
      | (?P<INT>0[xX][0-9a-fA-F](?:_?[0-9a-fA-F])*+|0[bB][01](?:_?[01])*+
               |0[oO][0-7](?:_?[0-7])*+|{_DIGITS})
      | (?P<STRING>"{{3}}.*?"{{3}}|(?!"{{3}})"(?:\\[\\"]|[^"\n])*+"
                  |'(?:\\[\\']|[^'\n])*+')
      | (?P<TEMPLATE_OPEN>`)
      | (?P<HOST_NAME>@[A-Za-z_][A-Za-z0-9_]*+)
      | (?P<END>\Z)
      | (?P<other>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_TEMPLATE_STOP = re.compile(r"`|\$\{")
_OPENING_BRACE = re.compile(r"\s*+\{")
_FOREIGN_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*+(\\[ntr])")
_UNREADABLE = re.compile(r"""/\*.*?\*/|(?:/\*|[#"'])[^\n]*+|.""", re.DOTALL)
_NEXT_DECLARATION = re.compile(rf"\n(?:{'|'.join(STARTS_DECLARATION)})\b|\Z")
_MAX_ERRORS = 100


class Scanner:
    """Text that it cannot read becomes an `ERROR` token. Brackets always pair up."""

    def __init__(self, source: Source) -> None:
        self.tokens: list[Token] = []
        self.updates: set[Token] = set()
        """Each `{` that opens `{ base | field = value }`."""
        self.errors: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []
        self._source = source
        self._open: list[int] = []
        self._unclosed: list[int] = []

    def scan(self) -> None:
        """Raises `RevlError` only if the file is past a limit."""
        text, place, kind = self._source.text, 0, ""
        while kind != "END":
            found = _TOKEN.match(text, place)
            assert found and found.lastgroup
            kind = found.lastgroup
            start, place = found.span(kind)
            token = self._add(kind, start, place)
            if kind == "mark":
                token.type = token.text
                if token.text == "=":
                    self._note_update()
            elif kind != "WORD":
                place = self._finish(token)
        if self._unclosed:
            self.tokens, errors = place_missing_closers(self.tokens, self._unclosed)
            self.errors += errors

    def _add(self, kind: str, start: int, end: int) -> Token:
        span = Span(self._source, start, end)
        token = Token(kind, self._source.text[start:end], span)
        self.tokens.append(token)
        if len(self.tokens) > limits.TOKENS:
            raise limits.exceeded(
                f"this file has more than {limits.TOKENS:,} words and signs",
                span,
                "split it into several files",
            )
        return token

    def _finish(self, token: Token) -> int:
        """Deal with all that `token` starts, and say where scanning goes on."""
        match token.type:
            case "opener":
                token.type = token.text
                self._push()
            case "closer":
                return self._close(token)
            case "TEMPLATE_OPEN":
                self._push()
                return self._template_text(token.span.end)
            case "HOST_NAME":
                self._host_body(token)
            case "STRING":
                self._check_string(token)
            case "END":
                self._close_missing(down_to=0)
            case "other" | "stray":
                found = _UNREADABLE.match(self._source.text, token.span.start)
                assert found
                self._reject(token, _stray(token), found.end())
        if len(self.errors) + len(self._unclosed) > _MAX_ERRORS:
            raise RevlError(*(never_closed(self.tokens[n]) for n in self._unclosed))
        return token.span.end

    def _reject(self, token: Token, error: Diagnostic, end: int) -> None:
        self.errors.append(error)
        token.type, token.span = "ERROR", token.span._replace(end=end)

    def _push(self) -> None:
        self._open.append(len(self.tokens) - 1)
        if len(self._open) > 2 * limits.EXPRESSION_DEPTH:
            raise limits.too_deep(self.tokens[-1].span)

    def _pop(self) -> Token:
        opener = self.tokens[self._open.pop()]
        opener.closer = len(self.tokens) - 1
        return opener

    def _close(self, closer: Token) -> int:
        closer.type = closer.text
        for depth in reversed(range(len(self._open))):
            wanted = CLOSERS[self.tokens[self._open[depth]].text]
            if wanted == closer.text:
                self._close_missing(down_to=depth + 1)
                if self._pop().text != "${":
                    return closer.span.end
                closer.type = "_HOLE_CLOSE"
                return self._template_text(closer.span.end)
            if wanted == "`":
                break
        message = f"this `{closer.text}` closes nothing"
        error = syntax_problem(closer.span, message, "remove it, or add its opener")
        self._reject(closer, error, closer.span.end)
        return self._finish(closer)

    def _close_missing(self, down_to: int) -> None:
        """Make up closers in front of the last token."""
        while len(self._open) > down_to:
            self._unclosed.append(index := self._open.pop())
            opener = self.tokens[index]
            opener.closer = len(self.tokens) - 1
            self.tokens.insert(-1, missing_closer(opener, self.tokens[-2].span.end))

    def _note_update(self) -> None:
        if self._open and [t.type for t in self.tokens[-3:-1]] == ["|", "WORD"]:
            self.tokens[-3].type = "_UPDATE"
            self.updates.add(self.tokens[self._open[-1]])

    def _template_text(self, start: int) -> int:
        text = self._source.text
        stop = _TEMPLATE_STOP.search(text, start)
        if not stop:
            self._unclosed.append(self._open[-1])
            end = text.find("\n", start) % (len(text) + 1)
            self._add("TEMPLATE_CLOSE", end, end)
            self._pop()
            return end
        if stop.start() > start:
            self._add("TEMPLATE_TEXT", start, stop.start())
        if stop[0] == "`":
            self._add("TEMPLATE_CLOSE", *stop.span())
            self._pop()
        else:
            self._add("_HOLE_OPEN", *stop.span())
            self._push()
        return stop.end()

    def _host_body(self, token: Token) -> None:
        text = self._source.text
        if not (brace := _OPENING_BRACE.match(text, token.span.end)):
            return
        if end := body_end(text, brace.end() - 1, token.text[1:]):
            token.type, token.span = "HOST_BODY", token.span._replace(end=end)
            token.text = token.span.text
            return
        help = "its braces and quotes must balance, in its line comments too"
        error = syntax_problem(token.span, "this host body is never closed", help)
        following = _NEXT_DECLARATION.search(text, token.span.end)
        assert following
        self._reject(token, error, following.start())

    def _check_string(self, token: Token) -> None:
        text, before = token.text, self.tokens[-2:][0]
        use_template = "write a template in backticks: `total ${n}`"
        if before.text == "f" and before.span.end == token.span.start:
            message = "revl has no f-strings"
            self.errors.append(syntax_problem(before.span, message, use_template))
        elif text.startswith('"""'):
            return
        elif "}" in text.partition("${")[2] and "`" not in text:
            message = "`${…}` is not filled in between quotes"
            self.errors.append(syntax_problem(token.span, message, use_template))
        elif escape := _FOREIGN_ESCAPE.search(text):
            warning = Diagnostic(
                code="escape",
                severity="warning",
                message=f"`{escape[1]}` is two characters: revl does not unescape it",
                span=token.span,
                help="type the character in a template, or write `\\\\` to keep both",
            )
            self.warnings.append(warning)


def _stray(token: Token) -> Diagnostic:
    if token.text in ('"', "'"):
        help = 'close it on this line; text of several lines goes between `"""`'
        return syntax_problem(token.span, "this string is never closed", help)
    if token.text == "/*":
        return syntax_problem(token.span, "unexpected `/*`", hints.HINTS["/*"])
    message = f"unexpected character {hints.character_name(token.text)}"
    return syntax_problem(token.span, message, hints.character_hint(token.text))
