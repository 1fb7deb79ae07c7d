"""A run from start to end: check the input, run the body, and roll back or finish."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from . import work
from .drain import Drain, failed_release
from .engine import DECLARED_ID, LIMITS, Engine
from .frame import Abort
from .handlers import Handlers
from .recovery import Recovery
from .report import WHOLE_REPORT_BYTES, cut_value, fitted
from .reporting import RESET, report_of
from .run import DEADLINE, Kept, Phase, Run
from .saga import Saga
from .scope import describe
from .settings import Settings
from .stack import UNREVERSED, Problem, State, entries
from .wire import IGNORED, Codec, Json, TypeMismatch, only_argument, size_of


@dataclass(frozen=True, kw_only=True)
class Component:
    name: str
    settings: Settings
    body: Callable[[Saga, Any], Awaitable[Any]]
    config: Codec[Any]
    result: Codec[Any] = IGNORED
    get_id: Callable[[Any], str] | None = None
    deadline: timedelta | Callable[[Any], timedelta] | None = None
    signals: Mapping[str, Codec[Any]] = field(default_factory=dict)
    on_compensated: tuple[Callable[[Any, Kept], Any], Codec[Any]] | None = None


@dataclass(frozen=True)
class End:
    """How a run ended, for its engine to pass on to the caller."""

    phase: Phase
    result: Json = None
    report: Json = None
    message: str = ""
    """It holds only names and lines, never an argument."""
    cause: Abort | None = None


class Execution:
    """Starts one run. `end` is done when the run is."""

    def __init__(
        self,
        component: Component,
        engine: Engine,
        args: Sequence[Json],
        *,
        refusal: str | None = None,
        has_ordered_events: bool = True,
    ) -> None:
        """`refusal` is why the engine thinks that the run must not start.

        An engine that can deliver a message before a timer that fired earlier passes
        `has_ordered_events=False`, and serves the call `COUNT_SIGNALS`.
        """
        self._component = component
        self._run = run = Run(component.name, component.settings, engine)
        run.has_ordered_events = has_ordered_events
        self._config: Any = None
        self.end: asyncio.Future[End] = run.end
        self._handlers = Handlers(run, component.signals, self._abandon)
        engine.listen(self._handlers)
        try:
            argument = only_argument(args or [{}])
            if not (recovery := Recovery.of(argument)):
                self._config = component.config.decode(argument, strict=True)
                refusal = refusal or self._check_id()
        except TypeMismatch as mismatch:
            refusal = f"{run.name} cannot take this input: {mismatch}"
        if refusal:
            run.phase = "invalid-input"
            run.attention.note_end(None)
            self.end.set_result(End(run.phase, message=refusal))
        else:
            run.spawn(self._recover(recovery) if recovery else self._go())

    def _check_id(self) -> str | None:
        """Why the run must not start under its workflow id, if it must not."""
        run, get_id = self._run, self._component.get_id
        if get_id is None:
            return None
        work.start(lambda: True)
        try:
            if get_id(self._config) == run.engine.workflow_id:
                return None
            problem = "was started under another id than the `id` that it declares"
        except Exception as error:  # noqa: BLE001
            problem = f"cannot compute its `id`: {describe(error)}"
        # A run that started before its source declared this `id` continues.
        return f"{run.name} {problem}" if run.engine.follows(DECLARED_ID) else None

    async def _go(self) -> None:
        await self._run_body()
        if not self._run.is_abandoned:
            await self._close()

    async def _run_body(self) -> None:
        run, component = self._run, self._component
        run.attention.show()
        work.start(lambda: run.engine.follows(LIMITS))
        saga = Saga(run, run.root, run.root.stack)
        with saga.stopping_on_error():
            if (deadline := component.deadline) is not None and not run.root.cause:
                if callable(deadline):
                    deadline = deadline(self._config)
                run.deadline_at = run.engine.now() + deadline
                run.start_timer(DEADLINE, deadline)
            result = component.result.encode(await component.body(saga, self._config))
            saga.check_size(size_of(result), "the result")
            saga.checkpoint()
            run.has_succeeded, run.returned = True, result

    def _abandon(self, cause: Abort) -> None:
        run = self._run
        if run.root.at is None:
            run.root.stop(cause)  # The body must still register its first group.
            return
        run.is_abandoned, run.phase = True, "draining"
        run.abandon(cause, run.engine.now())
        for entry in entries(run.root.stack):
            if entry.state is State.REVERSING:  # A sub-saga was being rolled back.
                entry.move(State.OWED, Problem("inverse-failed", cause.message))
        run.holds.give_up()
        run.room.abandon()
        run.spawn(self._close())

    async def _recover(self, recovery: Recovery) -> None:
        run = self._run
        run.phase = "draining"
        saved = await self._handlers.snapshots.whole(recovery.pages)
        if "input" in saved:
            # Only a local group can have begun, and the body registers that first.
            run.steps_of = run.seed = recovery.run_id
            run.root.stop(recovery.cause)
            with suppress(TypeMismatch):
                self._config = self._component.config.decode(
                    saved["input"], strict=True
                )
                await self._run_body()
        else:
            await recovery.take_over(run, saved)
        self._config = None  # What `on compensated` would look at is gone.
        await self._close()

    async def _close(self) -> None:
        run, cause = self._run, self._run.root.cause
        run.phase = "draining"
        run.attention.show()
        if not cause:
            run.drop(run.root.stack, lambda e: e.kind != "finally" and not e.doubt)
            for entry in entries(run.root.stack):
                if entry.kind != "finally":
                    entry.inverse = entry.inverse_crossing = None
        drain = Drain(run, finally_only=not cause)
        await drain.unwind(run.root.stack)
        self._work_out_result()
        failed = None if cause else failed_release(entries(run.root.stack))
        run.setback = run.setback or failed
        if run.holds.open:
            await run.holds.announce()
            run.was_drained = True
            await run.holds.wait_for_all()
            self._work_out_result()

        phase = self._last_phase()
        if run.was_reset and not run.setback:
            run.setback = Abort("reset", RESET)
        run.setback = run.setback or _first_doubt(run)
        if cause or failed or (run.setback and run.finishes()):
            is_quick = run.has_fenced_group and drain.is_recorded
            await run.sink.tell(phase, local=is_quick and not run.holds.were_needed)
            run.was_drained = True
            await run.sink.wait()
        run.phase = phase
        report = report_of(run, phase)
        run.attention.note_end(report)
        message = _summary(report) if cause else ""
        self.end.set_result(
            End(phase, run.returned, report and fitted(report), message, cause)
        )

    def _last_phase(self) -> Phase:
        run, cause = self._run, self._run.root.cause
        if not cause:
            return "completed"
        is_clean = not any(e.state in UNREVERSED for e in entries(run.root.stack))
        is_cancel = cause.kind == "cancelled" and not run.unfinished
        return "cancelled" if is_cancel and is_clean else "aborted"

    def _work_out_result(self) -> None:
        run, on_compensated = self._run, self._component.on_compensated
        if not (on_compensated and run.root.cause) or self._config is None:
            return
        handler, codec = on_compensated
        work.start(lambda: True)
        try:
            result = codec.encode(handler(self._config, run.kept))
            run.result = cut_value(result, WHOLE_REPORT_BYTES)
        except Exception as error:  # noqa: BLE001
            run.engine.warn(f"`on compensated` failed: {describe(error)}")
            run.result = None


def _first_doubt(run: Run) -> Abort | None:
    """A call that succeeded when it was asked again may have applied twice."""
    for entry in entries(run.root.stack):
        if entry.forward and (doubt := entry.doubt):
            name = entry.forward.call.name
            return Abort("step-failed", doubt, at=entry.at, call=name)
    return None


def _summary(report: Json) -> str:
    cause = report["cause"]
    call, at = cause["call"], cause["at"]
    where = (f" in {call}" if call else "") + (f" at {at}" if at else "")
    left = report["worldRemaining"]
    return f"{report['saga']} aborted ({cause['kind']}{where}); {left} outstanding"
