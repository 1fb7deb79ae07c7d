"""The steps of a saga, run in order by one branch."""

from collections import ChainMap
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import assert_never

from revl import flow, ir
from revl.model import actions, groups, waits, wire
from revl.model.branch import Branch
from revl.model.builtins import Value, case
from revl.model.drain import Drain
from revl.model.evaluator import Jumped, Names, SagaStep
from revl.model.release import release_on_return
from revl.model.report import outstanding
from revl.model.runner import Runner
from revl.model.stack import Fork, Stack, entries
from revl.model.state import Cause, Frame, Stop

Work = Callable[["StepRunner"], Awaitable[object]]

NEVER_CAUGHT = ("cancelled", "deadline", "limit")
"""The causes that abort the caller of an `attempt run` too."""


class StepRunner(Runner):
    async def step(self, step: ir.Step) -> None:
        self.at = self.place(step)
        await super().step(step)

    async def saga_step(self, step: SagaStep) -> None:
        match step:
            case ir.Action():
                if group := self.frame.flow.group(step):
                    await groups.act(self, step, group)
                else:
                    await actions.act(self, step)
            case ir.OnAbort():
                await actions.on_abort(self, step)
            case ir.SubSaga():
                await self._sub_saga(step)
            case ir.Progress():
                value = await self.value(step.value)
                self.state.progress = wire.encode(step.value.type, value)
            case ir.Commit():
                self.checkpoint()
                await actions.commit(self)
            case ir.Fail():
                message = wire.cut_text(await self.value(step.message))
                raise Stop(Cause("fail", None, self.at, message))
            case ir.Parallel():
                bodies = [partial(StepRunner.run, body=body) for body in step.branches]
                fork = Fork([], len(bodies))
                self.stack.append(fork)
                await self._fork(
                    fork, [(self.names, self.path, body, None) for body in bodies]
                )
            case ir.Approval():
                await waits.approval(self, step)
            case ir.Signal():
                await waits.signal(self, step)
            case ir.Sleep():
                await waits.sleep(self, step)
            case ir.Unmapped():
                await super().saga_step(step)
            case _:
                assert_never(step)

    async def yielded(self, expression: ir.Expression) -> Value:
        self.at = self.place(expression)
        return await self.value(expression)

    async def loop(self, loop: ir.For) -> None:
        group = self.frame.flow.group(loop)
        if not (loop.limit or group):
            return await super().loop(loop)
        items = await self.value(loop.items)
        collected = [None] * len(items)
        fork = Fork([], min(loop.limit or 1, len(items)))
        if loop.limit:
            self.stack.append(fork)

        async def iterate(index: int, runner: StepRunner) -> None:
            with suppress(Jumped):  # Only `continue` can leave these loops' bodies.
                collected[index] = await runner.iteration(loop, items[index])

        outer = self.path
        for batch in groups.batches(loop, len(items)) if group else [range(len(items))]:
            stacks = await self._register(group, batch, items, fork) if group else {}
            if loop.limit:
                branches = [
                    (
                        ChainMap({}, self.names),
                        f"{outer}.{n}",
                        partial(iterate, n),
                        stacks.get(n),
                    )
                    for n in batch
                ]
                await self._fork(fork, branches)
                continue
            for index in batch:
                self.path = f"{outer}.{index}"
                await iterate(index, self)
            self.path = outer
        self.bind(loop.binding, collected)

    async def _register(
        self, group: flow.Group, batch: range, items: list[Value], fork: Fork
    ) -> dict[int, Stack]:
        """Register a batch of a grouped loop, and give the stack of each iteration."""
        stacks = {}
        self.follow_observed_start(group.actions[0], f"{self.path}.{batch[0]}")
        for index in batch:
            stacks[index] = self.stack
            if group.loop and group.loop.limit:
                fork.branches.append([])
                stacks[index] = fork.branches[-1]
            await groups.register_iteration(
                self, group, index, items[index], stacks[index]
            )
        return stacks

    async def _fork(
        self, fork: Fork, branches: Sequence[tuple[Names, str, Work, Stack | None]]
    ) -> None:
        """A branch that has no stack yet gets one when it starts."""
        finished: list[bool] = []

        async def start(
            lane: Branch, branch: tuple[Names, str, Work, Stack | None]
        ) -> bool:
            names, path, work, stack = branch
            if stack is None:
                stack = []
                fork.branches.append(stack)
            runner = StepRunner(lane, self.frame, names, stack, path, is_parallel=True)

            async def unless_stopped(runner: StepRunner) -> None:
                runner.checkpoint()
                await work(runner)

            has_finished = await runner.finishes(unless_stopped)
            finished.append(has_finished)
            return has_finished

        await self.branch.in_lanes(branches, fork.limit, start)
        if not all(finished):
            raise Stop(self.interruption())
        self.checkpoint()

    async def _sub_saga(self, step: ir.SubSaga) -> None:
        callee, state = step.component, self.state
        frame = Frame(
            flow=self.frame.flow.callee(step),
            caller=self.frame,
            step_prefix=f"{self.step_of(step)}/",
            place_prefix=f"{self.place(step)} > ",
            names={callee.config: await self.value(step.config)},
        )
        self.checkpoint()
        self.stack.append(Fork([frame.stack], 1))
        runner = StepRunner(
            self.branch, frame, frame.names, frame.stack, is_parallel=self.is_parallel
        )
        result = None

        async def body(runner: StepRunner) -> None:
            nonlocal result
            result = await runner.result_of(callee.body)

        if await runner.finishes(body):
            await release_on_return(self.branch, frame.stack)
            self.bind(step.binding, case("Ok", result) if step.attempt else result)
        elif not frame.causes:
            raise Stop()
        else:
            cause = state.first_of(frame.causes)
            state.note_abort(frame, cause)
            if not (step.attempt and await self._rolls_back_alone(frame, cause)):
                raise Stop(cause)
            frame.stack.clear()
            self.bind(step.binding, case("Err", cause.message))
        self.checkpoint()

    async def _rolls_back_alone(self, frame: Frame, cause: Cause) -> bool:
        if cause.kind in NEVER_CAUGHT:
            return False
        drain = Drain(self.branch, frame.stack, has_aborted=True)
        await drain.one_pass()
        if cause in self.state.unfinished:
            return False
        pending = {e.step: e for e in entries(frame.stack) if drain.is_pending(e)}
        left = outstanding(self.state, frame.stack, has_aborted=True)
        can_end_clean = all(item["step"] in pending for item in left) and all(
            not e.doubt or e.doubt.ends_when_reversed for e in pending.values()
        )
        if pending and can_end_clean and not self.pending_stop():
            await drain.finish(cause)
            self.checkpoint()
        return not any(outstanding(self.state, frame.stack, has_aborted=True))
