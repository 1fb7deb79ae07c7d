"""A client, the generated worker and the five steps by hand, in one process."""

import asyncio
from typing import Any

import hosts
from bench.client import connect
from bench.worker import create_worker
from dbos import DBOS, SetWorkflowID
from generated import run_generated
from timing import serve


@DBOS.step(retries_allowed=True, max_attempts=5)
async def call(name: str, id: str) -> None:
    await hosts.API[name](id)


@DBOS.workflow()
async def five(config: dict[str, Any]) -> None:
    inverses = []
    try:
        for number in range(1, 6):
            inverses.append(f"undo{number}")
            await call(f"do{number}", config["id"])
    except Exception:
        for inverse in reversed(inverses):
            await call(inverse, config["id"])
        raise


@DBOS.workflow()
async def empty(config: dict[str, Any]) -> None:
    pass


async def main() -> None:
    client = await connect()

    async def run_one(batch: dict[str, Any], id: str) -> bool:
        if not batch["by_hand"]:
            return await run_generated(client, batch, id)
        workflow = {"Five": five, "Empty": empty}[batch["saga"]]
        with SetWorkflowID(id):
            run = await DBOS.start_workflow_async(workflow, batch["config"])
        await run.get_result()
        return True

    async with create_worker(client, hosts):
        await serve(run_one)


asyncio.run(main())
