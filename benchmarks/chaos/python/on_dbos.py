"""The generated worker, and the order written by hand as in by_hand.py.

Its steps go in turn, since DBOS tells them apart only by their order. A cancel is a
message, since DBOS's own would skip the rollback.
"""

import asyncio
import signal

import hosts
from dbos import DBOS
from orders.client import connect
from orders.worker import create_worker

WITHOUT_END = 1_000


@DBOS.workflow(name="order")
async def place(order: str) -> None:
    begun = []
    try:
        for what in ("stock", "card", "window", "aisle"):
            begun.append(what)
            await call("apply", order, what, attempts=5)
        if await DBOS.recv_async("cancel", timeout_seconds=0):
            raise hosts.Rejected("cancelled")
        await call("apply", order, "capture")
    except Exception:
        for what in reversed(begun):
            await call("reverse", order, what)
        raise
    await call("apply", order, "parcel")


async def call(method: str, order: str, what: str, attempts: int = WITHOUT_END) -> None:
    async def is_accepted() -> bool:
        try:
            await asyncio.wait_for(hosts.request_by_hand(method, order, what), 3)
        except hosts.Rejected:
            return False
        return True

    options = {"name": method, "retries_allowed": True, "max_attempts": attempts}
    if not await DBOS.run_step_async(options, is_accepted):
        raise hosts.Rejected(what)


async def main() -> None:
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    async with create_worker(await connect(), hosts):
        print("@ready", flush=True)
        await stop.wait()


asyncio.run(main())
