"""Turning host functions into activities."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from temporalio import activity
from temporalio.activity import _Context
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from revl.codegen.python.runtime.calls import (
    NOT_FOUND,
    RESIDUE_SINK,
    RUN_CANCELLED,
    TIMED_OUT,
    WINDOW_CLOSED,
    Crossing,
)
from revl.codegen.python.runtime.hosts import Host, HostCall, Step, invoke, log_residue
from revl.codegen.python.runtime.ids import original_id, split_call_id
from revl.codegen.python.runtime.wire import Json

from .attempts import Attempt, split_note
from .failures import restated, sealed
from .start_conditions import has_run_stopped

Activity = Callable[..., Awaitable[Json]]

UNWIND_SECONDS = 0.5
"""How long before the server's timeout a host is told to stop, at most."""
BEATS_PER_TIMEOUT = 5

# By event loop and step id: the calls that are running.
_running: dict[tuple[object, str], list["_Watch"]] = {}


def host_activity(crossing: Crossing[..., Any], host: Host) -> Activity:
    @activity.defn(name=crossing.name)
    async def call(*args: Json) -> Json:
        attempt = Attempt.current()
        watch = _Watch(attempt)
        if crossing.retry is None and not attempt.is_first:
            why = "an earlier attempt may have applied, and it is not safe to repeat"
            raise watch.failure(why, TIMED_OUT, has_ended=False, is_final=True)
        if attempt.is_past_window(crossing):
            why = "its time for retries has passed"
            raise watch.failure(why, WINDOW_CLOSED, has_ended=True, is_final=True)
        if attempt.is_first and await has_run_stopped(attempt.info):
            why = "the run stopped before the call started"
            raise watch.failure(why, RUN_CANCELLED, has_ended=True, is_final=True)
        step = _step(attempt.info)
        if step.direction == "undo":
            await _give_up_forwards(step.id)
        try:
            running = HostCall(crossing, host, args, step)
            if await watch.wait_for(running):
                return running.reply()
        except Exception as error:  # noqa: BLE001
            note = attempt.note(has_ended=True)
            failure = restated(error, note, is_first=attempt.is_first)
            if not failure.non_retryable:
                watch.beat(has_ended=True)
        else:
            why = "it did not answer in time"
            failure = watch.failure(why, TIMED_OUT, has_ended=running.task.done())
        raise failure

    return call


def sink_activity(sinks: Mapping[str, Host]) -> Activity:
    """`sinks` has the sink of each saga."""

    @activity.defn(name=RESIDUE_SINK)
    async def record_residue(report: Json) -> None:
        attempt = Attempt.current()
        if report["saga"] not in sinks:
            await log_residue(report)
            raise _missing(attempt, f"the sink of {report['saga']}")
        watch = _Watch(attempt)
        try:
            async with asyncio.timeout(watch.patience):
                # Shielded, since a cancel would wait for a thread that may be hung.
                await asyncio.shield(
                    invoke(RESIDUE_SINK, sinks[report["saga"]], report)
                )
        except Exception as error:
            raise restated(error, watch.beat(has_ended=True), is_first=False) from error

    return record_residue


@activity.defn(dynamic=True)
async def unknown_activity(_: Sequence[RawValue]) -> None:
    """Says that no attempt was made, so that the call is offered to another worker."""
    attempt = Attempt.current()
    raise _missing(attempt, f"`{attempt.info.activity_type[:200]}`")


def _missing(attempt: Attempt, what: str) -> ApplicationError:
    note = _Watch(attempt).beat(
        has_ended=True, missing=True, tried=not attempt.is_first
    )
    message = f"this worker does not have {what}"
    return sealed(ApplicationError(message, note, type=NOT_FOUND))


def _step(info: activity.Info) -> Step:
    """A recovery names the run that it rolls back, whose step ids the hosts know."""
    step, purpose, original_run = split_call_id(info.activity_id)
    return Step.of(
        original_run or info.workflow_run_id or "",
        step,
        purpose,
        workflow_id=original_id(info.workflow_id or "", original_run),
        attempt=info.attempt,
        namespace=info.namespace,
    )


