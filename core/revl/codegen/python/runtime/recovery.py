"""Taking over the stack of a run that its engine ended, so that it can be drained."""

from dataclasses import dataclass
from datetime import UTC, datetime

from . import wire
from .frame import Abort
from .holds import Hold
from .run import Run
from .snapshot import restore
from .stack import Entry, Problem, State, entries
from .wire import IGNORED, Json

RECOVER = "revl:recover"
_FIELDS: dict[str, wire.Codec[Json]] = {
    "run": wire.STR,
    "status": wire.STR,
    "closedAt": wire.INT,
    "pages": wire.INT,
}


@dataclass(frozen=True)
class Recovery:
    """The input of a recovery, which takes the place of the config."""

    run_id: str
    cause: Abort
    closed_at: datetime
    pages: int

    @classmethod
    def of(cls, argument: Json) -> "Recovery | None":
        if not (isinstance(argument, dict) and RECOVER in argument):
            return None
        given = wire.record(_FIELDS).decode(argument[RECOVER], strict=True)
        how = "timed out" if given["status"] == "timed-out" else "was terminated"
        cause = Abort(given["status"], f"the run {how}")
        closed_at = datetime.fromtimestamp(given["closedAt"] / 1000, UTC)
        return cls(given["run"], cause, closed_at, given["pages"])

    async def take_over(self, run: Run, saved: Json) -> None:
        restore(run, saved)
        run.abandon(self.cause, self.closed_at)
        run.setback = self.cause
        steps = list(entries(run.root.stack))
        for entry in steps:
            _reopen(entry)
        for entry in steps:
            if entry.is_open_pivot and entry.doubt:
                await self._hold_pivot(run, entry, steps)

    async def _hold_pivot(self, run: Run, pivot: Entry, steps: list[Entry]) -> None:
        """The saga cannot go on, so a pivot that applied leaves it unfinished."""
        forward = pivot.forward
        assert forward
        hold = Hold(run, "pivot", forward.call.name, pivot.step, pivot.at, forward)
        hold.result = IGNORED
        hold.retries_over.set()  # Whoever ended the run did not want it to go on.
        ending = await run.holds.wait_for(hold)
        pivot.is_open_pivot = False
        if ending.kind in ("absent", "not-applied"):
            forward.note_not_applied()
        elif ending.kind in ("succeeded", "applied"):
            forward.failure = None
            for entry in steps:
                if entry is pivot or entry.pivot is pivot:
                    entry.inverse = entry.inverse_crossing = None
                    if entry.forward and not entry.forward.failure:
                        entry.is_committed = True
                        run.committed.append(entry)
            run.unfinished[Abort(self.cause.kind, self.cause.message, at=pivot.at)] = (
                None
            )


def _reopen(entry: Entry) -> None:
    """An inverse that never started is still to do, and one that did has failed."""
    inverse = entry.inverse
    if not inverse or entry.state not in (State.WAITING, State.REVERSING):
        return
    if inverse.failure:
        entry.move(State.OWED, Problem("inverse-failed", inverse.failure.message))
    else:
        entry.move(State.REGISTERED)
