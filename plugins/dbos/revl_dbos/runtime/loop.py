"""An event loop with no clock and no sockets, so that we know when a run is idle."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextvars import Context, copy_context
from typing import Any


class Loop(asyncio.AbstractEventLoop):
    """It runs only inside `run`, and always in the order in which work was added."""

    def __init__(self) -> None:
        self._ready: deque[tuple[Context, Callable[..., object], Any]] = deque()
        self._tasks: dict[asyncio.Task[Any], None] = {}
        self._context = Context()

    def run(self, function: Callable[..., object], *args: Any) -> None:
        """Call `function`, and then all that it makes ready."""
        outer, ready = asyncio.get_running_loop(), self._ready
        task = asyncio.current_task(outer)
        ready.append((self._context, function, args))
        # asyncio exports these three for other event loops, despite their names.
        if task:
            asyncio._leave_task(outer, task)
        asyncio._set_running_loop(self)
        try:
            while ready:
                context, callback, arguments = ready.popleft()
                context.run(callback, *arguments)
        finally:
            asyncio._set_running_loop(outer)
            if task:
                asyncio._enter_task(outer, task)

    def close(self) -> None:
        """Unwind what still waits, which the garbage collector would do on no loop."""
        for task in list(self._tasks):
            self.run(task.cancel)

    def call_soon(  # type: ignore[override]
        self, callback: Callable[..., object], *args: Any, context: Any = None
    ) -> None:
        self._ready.append((context or copy_context(), callback, args))

    def create_future(self) -> asyncio.Future[Any]:
        return asyncio.Future(loop=self)

    def create_task(self, coro: Any, **options: Any) -> asyncio.Task[Any]:
        task = asyncio.Task(coro, loop=self, **options)
        self._tasks[task] = None
        task.add_done_callback(self._tasks.pop)
        return task

    def get_debug(self) -> bool:
        return False

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        """The rules pass every error of their tasks on to the run's end."""
