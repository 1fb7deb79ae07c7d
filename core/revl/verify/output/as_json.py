"""Sweeps and runs as data."""

from revl.ir import Json
from revl.verify.cases.sites import Sites
from revl.verify.judging.results import Case, Sweep
from revl.verify.running.events import Event, Held, Waited
from revl.verify.running.subject import Subject, Trial


def sweep_json(sweep: Sweep) -> Json:
    return _setting(sweep.subject, sweep.target) | {
        "ok": sweep.ok,
        "needPerson": len(sweep.needing_a_person),
        "cases": [_case(sweep.subject.sites, case) for case in sweep.cases],
        "unreached": [{"name": site.name, "at": site.at} for site in sweep.unreached],
        "limits": [limit.as_json() for limit in sweep.limits],
    }


def run_json(
    subject: Subject, target: str | None, trial: Trial, events: list[Event]
) -> Json:
    return _setting(subject, target) | {
        "timeline": [_event(subject.sites, event) for event in events],
        "status": trial.outcome.status,
        "message": trial.outcome.message,
        "result": trial.outcome.result,
        "progress": trial.outcome.progress,
        "report": trial.report,
    }


def _setting(subject: Subject, target: str | None) -> Json:
    return {
        "saga": subject.component.full_name,
        "target": target,
        "hosts": "stand-ins" if subject.holder is None else "yours",
        "input": subject.config,
    }


def _case(sites: Sites, case: Case) -> Json:
    return {
        "faults": [
            {
                "name": injection.name,
                "fault": injection.failure.value,
                "at": sites.at(injection.step or ""),
                "fail": str(injection),
            }
            for injection in case.scenario
        ],
        "status": case.status,
        "cause": case.cause,
        "left": [left._asdict() for left in case.left],
        "verdict": case.verdict,
        "problems": list(case.problems),
        "limits": [lack.value for lack in case.limits],
        "needsPerson": case.needs_person,
        "repeated": case.was_repeated,
    }


def _event(sites: Sites, event: Event) -> Json:
    if isinstance(event, Held):
        hold = event.hold
        place = {"step": hold.step, "at": hold.at}
        return {"kind": "hold", "name": hold.call, **place, "ending": event.ending}
    if isinstance(event, Waited):
        wait = event.wait
        place = {"step": wait.step, "at": wait.at}
        return {"kind": wait.kind, "name": wait.name, **place, "ending": event.ending}
    request = event.request
    return {
        "kind": request.direction,
        "name": request.call,
        "step": request.step,
        "at": sites.at(request.step),
        "args": request.args,
        "attempt": event.number,
        "ending": "late" if event.is_late else event.ending,
        "reply": event.reply if event.ending == "ok" else None,
        "injected": event.failure and event.failure.value,
    }
