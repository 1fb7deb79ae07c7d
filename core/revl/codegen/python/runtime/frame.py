"""One component at work, as the whole run or as a sub-saga, and why it stops."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .delivery import Delivery
from .report import cut_text
from .stack import Stack, State, entries

if TYPE_CHECKING:
    from .run import Run


class Abort(Exception):
    """Why a run, or a sub-saga, goes no further."""

    def __init__(
        self,
        kind: str,
        message: str,
        *,
        at: str | None = None,
        call: str | None = None,
        delivery: Delivery[Any] | None = None,
    ) -> None:
        super().__init__(message)
        self.kind, self.at, self.call, self.delivery = kind, at, call, delivery
        self.message = cut_text(message)

    @classmethod
    def of(cls, failed: Delivery[Any]) -> Abort:
        assert failed.failure
        causes = {"rejected": "rejected", "too-large": "limit"}
        kind = causes.get(failed.failure.kind, "step-failed")
        message, name = failed.failure.message, failed.call.name
        return cls(kind, message, at=failed.at, call=name, delivery=failed)


class Frame:
    def __init__(
        self, run: Run, caller: Frame | None = None, *, is_attempt: bool = False
    ) -> None:
        self._run, self._caller, self._is_attempt = run, caller, is_attempt
        self.stack: Stack = []
        self.at: str | None = None
        """The line that it reached last."""
        self.cause: Abort | None = None
        self.is_past_commit = False

    @property
    def is_owed(self) -> bool:
        """Whether the run has no way to end well without this component's calls."""
        if self.is_past_commit or not self._caller:
            return self.is_past_commit
        return not self._is_attempt and self._caller.is_owed

    @property
    def is_interruptible(self) -> bool:
        """Whether a cancel or the deadline would stop it."""
        caller = self._caller
        return not self.is_past_commit and (not caller or caller.is_interruptible)

    def pending_stop(self) -> Abort | None:
        if self.cause or self.is_past_commit:
            return self.cause
        return self._caller.pending_stop() if self._caller else self._run.interruption()

    def stop(self, cause: Abort) -> None:
        if self.cause is None:
            self.cause = cause
            if self.is_past_commit:
                self._run.unfinished[cause] = None
        self._run.notice_stop()

    def commit(self) -> None:
        """Forget every inverse but the `finally` ones. Doubts are not forgotten."""
        run, is_whole_run = self._run, self._caller is None
        for entry in entries(self.stack):
            if entry.kind == "finally":
                continue
            if entry.inverse:
                run.keys.free(entry.inverse.call)
            entry.inverse = entry.inverse_crossing = entry.keep = None
            if is_whole_run and entry.state is State.APPLIED:
                run.committed.append(entry)
                entry.is_committed = True
            run.reserve(entry)
        if is_whole_run:
            run.drop(self.stack, lambda e: e.kind != "finally" and not e.doubt)
        else:
            run.drop(self.stack, lambda e: e.forward is None)
        self.is_past_commit = True
