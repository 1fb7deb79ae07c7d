"""Reversing what a run has done: one pass, newest first, and holds for what is left."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any

from .delivery import NO_ROOM, Delivery
from .engine import FINALLY_ORDER, Failure
from .frame import Abort
from .holds import Ending, Hold
from .run import Run
from .stack import BEHIND_PIVOT, UNREVERSED, Entry, Problem, Stack, State, in_lanes

OVER_BUDGET = Problem("budget-expired", "the compensation budget ran out")

_UNTOUCHED = (State.REGISTERED, State.APPLIED, State.FAILED)
_ANY = "*"


class Drain:
    def __init__(
        self, run: Run, *, finally_only: bool = False, skipped: Container[Entry] = ()
    ) -> None:
        self._run, self._finally_only, self._skipped = run, finally_only, skipped
        budget = run.settings.compensation_budget
        self._budget_ends = None if budget is None else run.engine.now() + budget
        self._was_abandoned = run.is_abandoned
        self.is_recorded = False
        """The engine has recorded one of its calls, and so the decision to abort."""

    async def unwind(self, stack: Stack, newer: _Retrying | None = None) -> None:
        """Give every inverse its first round, whatever fails."""
        retrying = newer or _Retrying()
        for item in reversed(stack):
            if isinstance(item, Entry):
                is_due = item.kind == "finally" or not self._finally_only
                if is_due and item not in self._skipped:
                    await self._drain(item, retrying)
                continue
            branches = [(stack, _Retrying(retrying)) for stack in item.branches[::-1]]
            lanes = min(item.limit, len(branches))
            await in_lanes(branches, lanes, lambda branch: self.unwind(*branch))
            for _, found in branches:
                retrying.include(found)

    async def _drain(self, entry: Entry, retrying: _Retrying) -> None:
        run = self._run
        if run.is_abandoned and not self._was_abandoned:
            await asyncio.Future()  # The run's own drain has taken over this stack.
        run.doubt_unstarted(entry)
        blockers: list[Hold] = []
        if entry.inverse_crossing and not entry.hold:
            if entry.state in _UNTOUCHED:
                newer = retrying.blocking(entry)
                blockers = [hold for hold in newer if _is_blocking(run, hold, entry)]
                await self._first_pass(entry, blockers)
            if entry.state in (State.OWED, State.WAITING) and self._may_hold(entry):
                hold = InverseHold(run, entry, blockers)
                entry.hold = hold if run.holds.add(hold) else None
        if entry.hold and not entry.hold.ending:
            retrying.add(entry, entry.hold, replaces=bool(blockers))

    async def _first_pass(self, entry: Entry, blockers: list[Hold]) -> None:
        inverse, run = entry.inverse, self._run
        if entry.problem:
            entry.move(State.OWED, entry.problem)
        elif inverse is None:
            return  # It needs a result that never came, so the step is in doubt.
        elif entry.is_behind_doubt:
            entry.move(State.OWED, BEHIND_PIVOT)
        elif self._is_over_budget(entry, inverse):
            entry.move(State.OWED, OVER_BUDGET)
        elif blockers:
            why = f"it waits for `{blockers[0].name}`, which is newer and not finished"
            entry.move(State.WAITING, Problem("held", why))
        else:
            # A local call leaves no record at first. If it came before any other, a
            # rerun could succeed over what had been reversed.
            local = entry.group is not None and self.is_recorded
            if await reverse(run, entry, inverse, local=local):
                self.is_recorded = True

    def _is_over_budget(self, entry: Entry, inverse: Delivery[Any]) -> bool:
        if entry.kind != "compensate" or self._budget_ends is None:
            return False
        inverse.not_after = self._budget_ends
        return self._run.engine.now() >= self._budget_ends

    def _may_hold(self, entry: Entry) -> bool:
        run = self._run
        if not run.finishes():
            return run.settings.residue == "hold" and not self._finally_only
        return entry.problem != BEHIND_PIVOT  # The pivot itself has been held.


async def reverse(
    run: Run, entry: Entry, inverse: Delivery[Any], *, local: bool = False
) -> bool:
    """Give an inverse its first round. False if there was no room to call it."""
    entry.move(State.REVERSING)
    if entry.forward and entry.forward.failure:
        await entry.forward.settle()
    slot = run.room.request(inverse.call)
    await slot.decided.wait()
    # Without room the engine would end the run, and nobody would get its report.
    has_room = run.room.admits_inverse(inverse.call)
    outcome = await inverse.first_round(local=local) if has_room else NO_ROOM
    run.room.release(slot)
    _note(run, entry, outcome)
    return has_room


def failed_release(released: Iterable[Entry]) -> Abort | None:
    """The newest `finally` call that has failed after its component succeeded."""
    for entry in reversed(list(released)):
        if entry.state in UNREVERSED and entry.problem and entry.inverse_crossing:
            name = entry.inverse_crossing.name
            return Abort("step-failed", entry.problem.message, at=entry.at, call=name)
    return None


def _note(run: Run, entry: Entry, outcome: Any) -> None:
    if entry.inverse and entry.inverse.discarded:
        entry.unknown = entry.unknown or "its inverse was asked again after a bad reply"
    if isinstance(outcome, Failure):
        entry.move(State.OWED, Problem("inverse-failed", outcome.message))
        return
    entry.move(State.REVERSED)
    run.reserve(entry)
    if entry.keep:
        run.kept.inverse_results[entry.keep] = outcome


class InverseHold(Hold):
    """An inverse that has failed, was skipped, or must wait for newer ones."""

    def __init__(self, run: Run, entry: Entry, blockers: list[Hold]) -> None:
        assert entry.inverse_crossing
        name = entry.inverse_crossing.name
        super().__init__(run, "inverse", name, entry.step, entry.at, entry.inverse)
        self._entry, self._blockers = entry, blockers
        if entry.state is State.WAITING:
            self.retries_over.clear()

    @property
    def reason(self) -> str:
        return self._entry.problem.reason if self._entry.problem else "held"

    @property
    def message(self) -> str:
        return self._entry.problem.message if self._entry.problem else ""

    def start(self) -> None:
        if self._entry.state is State.WAITING:
            self._run.spawn(self._take_turn())
        else:
            super().start()

    def take(self, outcome: Any) -> None:
        _note(self._run, self._entry, outcome)
        super().take(outcome)

    def end(self, ending: Ending) -> None:
        if ending.kind == "dismissed":
            self._entry.move(State.DISMISSED, self._entry.problem)
        super().end(ending)

    async def _take_turn(self) -> None:
        for blocker in self._blockers:
            await blocker.retries_over.wait()
            if _is_blocking(self._run, blocker, self._entry):
                await blocker.ended.wait()
        assert self.delivery
        if self._run.holds.must_end:
            self.end(Ending("given-up"))
            return
        await reverse(self._run, self._entry, self.delivery)
        if self._entry.state is State.REVERSED:
            self.end(Ending("succeeded"))
            return
        if not self.delivery.can_retry:
            self.retries_over.set()
        super().start()


def _is_blocking(run: Run, newer: Hold, entry: Entry) -> bool:
    """A `finally` also waits while an operator could still retry `newer`."""
    if newer.is_retrying:
        return True
    is_held = entry.kind == "finally" and not newer.ending
    return is_held and run.engine.follows(FINALLY_ORDER)


class _Retrying:
    """The newer inverses that are held, as one branch of a drain sees them."""

    def __init__(self, outer: _Retrying | None = None) -> None:
        self._outer = outer
        self._holds: dict[str, list[Hold]] = defaultdict(list)

    def blocking(self, entry: Entry) -> list[Hold]:
        """An `undo` waits for those of its service, and a `finally` for all."""
        key = _waits_on(entry)
        own = [hold for hold in self._holds.get(key or "", ()) if not hold.ending]
        return own + self._outer.blocking(entry) if self._outer else own

    def add(self, entry: Entry, hold: Hold, *, replaces: bool) -> None:
        key = _waits_on(entry)
        if key and replaces:
            self._holds[key].clear()  # Whoever waits for this one waits for those.
        for each in dict.fromkeys((key or _ANY, _ANY)):
            self._holds[each].append(hold)

    def include(self, branch: _Retrying) -> None:
        for key, holds in branch._holds.items():
            self._holds[key] += holds


def _waits_on(entry: Entry) -> str | None:
    if entry.kind == "undo" and entry.inverse_crossing:
        service, dot, _ = entry.inverse_crossing.name.rpartition(".")
        return service if dot else "(externs)"
    return _ANY if entry.kind == "finally" else None
