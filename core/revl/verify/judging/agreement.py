"""Comparing a run on an engine with the interpreter's run of the same scenario."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from revl import ir
from revl.engine import Request, Silence
from revl.ir import Json
from revl.model import Interpreter, ObservedSchedule
from revl.targets.hooks import Lack
from revl.verify.cases.sites import Sites
from revl.verify.hosts.provider import StandInHosts
from revl.verify.judging.promise import canonical
from revl.verify.output.wording import call_text, clipped
from revl.verify.running.declared_limits import DeclaredLimits, LimitedWorld
from revl.verify.running.events import Attempt
from revl.verify.running.subject import Subject, Trial
from revl.verify.running.world import FailingWorld


class Reference(NamedTuple):
    trial: Trial
    touched: set[Lack]
    """The target's limits that made a difference to it."""


async def reference(
    subject: Subject, interpreter: Interpreter, declared: DeclaredLimits, theirs: Trial
) -> Reference:
    """Run the interpreter on the replies that the engine got, and follow its races."""
    seen = theirs.world
    run_ids = (attempt.request.run_id for attempt in seen.attempts)
    observed = ObservedSchedule(
        attempts={call: len(attempts) for call, attempts in seen.by_call.items()},
        cause=theirs.report and theirs.report["cause"],
        run_id=theirs.outcome.run_id or next(run_ids, None),
        recorded=theirs.outcome.recorded,
    )
    if not seen.engine_holds:
        interpreter = Interpreter(interpreter.policy._replace(residue="report"))
    world = FailingWorld(subject.sites, _Replay(subject, theirs), seen.scenario)
    limited = LimitedWorld(world, declared, engine_holds=seen.engine_holds)
    outcome = await interpreter.run(
        subject.component, subject.config, limited, observed
    )
    await world.land_late_calls()
    return Reference(Trial(world, outcome), limited.touched)


def differences(theirs: Trial, ours: Trial, *, of_reports: bool) -> Iterator[str]:
    pairs = zip_longest(_calls(theirs), _calls(ours))
    for number, (got, wanted) in enumerate(pairs, 1):
        if _essence(got) != _essence(wanted):
            yield (
                f"call {number} is {_shown(got)}, "
                f"but in the interpreter {_shown(wanted)}"
            )
            return  # All that follows is a consequence.

    aspects = {
        "end of the retried calls": (_retried(theirs), _retried(ours)),
        "status": (theirs.outcome.status, ours.outcome.status),
        "result": (theirs.outcome.result, ours.outcome.result),
    }
    if of_reports:
        aspects["progress"] = theirs.outcome.progress, ours.outcome.progress
        got_report, wanted_report = _facts(theirs), _facts(ours)
        for key in wanted_report | got_report:
            aspects[f"report's `{key}`"] = got_report.get(key), wanted_report.get(key)
        aspects["sink's report"] = _sunk(theirs), _sunk(ours)
    for name, (their_value, our_value) in aspects.items():
        if canonical(their_value) != canonical(our_value):
            shown = [clipped(json.dumps(v), 400) for v in (their_value, our_value)]
            yield f"the {name} is {shown[0]}, but in the interpreter {shown[1]}"


def protocol_breaches(trial: Trial) -> Iterator[str]:
    for stray in trial.world.strays:
        yield f"it called `{stray.call}` as step {stray.step}, which the saga does not"
    pairs = {(a.request.step, a.request.step_id) for a in trial.world.attempts}
    if len({step for step, _ in pairs}) < len(pairs):
        yield "the calls of one step have different step ids"
    if len({step_id for _, step_id in pairs}) < len(pairs):
        yield "two steps share a step id"
    for attempt in trial.world.attempts:
        request = attempt.request
        kind = request.direction if request.direction in ("undo", "read") else "do"
        if request.key != f"{request.step_id}:{kind}":
            yield f"`{request.call}` got {request.key}, which is not its step's key"
            break


