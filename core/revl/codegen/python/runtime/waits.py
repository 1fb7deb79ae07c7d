"""The steps that wait for a person, a webhook or the clock."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from .calls import COUNT_SIGNALS
from .delivery import Delivery, create_internal_call
from .engine import Failure
from .frame import Abort
from .run import Gate
from .scope import Scope
from .wire import INT, Json


class Waits(Scope):
    async def sleep(self, duration: timedelta) -> None:
        await self._wait("sleep", None, duration, lambda: False)

    async def signal(
        self,
        name: str,
        *,
        within: timedelta,
        where: Callable[[Any], bool] = lambda _: True,
    ) -> Any:
        """The oldest such signal, or None if none comes in time."""
        run, buffer = self._run, self._run.signals[name]
        cursor = next(iter(buffer), run.signal_count)
        first_new, expires_at = run.signal_count, run.engine.now() + within

        def is_found() -> bool:
            nonlocal cursor
            while cursor < run.signal_count:
                if cursor in buffer and where(buffer[cursor].value):
                    return True
                cursor += 1
            return False

        await self._wait("signal", name, within, is_found)
        if not is_found():
            return None
        may_be_late = cursor >= first_new and buffer[cursor].delivered_at >= expires_at
        if may_be_late and run.must_check_expiry():
            timely_count = await self._count_signals(name, before=expires_at)
            # Another branch may have taken the signal meanwhile.
            if not is_found() or buffer[cursor].ordinal >= timely_count:
                return None
        received = buffer.pop(cursor)
        run.unread_bytes -= received.size
        return received.value

    async def approval(
        self, name: str, fields: Json = None, *, within: timedelta | None = None
    ) -> Any:
        self.checkpoint()
        run = self._run
        expires_at = None if within is None else run.engine.now() + within
        is_closing = self._frame.pending_stop
        gate = run.gate = Gate(name, self._at, fields or {}, is_closing, expires_at)
        run.attention.note_gate(self._step, name)
        try:
            await self._wait("approval", name, within, lambda: bool(gate.decision))
        finally:
            run.gate = None
            run.attention.note_gate(self._step, None)
        if not gate.decision:
            raise Abort("expired", f"nobody decided on `{name}` in time", at=self._at)
        by, note = gate.decision["by"], gate.decision["note"] or ""
        if not gate.decision["approve"]:
            message = f"`{name}` was denied by {by}" + (f": {note}" if note else "")
            raise Abort("denied", message, at=self._at)
        return {"by": by, "note": note}

    async def _count_signals(self, name: str, *, before: datetime) -> int:
        """Returns 0 if the engine cannot be asked, so that no late signal counts."""
        run = self._run
        args = [name, round(before.timestamp() * 1000)]
        call = create_internal_call(COUNT_SIGNALS, args, INT)
        delivery = Delivery(run, call, self._step, self._at, "read")
        delivery.is_owed = True  # It gives up if no worker serves the call.
        if not run.room.has_room(1):
            raise self._history_is_full()
        slot = run.room.request(call)
        await slot.decided.wait()
        count = await delivery.first_round()
        run.room.release(slot)
        self.checkpoint()
        if isinstance(count, Failure):
            run.engine.warn(f"the signal {name!r} is treated as late: {count.message}")
            return 0
        return count

    async def _wait(
        self,
        kind: str,
        name: str | None,
        limit: timedelta | None,
        is_done: Callable[[], bool],
    ) -> None:
        run, step, room = self._run, self._step, self._run.room

        def is_over() -> bool:
            return is_done() or step in run.expired or bool(self._frame.pending_stop())

        if not is_over() and room.has_room(1):
            timer = None if limit is None else run.start_timer(step, limit)
            run.waits[step] = {"kind": kind, "step": step, "at": self._at, "name": name}
            room.open_timers += 1
            run.attention.show()
            try:
                # Signals fill the history too, even those that are dropped.
                await run.until(lambda: is_over() or not room.has_room())
            finally:
                room.open_timers -= 1
                del run.waits[step]
            if timer:
                timer.cancel()
            run.expire_overdue_deadline()
            run.attention.show()
        self.checkpoint()
        if not is_over():
            raise self._history_is_full()
