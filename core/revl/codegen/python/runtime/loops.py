"""Loops and parallel groups."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Self, TypeVar

from .scope import Scope
from .stack import Fork, in_lanes

T = TypeVar("T")
R = TypeVar("R")


class Loops(Scope):
    def each(self, items: Sequence[T]) -> Iterator[T]:
        """Loop so that each iteration's steps have ids of their own."""
        outer = self._path
        try:
            for index, item in enumerate(items):
                self._path = f"{outer}.{index}"
                yield item
        finally:
            self._path = outer  # Also after a `break`.

    async def parallel(self, *branches: Callable[[Self], Awaitable[None]]) -> None:
        fork = self._fork(len(branches))
        await self._run_branches(
            len(branches),
            fork.limit,
            lambda _: self._new_branch(fork, self._path),
            lambda branch, index: branches[index](branch),
        )

    async def parallel_for(
        self,
        items: Sequence[T],
        body: Callable[[Self, T], Awaitable[R]],
        *,
        limit: int,
    ) -> list[R]:
        fork = self._fork(limit)
        return await self._run_branches(
            len(items),
            limit,
            lambda index: self._new_branch(fork, f"{self._path}.{index}"),
            lambda branch, index: body(branch, items[index]),
        )

    def _fork(self, limit: int) -> Fork:
        fork = Fork(limit)
        self._stack.append(fork)
        return fork

    def _new_branch(self, fork: Fork, path: str) -> Self:
        fork.branches.append([])
        return self._branch(fork.branches[-1], path)

    async def _run_branches(
        self,
        count: int,
        limit: int,
        branch_of: Callable[[int], Self],
        work: Callable[[Self, int], Awaitable[R]],
    ) -> list[R]:
        """After a failure no branch starts, and those that are running finish."""
        results: dict[int, R] = {}

        async def start(index: int) -> None:
            if not self._frame.pending_stop():
                branch = branch_of(index)
                with branch.stopping_on_error():
                    branch.checkpoint()
                    results[index] = await work(branch, index)

        await in_lanes(range(count), min(limit, count), start)
        self.checkpoint()
        return [results[index] for index in range(count)]
