"""Threads for sync hosts.

Each method has a pool of its own, so that one whose calls hang does not starve the
others. The threads are daemons: those of the standard pool would keep a process alive.
"""

import asyncio
import contextvars
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any

THREADS_PER_METHOD = 1_000
"""Threads start only when needed. A call that outlives its timeout keeps its own."""


class _Pool:
    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._unstarted = threading.Semaphore(THREADS_PER_METHOD)

    def submit(self, job: Callable[[], Any]) -> Future[Any]:
        if not self._idle.acquire(False) and self._unstarted.acquire(False):
            threading.Thread(target=self._work, name="revl-host", daemon=True).start()
        future: Future[Any] = Future()
        self._jobs.put((future, job))
        return future

    def _work(self) -> None:
        while True:
            _run(*self._jobs.get())
            self._idle.release()


def _run(future: Future[Any], job: Callable[[], Any]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        future.set_result(job())
    except (SystemExit, KeyboardInterrupt, StopIteration) as error:
        # An event loop would stop at the first two, and cannot carry the third.
        future.set_exception(RuntimeError(repr(error)))
    except BaseException as error:  # noqa: BLE001
        future.set_exception(error)


_pools: defaultdict[str, _Pool] = defaultdict(_Pool)


async def in_thread(pool: str, function: Callable[..., Any], *args: Any) -> Any:
    """A cancel keeps the function from starting, or waits for it if it has started."""
    job = _pools[pool].submit(partial(contextvars.copy_context().run, function, *args))
    outcome = asyncio.wrap_future(job)
    try:
        await asyncio.wait([outcome])
    except asyncio.CancelledError:
        if not job.cancel():
            await asyncio.wait([outcome])
            outcome.exception()
        raise
    return outcome.result()
