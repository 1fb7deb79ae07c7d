"""How the operator commands reach an engine. This is public API.

A target's hook `revl_operator` gives an `Operator`. Core owns the commands, their
flags and all that they print. A `Link` is the one that a generated Python client uses.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

from revl.codegen.python.runtime.engine import Refused
from revl.codegen.python.runtime.handle import (
    Link,
    Listed,
    Need,
    NeedKind,
    Outcome,
)
from revl.ir import Json

__all__ = [
    "Found",
    "Link",
    "Listed",
    "Need",
    "NeedKind",
    "Operator",
    "Outcome",
    "Refused",
    "Runs",
    "TimelineEntry",
]


class Found(NamedTuple):
    link: Link
    """To this very run, even if its id is used again."""
    is_open: bool


class TimelineEntry(NamedTuple):
    """One call of a run, or something that it was sent."""

    time: datetime
    verb: str
    """`do`, `undo`, `read`, `lookup` or `abort`, or `call` if that is not on record.

    Or `sink`, `signal` or `operator`.
    """
    call: str
    args: Sequence[Json] | None
    """None if the engine has no record of them."""
    step: str | None = None
    at: str | None = None
    attempt: int = 1
    """The last one of its round."""
    ending: Literal["ok", "rejected", "failed", "timed-out", "unfinished"] = "ok"
    reply: Json = None
    message: str = ""


class Runs(Protocol):
    """The runs on one server or in one database."""

    async def find(self, id: str, run: str | None) -> Found:
        """The newest run with that id, unless `run` names another."""

    def list(
        self, kinds: Collection[NeedKind], saga: str | None
    ) -> AsyncIterator[Listed]:
        """The runs with a need of one of those kinds, and only those needs.

        It must work with no worker. `saga` stands for all of its versions.
        """

    async def timeline(self, link: Link) -> Sequence[TimelineEntry]: ...

    def explaining(self, id: str | None) -> AbstractContextManager[None]:
        """Turns the engine's errors into `RevlError`, for work on a run or a list."""


class Operator(NamedTuple):
    configure: Callable[[ArgumentParser], None]
    """Adds the flags that say where the engine is. It should import no SDK."""
    connect: Callable[[Namespace], AbstractAsyncContextManager[Runs]]
    repeated: tuple[str, ...] = ()
    """Those flags that hold no secret, to repeat in the commands that are printed."""
