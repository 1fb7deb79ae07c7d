"""Running to the end, or cleaning up when the process is told to stop."""

import asyncio
import signal
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from revl.diagnostics import UsageError

T = TypeVar("T")

STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


def run_to_end(
    work: Callable[[], Coroutine[Any, Any, T]],
    ask_to_stop: Callable[[], bool] = lambda: False,
) -> T:
    """A signal cancels `work`, unless `ask_to_stop` finds a gentler way to end it."""
    if _is_in_a_loop():
        help = "call it from a plain function, or through `asyncio.to_thread`"
        raise UsageError(
            "a sweep or a run cannot start inside a running event loop", help
        )
    # A loop of our own leaves the thread's current one, such as pytest's, alone.
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        loop = runner.get_loop()
        task = loop.create_task(work())
        received: list[int] = []

        def stop(number: int) -> None:
            received.append(number)
            # A second cancel would cut the clean-up short.
            if not task.cancelling() and not ask_to_stop():
                task.cancel()

        handlers = {number: signal.getsignal(number) for number in _stop_signals()}
        for number in handlers:
            # Unlike `signal.signal`, this wakes the loop whichever thread is hit.
            loop.add_signal_handler(number, stop, number)
        try:
            result = loop.run_until_complete(task)
        except asyncio.CancelledError:
            if not received:
                raise
        finally:
            for number, handler in handlers.items():
                loop.remove_signal_handler(number)
                signal.signal(number, handler)
    if received and received[0] == signal.SIGINT:
        raise KeyboardInterrupt
    if received:
        raise SystemExit(128 + received[0])
    return result


def _is_in_a_loop() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def _stop_signals() -> list[int]:
    if threading.current_thread() is not threading.main_thread():
        return []
    numbers = (getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name))
    # As under `nohup`, a signal that is ignored stays so.
    return [n for n in numbers if signal.getsignal(n) is not signal.SIG_IGN]
