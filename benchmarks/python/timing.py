"""Answers each `Batch` of runners.py, a line of JSON, with what it took."""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Any
from uuid import uuid4

RunOne = Callable[[dict[str, Any], str], Awaitable[bool]]
"""Takes the batch and an id, and gives whether the run completed."""


async def serve(run_one: RunOne) -> None:
    print("@ready", flush=True)
    async with asyncio.TaskGroup() as tasks:
        while line := await asyncio.to_thread(sys.stdin.readline):
            tasks.create_task(_time(run_one, json.loads(line)))


async def _time(run_one: RunOne, batch: dict[str, Any]) -> None:
    ids = [batch["id"] or uuid4().hex for _ in range(batch["runs"])]
    remaining, completed = iter(ids), []

    async def lane() -> None:
        for id in remaining:
            completed.append(await run_one(batch, id))

    started, cpu = time.perf_counter(), time.process_time()
    await asyncio.gather(*(lane() for _ in range(batch["lanes"])))
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    found = {"seconds": seconds, "cpu": cpu, "completed": sum(completed), "id": ids[0]}
    print(f"@{json.dumps(found)}", flush=True)
