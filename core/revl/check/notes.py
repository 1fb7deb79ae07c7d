"""What the checker learns on its way, kept for an editor."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from revl import ir
    from revl.check.context import Place
    from revl.check.declarations.modules import Module
    from revl.check.types.resolution import Types
    from revl.source import Span


class Notes:
    def __init__(self) -> None:
        self.modules: list[Module] = []
        """The main one is last. Empty if they could not be loaded."""
        self.declared_types: Types | None = None
        self.places: dict[Span, Place] = {}
        """For each statement and expression, the names that it sees."""
        self.types: dict[Span, ir.Type] = {}
        """Of each expression, and of each name where it is bound."""
        self.case_owners: dict[Span, ir.Type] = {}
        """For each case in a pattern, the type that has it."""
        self.wanted: dict[Span, ir.Type | None] = {}
        """The type that an expression's surroundings ask for."""
