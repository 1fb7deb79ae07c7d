"""Detecting a cancel request that the SDK has received and not yet applied.

The SDK runs workflow code for an activation's signals and updates before it applies a
cancel from the same activation, and has no public way to see that cancel.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from temporalio.bridge.proto.workflow_activation import WorkflowActivation
from temporalio.bridge.proto.workflow_completion import WorkflowActivationCompletion


class CancelLookahead:
    def __init__(self) -> None:
        self.has_cancel = False
        instance: Any = asyncio.get_running_loop()
        self._activate: Callable[[WorkflowActivation], WorkflowActivationCompletion]
        self._activate, instance.activate = instance.activate, self.activate

    def activate(self, activation: WorkflowActivation) -> WorkflowActivationCompletion:
        jobs = activation.jobs
        self.has_cancel = any(job.HasField("cancel_workflow") for job in jobs)
        return self._activate(activation)
