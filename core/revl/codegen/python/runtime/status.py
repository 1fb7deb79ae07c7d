"""The answer to the query `revl:status`."""

from typing import Any

from .delivery import Delivery
from .holds import Hold
from .report import CUT_LIST_BYTES, cut_list, cut_value, fitted
from .reporting import report_of, retrying_until
from .run import Run
from .stack import State, entries
from .wire import Json


def status_of(run: Run) -> Json:
    gate, held = run.gate, run.holds.listed
    stop = run.root.pending_stop() if run.phase == "running" else None
    # An inverse that had to wait for another is not listed, and is owed all the same.
    is_holding = held or (run.was_drained and run.holds.open)
    phase = "holding" if is_holding else "waiting" if run.waits else run.phase
    report = report_of(run, phase)
    status = {
        "saga": run.name,
        "id": run.engine.workflow_id,
        "run": run.engine.run_id,
        "phase": phase,
        "committed": run.root.is_past_commit,
        "drained": run.was_drained,
        "progress": cut_value(run.progress, CUT_LIST_BYTES),
        "gate": gate
        and {
            "gate": gate.name,
            "at": gate.at,
            "fields": cut_value(gate.fields, CUT_LIST_BYTES),
        },
        "waits": cut_list(list(run.waits.values())),
        "held": cut_list([_held(hold) for hold in held]),
        "retrying": cut_list([_retrying(each) for each in run.calling if each.failure]),
        "standing": cut_list(_standing(run)),
        "stopping": stop and stop.kind,
        "report": report and fitted(report),
    }
    return {**status, "recorded": run.recorded} if run.settings.test_clock else status


def blank_status(saga: str, id: str, run: str, phase: str) -> dict[str, Json]:
    """The status of a run that has done nothing."""
    return {
        "saga": saga,
        "id": id,
        "run": run,
        "phase": phase,
        **dict.fromkeys(("committed", "drained"), False),
        **dict.fromkeys(("progress", "gate", "stopping", "report")),
        **{name: [] for name in ("waits", "held", "retrying", "standing")},
    }


def status_after_stop(blank: Json, last: Json, recovery_id: str | None) -> Json:
    """A run that its engine ended never learns of it, so `last` shows it at work."""
    over = ("phase", "gate", "waits", "held", "retrying", "stopping")
    ended = {name: blank[name] for name in over}
    return blank | last | ended | {"recovery": recovery_id}


def _held(hold: Hold) -> Json:
    return {
        "step": hold.step,
        "call": hold.name,
        "at": hold.at,
        "kind": hold.kind,
        "reason": hold.reason,
        "message": hold.message,
        "retryingUntil": retrying_until(hold),
        "canRetry": hold.delivery is not None,
        "canResolve": hold.result is not None,
        "mayApplyTwice": hold.delivery is not None and hold.delivery.may_apply_twice,
    }


def _retrying(delivery: Delivery[Any]) -> Json:
    assert delivery.failure
    end = delivery.retries_until
    return {
        "step": delivery.step,
        "call": delivery.call.name,
        "at": delivery.at,
        "until": end.isoformat() if end else "never",
        "message": delivery.failure.message,
        "missing": delivery.failure.kind == "missing",
    }


def _standing(run: Run) -> list[Json]:
    """The steps that would be left in the world if the run ended now, newest first."""
    gone = (State.REJECTED, State.REVERSED)
    return [
        {"step": e.step, "call": crossing.name, "at": e.at, "state": e.state.value}
        for e in list(entries(run.root.stack))[::-1]
        if (crossing := e.forward_crossing) and e.state not in gone and e.kind != "none"
    ]
