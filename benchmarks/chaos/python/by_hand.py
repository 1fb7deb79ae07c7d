"""The order as a careful engineer writes it for Temporal.

Each call has a key, each inverse is noted before its forward, what is owed is retried
without end, and a cancel is seen only between steps.
"""

import asyncio
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, CancelledError


@workflow.defn
class Order:
    @workflow.run
    async def run(self, order: str) -> None:
        saga = asyncio.create_task(place(order))
        while not saga.done():
            try:
                await asyncio.shield(saga)
            except asyncio.CancelledError:
                continue
        saga.result()


async def place(order: str) -> None:
    begun: list[str] = []
    try:
        for group in (["stock"], ["card"], ["window", "aisle"]):
            begun += group
            calls = (call("apply", order, what, attempts=5) for what in group)
            for error in await asyncio.gather(*calls, return_exceptions=True):
                if error:
                    raise error
            if workflow.cancellation_reason() is not None:
                raise CancelledError
        await call("apply", order, "capture")
    except (ActivityError, CancelledError):
        for what in reversed(begun):
            await call("reverse", order, what)
        raise
    await call("apply", order, "parcel")


async def call(method: str, order: str, what: str, attempts: int = 0) -> None:
    await workflow.execute_activity(
        "request",
        args=[method, order, what],
        start_to_close_timeout=timedelta(seconds=3),
        retry_policy=RetryPolicy(
            maximum_attempts=attempts,
            maximum_interval=timedelta(seconds=30),
            non_retryable_error_types=["Rejected"],
        ),
    )
