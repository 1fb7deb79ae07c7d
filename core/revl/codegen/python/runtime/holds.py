"""Owed calls that have failed. Each is retried if it can be, or waits for a person."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from .delivery import Delivery
from .engine import Failure
from .wire import Codec

if TYPE_CHECKING:
    from .run import Run


class Ending(NamedTuple):
    """`applied` and `not-applied` are an operator's word. `absent` is a lookup's."""

    kind: Literal[
        "succeeded", "applied", "not-applied", "absent", "dismissed", "given-up"
    ]
    value: Any = None


class Hold:
    """One owed call, from its first failures until it ends one way or another."""

    def __init__(
        self,
        run: Run,
        kind: Literal["inverse", "call", "pivot", "lookup"],
        name: str,
        step: str,
        at: str,
        delivery: Delivery[Any] | None,
    ) -> None:
        self._run, self.kind = run, kind
        self.name, self.step, self.at, self.delivery = name, step, at, delivery
        self.since = run.engine.now()
        self.result: Codec[Any] | None = None
        """The type of the result that an operator may resolve it with."""
        self.last_resort: Callable[[], Awaitable[Ending | None]] | None = None
        """What to try once the retries have run out."""
        self.stops_when: Callable[[], object] | None = None
        self.on_end: Callable[[], None] | None = None

        self.is_listed = False
        """An operator can see it, and give orders about it."""
        self.has_order = False
        self.ending: Ending | None = None
        self.retries_over = asyncio.Event()
        self.ended = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        if not (delivery and delivery.can_retry and run.finishes()):
            self.retries_over.set()

    @property
    def is_retrying(self) -> bool:
        return not self.retries_over.is_set()

    @property
    def reason(self) -> str:
        return "unfinished" if self.kind == "call" else "in-doubt"

    @property
    def message(self) -> str:
        failure = self.delivery and self.delivery.failure
        return failure.message if failure else ""

    def start(self) -> None:
        self.is_listed = True
        self._run.engine.count("revl_holds", 1, {"saga": self._run.name})
        self.resume()

    def resume(self) -> None:
        """Go on with the retries, if any are left."""
        if self.ending:
            return
        if self.is_retrying and not self._is_given_up():
            assert self.delivery
            self.delivery.is_stopped = False
            self._task = self._run.spawn(self._retry(self.delivery))
        elif self._is_given_up() or not self._run.holds.wait_for_people:
            self.end(Ending("given-up"))
        self._run.attention.note(self)

    async def pause(self) -> None:
        """Stop the retries, and wait for an attempt that is running."""
        if self._task and self.delivery:
            self.delivery.stop()
            await self._task

    def notice_stop(self) -> None:
        if not (self.is_listed and self._is_given_up()) or self.has_order:
            return
        if self._task and self.delivery:
            self.delivery.stop()
        else:
            self.resume()

    def take(self, outcome: Any) -> None:
        """Note how an attempt ended."""
        if not isinstance(outcome, Failure):
            self.end(Ending("succeeded", outcome))
        elif outcome.kind == "rejected" and self.kind == "pivot":
            self.end(Ending("absent"))
        elif outcome.is_final:
            self.retries_over.set()

    def end(self, ending: Ending) -> None:
        self.ending, self.is_listed = ending, False
        self.retries_over.set()
        self.ended.set()
        self._run.holds.open.pop(self.step, None)  # A flood may have ended it already.
        self._run.attention.note(self)
        if self.on_end:
            self.on_end()

    def _is_given_up(self) -> bool:
        stops = self.stops_when is not None and bool(self.stops_when())
        return stops or self._run.holds.must_end

    async def _retry(self, delivery: Delivery[Any]) -> None:
        self.take(await delivery.keep_trying())
        if not (self.ending or self.has_order):
            ending = await self.last_resort() if self.last_resort else None
            self.retries_over.set()
            if ending:
                self.end(ending)
        self._task = None
        if not self.has_order:
            self.resume()


class Holds:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.open: dict[str, Hold] = {}
        self.log: list[Any] = []
        """What operators have done."""
        self.wait_for_people = run.settings.residue != "report"
        self.must_end = False
        """The run must report and close now, or the engine will end it."""
        self.were_needed = False
        self._unstarted: list[Hold] = []

    @property
    def listed(self) -> list[Hold]:
        return [hold for hold in self.open.values() if hold.is_listed]

    def add(self, hold: Hold) -> bool:
        """False if neither a retry nor a person will ever end it."""
        if self.must_end or not (hold.is_retrying or self.wait_for_people):
            return False
        self.open[hold.step] = hold
        self._unstarted.append(hold)
        self.were_needed = True
        return True

    async def announce(self) -> None:
        """Tell the sink of the holds that were added, and then start them."""
        added, self._unstarted = self._unstarted, []
        if added:
            await self._run.sink.tell("holding")
        for hold in added:
            if not hold.ending:
                hold.start()

    async def wait_for(self, hold: Hold) -> Ending:
        if not self.add(hold):
            return Ending("given-up")
        await self.announce()
        await hold.ended.wait()
        if hold.delivery:
            await self._run.unless_abandoned(hold.delivery)
        self._run.expire_overdue_deadline()
        assert hold.ending
        return hold.ending

    async def wait_for_all(self) -> None:
        while holds := list(self.open.values()):
            for hold in holds:
                await hold.ended.wait()

    def give_up(self) -> None:
        """End them all, without waiting for the attempts that are running."""
        self._unstarted.clear()
        for hold in list(self.open.values()):
            hold.end(Ending("given-up"))

    def notice_stop(self) -> None:
        for hold in list(self.open.values()):
            hold.notice_stop()
