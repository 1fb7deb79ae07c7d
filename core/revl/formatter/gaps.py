"""What the author put between tokens: comments, blank lines and line breaks."""

from collections import deque

from revl.codegen.printer import BREAK_PARENT, HARD, LINE, Doc, trailing
from revl.source import Source, Span
from revl.syntax.concrete import Part, first_token

NOTHING = Doc()


class Gaps:
    """Hands out each comment once, so a file must be laid out in source order.

    A comment that stands where no line can end moves to the next place where one can.
    """

    def __init__(self, source: Source, comments: list[Span]) -> None:
        self.text = source.text
        self._comments = deque(comments)

    def before(self, part: Part, line: Doc = LINE, *, keep_blank: bool = False) -> Doc:
        """A place where a line may end. If the author ended one here, so do we."""
        start = first_token(part).span.start
        comments = self.comments_before(start, keep_first_blank=keep_blank)
        newlines = self._newlines_before(start)
        if newlines > 1 and (keep_blank or comments.must_break):
            return Doc(comments, HARD, HARD)
        return Doc(comments, line, BREAK_PARENT if newlines else NOTHING)

    def comments_before(self, end: int, *, keep_first_blank: bool = True) -> Doc:
        """A line break must follow these, if there are any."""
        parts: list[Doc | str] = []
        while self._comments and self._comments[0].start < end:
            comment = self._comments.popleft()
            text, newlines = comment.text.rstrip(), self._newlines_before(comment.start)
            if not (newlines or parts):
                parts.append(trailing(f" {text}"))
                continue
            if newlines > 1 and (keep_first_blank or parts):
                parts.append(HARD)
            parts += HARD, text
        return Doc(*parts)

    def starts_line(self, part: Part) -> bool:
        return self._newlines_before(first_token(part).span.start) > 0

    def skip(self, span: Span) -> None:
        """Text that is copied as it is brings its own comments along."""
        earlier = []
        while self._comments and self._comments[0].start < span.end:
            if (comment := self._comments.popleft()).start < span.start:
                earlier.append(comment)
        self._comments.extendleft(reversed(earlier))

    def _newlines_before(self, end: int) -> int:
        start = end
        while start and self.text[start - 1] in " \t\n\f":
            start -= 1
        return self.text.count("\n", start, end) if start else 1
