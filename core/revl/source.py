"""Source text, and places in it."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple


class Source:
    """The text of one file, with line ends already read as LF."""

    def __init__(self, *, name: str, path: str, text: str) -> None:
        self.name = name
        """Relative to the main file's folder: what generated code and reports say."""
        self.path = path
        """As the user would type it: what diagnostics say."""
        self.text = text

    def __repr__(self) -> str:
        return f"Source({self.name!r})"

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines[:-1])]


class Span(NamedTuple):
    """A stretch of a source, in code points from its start."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def at(self) -> str:
        """The place as reports name it: `trip.revl:24`."""
        return f"{self.source.name}:{self.line}"

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]