class _Watch:
    """Watches over one attempt: its heartbeats, its timeout and the SDK's cancels."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._loop = asyncio.get_running_loop()
        self._details, _ = split_note(attempt.info.heartbeat_details)
        self._is_over = False
        self._stop = asyncio.Event()
        self._next_beat: asyncio.TimerHandle | None = None
        timeout = attempt.info.start_to_close_timeout
        seconds = timeout.total_seconds() if timeout else 365 * 86_400
        self._margin = min(seconds / 10, UNWIND_SECONDS)
        self.patience = seconds - self._margin
        """Give up just before the server does, so the host hears before the inverse."""
        self._gives_up_at = self._loop.time() + self.patience
        self.call: HostCall

        # The SDK's heartbeat works only on the event loop, and would replace our note.
        # An interceptor could mend both, but a worker of the user's own would lack it.
        context = _Context.current()
        self._heartbeat = context.heartbeat
        context.heartbeat = self._host_beat
        if attempt.info.heartbeat_details:
            info = replace(attempt.info, heartbeat_details=self._details)
            context.info = lambda: info

    def beat(self, *, has_ended: bool, **more: bool) -> Json:
        """Leave a note for the next attempt, and give it."""
        note = self._attempt.note(has_ended=has_ended, **more)
        if self._heartbeat and not self._attempt.info.is_local:
            self._heartbeat(*self._details, note)
        return note

    def failure(
        self, message: str, type: str, *, has_ended: bool, is_final: bool = False
    ) -> ApplicationError:
        note = self.beat(has_ended=has_ended)
        return sealed(
            ApplicationError(message, note, type=type, non_retryable=is_final)
        )

    def give_up(self) -> None:
        self.call.give_up()
        self._stop.set()

    async def wait_for(self, call: HostCall) -> bool:
        """Whether the host ended before it was given up."""
        self.call = call
        call.task.add_done_callback(lambda _: self._stop.set())
        timer = self._loop.call_at(self._gives_up_at, self.give_up)
        self._plan_beat()
        with self._listed():
            while not self._stop.is_set():
                try:
                    await self._stop.wait()
                except asyncio.CancelledError:
                    if not _may_finish():
                        self.give_up()
        timer.cancel()
        if self._next_beat:
            self._next_beat.cancel()
        self._is_over = True
        if call.step.timed_out.is_set():
            await asyncio.wait([call.task], timeout=self._margin / 2)
        return not call.step.timed_out.is_set()

    def _plan_beat(self) -> None:
        def send() -> None:
            self._plan_beat()
            self.beat(has_ended=False)

        if timeout := self._attempt.info.heartbeat_timeout:
            pause = timeout.total_seconds() / BEATS_PER_TIMEOUT
            self._next_beat = self._loop.call_later(pause, send)

    def _host_beat(self, *details: Any) -> None:
        def send() -> None:
            if not self._is_over:
                self.beat(has_ended=False)

        if not self._is_over:
            self._details = list(details)
            self._loop.call_soon_threadsafe(send)

    @contextmanager
    def _listed(self) -> Iterator[None]:
        key = (self._loop, self.call.step.id)
        _running.setdefault(key, []).append(self)
        try:
            yield
        finally:
            _running[key].remove(self)
            if not _running[key]:
                del _running[key]


def _may_finish() -> bool:
    """A cancel from the workflow, a pause and a reset are about later attempts."""
    why = activity.cancellation_details()
    return why is not None and not (
        why.worker_shutdown or why.timed_out or why.not_found
    )


async def _give_up_forwards(id: str) -> None:
    """A busy worker starts a call's clock late, so its inverse may come first."""
    watches = _running.get((asyncio.get_running_loop(), id), [])
    forwards = [watch for watch in watches if watch.call.step.direction == "do"]
    for watch in forwards:
        watch.give_up()
    if forwards:
        await asyncio.wait([w.call.task for w in forwards], timeout=UNWIND_SECONDS)
