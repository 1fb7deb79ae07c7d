"""One line of work: a component's body, a parallel branch, or an iteration."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from . import work
from .engine import LIMITS, WorkerError
from .frame import Abort, Frame
from .pure import Fault
from .report import CUT_LIST_BYTES, cut_value
from .run import Run
from .stack import Entry, Group, Stack
from .wire import MAX_PAYLOAD_BYTES, Json


class Scope:
    def __init__(self, run: Run, frame: Frame, stack: Stack) -> None:
        self._run, self._frame, self._stack = run, frame, stack
        self._caller_step = self._caller_at = ""
        """In a sub-saga, where it was run from, such as `2.0/` and `a.revl:38 > `."""
        self._path = ""
        """The index in each loop around it, such as `.0.2`."""
        self._at = self._step = ""
        self._group: Group | None = None
        self._registered: dict[str, Entry] = {}
        self._is_preparing_inverse = False

    def at(self, place: str, *, step: int = 0) -> None:
        """Say which line of the source comes next, and its ordinal if it has one."""
        self._frame.at = self._at = self._caller_at + place
        self._step = self._step_id(step)

    def reached(self, place: str) -> bool:
        """`at`, for the condition of an `elif`."""
        self.at(place)
        return True

    def keep(self, name: str, value: object) -> None:
        """Remember a binding for `on compensated`."""
        self._run.kept.results[name] = value

    def progress(self, value: Json) -> None:
        self._run.progress = cut_value(value, CUT_LIST_BYTES)
        self._run.attention.show()

    def fail(self, message: str) -> Abort:
        return Abort("fail", message, at=self._at or None)

    def checkpoint(self) -> None:
        """Go no further after a cancel, the deadline, or another branch's failure."""
        # What an inverse reads is needed most when the run is about to stop.
        if not self._is_preparing_inverse and (stop := self._frame.pending_stop()):
            raise stop.with_traceback(None)

    def check_size(self, size: int, what: str, call: str | None = None) -> None:
        limit = self._run.settings.payload_limit
        if (
            size > MAX_PAYLOAD_BYTES
            or size > limit
            and self._run.engine.follows(LIMITS)
        ):
            message = f"{what} would be {size} bytes; the limit is {limit}"
            raise Abort("limit", message, at=self._at or None, call=call)

    @contextmanager
    def stopping_on_error(self) -> Iterator[None]:
        """Make any error the cause of a stop. One that escaped would hang the run."""
        try:
            yield
        except Abort as abort:
            self._frame.stop(abort)
        except WorkerError:
            raise
        except Exception as error:  # noqa: BLE001
            kind = "limit" if isinstance(error, work.Exhausted) else "fault"
            self._frame.stop(Abort(kind, describe(error), at=self._at or None))

    def _step_id(self, ordinal: int) -> str:
        return f"{self._caller_step}{ordinal}{self._path}"

    def _branch(self, stack: Stack, path: str) -> Self:
        branch = type(self)(self._run, self._frame, stack)
        branch._caller_step, branch._caller_at = self._caller_step, self._caller_at
        branch._path = path
        return branch

    def _history_is_full(self, call: str | None = None) -> Abort:
        message = "the history has only enough room left to roll back"
        return Abort("limit", message, at=self._at or None, call=call)


def describe(error: Exception) -> str:
    """Only our own messages are known to hold no argument values."""
    is_ours = isinstance(error, Fault | Abort | work.Exhausted)
    return str(error) if is_ours else type(error).__name__
