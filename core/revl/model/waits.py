"""The steps that wait for a person, a signal or time."""

import asyncio
from collections import ChainMap
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress

from revl import ir
from revl.engine import Wait
from revl.ir import Construct, Json
from revl.model import wire
from revl.model.builtins import Fault, Value
from revl.model.evaluator import Evaluator, Names
from revl.model.runner import Runner
from revl.model.state import Cause, Stop


async def sleep(runner: Runner, step: ir.Sleep) -> None:
    async def never() -> bool:
        return False

    wait = Wait(
        kind="sleep", step=runner.step_of(step), at=runner.place(step), name=None
    )
    await _wait(runner, step, wait, never)


async def approval(runner: Runner, step: ir.Approval) -> None:
    shown, decisions = step.fields, runner.state.decisions
    wait = Wait(
        kind="approval",
        step=runner.step_of(step),
        at=runner.place(step),
        name=step.gate,
        fields=wire.encode(shown.type, await runner.value(shown)) if shown else {},
    )

    async def is_decided() -> bool:
        return wait.step in decisions

    await _wait(runner, step, wait, is_decided)
    if wait.step not in decisions:
        message = f"`{step.gate}` was not decided in time"
        raise Stop(Cause("expired", None, wait.at, message))
    approved, decision = decisions[wait.step]
    if not approved:
        message = f"{decision['by']} denied `{step.gate}`"
        raise Stop(Cause("denied", None, wait.at, message))
    runner.bind(step.binding, decision)


async def signal(runner: Runner, step: ir.Signal) -> None:
    buffer = runner.state.signals[step.name]
    own = runner.branch.awaited[step.name] = []
    taken: list[Value] = []

    async def takes_one() -> bool:
        for inbox in (buffer, own):
            for index, payload in enumerate(inbox):
                if not taken and await _fits(runner, step.where, payload):
                    taken.append(inbox.pop(index))
        if not taken and own:
            # Another branch may be waiting for what this one has no use for.
            buffer.extend(own)
            own.clear()
            runner.state.wake()
        return bool(taken)

    wait = Wait(
        kind="signal",
        step=runner.step_of(step),
        at=runner.place(step),
        name=step.name,
        wanted=await _wanted(runner, step.where) if step.where else (),
    )
    try:
        await _wait(runner, step, wait, takes_one)
    finally:
        del runner.branch.awaited[step.name]
        buffer.extend(own)
    runner.bind(step.binding, taken[0] if taken else None)


async def _wait(
    runner: Runner,
    step: ir.Wait,
    wait: Wait,
    is_answered: Callable[[], Awaitable[bool]],
) -> None:
    state = runner.state
    limit_ms = await runner.duration_ms(step.duration) if step.duration else None
    runner.checkpoint()
    if await is_answered():
        return
    attending = asyncio.create_task(state.world.attend(wait, runner.branch))
    attending.add_done_callback(lambda _: state.wake())
    try:
        while not (runner.pending_stop() or await is_answered()):
            if wait.step in state.expired:
                runner.branch.advance(limit_ms or 0)
                break
            await state.changed.wait()
            if attending.done():
                attending.result()  # The world's own errors belong to our caller.
    finally:
        attending.cancel()
    runner.checkpoint()


async def _fits(runner: Runner, where: ir.Where | None, payload: Value) -> bool:
    if not where:
        return True
    names: Names = ChainMap({where.payload: payload}, runner.names)
    return bool(
        await Evaluator(names, runner.read, runner.meter, runner.path).value(
            where.condition
        )
    )


async def _wanted(
    runner: Runner, where: ir.Where
) -> tuple[tuple[tuple[str, ...], Json], ...]:
    """From each `payload.field == value` that the condition requires."""
    found = []
    for side, other in _equalities(where.condition):
        path: tuple[str, ...] = ()
        while isinstance(side, ir.Field):
            path, side = (side.name, *path), side.target
        is_payload = isinstance(side, ir.Name) and side.binding is where.payload
        if is_payload and where.payload not in ir.names_used(other):
            with suppress(Fault):
                found.append((path, wire.encode(other.type, await runner.value(other))))
    return tuple(found)


def _equalities(node: ir.Expression) -> Iterator[tuple[ir.Expression, ir.Expression]]:
    if isinstance(node, ir.ShortCircuit) and node.operator is Construct.AND:
        yield from _equalities(node.left)
        yield from _equalities(node.right)
    elif isinstance(node, ir.Apply) and node.builtin.name == "==":
        left, right = node.args
        yield from ((left, right), (right, left))
