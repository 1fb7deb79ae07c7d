"""Laying code out in black's style. black is slow, so it gets only the hard cases."""

from collections.abc import Iterator
from contextlib import contextmanager

from revl.codegen.code import Piece
from revl.codegen.printer import printed

from .code import comment

WIDTH = 88
INDENT = "    "


class Lines:
    """Collects the lines of one top-level definition."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._depth = 0
        self._wants_gap = False
        self._opened_at = 0
        """How many lines there were when the latest block opened."""

    def __str__(self) -> str:
        return "\n".join(self._lines)

    def line(self, code: Piece) -> None:
        if self._wants_gap:
            self._lines.append("")
        self._wants_gap = False
        self._lines.append(laid_out(code, self._depth))

    def gap(self) -> None:
        """Ask for a blank line, unless a block has just opened."""
        self._wants_gap = len(self._lines) > self._opened_at

    @contextmanager
    def block(self, header: Piece, note: str | None = None) -> Iterator[None]:
        self.line(header)
        if note:
            self._lines[-1] += f"  {comment(note)}"
        self._depth += 1
        length = self._opened_at = len(self._lines)
        yield
        if all(line.lstrip()[:1] in "#" for line in self._lines[length:]):
            self.line("pass")
        self._depth -= 1
        self._wants_gap = False

    @contextmanager
    def definition(self, header: Piece) -> Iterator[None]:
        """A function, with the blank lines that black puts around a nested one."""
        previous = self._lines[-1].lstrip() if self._lines else "def "
        self._wants_gap = not previous.startswith(("def ", "async def "))
        with self.block(header):
            yield
        self._wants_gap = True


def laid_out(code: Piece, depth: int = 0) -> str:
    """One statement or block header, indented, on as many lines as it needs."""
    indent, flat = INDENT * depth, code if isinstance(code, str) else code.flat
    if _fits(indent + flat) or flat.startswith(("#", "else:")):
        return indent + flat
    if not isinstance(code, str):
        # The comma after the last item tells black to leave them one on each line.
        text = indent + printed(code, width=WIDTH, indent=INDENT, depth=depth)
        lines = text.split("\n")
        if max(map(len, lines)) <= WIDTH if text.isascii() else all(map(_fits, lines)):
            return text
    return _blackened(flat, indent)


def finished(module: str) -> str:
    """A module made from a template, where only a very long name needs black."""
    lines = module.split("\n")
    if all(_fits(line) or line.lstrip().startswith("#") for line in lines):
        return module
    return _black(module)


def _fits(line: str) -> bool:
    # black counts some characters as two columns.
    return (len(line) if line.isascii() else len(line.encode())) <= WIDTH


def _blackened(code: str, indent: str) -> str:
    # black takes only whole statements, and indents by the depth that it sees.
    before = [f"{INDENT * level}if _:" for level in range(len(indent) // len(INDENT))]
    if code.startswith("elif "):
        before += [f"{indent}if _:", f"{indent}{INDENT}pass"]
    after = [f"{indent}{INDENT}pass"] if code.endswith(":") else []
    lines = _black("\n".join([*before, indent + code, *after])).split("\n")
    own = lines[len(before) : len(lines) - len(after) - 1]
    return "\n".join(line for line in own if line)


def _black(source: str) -> str:
    import black
    from black.mode import TargetVersion

    versions = {TargetVersion.PY311}
    return black.format_str(source, mode=black.Mode(versions, line_length=WIDTH))
