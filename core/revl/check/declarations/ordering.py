"""Orders declarations so that each is checked after those that it calls."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def callees_first(
    roots: Iterable[T], callees: Callable[[T], Iterator[T]]
) -> Iterator[T]:
    """On a cycle, one comes before its callee. That is how recursion is noticed."""
    seen: set[T] = set()
    path: list[tuple[T | None, Iterator[T]]] = [(None, iter(roots))]
    while path:
        current, rest = path[-1]
        if callee := next((each for each in rest if each not in seen), None):
            seen.add(callee)
            path.append((callee, callees(callee)))
        else:
            path.pop()
            yield from [current] if current else []
