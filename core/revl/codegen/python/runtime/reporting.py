"""The report: what stopped a run, what it reversed, and what is outstanding."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .calls import step_id, step_key
from .delivery import Delivery
from .frame import Abort
from .holds import Hold
from .stack import BEHIND_PIVOT, UNREVERSED, Entry, State, entries
from .wire import Json

if TYPE_CHECKING:
    from .run import Run

RESET = "the run was reset, so steps of the earlier run may stand"
OTHER_ID = "the run was reset, so its inverse may have had another step id"


def report_of(run: Run, phase: str) -> Json:
    """None while nothing has gone wrong."""
    cause = run.root.cause or run.setback
    if cause is None:
        return None
    newest_first = list(entries(run.root.stack))[::-1]
    left = outstanding(run, newest_first)
    report = {
        "saga": run.name,
        "id": run.engine.workflow_id,
        "run": run.engine.run_id,
        "phase": phase,
        "cause": {
            "kind": cause.kind,
            "call": cause.call,
            "at": cause.at,
            "message": cause.message,
        },
        "compensated": [
            _named(run, entry.inverse)
            for entry in newest_first
            if entry.state is State.REVERSED and entry.inverse
        ],
        "outstanding": left,
        "worldRemaining": len(left),
        "committed": [_named(run, e.forward) for e in run.committed if e.forward],
        "unread": [
            {"name": name, "payload": received.payload}
            for name in sorted(run.signals)
            for received in run.signals[name].values()
        ],
        "result": run.result,
    }
    return {**report, "operator": run.holds.log} if run.holds.log else report


def outstanding(run: Run, newest_first: list[Entry]) -> list[Json]:
    held = (hold.delivery for hold in run.holds.open.values() if hold.kind == "call")
    stops = [*run.unfinished, *(Abort.of(d) for d in held if d and d.failure)]
    stopped = {stop.delivery: None for stop in stops if stop.delivery}
    items = [_unfinished(run, stop) for stop in stops]
    for entry in newest_first:
        item = _left_by(run, entry)
        if item and not (item["reason"] == "in-doubt" and entry.forward in stopped):
            items.append(item)
    if run.was_reset:
        items.append({"reason": "reset", **_place(run), "args": [], "message": RESET})
    return items


def retrying_until(hold: Hold) -> str | None:
    if not (hold.is_retrying and hold.delivery):
        return None
    end = hold.delivery.retries_until
    return end.isoformat() if end else "never"


def _left_by(run: Run, entry: Entry) -> Json:
    forward, inverse = entry.forward, entry.inverse
    problem = entry.problem if entry.state in UNREVERSED else None
    if entry.is_behind_doubt and not problem:
        problem = BEHIND_PIVOT
    if problem and entry.inverse_crossing:
        purpose = inverse.purpose if inverse else "undo"
        place = _place(run, entry.inverse_crossing.name, entry.at, entry.step, purpose)
        return _item(run, problem.reason, place, inverse, problem.message)
    if not entry.forward_crossing:
        return None
    place = _place(run, entry.forward_crossing.name, entry.at, entry.step)
    # Only a report may depend on a reset: the run must repeat what came before it.
    is_reversed = entry.state is State.REVERSED
    if doubt := entry.doubt or (run.was_reset and is_reversed and OTHER_ID):
        item = _item(run, "in-doubt", place, forward, doubt)
        return {**item, "reversed": is_reversed}
    if run.root.cause and entry.is_irreversible:
        return _item(run, "irreversible", place, forward, "it has no inverse")
    return None


def _unfinished(run: Run, stop: Abort) -> Json:
    delivery = stop.delivery
    place = _named(run, delivery) if delivery else _place(run, stop.call, stop.at)
    return _item(run, "unfinished", place, delivery, stop.message)


def _item(
    run: Run, reason: str, place: Json, delivery: Delivery[Any] | None, message: str
) -> Json:
    args = delivery.call.args if delivery else []
    item = {"reason": reason, **place, "args": args, "message": message}
    hold = run.holds.open.get(place["step"])
    until = hold and retrying_until(hold)
    return {**item, "retryingUntil": until} if until else item


def _named(run: Run, delivery: Delivery[Any]) -> Json:
    return _place(run, delivery.call.name, delivery.at, delivery.step, delivery.purpose)


def _place(
    run: Run,
    call: str | None = None,
    at: str | None = None,
    step: str | None = None,
    purpose: str = "do",
) -> Json:
    return {
        "call": call,
        "at": at,
        "step": step,
        "stepId": step and step_id(run.steps_of, step),
        "key": step and step_key(run.steps_of, step, purpose),
    }