class _Replay:
    """Hosts that answer as the engine's did, so that real ones are not called twice."""

    def __init__(self, subject: Subject, trial: Trial) -> None:
        self._stand_ins = StandInHosts(subject.stand_ins)
        self.payload = subject.stand_ins.payload
        self._served: dict[tuple[str, str], deque[Attempt]] = defaultdict(deque)
        for attempt in trial.world.attempts:
            if attempt.reached_host:
                request = attempt.request
                self._served[request.step, request.direction].append(attempt)

    async def call(self, crossing: ir.Crossing, request: Request) -> Json:
        served = self._served[request.step, request.direction]
        if not served:
            return await self._stand_ins.call(crossing, request)
        attempt = served.popleft()
        if not attempt.landed or attempt.error:
            raise attempt.error or Silence
        return attempt.reply

    async def record_residue(self, report: Json) -> None:
        """The user's sink has had the engine's report."""


def _calls(trial: Trial) -> list[Request]:
    """Those whose number and order no clock decides."""
    requests = [a.request for a in trial.world.attempts if _is_in_order(a)]
    return _branch_by_branch(trial.world.sites, requests, 0)


def _is_in_order(attempt: Attempt) -> bool:
    is_side_by_side = attempt.is_inverse and attempt.follows_hold
    return not (attempt.is_late or attempt.is_past_first_round or is_side_by_side)


def _retried(trial: Trial) -> Json:
    """How each of the other calls ended."""
    return sorted(
        [step, last.request.call, canonical(last.request.args), last.ending]
        for (step, _), attempts in trial.world.by_call.items()
        if not _is_in_order(last := attempts[-1])
    )


def _branch_by_branch(
    sites: Sites, requests: Sequence[Request], depth: int
) -> list[Request]:
    """Undo the interleaving of parallel branches, and keep every other order."""

    def group(request: Request) -> object:
        lanes = sites.lanes(request.step)[depth:]
        # A sub-saga can reverse its steps while its siblings go forward.
        is_drain = (
            request.direction in ("undo", "abort") and not sites.component.callees
        )
        return (lanes[0][0], is_drain) if lanes else None

    def branch(request: Request) -> int:
        return sites.lanes(request.step)[depth][1]

    ordered: list[Request] = []
    for key, together in groupby(requests, group):
        if key is None:
            ordered += together
        else:
            for _, lane in groupby(sorted(together, key=branch), branch):
                ordered += _branch_by_branch(sites, list(lane), depth + 1)
    return ordered


def _essence(request: Request | None) -> object:
    if request is None:
        return None
    return request.call, request.step, request.direction, canonical(request.args)


def _shown(request: Request | None) -> str:
    if request is None:
        return "missing"
    attempt = f", attempt {request.attempt}" * (request.attempt > 1)
    return f"{call_text(request.call, request.args)} (step {request.step}{attempt})"


def _facts(trial: Trial) -> Json:
    """The report, without times, the workflow's id and each engine's own wording."""
    report = trial.report
    if not report:
        return {}
    cause = report["cause"]
    is_our_text = cause["kind"] == "fault" and "key" in cause["message"]
    if cause["kind"] not in ("fail", "fault") or is_our_text:
        cause = _without_message(cause)
    orders = report.get("operator", ())
    facts = report | {
        "id": None,
        "cause": cause,
        "outstanding": [_without_message(item) for item in report["outstanding"]],
        "operator": sorted([o["step"], o["action"], o["outcome"]] for o in orders),
    }
    if trial.outcome.status == "completed":
        # A `finally` of a sub-saga may or may not still be retried when the run ends.
        return {key: facts[key] for key in ("outstanding", "operator") if facts[key]}
    return facts


def _without_message(item: Json) -> Json:
    return {key: value for key, value in item.items() if key != "message"}


def _sunk(trial: Trial) -> Json:
    """What the sink was told last."""
    pages = trial.world.last_report_pages
    reasons = [[i["call"], i["reason"]] for page in pages for i in page["outstanding"]]
    if trial.outcome.status == "completed" and not reasons:
        return None
    return {"phase": pages[0].get("phase"), "outstanding": reasons} if pages else None
