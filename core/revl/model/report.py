"""The report: what a run has reversed, and what it leaves."""

from collections.abc import Iterator
from copy import deepcopy

from revl import ir
from revl.ir import Json
from revl.model import wire
from revl.model.stack import Entry, Stack, State, entries
from revl.model.state import Cause, RunState

SINK_ATTEMPTS = 45
"""Those that fit in 20 minutes."""

_REASONS = {
    State.WAITING: "held",
    State.HELD: "held",
    State.RETRYING: "inverse-failed",
    State.INVERSE_FAILED: "inverse-failed",
    State.BUDGET_EXPIRED: "budget-expired",
}


def report(state: RunState, phase: str, cause: Cause, result: Json = None) -> Json:
    stack = state.root.stack
    has_aborted = bool(state.root.causes)
    left = [_unfinished(state, stop) for stop in reversed(state.unfinished)]
    left += outstanding(state, stack, has_aborted=has_aborted)
    signals = state.component.signals
    return {
        "saga": state.component.full_name,
        "id": state.run_id,
        "run": state.run_id,
        "phase": phase,
        "cause": {
            key: getattr(cause, key) for key in ("kind", "call", "at", "message")
        },
        "compensated": [
            naming(state, entry, of_inverse=True)
            for entry in reversed([*entries(stack)])
            if entry.state is State.REVERSED
        ],
        "outstanding": left,
        "worldRemaining": len(left),
        "committed": state.committed,
        "unread": [
            {"name": name, "payload": wire.encode(signals[name], payload)}
            for name in sorted(state.signals)
            for payload in state.signals[name]
        ],
        "result": result,
    } | ({"operator": state.operator_log} if state.operator_log else {})


def outstanding(state: RunState, stack: Stack, *, has_aborted: bool) -> Iterator[Json]:
    """Newest first. A step that stands is no problem unless its saga has aborted."""
    stopped_at = {stop.step for stop in state.unfinished}
    committed = {item["step"] for item in state.committed}
    for entry in reversed([*entries(stack)]):
        forward = naming(state, entry) | {"args": entry.forward_args}
        if entry.needs_no_inverse:
            continue
        if reason := _REASONS.get(entry.state):
            item = naming(state, entry, of_inverse=True)
            args = entry.inverse.args if entry.inverse else []
            yield {"reason": reason, **item, "args": args, "message": entry.problem}
        elif entry.doubt:
            if entry.step not in stopped_at:
                is_reversed = entry.state is State.REVERSED
                details = {"message": entry.doubt.message, "reversed": is_reversed}
                yield {"reason": "in-doubt", **forward, **details}
        elif has_aborted and entry.step not in committed and _stands(entry):
            yield {"reason": "irreversible", **forward, "message": "it has no inverse"}


def naming(state: RunState, entry: Entry, *, of_inverse: bool = False) -> Json:
    node, step_id = entry.node, f"{state.run_id}:{entry.step}"
    if isinstance(node, ir.OnAbort):
        call, direction = node.call, "do"
    elif of_inverse and node.inverse:
        call, direction = node.inverse.call, "undo"
    else:
        call, direction = node.forward, "do"
    return {
        "call": call.crossing.name,
        "at": entry.at,
        "step": entry.step,
        "stepId": step_id,
        "key": f"{step_id}:{direction}",
    }


async def tell_sink(state: RunState, report: Json) -> None:
    for _ in range(SINK_ATTEMPTS if report["outstanding"] else 1):
        try:
            return await state.world.record_residue(deepcopy(report))
        except Exception:  # noqa: BLE001, S112
            continue


def _stands(entry: Entry) -> bool:
    return entry.state is State.COMMITTED or (
        entry.state is State.APPLIED and entry.inverse_kind is None
    )


def _unfinished(state: RunState, stop: Cause) -> Json:
    return {
        "reason": "unfinished",
        "call": stop.call,
        "at": stop.at,
        "step": stop.step,
        "stepId": stop.step and f"{state.run_id}:{stop.step}",
        "key": stop.key,
        "args": stop.args or [],
        "message": stop.message,
    }
