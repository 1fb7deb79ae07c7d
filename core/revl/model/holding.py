"""Holding a run: telling the sink, and taking an operator's orders."""

from revl.engine import Hold, HoldKind
from revl.model.branch import Branch, Order
from revl.model.calls import Call
from revl.model.report import report, tell_sink
from revl.model.state import Cause, RunState


async def begin_to_hold(state: RunState, cause: Cause) -> None:
    state.held_for = state.held_for or cause
    await tell_sink(state, report(state, "holding", cause))


def hold_on(call: Call, kind: HoldKind) -> Hold:
    return Hold(kind=kind, step=call.step, at=call.at, call=call.crossing.name)


async def next_order(branch: Branch, hold: Hold) -> Order:
    await branch.state.world.operate(hold, branch)
    if hold.step not in branch.orders:
        raise RuntimeError(f"the world left step {hold.step} held")
    return branch.orders.pop(hold.step)


def log_order(state: RunState, hold: Hold, order: Order, outcome: str) -> None:
    state.operator_log.append(
        {
            "action": order.action,
            "step": hold.step,
            "call": hold.call,
            "at": hold.at,
            "by": order.by,
            "note": "",
            "outcome": outcome,
        }
    )
