"""Parses one file, going on after a syntax error to find the others."""

from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple
from zlib import crc32

from lark import Lark

from revl.cache import cache_folder
from revl.diagnostics import Diagnostic, RevlError, in_source_order
from revl.source import Source
from revl.syntax import declarations, expressions, statements, tree
from revl.syntax.bare_return import create_dangling_return_error
from revl.syntax.driver import Driver, StuckError
from revl.syntax.errors import unexpected
from revl.syntax.recovery import recover
from revl.syntax.scanner import Scanner
from revl.syntax.tokens import Token

MAX_ERRORS = 20


class Parsed(NamedTuple):
    file: tree.File
    """Without the statements, methods and declarations that did not parse."""
    tokens: list[Token]
    errors: tuple[Diagnostic, ...]
    warnings: list[Diagnostic]


def parse(source: Source) -> tuple[tree.File, list[Diagnostic]]:
    """The tree and its warnings. Raises `RevlError` with the syntax errors."""
    parsed = parse_leniently(source)
    if parsed.errors:
        raise RevlError(*parsed.errors)
    return parsed.file, parsed.warnings


def parse_leniently(source: Source) -> Parsed:
    """As much of the tree as can be read. It never raises."""
    scanner = Scanner(source)
    errors = scanner.errors
    try:
        scanner.scan()
        file = _recovering(Driver(_tree_builder(), scanner), errors)
    except RevlError as too_large:
        errors += too_large.diagnostics
        file = tree.File((), (), (), ())
    # A second error on a line mostly follows from the first.
    by_line = {each.span and each.span.line: each for each in reversed(errors)}
    shown = in_source_order(by_line.values())[:MAX_ERRORS]
    return Parsed(file, scanner.tokens, shown, scanner.warnings)


def parser_at(source: Source, index: int) -> Driver | None:
    """The parser when it comes to the token at `index`, unless it skips that."""
    scanner = Scanner(source)
    try:
        scanner.scan()
        driver = Driver(_tree_builder(), scanner)
        return None if _recovering(driver, [], index) else driver
    except RevlError:
        return None


def _recovering(
    driver: Driver, errors: list[Diagnostic], stop: int | None = None
) -> Any:
    start, enough = 0, len(errors) + MAX_ERRORS
    is_retry = False
    while True:
        try:
            return driver.feed_from(start, stop)
        except StuckError as stuck:
            if stuck.index == stop:
                return None
            # The scanner has reported the tokens that it could not read or made up.
            is_known = driver.tokens[stuck.index].is_error
            is_repeat = is_retry and stuck.index == start and not stuck.diagnostics
            if len(errors) < enough and not is_repeat:
                if not is_known and (keyword := driver.find_dangling_return()):
                    errors.append(create_dangling_return_error(keyword.span))
                elif stuck.diagnostics or is_known:
                    errors += stuck.diagnostics
                else:
                    errors.append(unexpected(driver, stuck.index))
            start = recover(driver, stuck.index, must_skip=is_repeat)
            is_retry = start == stuck.index


@cache
def _tree_builder() -> Lark:
    rules = SimpleNamespace(
        **(vars(expressions) | vars(statements) | vars(declarations))
    )
    return load_grammar("revl", transformer=rules)


def load_grammar(cache_name: str, **options: Any) -> Lark:
    folder = cache_folder("parser")
    grammar = Path(__file__).with_name("revl.lark").read_bytes()
    # Two installs with different grammars must not overwrite each other's tables.
    cached = f"{cache_name}-{crc32(grammar):08x}.lalr"
    return Lark(
        grammar.decode(),
        start="file",
        parser="lalr",
        lexer="basic",
        cache=str(folder / cached) if folder else False,
        **options,
    )
