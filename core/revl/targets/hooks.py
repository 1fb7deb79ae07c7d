"""The hooks that a target implements, and what they return."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import pluggy

from revl.ir import Program, Span
from revl.options import Option, Options

if TYPE_CHECKING:
    from argparse import ArgumentParser, Namespace
    from contextlib import AbstractAsyncContextManager
    from pathlib import Path

    from revl.engine import Engine, Session
    from revl.foreign_hosts import ForeignHosts
    from revl.operating import Operator

hookspec = pluggy.HookspecMarker("revl")
hookimpl = pluggy.HookimplMarker("revl")


class Description(NamedTuple):
    summary: str
    options: tuple[Option[Any], ...] = ()
    reasons: Mapping[str, str] = {}
    """Why it does not map a construct, for the refusal to quote."""


class Starter(NamedTuple):
    """A file that is written once, and is the user's from then on."""

    text: str
    unless_inside: str | None = None
    """The file that marks a project, such as `package.json`. An output folder that lies
    inside a project, and is not one itself, does not get this starter."""


Files = Mapping[str, str | Starter]
"""Contents by path, relative to the output folder, with `/` between its parts."""


class Refusal(NamedTuple):
    """One use of an allowed construct that the target cannot map after all."""

    construct: str
    span: Span
    why: str
    help: str


class Lack(StrEnum):
    """A part of the contract that an engine can be without."""

    RETRIES = "retries"
    REPORTS = "reports"
    REJECTION = "rejection"
    CANCELLATION = "cancellation"
    TIMEOUTS = "timeouts"
    WRITE_AHEAD = "write-ahead"
    """The step at the limit's span is reversed only if it completed."""
    TYPE_CHECKS = "type-checks"
    DEFAULTS = "defaults"
    HOST_BODIES = "host-bodies"


class Limit(NamedTuple):
    """Where the engine keeps less than the contract, for one place in a saga."""

    lack: Lack
    span: Span
    message: str

    def as_json(self) -> dict[str, str]:
        return {"lack": self.lack.value, "at": self.span.at, "message": self.message}


class Command(NamedTuple):
    """A subcommand of `revl`. Two different ones with one name are an error."""

    name: str
    help: str
    configure: Callable[[ArgumentParser], None]
    run: Callable[[Namespace], int]


class Hooks:
    """The first three are required. Each may leave out arguments it does not use."""

    @hookspec(firstresult=True)
    def revl_describe(self) -> Description:
        """Say what the target is, and which options it takes."""
        raise NotImplementedError

    @hookspec(firstresult=True)
    def revl_allowlist(self) -> frozenset[str]:
        """List the constructs and builtins that it maps. All others are refused."""
        raise NotImplementedError

    @hookspec(firstresult=True)
    def revl_render(self, program: Program, options: Options) -> Files:
        """Spell a program that has passed the gate. Write nothing."""
        raise NotImplementedError

    @hookspec(firstresult=True)
    def revl_refusals(self, program: Program, options: Options) -> Iterable[Refusal]:
        """Refuse single uses. The program may still hold constructs not allowed."""
        raise NotImplementedError

    @hookspec(firstresult=True)
    def revl_limits(self, program: Program, options: Options) -> Iterable[Limit]:
        """Declare the engine's limits that touch this program."""
        raise NotImplementedError

    @hookspec(firstresult=True)
    def revl_unrecorded_options(self, folder: Path) -> Mapping[str, str]:
        """Say which options a folder was emitted with, if its manifest does not."""
        raise NotImplementedError

    @hookspec(firstresult=True)
    def revl_engine(self, session: Session) -> AbstractAsyncContextManager[Engine]:
        """Run the emitted files, for `revl run` and `revl verify`."""
        raise NotImplementedError

    @hookspec(firstresult=True)
    def revl_operator(self) -> Operator | str:
        """Give the operator commands an engine, or name a target with the same."""
        raise NotImplementedError

    @hookspec(firstresult=True)
    def revl_hosts(
        self, path: Path, name: str, emit: Callable[[Path], object]
    ) -> ForeignHosts | None:
        """Load `--host PATH[:NAME]`, if the file is in this target's language.

        `emit` writes the saga's files for this target into a scratch folder.
        """
        raise NotImplementedError

    @hookspec(firstresult=True)
    def revl_commands(self) -> Iterable[Command]:
        """Add subcommands to `revl`."""
        raise NotImplementedError
