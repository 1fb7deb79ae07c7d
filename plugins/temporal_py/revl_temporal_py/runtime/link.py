"""Reaching one run through a Temporal client."""

from contextlib import suppress
from typing import Any

from temporalio.client import (
    Client,
    WorkflowFailureError,
    WorkflowHandle,
    WorkflowQueryRejectedError,
    WorkflowUpdateFailedError,
)
from temporalio.common import QueryRejectCondition
from temporalio.exceptions import (
    ApplicationError,
    CancelledError,
    TerminatedError,
    TimeoutError,
)
from temporalio.service import RPCError, RPCStatusCode

from revl.codegen.python.runtime.engine import Refused
from revl.codegen.python.runtime.handle import Aborted, Outcome
from revl.codegen.python.runtime.wire import Json

from .memo import MEMO
from .pinned import query_pinned
from .querying import query_status
from .stopped import STOPPED, start_recovery, stopped_status


class _Refused(WorkflowUpdateFailedError, Refused):
    """Code that catches the SDK's error catches this too."""


class WorkflowLink:
    def __init__(self, client: Client, workflow: WorkflowHandle[Any, Any]) -> None:
        self.client, self.workflow = client, workflow

    @property
    def id(self) -> str:
        return self.workflow.id

    async def status(self) -> Json:
        # A run that the server ended never learns of it, and would say that it is open.
        condition = QueryRejectCondition.NOT_OPEN
        with suppress(WorkflowQueryRejectedError):
            return await query_status(self.workflow, reject_condition=condition)
        run = await self.workflow.describe()
        if run.status in STOPPED:
            return await stopped_status(self.client, run)
        query = query_status(self.workflow)
        return await query_pinned(self.client, run, query, "revl:status")

    async def request(self, name: str, request: Json) -> Json:
        try:
            return await self.workflow.execute_update(name, request)
        except WorkflowUpdateFailedError as error:
            refused = _Refused(error.cause)
            refused.args = (getattr(error.cause, "message", str(error.cause)),)
            raise refused from error.cause
        except RPCError as error:
            if name == "revl:decide" or not _has_no_updates_left(error):
                raise
        await self.workflow.signal(name, request)
        return None

    async def signal(self, name: str, payload: Json) -> None:
        await self.workflow.signal(name, args=[payload])

    async def cancel(self) -> None:
        await self.workflow.cancel()

    async def result(self) -> Json:
        try:
            return await self.workflow.result()
        except WorkflowFailureError as error:
            cause = error.cause
            if isinstance(cause, ApplicationError) and cause.type == "SagaAbort":
                raise Aborted(cause.message, cause.details[0]) from error
            raise

    async def ending(self) -> Outcome[Json]:
        try:
            result = await self.workflow.result()
        except WorkflowFailureError as error:
            match error.cause:
                case ApplicationError(type="SagaAbort", details=[report, *_]):
                    return _ended("aborted", report)
                case ApplicationError(type="InvalidInput"):
                    return Outcome("invalid-input")
                case CancelledError(details=[report, *_]):
                    return _ended("cancelled", report)
                case CancelledError():
                    return _ended("cancelled", (await self.status())["report"])
                case TerminatedError():
                    return Outcome("terminated")
                case TimeoutError():
                    return Outcome("timed-out")
            raise
        # Only a run with a memo can have a report, and a query costs a replay.
        has_memo = MEMO in (await self.workflow.describe()).raw_info.memo.fields
        report = (await self.status())["report"] if has_memo else None
        return Outcome("completed", True, report, result)

    async def recover(self) -> "WorkflowLink":
        recovery = await start_recovery(self.client, await self.workflow.describe())
        return WorkflowLink(self.client, recovery)


def _ended(phase: str, report: Json) -> Outcome[Json]:
    reasons = (entry["reason"] for entry in report["outstanding"])
    return Outcome(phase, "unfinished" in reasons, report)


def _has_no_updates_left(error: RPCError) -> bool:
    is_precondition = error.status == RPCStatusCode.FAILED_PRECONDITION
    return is_precondition and "number of distinct updates" in error.message
