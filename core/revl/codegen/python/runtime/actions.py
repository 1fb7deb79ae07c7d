"""The steps that call hosts."""

import inspect
from typing import Any, Literal, TypeVar

from .calls import Call, Crossing, LateCall, Purpose
from .delivery import Delivery
from .engine import Failure, WorkerError
from .failures import FailedCall
from .frame import Abort
from .pure import Result, err, ok
from .release import has_deferred_finally, release_after_commit
from .room import Reserve, Slot
from .scope import Scope, describe
from .stack import Entry, InverseKind, Problem, State, entries

T = TypeVar("T")
R = TypeVar("R")

Inverse = Call[Any] | LateCall | Literal["none"] | None
Lookup = Call[Any] | None


class Actions(Scope):
    async def call(
        self,
        forward: Call[R],
        *,
        undo: Inverse = None,
        compensate: Inverse = None,
        finally_: Inverse = None,
        lookup: Lookup = None,
        keep: str | None = None,
    ) -> R:
        """Register the inverse, and only then start the forward."""
        kind: InverseKind = "finally" if finally_ else "undo" if undo else "compensate"
        inverse = finally_ or undo or compensate
        entry = self._entry(forward.crossing, kind, inverse, keep)
        reply = await self._act(entry, forward, inverse, lookup)
        return self._finish(self._or_abort(entry.forward, reply), keep)

    async def attempt(
        self,
        forward: Call[R],
        *,
        compensate: Inverse = None,
        lookup: Lookup = None,
        keep: str | None = None,
    ) -> Result[R, str]:
        """Only a rejection gives `Err`: any other failure may have committed."""
        entry = self._entry(forward.crossing, "compensate", compensate, keep)
        reply = await self._act(entry, forward, compensate, lookup, is_optional=True)
        if isinstance(reply, Failure) and reply.kind == "rejected":
            return self._finish(err(reply.message), keep)
        return self._finish(ok(self._or_abort(entry.forward, reply)), keep)

    async def best_effort(
        self, forward: Call[Any], *, compensate: Inverse = None, lookup: Lookup = None
    ) -> None:
        run = self._run
        entry = self._entry(forward.crossing, "compensate", compensate, None)
        reply = await self._act(entry, forward, compensate, lookup, is_optional=True)
        if isinstance(reply, Failure):
            run.engine.warn(f"{forward.name} failed at {self._at}")
            if entry.forward and entry.doubt:
                run.setback = run.setback or Abort.of(entry.forward)
        self.checkpoint()

    async def pivot(
        self, forward: Call[R], *, lookup: Lookup = None, keep: str | None = None
    ) -> R:
        entry = self._entry(forward.crossing, None, None, keep)
        entry.is_open_pivot = True
        for earlier in entries(self._frame.stack):
            if earlier.kind != "finally":
                earlier.pivot = entry
        reply = await self._act(entry, forward, None, lookup)
        entry.is_open_pivot = False
        if not isinstance(reply, Failure):
            self._frame.commit()
            await self.release_deferred()
        return self._finish(self._or_abort(entry.forward, reply), keep)

    async def witnessed(
        self, forward: Call[R], *, undo: Call[Any] | LateCall, keep: str | None = None
    ) -> R:
        """An `Err` says that nothing was done, so it leaves nothing to reverse."""
        late = undo if isinstance(undo, LateCall) else None
        entry = self._entry(forward.crossing, "undo", undo, keep)
        reply = await self._act(entry, forward, None, None, is_witnessed=True)
        result: Any = self._or_abort(entry.forward, reply)
        if late and entry.state is State.APPLIED:
            await self._prepare_inverse(entry, late, result["value"])
        witness: R = self._finish(result, keep)
        return witness

    def on_abort(self, call: Call[Any]) -> None:
        entry = self._entry(None, "compensate", call, None)
        self._claim_keys(entry)
        self._run.reserve(entry)
        self._stack.append(entry)

    def commit(self) -> bool:
        """Returns whether `release_deferred` has any call to make."""
        self.checkpoint()
        self._frame.commit()
        return has_deferred_finally(self._frame.stack)

    async def release_deferred(self) -> None:
        """After a commit, make the `finally` calls that returned callees have left."""
        await release_after_commit(self._run, self._frame.stack)

    async def read(self, call: Call[R], *, at: str, step: int) -> R:
        own_place, self._at = self._at, self._caller_at + at
        delivery = self._delivery(call, self._step_id(step), "read")
        if self._is_preparing_inverse:
            delivery.stops_when = None
        slot = await self._admit(call)
        reply = await delivery.first_round()
        self._run.room.release(slot)
        if isinstance(reply, Failure):
            reply = await FailedCall(self._run, self._frame, delivery).see_through()
        value = self._or_abort(delivery, reply)
        self._at = own_place
        self.checkpoint()
        return value

    async def _act(
        self,
        entry: Entry,
        forward: Call[R],
        inverse: Inverse,
        lookup: Lookup,
        *,
        is_optional: bool = False,
        is_witnessed: bool = False,
    ) -> R | Failure:
        run = self._run
        if lookup:
            self._sized(lookup)
        entry.forward = delivery = self._delivery(forward, entry.step, "do")
        delivery.is_owed &= not is_optional
        slot = await self._admit(forward, entry)
        self._stack.append(entry)
        entry.move(State.CALLING)
        reply: Any = await delivery.first_round()
        run.room.release(slot)
        if isinstance(reply, Failure):
            failed = FailedCall(
                run, self._frame, delivery, lookup, is_pivot=entry.is_open_pivot
            )
            reply = await failed.see_through()
        did_nothing = is_witnessed and not delivery.failure and reply["tag"] == "Err"
        self._conclude(entry, delivery, did_nothing=did_nothing)
        if entry.state is State.APPLIED and isinstance(inverse, LateCall):
            await self._prepare_inverse(entry, inverse, reply)
        outcome: R | Failure = reply
        return outcome

    def _conclude(
        self, entry: Entry, forward: Delivery[Any], *, did_nothing: bool = False
    ) -> None:
        """Note how the forward ended."""
        run, failure = self._run, forward.failure
        if not (forward.did_nothing if failure else did_nothing):
            entry.move(State.FAILED if failure else State.APPLIED)
            return
        entry.move(State.REJECTED)
        run.reserve(entry)
        for delivery in filter(None, (forward, entry.inverse)):
            run.keys.free(delivery.call)

    def _entry(
        self,
        forward: Crossing[..., Any] | None,
        kind: InverseKind | None,
        inverse: Inverse,
        keep: str | None,
    ) -> Entry:
        call = inverse if isinstance(inverse, Call | LateCall) else None
        entry = Entry(
            step=self._step,
            at=self._at,
            kind=kind if call else "none" if inverse else None,
            forward_crossing=forward,
            inverse_crossing=call.crossing if call else None,
            keep=keep,
        )
        if isinstance(call, Call):
            purpose: Purpose = "undo" if forward else "abort"
            entry.inverse = self._delivery(self._sized(call), entry.step, purpose)
        return entry

    def _delivery(self, call: Call[R], step: str, purpose: Purpose) -> Delivery[R]:
        delivery = Delivery(self._run, call, step, self._at, purpose)
        if not delivery.is_owed:
            delivery.is_owed = self._frame.is_owed
            delivery.stops_when = self._frame.pending_stop
        delivery.is_interruptible = purpose == "do" and self._frame.is_interruptible
        return delivery

    async def _admit(self, call: Call[Any], entry: Entry | None = None) -> Slot:
        """Wait for a slot, and make sure that the run could still roll back after."""
        run = self._run
        slot = run.room.request(self._sized(call))
        await slot.decided.wait()
        reserved = entry.reserved if entry else Reserve()
        try:
            self.checkpoint()
            if entry:
                self._claim_keys(entry, forward=call)
                run.reserve(entry)
            if not run.room.has_room(call.crossing.reasks):
                raise self._history_is_full(call.name)
        except Abort:
            run.room.release(slot)
            if entry:
                run.reserve(entry, reserved)
            raise
        return slot

    def _claim_keys(self, entry: Entry, forward: Call[Any] | None = None) -> None:
        inverse = entry.inverse.call if entry.inverse else None
        for call in filter(None, (forward, inverse)):
            if (clash := self._run.keys.claim(call, entry)) and self._run.finishes():
                raise Abort("fault", clash, at=self._at, call=call.name)

    async def _prepare_inverse(self, entry: Entry, late: LateCall, result: Any) -> None:
        self._is_preparing_inverse = True
        try:
            args = late.arguments(result)
            args = await args if inspect.isawaitable(args) else args
            self._at = entry.at
            call = self._sized(late.crossing.call(args))
            if (clash := self._run.keys.claim(call, entry)) and self._run.finishes():
                raise Abort("fault", clash)
            entry.inverse = self._delivery(call, entry.step, "undo")
        except WorkerError:
            raise
        except Exception as error:  # noqa: BLE001
            entry.problem = Problem("inverse-failed", describe(error))
        self._is_preparing_inverse, self._at = False, entry.at
        self._run.reserve(entry)

    def _sized(self, call: Call[R]) -> Call[R]:
        self.check_size(call.size, f"the arguments of `{call.name}`", call.name)
        return call

    def _or_abort(self, delivery: Delivery[Any] | None, reply: R | Failure) -> R:
        if not isinstance(reply, Failure):
            return reply
        assert delivery
        if delivery.is_stopped:
            self.checkpoint()  # The stop is what ended its retries.
        raise Abort.of(delivery)

    def _finish(self, value: T, keep: str | None) -> T:
        if keep:
            self.keep(keep, value)
        self.checkpoint()
        return value
