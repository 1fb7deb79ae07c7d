"""A client's view of one run, on any engine. The operator commands use it too."""

import asyncio
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, ClassVar, Generic, Literal, Protocol, Self, TypeVar

from .wire import IGNORED, Codec, Json

R = TypeVar("R")

NeedKind = Literal["held", "gate", "residue", "terminated"]
ENDED = (
    "completed",
    "aborted",
    "cancelled",
    "invalid-input",
    "terminated",
    "timed-out",
)
FIRST_LOOK_SECONDS = 0.1
LONGEST_LOOK_SECONDS = 2.0


class Aborted(Exception):
    """The saga rolled back. `report` says what was reversed and what was not."""

    def __init__(self, message: str, report: Json) -> None:
        super().__init__(message)
        self.report = report


class AlreadyStarted(Exception):
    """The id has been used, so nothing was started."""

    run: Any
    """The run that has it, as `find` gives one."""


@dataclass(frozen=True)
class Outcome(Generic[R]):
    """What a caller needs to know. The run itself may still be open."""

    phase: str
    committed: bool = False
    """It is past its `commit`, or has completed."""
    report: Json = None
    result: R | None = None
    """What the saga returned, if the phase is `completed`."""


@dataclass(frozen=True, kw_only=True)
class Need:
    """Something that a run needs from a person."""

    kind: NeedKind
    name: str | None
    """The gate, or the call."""
    reason: str | None
    step: str | None
    """None if it stands for several steps."""
    since: datetime
    retrying: bool = False
    can_resolve: bool = False

    @classmethod
    def of(cls, need: Json) -> "Need":
        """From the form in which a run publishes it."""
        return cls(
            kind=need["kind"],
            name=need["name"],
            reason=need["reason"],
            step=need["step"],
            since=datetime.fromisoformat(need["since"]),
            retrying=need["retrying"],
            can_resolve=need["canResolve"],
        )


@dataclass(frozen=True, kw_only=True)
class Listed:
    """A run that needs a person."""

    id: str
    run: str
    saga: str
    is_open: bool
    needs: Sequence[Need]


class Link(Protocol):
    """How an engine reaches one run. Every value is in the wire format."""

    @property
    def id(self) -> str: ...

    async def status(self) -> Json:
        """The run's own, with the phase `terminated` or `timed-out` if it was."""

    async def request(self, name: str, request: Json) -> Json:
        """Give `revl:decide`, `revl:retry`, `revl:dismiss` or `revl:resolve`.

        Returns the run's answer, or None if it could only be sent without one.
        Raises `Refused`.
        """

    async def signal(self, name: str, payload: Json) -> None: ...

    async def cancel(self) -> None: ...

    async def result(self) -> Json:
        """Wait for the end. Raises `Aborted`, or the engine's error for another end."""

    async def ending(self) -> Outcome[Json]:
        """Wait for the end, whichever it is."""

    async def recover(self) -> "Link":
        """Start the run that rolls this one back, or find it. Raises `Refused`."""


class Handle(Generic[R]):
    """`by` is only the caller's claim. Access control is the engine's."""

    _saga: ClassVar[str]
    _config: ClassVar[Codec[Any]]
    _result: ClassVar[Codec[Any]] = IGNORED
    _get_id: ClassVar[Any] = None
    """Computes the declared `id` from a decoded config, if the saga has one."""

    def __init__(self, link: Link) -> None:
        self._link = link

    @property
    def id(self) -> str:
        return self._link.id

    async def result(self) -> R:
        """Wait for the end. Raises `Aborted`, or the engine's error after a cancel."""
        value: R = self._result.decode(await self._link.result())
        return value

    async def outcome(self) -> Outcome[R]:
        """Wait until it has committed, ended, been through its drain, or holds."""
        outcome = await _first(self._link.ending(), self._decided())
        if outcome.phase != "completed":
            return outcome
        return replace(outcome, result=self._result.decode(outcome.result))

    async def status(self) -> Json:
        """The phase, the open gate, what is held, and the report so far."""
        return await self._link.status()

    async def cancel(self) -> None:
        """Let the running call finish, then roll back, unless it has committed."""
        await self._link.cancel()

    async def approve(self, gate: str, *, by: str, note: str = "") -> None:
        await self._request("decide", by, note, gate=gate, approve=True)

    async def deny(self, gate: str, *, by: str, note: str = "") -> None:
        await self._request("decide", by, note, gate=gate, approve=False)

    async def retry(self, step: str, *, by: str, note: str = "") -> Json:
        """Make a held call once more. See `mayApplyTwice` in the status first."""
        return await self._request("retry", by, note, step=step)

    async def retry_all(
        self, *, by: str, note: str = "", call: str | None = None
    ) -> Json:
        """Retry every held step, or those of one `call`. Gives a record for each."""
        return await self._request("retry", by, note, **_several(call))

    async def dismiss(self, step: str, *, by: str, note: str = "") -> Json:
        """Stop retrying and waiting for a held call. It stays in the report."""
        return await self._request("dismiss", by, note, step=step)

    async def dismiss_all(
        self, *, by: str, note: str = "", call: str | None = None
    ) -> Json:
        """Dismiss every held step, or those of one `call`. Gives a record for each."""
        return await self._request("dismiss", by, note, **_several(call))

    async def resolve(
        self, step: str, *, applied: bool, result: Json = None, by: str, note: str = ""
    ) -> Json:
        """Say what became of a held pivot, or of a held call after `commit`.

        `result` is what the call would have returned, in the wire format.
        """
        reply = {} if result is None else {"result": result}
        return await self._request(
            "resolve", by, note, step=step, applied=applied, **reply
        )

    async def recover(self) -> Self:
        """Roll back a run that was terminated or timed out. It is safe to repeat.

        Gives the run that does so, whose `outcome` has the report.
        """
        return type(self)(await self._link.recover())

    @classmethod
    def _prepare_start(cls, config: object, id: str | None) -> tuple[Json, str]:
        """Returns the run's input in the wire format, and its workflow id."""
        encoded = cls._config.encode(config, strict=True, omit_absent=True)
        declared = cls._get_id(cls._config.decode(encoded)) if cls._get_id else id
        if declared is None:
            raise TypeError(f"{cls._saga} declares no `id`, so pass one")
        if id not in (None, declared):
            expected = f"{cls._saga} declares the id {declared!r} for this config"
            raise ValueError(f"{expected}, got {id!r}")
        return encoded, declared

    async def _request(self, action: str, by: str, note: str, **fields: Json) -> Json:
        request = {**fields, "by": by, "note": note}
        return await self._link.request(f"revl:{action}", request)

    async def _decided(self) -> Outcome[Json]:
        """Polls, because a run that had to announce this would be slower for all."""
        pause = FIRST_LOOK_SECONDS
        while True:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, LONGEST_LOOK_SECONDS)
            # No worker may be up. An error that lasts comes from the ending too.
            with suppress(Exception):
                status = await self._link.status()
                phase, committed = status["phase"], status.get("committed", False)
                is_decided = committed or status.get("drained") or phase == "holding"
                if is_decided and phase not in ENDED:
                    return Outcome(phase, committed, status["report"])


def _several(call: str | None) -> dict[str, Json]:
    return {"all": True} if call is None else {"call": call}


async def _first(*waits: Awaitable[Outcome[Json]]) -> Outcome[Json]:
    tasks = [asyncio.ensure_future(wait) for wait in waits]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        for task in tasks:
            task.cancel()
