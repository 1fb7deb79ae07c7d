"""What could still need a person at a step, and which declaration would prevent it."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from revl import flow, ir
from revl.durations import format_duration

_COMPENSATE = "add a `compensate`, or `compensate none` if it needs no reversal"


class Need(NamedTuple):
    reason: Literal["in-doubt", "irreversible", "holds", "unfinished"]
    when: str
    """A clause that reads on from "if"."""
    prevent: str | None
    """What to write. None if no declaration rules it out."""


def needs(step: ir.Step | ir.Read, facts: flow.Flow) -> Iterator[Need]:
    """A host that rejects an owed call always needs a person, so that is not listed."""
    aborts = facts.aborts(step)
    if isinstance(step, ir.Action):
        yield from _doubts(step, facts)
        yield from _irreversible(step, facts)
    if isinstance(step, ir.Numbered):
        for _, call in flow.calls_of(step):
            policy = facts.policy(call)
            is_pivot = step.construct == ir.Construct.PIVOT and policy.role == "do"
            # An unfenced pivot's outcome is already listed, as a doubt.
            is_listed = is_pivot and not call.crossing.evidence.fenced
            if policy.owed and (facts.must_finish(step) or not is_listed):
                yield from _owed(call.crossing, policy)
    if any(abort.unfinished and not abort.holds_first for abort in aborts):
        move = "move it before the commit"
        yield Need("unfinished", "the run aborts here, after its commit", move)


def _doubts(action: ir.Action, facts: flow.Flow) -> Iterator[Need]:
    forward, inverse = action.forward.crossing, flow.registered_first(action)
    name, is_pivot = forward.name, action.kind is ir.Construct.PIVOT
    fence = (
        f"declare {name} and {inverse.call.crossing.name} `fenced`" if inverse else None
    )
    if facts.group(action) and inverse and flow.doubt(action) != "never":
        yield Need("in-doubt", f"its local group aborts before {name} starts", fence)
    if forward.reasks and not forward.evidence.fenced and not action.no_inverse:
        yield Need("in-doubt", f"{name} is asked again after a bad reply", None)
    if facts.must_finish(action) and action.kind is not ir.Construct.BEST_EFFORT:
        return
    if is_pivot and forward.evidence.fenced:
        return  # it is repeated until its host answers

    reason: Literal["holds", "in-doubt"] = "holds" if is_pivot else "in-doubt"
    doubt = flow.doubt(action)
    if doubt == "if-a-worker-vanishes":
        yield Need(reason, f"a worker vanishes during {name}", fence)
    elif doubt == "always":
        settles = f"declare `settles` on {name}"
        prevent = None
        if fence:
            prevent = f"{fence}, or `settles` on {name}"
        elif action.kind is ir.Construct.WITNESSED:
            pass  # it takes no lookup
        elif action.lookup:
            prevent = settles
        elif forward.evidence.settles_ms is None:
            prevent = f"add a `lookup`, and {settles}"
        else:
            prevent = "add a `lookup`"
        yield Need(reason, f"{name} fails with an unknown outcome", prevent)


def _irreversible(action: ir.Action, facts: flow.Flow) -> Iterator[Need]:
    inverse = action.inverse
    if action.no_inverse or (inverse and inverse.kind is ir.Construct.FINALLY):
        return
    if not inverse and (later := facts.later_abort(action)):
        yield Need("irreversible", _aborts(facts, later), _COMPENSATE)
        return
    is_committed = False
    step: ir.Action | ir.SubSaga = action
    while facts.caller:
        if facts.commit and not facts.position(step).past_commit:
            is_committed = True
        facts, step = facts.caller
        if (is_committed or not inverse) and (later := facts.later_abort(step)):
            move = "move the `run` after the caller's own commit"
            prevent = move if is_committed else _COMPENSATE
            yield Need("irreversible", _aborts(facts, later), prevent)
            return


def _aborts(facts: flow.Flow, later: ir.Node) -> str:
    return f"the run aborts later, as at {facts.place(later)}"


def _owed(crossing: ir.Crossing, policy: flow.CallPolicy) -> Iterator[Need]:
    name, evidence, retry = crossing.name, crossing.evidence, policy.retry
    fence = "`fenced`"
    if policy.role == "undo" and isinstance(policy.step, ir.Action):
        forward = policy.step.forward.crossing
        fence = fence if forward.evidence.fenced else "both calls `fenced`"
    if not retry.repeatable:
        prevent = f"declare {name} `idempotent(key: step)`, or {fence}"
        yield Need("holds", f"{name} fails once", prevent)
    elif retry.attempts or retry.window_ms:
        bounds = [f"{retry.attempts} attempts"] if retry.attempts else []
        bounds += [format_duration(retry.window_ms)] if retry.window_ms else []
        if evidence.fenced:
            prevent = f"remove the policy that {name} declares"
        elif evidence.keyed:
            prevent = f"declare a longer `retry for` on {name}, or {fence}"
        else:
            prevent = f"declare a longer `retry for` on {name}"
        yield Need("holds", f"{name} still fails after {' or '.join(bounds)}", prevent)
