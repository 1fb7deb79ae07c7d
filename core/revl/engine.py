"""How `revl run` and `revl verify` drive an engine. This is public API.

An engine runs a saga against a world, which stands for its hosts and for the people
around it. Every value that passes between the two is in the wire format.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

import attrs

from revl.flow import Role
from revl.ir import Component, Json, Program
from revl.options import Options

Direction = Role
"""What a call is to its step. `abort` is the call of an `on abort`."""


HoldKind = Literal["inverse", "call", "pivot", "lookup"]


class Rejected(Exception):
    """The host applied nothing."""


class Silence(Exception):
    """The host never answers, so the engine lets this attempt time out.

    Nobody reports that the attempt has ended, as when its worker has vanished.
    """


@attrs.frozen(kw_only=True)
class Request:
    """One attempt of one call."""

    call: str
    args: list[Json]
    step: str
    """The step's ordinal, then its index in each loop around it, from 0: `3.0.2`.

    Inside a sub-saga it follows the step of the `run`: `2.0/1`.
    """
    direction: Direction
    attempt: int
    """From 1. A later round, or a re-ask of a `validated` call, starts again."""
    step_id: str
    """Equal in all attempts of a forward and of its inverse, and unique per run."""
    key: str = attrs.field()
    """The host's `step.key`. A lookup gets its forward's."""
    run_id: str = attrs.field()
    workflow_id: str = ""

    @key.default
    def _key(self) -> str:
        kind = self.direction if self.direction in ("undo", "read") else "do"
        return f"{self.step_id}:{kind}"

    @run_id.default
    def _run_id(self) -> str:
        return self.step_id.removesuffix(f":{self.step}")


@attrs.frozen(kw_only=True)
class Wait:
    kind: Literal["approval", "signal", "sleep"]
    step: str
    at: str
    name: str | None
    """The gate or the signal."""
    fields: Json = None
    """What a gate shows."""
    wanted: tuple[tuple[tuple[str, ...], Json], ...] = ()
    """The values that a signal's `where` asks for, by their path in the payload.

    An engine may leave it empty.
    """


@attrs.frozen(kw_only=True)
class Hold:
    """An owed call that is not being retried, so that the run waits for a person."""

    kind: HoldKind
    step: str
    at: str
    call: str


class Run(Protocol):
    """What a world can do to a run. Each returns once the engine has recorded it."""

    async def cancel(self) -> None: ...

    async def pass_deadline(self) -> None:
        """Skip time until the component's `deadline` has run out."""

    async def expire(self, wait: Wait) -> None:
        """Skip time until `wait` has run out."""

    async def decide(
        self, wait: Wait, *, approve: bool, by: str, note: str
    ) -> None: ...

    async def signal(self, name: str, payload: Json) -> None: ...


class HoldingRun(Run, Protocol):
    """A run on an engine that retries owed calls and holds for an operator."""

    async def end_retries(self, step: str) -> None:
        """Skip time until the retries of the step's call have run out."""

    async def retry(self, hold: Hold, *, by: str) -> None: ...

    async def dismiss(self, hold: Hold, *, by: str) -> None: ...

    async def resolve(
        self, hold: Hold, *, applied: bool, result: Json, by: str
    ) -> None: ...


class World(Protocol):
    async def answer(self, request: Request, run: Run) -> Json:
        """Reply, or raise `Rejected`, `Silence`, or anything else for a failure."""

    async def attend(self, wait: Wait, run: Run) -> None:
        """Called for each wait that blocks. Nothing but `run` ends it.

        It is called again only if a parallel branch has taken that wait's signal.
        """

    async def operate(self, hold: Hold, run: HoldingRun) -> None:
        """Retry, dismiss or resolve a held call. Called again if it is still held."""

    async def record_residue(self, report: Json) -> None: ...


@attrs.frozen(kw_only=True)
class Outcome:
    status: Literal["completed", "aborted", "cancelled", "invalid-input", "broken"]
    """`broken`: the run hung, or ended in a way that the contract does not have."""
    result: Json = None
    """What the saga returned, or after an abort the value of `on compensated`."""
    report: Json = None
    message: str = ""
    run_id: str | None = None
    """What `run_id()` gave."""
    recorded: Mapping[str, Json] = attrs.Factory(dict)
    """What each `uuid()` and `now()` gave, by its site and loop indexes: `2.0/1.3`."""
    progress: Json = None
    """The last value of `progress`."""


class Engine(Protocol):
    async def run(self, component: Component, config: Json, world: World) -> Outcome:
        """Run one saga to its end. Many may be running at once."""


@runtime_checkable
class CrashingEngine(Engine, Protocol):
    """An engine whose runs outlive their worker. The conformance kit tests that."""

    async def crash(self) -> None:
        """Kill the worker of every open run with no warning, and start another."""


@attrs.frozen(kw_only=True)
class Session:
    """What a target needs to start its engine."""

    program: Program
    options: Options
    emit: Callable[[Mapping[str, str]], Path]
    """Emit into a scratch folder, with these options on top of the user's."""
    address: str | None
    """The user's own server, if they named one."""
    short_timeouts: bool
    """The world will go silent on purpose, so calls should time out in seconds."""
