"""A private Temporal dev server, in memory and on a free loopback port.

It runs under a child process, this module, which stops it when its parent has gone.
"""

import asyncio
import json
import os
import shutil
import signal
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from datetime import timedelta

from temporalio.testing import WorkflowEnvironment

from revl.bridge.child import child_process, take_output
from revl.ir import Json
from revl.plugin import cache_folder

from .connection import Server, temporal_error

QUICK: Mapping[str, Json] = {
    "history.transferProcessorMaxPollRPS": 10_000,
    "history.timerProcessorMaxPollRPS": 10_000,
    "history.timerProcessorMaxTimeShift": "20ms",
}
"""Without these each call waits 100 ms for a queue, and each retry a second."""

INSTALL_HELP = (
    "put the Temporal CLI on PATH (`brew install temporal`, `conda install -c "
    "conda-forge temporalio-cli`, or https://docs.temporal.io/cli), "
    "or name a running server with `--address`"
)


@asynccontextmanager
async def dev_server(config: Mapping[str, Json] | None = None) -> AsyncIterator[Server]:
    """`config` is the server's dynamic configuration."""
    program = shutil.which("temporal")
    command = [sys.executable, "-P", "-m", __name__]
    async with child_process(command, os.environ) as child:
        child.send({"program": program, "config": dict(config or {})})
        address = await child.receive()
        if address is None:
            problem = (
                f"`{program} server start-dev` did not start"
                if program
                else "`temporal` is not on PATH, and the SDK could not download it"
            )
            raise temporal_error(problem, *child.log_tail(), help=INSTALL_HELP)
        yield Server.local(address)


async def _serve(program: str | None, config: Mapping[str, Json]) -> None:
    output = take_output()
    downloads = None if program else cache_folder("temporal")
    # The SDK would wait out its whole timeout for a server that has already exited.
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGCHLD, os._exit, 1)
    try:
        environment = await WorkflowEnvironment.start_local(
            ip="127.0.0.1",
            download_dest_dir=str(downloads) if downloads else None,
            dev_server_existing_path=program,
            dev_server_log_level="error",
            dev_server_startup_timeout=timedelta(seconds=60),
            dev_server_extra_args=[
                f"--dynamic-config-value={key}={json.dumps(value)}"
                for key, value in config.items()
            ],
        )
    except RuntimeError as error:
        sys.exit(str(error))
    loop.remove_signal_handler(signal.SIGCHLD)
    async with environment:
        address = environment.client.service_client.config.target_host
        print(json.dumps(address), file=output)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(_serve(**json.loads(input())))
