"""Turning the source's names into a target language's, without collisions."""

import re
from collections.abc import Hashable, Iterable
from functools import lru_cache


class Namer:
    """Gives each thing in one scope a name of its own, close to the one it asks for."""

    def __init__(
        self, reserved: Iterable[str] = (), outer: "Namer | None" = None
    ) -> None:
        self._taken = set(reserved)
        self._outer = outer
        self._given: dict[Hashable, str] = {}
        self._last_suffix: dict[str, int] = {}

    def name(self, thing: Hashable, wish: str) -> str:
        """The name of `thing`, chosen when it is first asked for."""
        if thing not in self._given:
            self._given[thing] = self.fresh(wish)
        return self._given[thing]

    def fresh(self, wish: str) -> str:
        name = wish
        while name in self:
            suffix = self._last_suffix[wish] = self._last_suffix.get(wish, 1) + 1
            name = f"{wish}_{suffix}"
        self._taken.add(name)
        return name

    def __contains__(self, name: str) -> bool:
        return name in self._taken or (self._outer is not None and name in self._outer)


def _words(name: str) -> list[str]:
    """Never empty, and the first word starts with a letter."""
    words = re.findall(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z0-9]+", name)
    return words if words and words[0][0].isalpha() else ["x", *words]


def snake_case(name: str) -> str:
    return "_".join(_words(name)).lower()


def pascal_case(name: str) -> str:
    return "".join(word[0].upper() + word[1:] for word in _words(name))


@lru_cache(maxsize=1024)
def camel_case(name: str) -> str:
    first, *rest = _words(name)
    return first.lower() + "".join(word[0].upper() + word[1:] for word in rest)
