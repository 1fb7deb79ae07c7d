"""One run, as `revl run` does it."""

import asyncio
import os
import sys
from collections.abc import Callable

from revl.diagnostics import UsageError, printable
from revl.engine import Wait
from revl.targets.hooks import Lack
from revl.verify.cases.failures import Failure, Scenario
from revl.verify.hosts.python import invoke
from revl.verify.output.wording import value_text
from revl.verify.running.backend import Backend
from revl.verify.running.events import Event
from revl.verify.running.injecting import Hosts
from revl.verify.running.subject import Subject, Trial
from revl.verify.running.world import Approver, Decision, FailingWorld, approve

FIELDS_WIDTH = 2_000


class SingleRun:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._world: FailingWorld | None = None
        self._cancelling: asyncio.Task[None] | None = None

    async def world(
        self,
        subject: Subject,
        hosts: Hosts,
        scenario: Scenario,
        watch: Callable[[Event], None],
        approver: Approver | None = None,
    ) -> FailingWorld:
        """Raises for a failure that the engine cannot have."""
        declared = self._backend.declared_limits(subject.component)
        if lack := declared.obstacle(scenario):
            name = self._backend.name
            message = f"{name} has no {lack}, so it cannot have that fault"
            raise UsageError(message, "leave out `--target` to use the interpreter")
        world = await subject.world(
            hosts,
            scenario,
            watch,
            approver or (_ask if sys.stdin and sys.stdin.isatty() else approve),
            is_interpreted=not self._backend.target,
        )
        if not declared.lacks(Lack.CANCELLATION):
            self._world = world
        return world

    async def run(self, subject: Subject, world: FailingWorld) -> Trial:
        goes_silent = any(i.failure is Failure.TIMES_OUT for i in world.scenario)
        backend = self._backend
        async with backend.engine(
            backend.program, short_timeouts=goes_silent
        ) as engine:
            outcome = await engine.run(subject.component, subject.config, world)
            self._world = None
        await world.land_late_calls()
        return Trial(world, outcome)

    def roll_back(self) -> bool:
        """Cancel the saga. Stopping it dead would leave its effects unreported."""
        run = self._world.run if self._world else None
        if not run or self._cancelling:
            return False
        self._cancelling = asyncio.create_task(run.cancel())
        note = "cancelling the run; press Ctrl-C again to stop without a rollback"
        print(f"\n{note}", file=sys.stderr)
        return True


async def _ask(wait: Wait) -> Decision:
    fields = f" for {value_text(wait.fields, FIELDS_WIDTH)}" if wait.fields else ""
    question = printable(f"approve `{wait.name}`{fields}? [y/N] ")
    print(question, end="", file=sys.stderr, flush=True)
    # Not `input`: a thread left holding the lock of `sys.stdin` aborts Python at exit.
    answer = await invoke(os.read, sys.stdin.fileno(), 1024)
    return Decision(approve=answer.strip().lower() in (b"y", b"yes"), by="you")
