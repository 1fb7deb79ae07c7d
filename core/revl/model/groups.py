"""Local groups, whose inverses are all registered before their first step starts."""

from collections import ChainMap
from collections.abc import Iterator

from revl import flow, ir
from revl.model import actions
from revl.model.builtins import Value
from revl.model.evaluator import Names
from revl.model.runner import Runner
from revl.model.stack import Stack

FIRST_BATCH, SECOND_BATCH, LARGEST_BATCH = 50, 100, 200


async def act(runner: Runner, action: ir.Action, group: flow.Group) -> None:
    if action is group.actions[0] and not group.loop:
        runner.follow_observed_start(action)
        await _register(runner, group)
        runner.at = runner.place(action)
    is_long = action.forward.crossing.timeout_ms > flow.MAX_LOCAL_TIMEOUT_MS
    in_callee = runner.frame.caller is not None
    is_queued = is_long or group.is_queued(action, in_callee=in_callee)
    entry = runner.frame.registered.pop(runner.step_of(action))
    await actions.act_registered(runner, action, entry, is_local=not is_queued)


def batches(loop: ir.For, count: int) -> Iterator[range]:
    start, sizes = 0, iter((max(loop.limit or 0, FIRST_BATCH), SECOND_BATCH))
    while start < count:
        end = min(start + next(sizes, LARGEST_BATCH), count)
        yield range(start, end)
        start = end


async def register_iteration(
    runner: Runner, group: flow.Group, index: int, item: Value, stack: Stack
) -> None:
    assert group.loop
    names: Names = ChainMap({group.loop.item: item}, runner.names)
    ahead = Runner(runner.branch, runner.frame, names, stack, f"{runner.path}.{index}")
    ahead.work = ir.Work()  # The iteration itself is charged for these `let`s.
    try:
        await ahead.run(group.lets)
        await _register(ahead, group)
    finally:
        runner.at = ahead.at


async def _register(runner: Runner, group: flow.Group) -> None:
    for member in group.actions:
        entry = await actions.register(runner, member)
        runner.frame.registered[entry.step] = entry
