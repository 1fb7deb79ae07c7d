"""Groups of steps that run inside this worker, with no record of each.

If the worker is lost they run again, and that rerun may stop sooner than the lost run
did. So all of a group's inverses are registered, and on record, before it starts.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Any, Self, TypeVar

from .actions import Actions
from .calls import Call, Crossing
from .engine import Failure
from .failures import FailedCall
from .loops import Loops
from .stack import Group, InverseKind, State

T = TypeVar("T")
R = TypeVar("R")

FIRST_BATCH = 50
LARGEST_BATCH = 200
"""An abort calls the inverses of a whole batch, so the batches start small."""


class Groups(Actions, Loops):
    def group(self, *, opens_run: bool) -> None:
        """Unless nothing came before it, its first call puts the group on record."""
        self._group = Group(is_open=opens_run and self._frame is self._run.root)

    def register(
        self,
        forward: Crossing[..., Any],
        *,
        undo: Call[Any] | None = None,
        compensate: Call[Any] | None = None,
        keep: str | None = None,
    ) -> None:
        kind: InverseKind = "undo" if undo else "compensate"
        entry = self._entry(forward, kind, undo or compensate, keep)
        entry.group = self._group
        self._claim_keys(entry)
        self._run.reserve(entry)
        self._stack.append(entry)
        self._registered[entry.step] = entry

    async def call_registered(self, forward: Call[R]) -> R:
        run, entry = self._run, self._registered.pop(self._step)
        group = entry.group
        assert group
        if group.first_ended and not group.is_open:
            await group.first_ended.wait()
        is_first = group.takes_turns and not group.first_ended
        if is_first:
            group.first_ended = asyncio.Event()
        try:
            slot = await self._admit(forward, entry)
            entry.forward = delivery = self._delivery(forward, entry.step, "do")
            run.reserve(entry)
            # A run that was lost with its worker may have made this call already.
            delivery.may_have_applied, delivery.is_reported = True, False
            entry.move(State.CALLING)
            run.has_fenced_group |= forward.crossing.fenced
            reply = await delivery.first_round(local=group.is_open)
            group.is_open = True
        finally:
            if is_first and group.first_ended:
                group.first_ended.set()
        run.room.release(slot)
        if isinstance(reply, Failure):
            reply = await FailedCall(run, self._frame, delivery).see_through()
        self._conclude(entry, delivery)
        return self._finish(self._or_abort(delivery, reply), entry.keep)

    def each_grouped(
        self,
        items: Sequence[T],
        register: Callable[[Self, T], None],
        *,
        opens_run: bool,
    ) -> Iterator[T]:
        outer, batches = self._path, _batches(len(items), 1)
        for index, item in enumerate(self.each(items)):
            if index in batches:
                self.group(opens_run=opens_run and index == 0)
                for ahead in batches[index]:
                    self._path = f"{outer}.{ahead}"
                    register(self, items[ahead])
                self._path = f"{outer}.{index}"
            yield item

    async def parallel_for_grouped(
        self,
        items: Sequence[T],
        body: Callable[[Self, T], Awaitable[R]],
        register: Callable[[Self, T], None],
        *,
        limit: int,
        opens_run: bool,
    ) -> list[R]:
        fork, batches = self._fork(limit), _batches(len(items), limit)
        branches: dict[int, Self] = {}

        def register_batch(start: int) -> None:
            self.group(opens_run=opens_run and start == 0)
            assert self._group
            # A short loop should not wait for its first call. In a long one that wait
            # costs less than sending a call from each lane through the queue.
            self._group.takes_turns = start > 0
            for index in batches.pop(start):
                branch = self._new_branch(fork, f"{self._path}.{index}")
                branch._group, branches[index] = self._group, branch
                with branch.stopping_on_error():
                    register(branch, items[index])

        def branch_of(index: int) -> Any:
            if index in batches:
                register_batch(index)
            return branches.pop(index)

        if items:
            register_batch(0)  # Before any look at a cancel, which a lost run missed.
        return await self._run_branches(
            len(items),
            limit,
            branch_of,
            lambda branch, index: body(branch, items[index]),
        )


def _batches(count: int, limit: int) -> dict[int, range]:
    """The iterations that are registered together, by the first of them."""
    batches, start, size = {}, 0, FIRST_BATCH
    while start < count:
        batches[start] = batch = range(start, min(start + max(size, limit), count))
        start, size = batch.stop, min(2 * size, LARGEST_BATCH)
    return batches
