"""A client, the generated worker and the hand-written one, in one process."""

import asyncio
import logging
from typing import Any

import hosts
from bench.client import connect
from bench.worker import create_worker
from by_hand import Empty, FanOut, Five, Loop
from generated import run_generated
from temporalio import activity
from temporalio.client import WorkflowFailureError
from temporalio.worker import Worker
from timing import serve


def as_activity(name: str, host: Any) -> Any:
    @activity.defn(name=name)
    async def call(argument: Any) -> None:
        await host(argument)

    return call


async def main() -> None:
    client = await connect()

    async def run_one(batch: dict[str, Any], id: str) -> bool:
        if not batch["by_hand"]:
            return await run_generated(client, batch, id)
        try:
            await client.execute_workflow(
                batch["saga"],
                batch["config"],
                id=id,
                task_queue="by-hand",
                request_eager_start=batch["saga"] == "Empty",
            )
        except WorkflowFailureError:
            return False
        return True

    calls = hosts.API | {"report": hosts.nothing}
    by_hand = Worker(
        client,
        task_queue="by-hand",
        workflows=[Empty, Five, Loop, FanOut],
        activities=[as_activity(*each) for each in calls.items()],
    )
    async with create_worker(client, hosts), by_hand:
        await serve(run_one)


if __name__ == "__main__":
    logging.disable()
    asyncio.run(main())
