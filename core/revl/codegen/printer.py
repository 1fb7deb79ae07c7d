"""Lays out nested groups of text: each on one line if it fits, and broken if not.

>>> items = joined(Doc(",", LINE), ["first", "second"])
>>> code = Group("f(", Indent(SOFT, items, if_broken(",")), SOFT, ")")
>>> printed(code, width=20)
'f(first, second)'
>>> printed(code, width=10)
'f(\\n  first,\\n  second,\\n)'
"""

from __future__ import annotations

from collections.abc import Iterable


class Doc:
    """Parts, one after another. A `str` is written as it is."""

    __slots__ = ("flat", "head", "must_break", "parts")

    def __init__(self, *parts: Doc | str) -> None:
        flat, head, must_break = "", None, False
        for part in parts:
            if isinstance(part, str):
                flat += part
                continue
            if head is None and part.head is not None:
                head = len(flat) + part.head
            must_break = must_break or part.must_break
            flat += part.flat
        self.parts = parts
        self.flat: str = flat
        """Its text on one line."""
        self.head: int | None = head
        """How far it is to the first place where a line may end, if it has one."""
        self.must_break: bool = must_break

    def __str__(self) -> str:
        return self.flat


class Group(Doc):
    """Its own `LINE`s and `SOFT`s all end a line, unless all of it fits on one.

    With `hug`, it also stays unbroken if that many of its columns fit, and only the
    groups inside it break. That keeps `f(a, {` together. With `bracketed`, those
    columns must cover all but the last item.
    """

    __slots__ = ("hug",)

    def __init__(self, *parts: Doc | str, hug: int | None = None) -> None:
        super().__init__(*parts)
        self.hug = hug


class Indent(Doc):
    """Lines that start inside it are one level deeper, if its group is broken."""

    __slots__ = ()


class _Break(Doc):
    """One text in a group that is on one line, and another in a broken one."""

    __slots__ = ("broken",)

    def __init__(self, flat: str, broken: str, *, must_break: bool = False) -> None:
        super().__init__(flat)
        self.broken, self.must_break = broken, must_break
        self.head = 0 if broken == "\n" else None


LINE = _Break(" ", "\n")
SOFT = _Break("", "\n")
HARD = _Break("", "\n", must_break=True)
"""Always ends the line, and breaks every group around it. Two leave a blank line."""
BREAK_PARENT = _Break("", "", must_break=True)
"""Writes nothing, and breaks every group around it."""


def if_broken(text: str, otherwise: str = "") -> Doc:
    return _Break(otherwise, text)


def trailing(comment: str) -> Doc:
    """A comment before a line break. It takes no width, and breaks its groups."""
    return _Break("", comment, must_break=True)


def joined(separator: Doc | str, items: Iterable[Doc | str]) -> Doc:
    return Doc(*[part for item in items for part in (separator, item)][1:])


def bracketed(
    opener: str,
    items: Iterable[Doc | str],
    closer: str,
    *,
    padded: bool = False,
    hug: int | None = None,
) -> Doc:
    """Items with commas: all on one line, or each on its own, ending in a comma."""
    items = tuple(items)
    return (
        _Brackets(opener, items, closer, padded, hug) if items else Doc(opener + closer)
    )


class _Brackets(Group):
    """Most stay on one line, so its line breaks are made only when it is broken."""

    __slots__ = ("closer", "opener", "padded")

    def __init__(
        self,
        opener: str,
        items: tuple[Doc | str, ...],
        closer: str,
        padded: bool,
        hug: int | None,
    ) -> None:
        texts, self.must_break = [], False
        for item in items:
            if isinstance(item, str):
                texts.append(item)
            else:
                texts.append(item.flat)
                self.must_break = self.must_break or item.must_break
        padding = " " if padded else ""
        self.flat = f"{opener}{padding}{', '.join(texts)}{padding}{closer}"
        self.parts, self.head, self.hug = items, len(opener), hug
        self.opener, self.closer, self.padded = opener, closer, padded

    def pending(self, depth: int, is_broken: bool, after: int) -> list[_Pending]:
        """Its parts, last first."""
        if not is_broken:
            *others, last = self.parts
            padding = " " if self.padded else ""
            start = "".join([self.opener, padding, *(f"{each}, " for each in others)])
            end = padding + self.closer
            return [
                (end, depth, False, 0),
                (last, depth, False, len(end) + after),
                (start, depth, False, 0),
            ]
        parts: list[_Pending] = [(self.closer, depth, True, 0), (HARD, depth, True, 0)]
        comma, line = (",", depth, True, 0), (HARD, depth + 1, True, 0)
        for item in reversed(self.parts):
            parts += comma, (item, depth + 1, True, 1), line
        parts.append((self.opener, depth, True, 0))
        return parts


_Pending = tuple[Doc | str, int, bool, int]
"""A part, its depth, whether its group is broken, and the columns that must follow."""


def printed(doc: Doc, *, width: int, indent: str = "  ", depth: int = 0) -> str:
    """`doc` as it stands `depth` levels in. Its first line is not indented."""
    pieces: list[str] = []
    column, margin = depth * len(indent), ""
    pending: list[_Pending] = [(doc, depth, True, 0)]
    while pending:
        part, depth, is_broken, after = pending.pop()
        if isinstance(part, str):
            text = part
        elif isinstance(part, _Break):
            text = part.broken if is_broken or part.must_break else part.flat
            if text == "\n":
                pieces.append(text)
                column, margin = depth * len(indent), indent * depth
                continue
        elif (
            not part.must_break
            and isinstance(part, Group)
            and column + len(part.flat) + after <= width
        ):
            text = part.flat
        else:
            if isinstance(part, Group):
                is_broken = part.hug is None or column + part.hug > width
            if isinstance(part, _Brackets):
                pending += part.pending(depth, is_broken, after)
                continue
            depth += is_broken and isinstance(part, Indent)
            for inner in reversed(part.parts):
                pending.append((inner, depth, is_broken, after))
                after = _columns_from(inner, after, is_broken)
            continue
        if text:
            # The margin waits for text, so that blank lines stay empty.
            pieces.append(margin + text)
            column, margin = column + len(text), ""
            if "\n" in text:
                column = len(text) - text.rindex("\n") - 1
    return "".join(pieces)


def _columns_from(part: Doc | str, after: int, is_broken: bool) -> int:
    """From the start of `part` to the first place where its line may end."""
    if isinstance(part, str):
        return len(part) + after
    if isinstance(part, _Break) and not part.must_break:
        text = part.broken if is_broken else part.flat
        return 0 if text == "\n" else len(text) + after
    return len(part.flat) + after if part.head is None else part.head
