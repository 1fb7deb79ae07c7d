"""Refusing a query that has run ahead of the run's workflow tasks.

A query can bring events that no finished task has taken. The SDK handles them as a
replay and keeps what comes of it. In a replay, a marker that is not on record is
absent, so a new run would go on by the first release's rules, and close without
holding. An activation that fails makes the SDK forget the run, and only the query
fails with it.
"""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from temporalio import workflow
from temporalio.bridge.proto.workflow_activation import (
    QueryWorkflow,
    WorkflowActivation,
)
from temporalio.bridge.proto.workflow_completion import WorkflowActivationCompletion

from revl.codegen.python.runtime.engine import FINISHING, LIMITS

OUTSIDE_A_TASK = "legacy_query"
REFUSAL = (
    "the query ran ahead of the run's workflow task: ask again, and if the run has "
    "no pending task, give `revl:status` the length of its history"
)


class QueryGuard:
    def __init__(self) -> None:
        info = workflow.info()
        self._payloads = workflow.payload_converter()
        self._size = info.get_current_history_size()
        self._length = info.get_current_history_length()
        self._is_replaying = workflow.unsafe.is_replaying()
        self._absent: set[str] = set()
        self._may_be_ahead = False

        # No public hook sees the SDK's own queries on every worker.
        instance: Any = asyncio.get_running_loop()
        self._activate: Callable[[WorkflowActivation], WorkflowActivationCompletion]
        self._activate, instance.activate = instance.activate, self.activate

    def notice_absent(self, marker: str) -> None:
        """The task is the first release's, or has not finished. Both look the same."""
        if marker in self._absent:
            return
        self._absent.add(marker)
        # A run of the first release can wait for days where the other markers would
        # be, so they count only while the task may still be open.
        age = time.time() - workflow.time()
        is_recent = age < 2 * workflow.info().task_timeout.total_seconds()
        self._may_be_ahead |= is_recent or marker in (FINISHING, LIMITS)

    def activate(self, activation: WorkflowActivation) -> WorkflowActivationCompletion:
        size, length = activation.history_size_bytes, activation.history_length
        if activation.jobs and activation.jobs[0].HasField("query_workflow"):
            query = activation.jobs[0].query_workflow
            if self._may_be_ahead and length == self._length and self._refuses(query):
                refused = WorkflowActivationCompletion()
                refused.failed.failure.message = REFUSAL
                return refused
        elif (length, activation.is_replaying) != (self._length, self._is_replaying):
            self._length, self._is_replaying = length, activation.is_replaying
            # The size is that at the last task's start, so no task has these events.
            self._may_be_ahead = self._is_replaying and 0 < size == self._size
            self._size = size
        return self._activate(activation)

    def _refuses(self, query: QueryWorkflow) -> bool:
        # Only a closed run is asked for its snapshot.
        if query.query_id != OUTSIDE_A_TASK or query.query_type == "revl:snapshot":
            return False
        settled, *_ = self._payloads.from_payloads(query.arguments) or [None]
        return not (isinstance(settled, int) and settled >= self._length)
