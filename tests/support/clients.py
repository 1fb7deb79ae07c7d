"""The two ways to operate a run: the commands, and a generated client.

A client of either language runs in a process of its own, and is called by the
TypeScript names: `await client("Three", "retryAll", id, by="ops")`.
"""

import asyncio
import json
import shutil
import sys
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

from revl.bridge.child import child_process
from revl_temporal_ts.toolchain import link_packages

HERE = Path(__file__).parent
OPERATING = HERE.parent / "live" / "operating.revl"
CLOCK = "test-clock=10m"
POLL_SECONDS = 0.2

_commands = asyncio.Semaphore(2)
"""Each takes a second of CPU to start, and together they would starve the server."""


async def revl(lab, *args, status=0, **environment):
    """What the command prints, or its errors if it is to fail and prints any."""
    async with _commands:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "revl", *args),
            env=lab.server.environment | environment,
            stdout=PIPE,
            stderr=PIPE,
        )
        finishing = asyncio.create_task(process.communicate())
        await asyncio.wait([finishing], timeout=2)
    out, err = (text.decode() for text in await finishing)
    assert process.returncode == status, out[:1000] + err
    return (err or out) if status else out


async def revl_json(lab, *args, **more):
    return json.loads(await revl(lab, *args, "--format", "json", **more))


async def refusal(lab, *args, **environment):
    [line] = (await revl(lab, *args, status=1, **environment)).splitlines()
    return line


async def eventually(look, is_right):
    """For what the server's search, which lags a little, must come to show."""
    while not is_right(seen := await look()):
        await asyncio.sleep(POLL_SECONDS)
    return seen


class ClientError(Exception):
    def __init__(self, answer):
        super().__init__(f"{answer['error']}: {answer['message']}")
        self.run = answer["run"]


class Client:
    def __init__(self, child):
        self._child, self._numbers, self._waiting = child, count(), {}
        self.reading = asyncio.create_task(self._read())

    async def __call__(self, saga, method, id=None, *args, **options):
        n = next(self._numbers)
        self._waiting[n] = asyncio.get_running_loop().create_future()
        request = {"saga": saga, "method": method, "id": id, "args": args}
        self._child.send({"n": n, "options": options, **request})
        await asyncio.wait(
            [self._waiting[n], self.reading], return_when="FIRST_COMPLETED"
        )
        assert self._waiting[n].done(), self._child.log_tail()
        answer = self._waiting.pop(n).result()
        if "error" in answer:
            raise ClientError(answer)
        return answer["value"]

    async def _read(self):
        while answer := await self._child.receive():
            self._waiting[answer["n"]].set_result(answer)


@asynccontextmanager
async def _running(lab, folder):
    if lab.target == "temporal-py":
        driver = HERE / "client_driver.py"
        command = [sys.executable, "-P", str(driver), str(folder.parent), folder.name]
    else:
        await asyncio.to_thread(link_packages, folder)
        driver = shutil.copy(HERE / "client_driver.ts", folder)
        tsx = folder / "node_modules" / "tsx" / "dist" / "cjs" / "index.cjs"
        command = ["node", "--require", str(tsx), driver]
    async with child_process(command, lab.server.environment) as child:
        client = Client(child)
        yield client
        client.reading.cancel()


async def _start(lab, source, options):
    return await lab.keep(_running(lab, await lab.emitted(source, options)))


async def client_of(lab, source=OPERATING, options=CLOCK):
    return await lab.once(_start, source, options)
