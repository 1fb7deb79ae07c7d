"""Getting the outcome of a forward or a read: by retries, a lookup or a person."""

from collections.abc import Callable
from enum import Enum, auto

from revl import ir
from revl.engine import HoldKind
from revl.model.branch import Branch
from revl.model.calls import Call
from revl.model.holding import begin_to_hold, hold_on, log_order, next_order


class Known(Enum):
    SUCCEEDED = auto()
    REJECTED = auto()
    NOT_APPLIED = auto()
    NOTHING = auto()


async def make(
    branch: Branch, call: Call, lookup: Call | None, must_stop: Callable[[], bool]
) -> Known:
    """Everything that is tried before a run holds."""
    if call.is_owed:
        await call.first_round(branch)
    else:
        is_declared = call.crossing.evidence.declares_policy
        await call.first_round(branch, lambda: is_declared and must_stop())
        await call.later_round(branch, must_stop)
    return await _known(branch, call, lookup)


async def hold(
    branch: Branch, call: Call, lookup: Call | None, kind: HoldKind, known: Known
) -> Known:
    """Stay at a failed call until it succeeds, or somebody says how to go on."""
    state = branch.state
    call.is_owed = True

    def is_over() -> bool:
        # Only a pivot can still be rolled back.
        return known is Known.SUCCEEDED or (
            kind == "pivot" and known is not Known.NOTHING
        )

    if state.policy.hold or call.can_retry(branch.now_ms):
        await begin_to_hold(state, call.cause)
    held = hold_on(call, kind)
    while True:
        if call.can_retry(branch.now_ms):
            await call.later_round(branch)
            known = await _known(branch, call, lookup)
        if is_over() or not state.policy.hold:
            return known
        order = await next_order(branch, held)
        if order.action == "dismiss":
            log_order(state, held, order, "dismissed")
            return known
        if order.action == "retry":
            await call.attempt(branch, 1)
            call.is_out_of_retries = True
            known = await _known(branch, call, None)
            log_order(state, held, order, "failed" if call.error else "succeeded")
        elif order.applied:
            call.take(order.result)
            known = known if call.error else Known.SUCCEEDED
            log_order(state, held, order, "refused" if call.error else "applied")
        else:
            log_order(state, held, order, "not-applied")
            if kind == "pivot":
                return Known.NOT_APPLIED
            await call.first_round(branch)
            known = await _known(branch, call, lookup)


async def _known(branch: Branch, call: Call, lookup: Call | None) -> Known:
    if not call.error:
        return Known.SUCCEEDED
    if call.was_rejected:
        return Known.REJECTED
    if not lookup or call.error.kind == "too-large":
        return Known.NOTHING
    call.settle(branch)
    await lookup.first_round(branch)
    if lookup.error:
        await hold(branch, lookup, None, "lookup", Known.NOTHING)
    if lookup.error:
        return Known.NOTHING
    has_result = call.crossing.result != ir.UNIT
    if lookup.value is not None if has_result else lookup.value:
        call.value, call.error = lookup.value if has_result else (), None
        return Known.SUCCEEDED
    return Known.NOT_APPLIED if call.is_settled else Known.NOTHING
