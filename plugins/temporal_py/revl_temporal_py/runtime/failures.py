"""Failures as a workflow must get them: small, and with nothing that it cannot decode.

Every failure stays in the history, and a call that is being retried keeps its last one
in the run's state. The limits here keep one under 1,500 bytes. The log has it whole.
"""

import traceback
from pathlib import Path
from typing import cast

from temporalio import activity
from temporalio.api.failure.v1 import Failure
from temporalio.converter import FailureConverter
from temporalio.exceptions import ApplicationError

from revl.codegen.python.runtime.calls import (
    BAD_REPLY,
    FIRST_ATTEMPT,
    NOT_FOUND,
    REJECTED,
    RUN_CANCELLED,
    TIMED_OUT,
    TOO_LARGE,
    WINDOW_CLOSED,
)
from revl.codegen.python.runtime.hosts import UnusableReply, is_rejection, message_of
from revl.codegen.python.runtime.wire import OPAQUE, Json, TypeMismatch, size_of

MESSAGE_BYTES = 750
TYPE_BYTES = 80
TRACE_BYTES = 150
DETAIL_BYTES = 200
PAYLOAD_OVERHEAD = 30

OUR_TYPES = (BAD_REPLY, NOT_FOUND, RUN_CANCELLED, TIMED_OUT, TOO_LARGE, WINDOW_CLOSED)


def restated(error: Exception, note: Json, *, is_first: bool) -> ApplicationError:
    """What a host raised, as a failure that ends with `note`."""
    message = _cut(message_of(error), MESSAGE_BYTES)
    name = type(error).__name__
    if isinstance(error, UnusableReply):
        short = ApplicationError(message, note, type=error.type, non_retryable=True)
    elif is_rejection(error):
        details = [FIRST_ATTEMPT, note] if is_first else [note]
        short = ApplicationError(message, *details, type=REJECTED, non_retryable=True)
    elif isinstance(error, ApplicationError):
        short = ApplicationError(
            message,
            *_small_details(error),
            note,
            type=_host_type(error.type or name),
            non_retryable=error.non_retryable,
            next_retry_delay=error.next_retry_delay,
            category=error.category,
        )
    else:
        short = ApplicationError(message, note, type=_host_type(name))
    failure = sealed(short, _last_frame(error))
    failure.__cause__ = error
    return failure


def sealed(error: ApplicationError, trace: str = "") -> ApplicationError:
    """The SDK sends an error that was made from a failure as it is, adding nothing."""
    failure, payloads = Failure(), activity.payload_converter()
    FailureConverter.default.to_failure(error, payloads, failure)
    failure.stack_trace = trace
    made = FailureConverter.default.from_failure(failure, payloads)
    return cast(ApplicationError, made)


def _host_type(name: str) -> str:
    """A host's error must not pass for one of the worker's own findings."""
    return f"host.{name}" if name in OUR_TYPES else _cut(name, TYPE_BYTES)


def _small_details(error: ApplicationError) -> list[Json]:
    try:
        details: list[Json] = OPAQUE.encode(error.details)
    except TypeMismatch:
        return []
    size = size_of(details) + PAYLOAD_OVERHEAD * len(details)
    return details if size <= DETAIL_BYTES else []


def _last_frame(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__, limit=-1)
    text = "".join(f"{Path(f.filename).name}:{f.lineno} in {f.name}" for f in frames)
    return _cut(text, TRACE_BYTES)


def _cut(text: str, limit: int) -> str:
    """Measured as JSON, which is how a message travels when failures are encoded."""
    kept = text[:limit].encode(errors="replace").decode()
    if size_of(kept) <= limit:
        return kept
    mark = f" <cut: {len(text)} characters>"
    while size_of(kept + mark) > limit:
        kept = kept[: len(kept) * 15 // 16]
    return kept + mark
