"""What a run does when a forward or a read fails: retry, look it up, or hold."""

from typing import Any, Generic, Literal, TypeVar

from .calls import Call
from .delivery import Delivery
from .engine import Failure
from .frame import Abort, Frame
from .holds import Ending, Hold
from .run import Run
from .wire import IGNORED

R = TypeVar("R")


class FailedCall(Generic[R]):
    def __init__(
        self,
        run: Run,
        frame: Frame,
        delivery: Delivery[R],
        lookup: Call[Any] | None = None,
        *,
        is_pivot: bool = False,
    ) -> None:
        self._run, self._frame, self._delivery = run, frame, delivery
        self._lookup, self._is_pivot = lookup, is_pivot
        self._is_past_commit = delivery.is_owed

    async def see_through(self) -> R | Failure:
        """Gives the call's result, if it comes to have one after all."""
        delivery = self._delivery
        if not self._is_past_commit and delivery.can_retry and self._run.finishes():
            outcome = await delivery.keep_trying()
            if not isinstance(outcome, Failure):
                return outcome
        while True:
            ending = await self._look_up(may_hold=True)
            if not ending or ending.kind not in ("applied", "not-applied"):
                self._learn(ending)
                ending = await self._hold()
            self._learn(ending)
            if ending.kind in ("succeeded", "applied"):
                value: R = ending.value
                return value
            assert delivery.failure
            if not (ending.kind == "not-applied" and self._is_past_commit):
                return delivery.failure
            outcome = await delivery.once_more(is_urgent=False)
            if not isinstance(outcome, Failure):
                return outcome

    def _learn(self, ending: Ending | None) -> None:
        delivery = self._delivery
        if ending and ending.kind == "applied":
            delivery.failure = None
        elif ending and ending.kind in ("absent", "not-applied"):
            delivery.note_not_applied()

    async def _hold(self) -> Ending:
        run, delivery = self._run, self._delivery
        is_in_doubt = self._is_pivot and delivery.may_have_applied
        is_wanted = self._is_past_commit and not self._frame.pending_stop()
        if not ((is_in_doubt or is_wanted) and run.finishes()):
            return Ending("given-up")
        delivery.is_owed, delivery.stops_when = True, None
        hold = self._held("call" if self._is_past_commit else "pivot", delivery)
        hold.last_resort = self._look_again
        if not is_in_doubt:
            hold.stops_when = self._frame.pending_stop
        return await run.holds.wait_for(hold)

    def _held(
        self, kind: Literal["call", "pivot", "lookup"], delivery: Delivery[Any]
    ) -> Hold:
        run = self._run
        run.setback = run.setback or Abort.of(self._delivery)
        hold = Hold(run, kind, delivery.call.name, delivery.step, delivery.at, delivery)
        hold.result = self._delivery.crossing.reply
        return hold

    async def _look_again(self) -> Ending | None:
        ending = await self._look_up(may_hold=False)
        if ending and ending.kind == "absent" and self._is_past_commit:
            self._learn(ending)
            return None  # It is owed all the same.
        return ending

    async def _look_up(self, *, may_hold: bool) -> Ending | None:
        """None if the outcome stays unknown."""
        run, forward = self._run, self._delivery
        if not (self._lookup and forward.may_have_applied):
            return None
        if forward.failure and forward.failure.kind == "too-large":
            return None  # The lookup's reply would be too large as well.
        await forward.settle()
        await run.unless_abandoned(forward)
        lookup = Delivery(run, self._lookup, forward.step, forward.at, "lookup")
        if not run.room.has_room(1):
            return None
        slot = run.room.request(lookup.call)
        await slot.decided.wait()
        found = await lookup.first_round()
        run.room.release(slot)
        if lookup.failure and may_hold:
            ending = await run.holds.wait_for(self._held("lookup", lookup))
            if ending.kind != "succeeded":
                return ending if ending.kind in ("applied", "not-applied") else None
            found = ending.value
        elif lookup.failure:
            return None
        if forward.crossing.reply is IGNORED:
            found = () if found else None
        if found is not None:
            return Ending("applied", found)
        return Ending("absent") if forward.is_settled else None
