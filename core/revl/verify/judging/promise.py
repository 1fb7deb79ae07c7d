"""Judging the promise from what the hosts saw, without trusting any engine.

A run ends with all of its work done or all of it undone. Until it can, it stays open
and retries what is safe to repeat. Whatever it cannot know is named in its report.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from revl import flow, ir
from revl.ir import Construct, Json
from revl.verify.judging.effects import Effect, effects
from revl.verify.running.events import Attempt
from revl.verify.running.subject import Trial
from revl.verify.running.world import FailingWorld

UNREPORTED = "unreported"
MAY_FAIL = (Construct.ATTEMPT, Construct.BEST_EFFORT, Construct.WITNESSED)
"""The steps that a run can complete without."""


class Leftover(NamedTuple):
    """An effect that an abort did not reverse."""

    call: str
    step: str
    at: str
    reason: str
    """From the report: a `reason`, or `committed`. Otherwise `UNREPORTED`."""


class Judgement(NamedTuple):
    left: list[Leftover]
    breaches: list[str]


def judge(trial: Trial, report: Json, policy: flow.Policy) -> Judgement:
    world, outcome = trial
    if outcome.status in ("broken", "invalid-input"):
        return Judgement([], [f"the run did not end as a saga: {outcome.message}"])
    has_completed = outcome.status == "completed"
    names, rolled_back = _Names(report), _rolled_back_alone(world)
    left, breaches = [], []
    for effect in effects(world):
        action, step = effect.action, effect.step
        call, at = action.forward.crossing.name, world.sites.at(step)
        around = world.sites.attempts_around(step)
        if effect.times > 1 and not action.forward.crossing.reasks:
            breaches.append(
                f"`{call}` ({at}) has no key, and was applied {effect.times} times"
            )
        if effect.lost_to:
            breaches.append(
                f"`{call}` ({at}) was dropped as a repeat of step {effect.lost_to}"
            )
        is_finally = action.inverse and action.inverse.kind is Construct.FINALLY
        if has_completed and not is_finally and rolled_back.isdisjoint(around):
            if effect.was_reversed:
                breaches.append(f"the run completed, but `{call}` ({at}) was reversed")
            elif not (effect.was_applied or around or action.kind in MAY_FAIL):
                breaches.append(f"the run completed, but `{call}` ({at}) never applied")
            if not _was_unnoticed(world, effect):
                continue
        if effect.remains and not action.no_inverse:
            reason = names.take(step, at)
            left.append(Leftover(call, step, at, reason))
            if reason == UNREPORTED and (world.engine_holds or not effect.was_reversed):
                breaches.append(f"`{call}` ({at}) is neither reversed nor reported")
    if world.engine_holds:
        breaches += _closed_while_owed(world, policy)
        if not has_completed and _hides_commit(world, report):
            breaches.append("the report reads as a clean rollback over committed work")
        if world.holds and all(each["phase"] != "holding" for each in world.reports):
            breaches.append("the run held for a person, and the sink was not told")
    return Judgement(left, breaches)


def canonical(value: Json) -> str:
    """Equal for equal JSON. It has one kind of number, and `true` is not one."""
    whole = json.loads(json.dumps(value), parse_int=float)
    return json.dumps(whole, sort_keys=True)


def was_found(lookup: Attempt) -> bool:
    is_flag = lookup.crossing.result == ir.BOOL
    return bool(lookup.reply) if is_flag else lookup.reply is not None


class _Names:
    """The entries of a report. Each can answer for one effect."""

    def __init__(self, report: Json) -> None:
        self._reasons: dict[str, list[str]] = defaultdict(list)
        for item in (*report["outstanding"], *report["committed"]) if report else ():
            # An engine of the first release gives an entry no step.
            where = item["step"] if "step" in item else item["at"]
            self._reasons[where].append(item.get("reason", "committed"))

    def take(self, step: str, at: str) -> str:
        reasons = self._reasons[step] or self._reasons[at]
        return reasons.pop(0) if reasons else UNREPORTED


def _rolled_back_alone(world: FailingWorld) -> set[str]:
    """The `attempt run`s that have begun to reverse their steps."""
    found: set[str] = set()
    for step, direction in world.by_call:
        node = world.sites.node(step)
        inverse = node.inverse if isinstance(node, ir.Action) else None
        is_finally = inverse and inverse.kind is Construct.FINALLY
        if direction in ("undo", "abort") and not is_finally:
            found.update(world.sites.attempts_around(step)[-1:])
    return found


def _was_unnoticed(world: FailingWorld, effect: Effect) -> bool:
    """A best-effort call that applied, although the run saw it fail."""
    is_best_effort = effect.action.kind is Construct.BEST_EFFORT
    return (
        is_best_effort and world.engine_holds and not _has_succeeded(world, effect.step)
    )


def _has_succeeded(world: FailingWorld, step: str) -> bool:
    lookups = world.by_call.get((step, "lookup"), [])
    return world.by_call[step, "do"][-1].ending == "ok" or any(
        lookup.ending == "ok" and was_found(lookup) for lookup in lookups
    )


def _closed_while_owed(world: FailingWorld, policy: flow.Policy) -> Iterator[str]:
    held = {(each.hold.step, each.hold.call) for each in world.holds}
    for (step, direction), attempts in world.by_call.items():
        request = attempts[0].request
        call, was_held = world.sites.policy(request), (step, request.call) in held
        if not call.owed or (direction == "do" and _is_decided(world, step)):
            continue
        name = f"`{request.call}` ({world.sites.at(step)})"
        # What follows a hold is the operator's doing, and starts again at 1.
        own = [attempts[0], *takewhile(lambda a: a.number > 1, attempts[1:])]
        if policy.hold and not was_held and attempts[-1].ending != "ok":
            yield f"the run closed while {name} was owed"
        elif policy.budget_ms is None and _could_retry(own, call.retry):
            yield f"the run gave up on {name} while it could still be retried"


def _is_decided(world: FailingWorld, step: str) -> bool:
    """Whether an owed forward has succeeded or, being a pivot, is known not to have."""
    site, attempts = world.sites[step], world.by_call[step, "do"]
    if site.flow.must_finish(site.node) or _has_succeeded(world, step):
        return _has_succeeded(world, step)
    evidence = attempts[0].crossing.evidence
    if attempts[-1].ending == "rejected" and (len(attempts) == 1 or evidence.fenced):
        return True
    is_reported = all(attempt.ending != "silent" for attempt in attempts)
    is_settled = evidence.settles_ms is not None and is_reported
    return is_settled and (step, "lookup") in world.by_call


def _could_retry(attempts: list[Attempt], retry: ir.Retry) -> bool:
    last = attempts[-1]
    if last.ending not in ("failed", "silent") or any(
        a.ended_retries for a in attempts
    ):
        return False
    silences = sum(attempt.ending == "silent" for attempt in attempts)
    next_ms = last.after_ms + retry.pause_ms(last.number)
    next_ms += silences * last.crossing.timeout_ms
    return (retry.attempts is None or last.number < retry.attempts) and (
        retry.window_ms is None or next_ms <= retry.window_ms
    )


def _hides_commit(world: FailingWorld, report: Json) -> bool:
    if not report or any(i["reason"] == "unfinished" for i in report["outstanding"]):
        return False
    outermost = (next(world.sites[step].nesting()) for step, _ in world.by_call)
    return bool(report["committed"]) or any(site.is_past_commit for site in outermost)
