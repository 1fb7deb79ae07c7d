"""Reversing a stack: one pass, newest first, and then what is still owed."""

import asyncio
from collections.abc import Container

from revl.engine import Hold
from revl.ir import Construct
from revl.model.branch import Branch
from revl.model.holding import begin_to_hold, log_order, next_order
from revl.model.report import naming
from revl.model.stack import (
    RETRIED,
    STUCK,
    UNDRAINED,
    Doubt,
    Entry,
    Fork,
    Stack,
    State,
    entries,
)
from revl.model.state import Cause, RunState

OVER_BUDGET = "the compensation budget was spent"


class Drain:
    def __init__(
        self,
        branch: Branch,
        stack: Stack,
        *,
        has_aborted: bool,
        skipped: Container[Entry] = (),
    ) -> None:
        """Without an abort, only `finally` calls run."""
        self._branch, self._state, self._stack = branch, branch.state, stack
        self._has_aborted, self._skipped = has_aborted, skipped
        budget_ms = self._state.policy.budget_ms
        self._ends_ms = None if budget_ms is None else branch.now_ms + budget_ms
        self._behind: dict[Entry, list[Entry]] = {}

    async def one_pass(self) -> None:
        await self._unwind(self._branch, self._stack, [])

    @property
    def is_owed(self) -> bool:
        states = RETRIED | STUCK if self._state.policy.hold else RETRIED
        return any(
            entry.state in states and not entry.is_dismissed
            for entry in entries(self._stack)
        )

    async def finish(self, cause: Cause) -> None:
        """Retry what the pass has left, and hold for a person what still fails."""
        if self.is_owed:
            await begin_to_hold(self._state, cause)
            await self.retry(self._branch)
            for entry in reversed([*entries(self._stack)]):
                if entry.state is State.WAITING:  # All newer inverses are settled now.
                    await self._run_attempts(self._branch, entry)
                if self._state.policy.hold:
                    await self._hold(entry)

    def is_pending(self, entry: Entry) -> bool:
        """Whether its inverse has failed or waits, and may still run."""
        is_held = self._state.policy.hold and entry.state in STUCK - {State.HELD}
        return entry.state in RETRIED or (is_held and not entry.is_dismissed)

    async def retry(self, branch: Branch) -> None:
        """Side by side, each as soon as the ones that it waits for are over."""
        left = [e for e in entries(self._stack) if e.state in RETRIED][::-1]
        loop = asyncio.get_running_loop()
        ended_ms = {entry: loop.create_future() for entry in left}

        async def retry_one(lane: Branch, entry: Entry) -> bool:
            blockers = self._behind.get(entry, [])
            for newer in filter(ended_ms.__contains__, blockers):
                lane.advance(await ended_ms[newer] - lane.now_ms)
            if not (entry.is_finally and any(map(self.is_pending, blockers))):
                await self._run_attempts(lane, entry)
            ended_ms[entry].set_result(lane.now_ms)
            return True

        await branch.in_lanes(left, len(left), retry_one)

    async def _run_attempts(self, lane: Branch, entry: Entry) -> None:
        assert entry.inverse
        if entry.state is State.WAITING:
            await self._reverse(lane, entry)
        if entry.state is State.RETRYING:
            await entry.inverse.later_round(lane, lambda: self._is_late(lane, entry))
            entry.inverse.is_out_of_retries = True
            _note_result(lane, entry)

    async def _unwind(self, lane: Branch, stack: Stack, newer: list[Entry]) -> None:
        """`newer` are the inverses that are retried or held. This adds to them."""
        for item in reversed(stack):
            if isinstance(item, Fork):
                await self._unwind_fork(lane, item, newer)
                continue
            is_due = self._has_aborted or item.is_finally
            if item.state in UNDRAINED and is_due and item not in self._skipped:
                await self._start(lane, item, newer)
            elif item.state is State.WAITING:
                self._behind[item] = _blockers(item, newer)
            if self.is_pending(item):
                newer.append(item)

    async def _unwind_fork(self, lane: Branch, fork: Fork, newer: list[Entry]) -> None:
        before = list(newer)

        async def unwind(lane: Branch, stack: Stack) -> bool:
            own = list(before)
            await self._unwind(lane, stack, own)
            newer.extend(own[len(before) :])
            return True

        await lane.in_lanes(reversed(fork.branches), fork.limit, unwind)

    async def _start(self, lane: Branch, entry: Entry, newer: list[Entry]) -> None:
        if not entry.inverse:
            if entry.problem:
                entry.become(State.INVERSE_FAILED, entry.problem)
        elif self._is_late(lane, entry):
            entry.become(State.BUDGET_EXPIRED, OVER_BUDGET)
        elif blockers := _blockers(entry, newer):
            self._behind[entry] = blockers
            entry.become(State.WAITING, "a newer inverse has not finished")
        else:
            await self._reverse(lane, entry)

    async def _reverse(self, lane: Branch, entry: Entry) -> None:
        assert entry.inverse
        if entry.forward and entry.doubt:
            entry.forward.settle(lane)
        await entry.inverse.first_round(lane)
        _note_result(lane, entry)

    def _is_late(self, lane: Branch, entry: Entry) -> bool:
        if self._ends_ms is None or entry.inverse_kind is not Construct.COMPENSATE:
            return False
        if (observed := self._state.observed) and (call := entry.inverse):
            return call.attempts >= observed.attempts.get(
                (call.step, call.direction), 0
            )
        return lane.now_ms >= self._ends_ms

    async def _hold(self, entry: Entry) -> None:
        branch, state = self._branch, self._state
        name = naming(state, entry, of_inverse=True)["call"]
        hold = Hold(kind="inverse", step=entry.step, at=entry.at, call=name)
        # An operator has already dismissed the pivot that held an inverse back.
        while entry.state in STUCK - {State.HELD} and not entry.is_dismissed:
            order = await next_order(branch, hold)
            if order.action != "retry" or not entry.inverse:
                entry.is_dismissed = True
                return log_order(state, hold, order, "dismissed")
            await entry.inverse.attempt(branch, 1)
            entry.inverse.is_out_of_retries = True
            _note_result(branch, entry)
            outcome = "failed" if entry.inverse.error else "reversed"
            log_order(state, hold, order, outcome)


def _blockers(entry: Entry, newer: list[Entry]) -> list[Entry]:
    """Exact inverses of one service keep their order, and a `finally` comes last."""
    if entry.is_finally:
        return list(newer)
    if entry.inverse_kind is not Construct.UNDO:
        return []
    return [
        other
        for other in newer
        if other.state in RETRIED
        and other.inverse_kind is Construct.UNDO
        and _service(other) == _service(entry)
    ]


def _service(entry: Entry) -> str | None:
    return entry.inverse.crossing.key if entry.inverse else None


def _note_result(lane: Branch, entry: Entry) -> None:
    call = entry.inverse
    assert call
    if call.was_reasked:
        entry.doubt = Doubt("a reply of its inverse was discarded")
    if call.error:
        is_retried = call.can_retry(lane.now_ms)
        state = State.RETRYING if is_retried else State.INVERSE_FAILED
        entry.become(state, call.cause.message)
    else:
        entry.become(State.REVERSED)
        _keep(lane.state, entry)


def _keep(state: RunState, entry: Entry) -> None:
    """For `on compensated`."""
    if entry.inverse and (binding := getattr(entry.node, "binding", None)):
        state.root.names[binding,] = entry.inverse.value
