"""Picks the layout of each rule. One that has none is its parts with spaces between."""

from collections.abc import Callable

from revl.codegen.printer import Doc
from revl.formatter import declarations, expressions, statements
from revl.formatter.spacing import Writer
from revl.syntax.concrete import Node, Part

_RULES: dict[str, Callable[[Writer, Node], Doc]] = (
    vars(expressions) | vars(statements) | vars(declarations)
)


class Layout(Writer):
    def doc(self, part: Part) -> Doc:
        if isinstance(part, Node):
            rule = _RULES.get(part.rule)
            return rule(self, part) if rule else self.spaced(part.children)
        if part.type == "DURATION":
            amount, unit = (token.text for token in part.inner)
            # In `0x1 d`, the unit would read as a digit.
            return Doc(amount, " " if amount[:2] in ("0x", "0X") else "", unit)
        return self.verbatim(part.span)
