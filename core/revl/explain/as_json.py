"""An explanation as data."""

from collections.abc import Sequence

from revl import ir
from revl.diagnostics import Diagnostic
from revl.explain.steps import ExplainedSaga, ExplainedStep
from revl.explain.titles import duration
from revl.flow import Abort, Flow, Listing
from revl.ir import Json
from revl.targets.hooks import Limit


def saga(explained: ExplainedSaga) -> Json:
    component = explained.component
    return {
        "name": component.full_name,
        "at": component.span.at,
        "id": component.id and component.id.span.text,
        "deadlineMs": component.deadline_ms,
        "deadline": component.deadline and duration(component.deadline),
        "steps": [_step(step) for step in explained.steps],
        "onSuccess": _listing(explained.on_success),
    }


def target(name: str, refusals: Sequence[Diagnostic], limits: Sequence[Limit]) -> Json:
    return {
        "name": name,
        "refusals": [refusal.as_json() for refusal in refusals],
        "limits": [limit.as_json() for limit in limits],
    }


def _step(step: ExplainedStep) -> Json:
    node, facts, label = step.node, step.facts, step.label
    data: dict[str, Json] = {
        "kind": str(node.construct),
        "step": int(label) if label and label.isdecimal() else label,
        "at": step.at,
        "title": step.title,
    }
    if step.call:
        data["call"] = _call(step.call, facts)
    if isinstance(node, ir.Action):
        data["inverse"] = node.inverse and _inverse(node.inverse, facts)
        data["needsNoInverse"] = node.no_inverse is not None
        data["lookup"] = node.lookup and _call(node.lookup.call, facts)
        data["local"] = {
            "inForce": step.group is not None,
            "group": step.local_group,
            "whyNot": step.not_local_because,
        }
    data["aborts"] = [_abort(abort) for abort in step.aborts]
    data["needsAPerson"] = [need._asdict() for need in step.needs]
    if step.arms:
        data["arms"] = [
            {"label": arm.label, "steps": [_step(inner) for inner in arm.steps]}
            for arm in step.arms
        ]
    return data


def _call(call: ir.Call, facts: Flow) -> dict[str, Json]:
    crossing, policy = call.crossing, facts.policy(call)
    evidence, retry = crossing.evidence, policy.retry
    return {
        "name": crossing.name,
        "owed": policy.owed_because,
        "retry": {
            "class": _retry_class(evidence),
            "key": (evidence.key or "step") if evidence.keyed else None,
            "attempts": retry.attempts,
            "firstAttempts": retry.first,
            "windowMs": retry.window_ms,
            "everyMs": retry.every_ms,
            "because": retry.because,
            "at": crossing.span.at,
        },
        "reasks": crossing.reasks,
        "timeoutMs": crossing.timeout_ms,
        "settlesMs": evidence.settles_ms,
        "scope": crossing.scope,
    }


def _retry_class(evidence: ir.Evidence) -> str:
    if evidence.fenced:
        return "fenced"
    if evidence.keyed:
        return "keyed"
    return "read" if evidence.only_read else "at-most-once"


def _inverse(inverse: ir.Inverse, facts: Flow) -> Json:
    kind = {"kind": inverse.kind.value, "needsResult": inverse.result is not None}
    return kind | _call(inverse.call, facts)


def _abort(abort: Abort) -> Json:
    return {
        "trigger": abort.trigger.value,
        "reverses": _listing(abort.reverses),
        "inDoubt": abort.in_doubt,
        "irreversible": _listing(abort.irreversible),
        "held": _listing(abort.held),
        "committed": _listing(abort.committed),
        "holdsFirst": abort.holds_first,
        "unfinished": abort.unfinished,
    }


def _listing(listing: Listing) -> list[Json]:
    entries: list[Json] = [
        {"step": m.step, "call": m.call, "times": m.times, "parallel": m.in_parallel}
        for m in listing.named
    ]
    if listing.more_among:
        entries.append({"more": listing.more, "amongSteps": list(listing.more_among)})
    return entries
