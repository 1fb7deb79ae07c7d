"""A workflow that makes one call with chosen options, to see a worker's side alone."""

import asyncio
from datetime import timedelta
from uuid import uuid4

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError
from temporalio.worker import Worker


@workflow.defn(sandboxed=False)
class Probe:
    @workflow.run
    async def run(self, call):
        def seconds(name, default=None):
            return call.get(name, default) and timedelta(
                seconds=call.get(name, default)
            )

        self.call = workflow.start_activity(
            call["name"],
            args=call["args"],
            task_queue=call["queue"],
            activity_id=call.get("id", "1:do"),
            start_to_close_timeout=seconds("timeout", 60),
            schedule_to_close_timeout=seconds("in_all"),
            heartbeat_timeout=seconds("heartbeat"),
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
            retry_policy=RetryPolicy(
                maximum_attempts=call.get("attempts", 1),
                initial_interval=seconds("pause", 0.02),
                backoff_coefficient=1,
            ),
        )
        try:
            return {"reply": await self.call}
        except ActivityError as error:
            cause = error.cause
            if not isinstance(cause, ApplicationError):
                return {"type": type(cause).__name__}
            return {
                "type": cause.type,
                "message": cause.message,
                "details": cause.details[:-1],
                "final": cause.non_retryable,
                "bytes": cause.failure.ByteSize(),
                **cause.details[-1]["revl"],
            }

    @workflow.update
    async def cancel_call(self):
        self.call.cancel()
        await asyncio.sleep(0)


async def _serve(lab):
    queue = f"probe-{uuid4()}"
    await lab.keep(Worker(lab.client, task_queue=queue, workflows=[Probe]))
    return queue


async def probe(lab, queue, name, *args, workflow_id=None, **options):
    """Start a `Probe` of the call `name` on the task queue `queue`."""
    return await lab.client.start_workflow(
        Probe.run,
        {"name": name, "args": args, "queue": queue, **options},
        id=workflow_id or f"probe-{uuid4()}",
        task_queue=await lab.once(_serve),
    )
