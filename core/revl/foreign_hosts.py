"""Hosts in another language than Python, which a target loads for `--host`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from revl.engine import Request
    from revl.ir import Json


class ForeignHosts(ABC):
    """May also have `reset_world`, `check_world` and `record_residue`, as hosts do."""

    @abstractmethod
    async def call(self, request: Request) -> Json:
        """Give the reply in the wire format, or raise `HostError` or `BadReply`."""

    def spelled(self, hook: str) -> str:
        """The name that the user gives `reset_world` or `check_world`."""
        return hook


class HostError(Exception):
    """What a host threw. `place` is its line in the user's code, if that is known."""

    def __init__(self, message: str, *, type: str, place: str | None = None) -> None:
        super().__init__(message)
        self.type = type
        """The name of its class, or `Rejected` for any rejection."""
        self.place = place


class BadReply(Exception):
    """The part of a reply at `path` does not fit its type."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(path, problem)
        self.path, self.problem = path, problem
