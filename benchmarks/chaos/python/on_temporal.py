"""The generated worker and the hand-written one, in one process to share its fate."""

import asyncio
import signal

import hosts
from by_hand import Order
from orders.client import connect
from orders.worker import create_worker
from temporalio import activity
from temporalio.worker import Worker


async def main() -> None:
    client, stop = await connect(), asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    request = activity.defn(name="request")(hosts.request_by_hand)
    async with (
        create_worker(client, hosts),
        Worker(client, task_queue="by-hand", workflows=[Order], activities=[request]),
    ):
        print("@ready", flush=True)
        await stop.wait()


if __name__ == "__main__":
    asyncio.run(main())
