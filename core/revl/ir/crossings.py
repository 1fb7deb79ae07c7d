"""Crossings: the service methods and externs through which a saga leaves."""

from functools import cached_property
from typing import Any, NamedTuple

from revl.ir.constructs import Construct
from revl.ir.node import Node, Unmapped, node
from revl.ir.retry import Evidence, Retry, derive_retry
from revl.ir.types import Member, Type
from revl.source import Span

Json = Any

DEFAULT_TIMEOUT_MS = 60_000


class Modifier(NamedTuple):
    """Something declared that a target must opt in to."""

    construct: Construct
    span: Span


class HostBody(NamedTuple):
    backend: str
    """`py` or `ts` however the source spells them; any other as written."""
    code: str
    """Dedented, with no blank line at either end."""
    span: Span


@node
class Crossing(Node):
    """One method under one key, or one extern. All its calls share this node."""

    key: str | None
    """The `requires` key, or None for an extern."""
    service: str | None
    method: str
    params: tuple[Member, ...]
    result: Type
    is_emission: bool
    is_async: bool
    evidence: Evidence
    reasks: int
    """Further asks after a reply that fails its type: N of `validated retry N`."""
    timeout_ms: int
    scope: str | None = None
    """`fs` of `witnessed[fs]`, on the forward and on its inverse.

    All of a run's calls in one scope go to the machine that took the first.
    """
    bodies: tuple[HostBody, ...] = ()
    body_config: tuple[tuple[str, Json], ...] = ()
    """An extern's own config, which its bodies read as `_revl_config`."""
    modifiers: tuple[Modifier, ...] = ()
    unmapped: tuple[Unmapped, ...] = ()

    @property
    def construct(self) -> Construct:
        return Construct.METHOD if self.key else Construct.EXTERN

    @cached_property
    def name(self) -> str:
        """The name on the wire and in reports."""
        return f"{self.key}.{self.method}" if self.key else self.method

    @cached_property
    def retry(self) -> Retry:
        """The policy of a call that is not owed. `revl.flow` says which calls are."""
        return derive_retry(self.evidence, owed=False)

    @cached_property
    def owed_retry(self) -> Retry:
        return derive_retry(self.evidence, owed=True)

    @cached_property
    def key_index(self) -> int | None:
        """The position of the parameter that is its key, if one is."""
        names = [param.name for param in self.params]
        return names.index(self.evidence.key) if self.evidence.key in names else None

    def body(self, backend: str) -> HostBody | None:
        return next((body for body in self.bodies if body.backend == backend), None)

    def parts(self) -> tuple[Unmapped, ...]:
        return self.unmapped
