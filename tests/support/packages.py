"""An emitted package with hosts in its own language, run as its README says."""

import asyncio
import sys
from contextlib import asynccontextmanager
from uuid import uuid4

import revl
from revl_temporal_ts.toolchain import link_packages
from tests.support.node import NODE


class Project:
    """A folder of packages. Give each text as a pair: Python, then TypeScript."""

    def __init__(self, lab):
        self.lab, self.folder = lab, lab.folder()
        self.is_python = lab.target == "temporal-py"
        self.queue = f"own-{uuid4()}"
        self.log = self.folder / "log"

    async def emit(self, name, source, options=None, **modules):
        def emit():
            program = revl.compile_source(source, f"{name}.revl")
            given = {"task-queue": self.queue, **(options or {})}
            revl.emit(program, self.lab.target, self.folder / name, given)
            if not self.is_python:
                link_packages(self.folder)

        async with self.lab._emitting:
            await asyncio.to_thread(emit)
        for module, texts in modules.items():
            self.write(f"{name}/{module}", texts)

    def write(self, module, texts):
        suffix, text = (".py", texts[0]) if self.is_python else (".ts", texts[1])
        (self.folder / f"{module}{suffix}").write_text(text)

    @asynccontextmanager
    async def running(self, module, **environment):
        """`module` is a script that was written, or a package for its own worker."""
        if self.is_python:
            command = [sys.executable, "-u", "-m", module]
        else:
            is_package = (self.folder / module).is_dir()
            command = [*NODE, f"{module}/main.ts" if is_package else f"{module}.ts"]
        with self.log.open("ab") as log:
            process = await asyncio.create_subprocess_exec(
                *command,
                cwd=self.folder,
                env=self.lab.server.environment | environment,
                stdout=log,
                stderr=log,
            )
        try:
            yield process
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()

    async def output_of(self, module):
        async with self.running(module) as process:
            status = await process.wait()
        assert status == 0, self.log.read_text()
        return self.log.read_text()

    async def logged(self, text, times=1):
        while self.log.read_text().count(text) < times:
            await asyncio.sleep(0.1)

    async def start(self, component, client=None, **config):
        return await (client or self.lab.client).start_workflow(
            component, config, id=f"own-{uuid4()}", task_queue=self.queue
        )
