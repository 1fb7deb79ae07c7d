"""The worker process of `revl run` and `revl verify`. See `revl.bridge.hosts`."""

import asyncio
import json
import logging
import os
import signal
import sys
from pathlib import Path

from revl.bridge.python import Parent, emitted, forwarding_hosts
from revl.ir import Json


class _Parent(Parent):
    def context(self) -> dict[str, Json]:
        id, round = emitted("runtime.dbos.attempts").CALLER.get()
        return {"workflowId": id, "activityId": round}


class _StopOnError(logging.Handler):
    """A worker leaves a run open that it cannot carry on. Here nobody else would."""

    def __init__(self, stop: asyncio.Event) -> None:
        super().__init__()
        self._loop, self._stop = asyncio.get_running_loop(), stop
        self.has_failed = False

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info:
            self.has_failed = True
            self._loop.call_soon_threadsafe(self._stop.set)


async def _main(folder: Path, mode: Json) -> None:
    parent = _Parent(folder, lingers=mode.get("lingers", False))
    stop = asyncio.Event()
    errors = _StopOnError(stop)
    logging.getLogger("revl").handlers = [logging.StreamHandler(), errors]
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    async with emitted("worker").create_worker(
        await emitted("connection").connect(),
        forwarding_hosts(parent, mode.get("omit", ())),
        task_queue=mode["taskQueue"],
        machine=mode.get("machine"),
    ):
        parent.tell(type="ready")
        await stop.wait()
        if errors.has_failed:
            os._exit(1)


if __name__ == "__main__":
    asyncio.run(_main(Path(sys.argv[1]), json.loads(input())))
    os._exit(0)  # Python cannot finalise while a thread reads standard input.
