"""The baselines: the sagas of bench.revl as a careful engineer writes them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

LIMIT = 20


@workflow.defn(sandboxed=False)
class Empty:
    """The ceiling, so it has no sandbox and is started eagerly."""

    @workflow.run
    async def run(self, config: dict[str, Any]) -> None:
        pass


@workflow.defn
class Five:
    @workflow.run
    async def run(self, config: dict[str, Any]) -> None:
        async with saga(reports=config.get("reports", False)) as inverses:
            for number in range(1, 6):
                await step(inverses, number, config["id"])


@workflow.defn
class Loop:
    @workflow.run
    async def run(self, config: dict[str, Any]) -> None:
        async with saga() as inverses:
            for id in config["ids"]:
                await step(inverses, 1, id)


@workflow.defn
class FanOut:
    @workflow.run
    async def run(self, config: dict[str, Any]) -> None:
        ids = iter(config["ids"])

        async def lane() -> None:
            for id in ids:
                await step(inverses, 1, id)

        async with saga() as inverses:
            lanes = (lane() for _ in range(LIMIT))
            for error in await asyncio.gather(*lanes, return_exceptions=True):
                if error:
                    raise error


@asynccontextmanager
async def saga(*, reports: bool = False) -> AsyncIterator[list[tuple[str, str]]]:
    inverses: list[tuple[str, str]] = []
    try:
        yield inverses
    except ActivityError as error:
        failed = []
        for inverse in reversed(inverses):
            try:
                await call(*inverse)
            except ActivityError:
                failed.append(inverse)
        if reports:
            await call("report", {"cause": str(error.cause), "failed": failed})
        raise


async def step(inverses: list[tuple[str, str]], number: int, id: str) -> None:
    inverses.append((f"undo{number}", id))
    await call(f"do{number}", id)


async def call(name: str, argument: object) -> None:
    await workflow.execute_activity(
        name,
        argument,
        start_to_close_timeout=timedelta(minutes=1),
        retry_policy=RetryPolicy(maximum_attempts=5),
    )
