"""Gets the parser going again after a syntax error.

It drops the unfinished part of the statement, method or declaration that it was in,
and goes on at the next one.
"""

from revl.syntax.driver import Driver
from revl.syntax.keywords import CONTINUES_STATEMENT, STARTS_DECLARATION
from revl.syntax.tokens import Token, after_brackets, starts_line


def recover(driver: Driver, stuck: int, *, must_skip: bool) -> int:
    """Unwind the parser, and give the index of the token to go on from."""
    tokens, index = driver.tokens, stuck
    needed, end = ("service", ";"), len(tokens) - 1
    for depth, opener in reversed(driver.open_brackets(stuck)):
        if opener.type == "BLOCK" or driver.can_take("timeout", depth):
            needed = ("break" if opener.type == "BLOCK" else "timeout", "}")
            end = opener.closer
            break
        index = opener.closer + 1
    while not all(map(driver.can_take, needed)):
        driver.drop_last()
    if must_skip and index == stuck < end:
        index = after_brackets(tokens, index)
    at_top = needed[0] == "service"
    while index < end and not _starts_next(tokens[index], at_top):
        index = after_brackets(tokens, index)
    return index


def _starts_next(token: Token, at_top: bool) -> bool:
    if at_top:
        return token.text in STARTS_DECLARATION and token.span.column == 1
    is_first_word = token.type == "WORD" and token.text not in CONTINUES_STATEMENT
    return is_first_word and starts_line(token)
