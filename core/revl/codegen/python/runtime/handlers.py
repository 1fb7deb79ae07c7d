"""The run's queries, updates and signals."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from . import wire
from .engine import LIMITS, Refused, Update
from .frame import Abort
from .orders import SIGNED, Orders, parse
from .report import cut_text
from .run import DEADLINE, Received, Run
from .snapshot import Snapshots
from .status import status_of
from .wire import Codec, Json, TypeMismatch, only_argument

DECISION = wire.record({"gate": wire.STR, "approve": wire.BOOL, **SIGNED})
MAX_UNREAD_BYTES = 10_000_000
"""More is a flood, and the run must roll back before it fills the history."""


class Handlers:
    def __init__(
        self,
        run: Run,
        signals: Mapping[str, Codec[Any]],
        abandon: Callable[[Abort], None],
    ) -> None:
        self._run, self._signals, self._abandon = run, signals, abandon
        self.snapshots = Snapshots(run)
        self.queries: dict[str, Callable[..., Json]] = {
            "revl:status": lambda *_: status_of(run),
            "revl:snapshot": self.snapshots.page,
        }
        self.updates = {
            "revl:decide": Update(self._check_decision, self._decide),
            **Orders(run).updates,
        }

    def notice_cancel(self) -> None:
        self._run.notice_stop()

    def signal(self, name: str, args: Sequence[Json], size: int) -> None:
        run = self._run
        try:
            if name in self.updates:
                # A run has only so many updates, and must never run out of orders.
                run.spawn(self._obey(self.updates[name], args))
            elif name == "revl:page":
                self.snapshots.receive(only_argument(args))
            elif name == "revl:skip" and run.settings.test_clock:
                self._skip(wire.STR.decode(only_argument(args)))
            else:
                run.unread_bytes += size
                self._buffer(name, args, size)
        except TypeMismatch as mismatch:
            run.engine.warn(f"dropped the signal {cut_text(name)!r}: {mismatch}")
        self._check_flood()
        run.wake()

    def _buffer(self, name: str, args: Sequence[Json], size: int) -> None:
        if name not in self._signals:
            raise TypeMismatch("has a name that no step waits for")
        run, codec = self._run, self._signals[name]
        ordinal = run.signal_counts_by_name[name]
        run.signal_counts_by_name[name] += 1
        value = codec.decode(only_argument(args or [None]))
        received = Received(value, codec.encode(value), size, ordinal, run.engine.now())
        run.signals[name][run.signal_count] = received
        run.signal_count += 1

    def _check_flood(self) -> None:
        run = self._run
        is_heavy = run.unread_bytes > MAX_UNREAD_BYTES and not run.root.is_past_commit
        if run.holds.must_end or not (is_heavy or not run.room.has_room()):
            return
        if run.engine.follows(LIMITS):
            run.holds.must_end = True
            run.sink.stop()
            run.holds.notice_stop()
            if run.phase == "running":
                why = "signals left the history only enough room to roll back"
                self._abandon(Abort("limit", why, at=run.root.at))

    async def _obey(self, update: Update, args: Sequence[Json]) -> None:
        with suppress(Refused):  # A signal has nobody to answer.
            update.check(args)
            await update.apply(args)

    def _skip(self, step: str) -> None:
        run = self._run
        if step == DEADLINE or step in run.waits:
            run.expire(step)
        elif step in run.settling:
            run.settling[step].set()
        else:
            for delivery in [d for d in run.calling if d.step == step and d.failure]:
                delivery.not_after = run.engine.now()
                delivery.stop()

    def _check_decision(self, args: Sequence[Json]) -> None:
        name, gate = parse(DECISION, args)["gate"], self._run.gate
        if not gate or gate.name != name or gate.decision or gate.is_closing():
            raise Refused(f"the gate `{cut_text(name)}` is not open")
        if self._run.is_due(gate.expires_at) and self._run.must_check_expiry():
            raise Refused(f"the gate `{cut_text(name)}` is not open: it has expired")

    async def _decide(self, args: Sequence[Json]) -> Json:
        if self._run.gate:
            self._run.gate.decision = parse(DECISION, args)
            self._run.wake()
