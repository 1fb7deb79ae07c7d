"""A run as a Temporal workflow."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError, CancelledError, FailureError

from revl.codegen.python.runtime.engine import (
    FINISHING,
    LATE_STOP,
    Listener,
    Refused,
    Timer,
    Update,
)
from revl.codegen.python.runtime.frame import Abort
from revl.codegen.python.runtime.lifecycle import Component, Execution
from revl.codegen.python.runtime.room import Room
from revl.codegen.python.runtime.wire import Json

from .cancel_lookahead import CancelLookahead
from .capacity import Capacity
from .dispatch import Dispatcher, read
from .memo import MEMO
from .pinned import get_replay_request, serve_replay_request
from .query_guard import QueryGuard

SHORTEST_TIMEOUT = timedelta(days=365)
MAX_ERROR_BYTES = 100_000


async def run_component(component: Component, args: Sequence[Json]) -> Json:
    if request := get_replay_request(args):
        return await serve_replay_request(request)
    engine = TemporalEngine(component)
    # The SDK delivers a task's signals and updates before its timers.
    execution = Execution(
        component, engine, args, refusal=_refusal(component), has_ordered_events=False
    )

    # A cancel lands on this task. The saga has its own, which sees the cancel only
    # between steps, so that no call is abandoned and no drain is cut short.
    while not execution.end.done():
        try:
            await workflow.wait_condition(execution.end.done)
        except asyncio.CancelledError:
            engine.notice_cancel()
    if execution.end.cancelled():
        # Letting that out would close the run with no drain. This only fails the task.
        raise RuntimeError("a task of the run was cancelled from outside")
    end = execution.end.result()
    if end.phase == "invalid-input":
        raise ApplicationError(end.message, type="InvalidInput", non_retryable=True)
    if not end.cause:
        return end.result
    if end.phase == "cancelled":
        _attach_to_cancel(end.report)
        raise CancelledError(end.cause.message)
    raise ApplicationError(
        end.message, end.report, type="SagaAbort", non_retryable=True
    ) from _original_error(end.cause)


class TemporalEngine:
    def __init__(self, component: Component) -> None:
        self._guard = QueryGuard()
        self._lookahead = CancelLookahead()
        info, capacity = workflow.info(), Capacity(component.settings, self.follows)
        self.workflow_id, self.run_id = info.workflow_id, info.run_id
        self.original_run_id = info.original_execution_run_id or info.run_id
        self.room: Room = capacity
        self.start = Dispatcher(capacity, self.follows).start
        self._saga = component.name
        self._listener: Listener | None = None
        self._is_flagged = False

    @property
    def is_cancelled(self) -> bool:
        if workflow.cancellation_reason() is not None:
            return True
        return self._lookahead.has_cancel and self.follows(LATE_STOP)

    def now(self) -> datetime:
        return workflow.now()

    def start_timer(self, delay: timedelta, fire: Callable[[], None]) -> Timer:
        return asyncio.get_running_loop().call_later(delay.total_seconds(), fire)

    def listen(self, listener: Listener) -> None:
        self._listener = listener
        for name, query in listener.queries.items():
            workflow.set_query_handler(name, _untyped(query))
        for name, update in listener.updates.items():
            _serve(name, update)

        def receive(name: str, payloads: Sequence[RawValue]) -> None:
            size = sum(raw.payload.ByteSize() for raw in payloads)
            listener.signal(name, [read(raw) for raw in payloads], size)

        workflow.set_dynamic_signal_handler(receive)

    def notice_cancel(self) -> None:
        if self._listener and self.is_cancelled:
            self._listener.notice_cancel()

    def follows(self, change: str) -> bool:
        if workflow.unsafe.is_read_only():
            return True  # An update's validator runs only once, and never on replay.
        if not (is_marked := workflow.patched(change)):
            self._guard.notice_absent(change)
        return is_marked

    def flag(self, needs: list[Json]) -> None:
        """A marker can be searched for with nothing registered, but never cleared."""
        kinds = ["gate" if need["kind"] == "gate" else "attention" for need in needs]
        marked = [self.follows(f"revl-{kind}") for kind in dict.fromkeys(kinds)]
        self._is_flagged |= any(marked)
        if self._is_flagged:
            workflow.upsert_memo({MEMO: {"saga": self._saga, "needs": needs}})

    def show(self, text: str) -> None:
        workflow.set_current_details(text)

    def count(self, metric: str, amount: int, labels: Mapping[str, str]) -> None:
        workflow.metric_meter().create_counter(metric).add(amount, labels)

    def warn(self, message: str) -> None:
        workflow.logger.warning("%s", message)


def _untyped(query: Callable[..., Json]) -> Callable[..., Json]:
    def answer(*args: Any) -> Any:
        return query(*args)

    return answer


def _serve(name: str, update: Update) -> None:
    def check(*args: Any) -> None:
        try:
            update.check(args)
        except Refused as refusal:
            raise _refused(refusal) from None

    async def apply(*args: Any) -> Any:
        try:
            return await update.apply(args)
        except Refused as refusal:
            raise _refused(refusal) from None

    workflow.set_update_handler(name, apply, validator=check)


def _refused(refusal: Refused) -> ApplicationError:
    return ApplicationError(str(refusal), type="Refused", non_retryable=True)


def _refusal(component: Component) -> str | None:
    """When such a timeout passes, the server ends the run with no rollback."""
    info = workflow.info()
    timeouts = filter(None, (info.execution_timeout, info.run_timeout))
    if any(each < SHORTEST_TIMEOUT for each in timeouts) and workflow.patched(
        FINISHING
    ):
        return (
            f"{component.name} was started with a workflow timeout, which would skip "
            "its rollback: start it without one, and declare a `deadline` in its source"
        )
    return None


def _attach_to_cancel(report: Json) -> None:
    """The SDK drops a cancel's details, and has no public way to set them.

    Of two commands that close a run, the first counts. If this one cannot be made,
    the report is still in the status.
    """
    instance: Any = asyncio.get_running_loop()
    payloads = workflow.payload_converter().to_payloads([report])
    with suppress(AttributeError):
        add_command = instance._add_command
        add_command().cancel_workflow_execution.details.payloads.extend(payloads)


def _original_error(cause: Abort) -> BaseException:
    """A host's error may be as large as a payload, and would crowd out the report."""
    failure = cause.delivery and cause.delivery.failure
    error = failure.error if failure else None
    sent = error.failure if isinstance(error, FailureError) else None
    if error is None or (sent and sent.ByteSize() > MAX_ERROR_BYTES):
        return ApplicationError(cause.message, type=cause.kind)
    return error
