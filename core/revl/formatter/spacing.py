"""Lays out what every form is made of: tokens in a row, and lists in brackets."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from revl.codegen.printer import (
    LINE,
    SOFT,
    Doc,
    Group,
    Indent,
    if_broken,
    trailing,
)
from revl.formatter.gaps import NOTHING, Gaps
from revl.source import Span
from revl.syntax.concrete import Node, Part, first_token, kind, last_token

_NO_SPACE_BEFORE = {",", ":", ")", "]", ".", ";", "BRACKETS"}
_NO_SPACE_AFTER = {"(", "[", "."}


class Writer(Gaps, ABC):
    @abstractmethod
    def doc(self, part: Part) -> Doc: ...

    def spaced(self, parts: Sequence[Part]) -> Doc:
        docs: list[Doc | str] = []
        for number, part in enumerate(parts):
            if number and not (
                kind(first_token(part)) in _NO_SPACE_BEFORE
                or kind(parts[number - 1]) in _NO_SPACE_AFTER
            ):
                docs.append(" ")
            docs.append(self.doc(part))
        return Doc(*docs)

    def tight(self, parts: Sequence[Part]) -> Doc:
        return Doc(*map(self.doc, parts))

    def verbatim(self, span: Span) -> Doc:
        self.skip(span)
        first, newline, rest = span.text.partition("\n")
        return Doc(first, trailing(newline + rest)) if newline else Doc(first)

    def hanging(self, head: Doc, tail: Sequence[Part]) -> Doc:
        """All on one line, or each of `tail` indented on a line of its own."""
        if not tail:
            return head
        return Group(head, Indent(*(Doc(self.before(p), self.doc(p)) for p in tail)))

    def listed(
        self,
        opener: Part,
        items: Sequence[Sequence[Part]],
        closer: Part,
        *,
        last_comma: bool = True,
    ) -> Doc:
        """Items with commas: all on one line, or each on its own."""
        edge = LINE if kind(opener) == "{" else SOFT
        docs: list[Doc | str] = []
        for number, item in enumerate(items):
            line = LINE if number else edge
            gap = self.before(item[0], line, keep_blank=number > 0)
            docs += gap, self.item(item)
            is_last = number == len(items) - 1
            if not _takes_comma(item, is_last):
                continue
            if not is_last:
                docs.append(",")
            elif last_comma:
                docs.append(if_broken(","))
        return Group(self.enclosed(opener, docs, edge, closer))

    def item(self, parts: Sequence[Part]) -> Doc:
        if first_token(parts[0]).text == "...":
            return self.tight(parts[:2])
        return self.spaced([part for part in parts if kind(part) != ","])

    def enclosed(
        self, opener: Part, docs: Sequence[Doc | str], edge: Doc, closer: Part
    ) -> Doc:
        """Indents `docs` between brackets. The caller puts it in a group."""
        end = first_token(closer).span.start
        comments = self.comments_before(end, keep_first_blank=bool(docs))
        return Doc(
            self.doc(opener),
            Indent(*docs, comments),
            edge if docs or comments.must_break else NOTHING,
            self.doc(closer),
        )


def _takes_comma(item: Sequence[Part], is_last: bool) -> bool:
    """A refused clause may run to the end of its line, and would take the comma in."""
    end = kind(last_token(item[-1]))
    if end == "," and is_last:
        end = kind(last_token(item[-2]))
    return end not in ("FOREIGN_CLAUSE", "_UPDATE")


def split_items(parts: Sequence[Part], size: int = 1) -> list[list[Part]]:
    """Runs of `size` parts, each with the comma after it, if it has one."""
    items: list[list[Part]] = []
    for part in parts:
        if kind(part) != "," and (not items or len(items[-1]) >= size):
            items.append([])
        items[-1].append(part)
    return items


def children_of(parts: Sequence[Part], *rules: str) -> list[Part]:
    """`parts`, with each node of one of `rules` replaced by its children."""
    found: list[Part] = []
    for part in parts:
        if isinstance(part, Node) and part.rule in rules:
            found += part.children
        else:
            found.append(part)
    return found


def cut_before(parts: Sequence[Part], *kinds: str) -> tuple[list[Part], list[Part]]:
    """`parts` up to the first of one of `kinds`, and from there on."""
    at = next((n for n, part in enumerate(parts) if kind(part) in kinds), len(parts))
    return list(parts[:at]), list(parts[at:])
