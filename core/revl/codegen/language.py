"""How a language spells names and constants."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping

from revl import ir
from revl.codegen.code import Code, Piece

Fields = Mapping[str, Piece | None]
"""Named values, in snake case. One that is None is left out."""
NO_FIELDS: Fields = {}


class Language(ABC):
    reserved: frozenset[str]
    """What a type, a crossing or a client may not be named."""
    local_reserved: frozenset[str]
    """The same for the functions and variables of the workflows' module."""
    member_reserved: frozenset[str]
    """The same for a host's services and methods."""
    param_reserved: frozenset[str]
    """The same for the parameters of a host's functions."""
    void: str
    """The result type of a function that gives nothing."""
    duration_type: str
    body_suffix: str
    """Sets the function with a component's steps apart from its workflow."""

    @abstractmethod
    def word(self, name: str) -> str:
        """A name in the case that the language has for functions."""

    @abstractmethod
    def literal(self, value: ir.Json) -> Code:
        """A value of the saga's, a string included."""

    @abstractmethod
    def duration(self, milliseconds: int) -> Code: ...

    @abstractmethod
    def sequence(self, items: Iterable[Piece]) -> Code: ...

    @abstractmethod
    def pair(self, first: Piece, second: Piece) -> Code: ...

    @abstractmethod
    def mapping(self, entries: Iterable[tuple[str, Piece]]) -> Code: ...

    @abstractmethod
    def call(self, function: Piece, *args: Piece) -> Code: ...

    @abstractmethod
    def structure(self, kind: str, fields: Fields) -> Code:
        """A value of one of the runtime's types, such as `Retry`."""

    @abstractmethod
    def awaited(self, value: Code) -> Code: ...

    def optional_duration(self, milliseconds: int | None) -> Code | None:
        return None if milliseconds is None else self.duration(milliseconds)

    def flag(self, is_set: bool) -> Code | None:
        """For a field that is false unless it is given."""
        return self.literal(True) if is_set else None
