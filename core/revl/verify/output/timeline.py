"""One run as text: a line for each call and wait, then how it ended."""

from collections.abc import Iterator

from revl.diagnostics import printable
from revl.durations import format_duration
from revl.engine import Rejected, Silence
from revl.ir import Json
from revl.model import wire
from revl.verify.cases.failures import Failure
from revl.verify.cases.sites import Sites
from revl.verify.hosts.loading import describe
from revl.verify.output.wording import call_text, clipped, value_text
from revl.verify.running.events import Attempt, Event, Held, Waited
from revl.verify.running.subject import Trial

LONG_WIDTH = 2_000
ENDINGS = {
    "rejected": "rejected",
    "failed": "failed",
    "silent": "timed out",
    "bad-reply": "gave a bad reply",
}
INTERRUPTIONS = {
    Failure.CANCELLED: "the run is cancelled meanwhile",
    Failure.LATE_DUPLICATE: "the run is cancelled meanwhile",
    Failure.DEADLINE: "the deadline passes meanwhile",
}
ORDERS = {
    "retried": "retries it",
    "dismissed": "dismisses it",
    "applied": "resolves it as applied",
    "not-applied": "resolves it as not applied",
}


def event_lines(sites: Sites, event: Event) -> Iterator[str]:
    if isinstance(event, Held):
        text = f"{event.hold.call} needs a person: a stand-in {ORDERS[event.ending]}"
        yield _line(sites, event.hold.at, "hold", printable(text))
    elif isinstance(event, Waited):
        name = " ".join(filter(None, (event.wait.kind, event.wait.name)))
        yield _line(sites, event.wait.at, "wait", printable(f"{name}: {event.ending}"))
    else:
        yield from _attempt_lines(sites, event)


def _attempt_lines(sites: Sites, attempt: Attempt) -> Iterator[str]:
    request = attempt.request
    at, text = sites.at(request.step), call_text(request.call, request.args)
    if attempt.is_past_first_round and attempt.ending in ("failed", "silent"):
        # A long outage would otherwise fill the screen.
        if request.attempt == 1:
            policy = sites.policy(request).retry.summary
            rest = (
                "skipping to the end" if attempt.ended_retries else "it is still down"
            )
            yield _line(sites, at, "retry", f"{text} is {policy}: {rest}")
        return
    text += f", attempt {attempt.number}" * (attempt.number > 1)
    if attempt.is_past_first_round:
        text += f" after {_elapsed(attempt.after_ms)}"
    verb = "late" if attempt.is_late else request.direction
    yield _line(sites, at, verb, f"{text}{_ending(attempt)}")


def _line(sites: Sites, at: str, verb: str, text: str) -> str:
    return f"{printable(at).ljust(sites.place_width)}  {verb:<5} {text}"


def _elapsed(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    parts = (part for part in (minutes * 60_000, rest) if part)
    return " ".join(map(format_duration, parts))


def _ending(attempt: Attempt) -> str:
    error = attempt.error
    if isinstance(error, wire.TypeMismatch):
        return f": its reply does not fit its type: {printable(str(error))}"
    if isinstance(error, Silence):
        return ": timed out"
    if error:
        is_rejection = isinstance(error, Rejected)
        why = clipped(str(error) if is_rejection else describe(error), LONG_WIDTH)
        return f": {'rejected' if is_rejection else 'failed'}: {why}"
    if attempt.is_late:
        how = "timed out" if attempt.failure is Failure.TIMES_OUT else "failed"
        return f": the call that {how} reaches its host"
    if attempt.ending == "ok":
        reply = "" if attempt.reply is None else f" -> {value_text(attempt.reply)}"
        news = attempt.failure and INTERRUPTIONS.get(attempt.failure)
        return f"{reply}: {news} (injected)" if news else reply
    committed = "committed, then " * attempt.landed
    return (
        f": {committed}{ENDINGS[attempt.ending]}{' (injected)' * bool(attempt.failure)}"
    )


def outcome_lines(trial: Trial) -> Iterator[str]:
    outcome, report = trial.outcome, trial.report
    if outcome.status == "completed":
        yield "completed"
    elif report:
        yield f"{outcome.status}: {_cause(report['cause'])}"
    else:
        yield from map(printable, f"{outcome.status}: {outcome.message}".splitlines())
    if outcome.result is not None:
        yield f"result: {value_text(outcome.result, LONG_WIDTH)}"
    if outcome.progress is not None:
        yield f"progress: {value_text(outcome.progress, LONG_WIDTH)}"
    if report and (outcome.status != "completed" or report["outstanding"]):
        yield from _report(report)


def _cause(cause: Json) -> str:
    call = f" in {cause['call']}" if cause["call"] else ""
    at = f" at {cause['at']}" if cause["at"] else ""
    message = f": {cause['message']}" if cause["message"] else ""
    return clipped(f"{cause['kind']}{call}{at}{message}", LONG_WIDTH)


def _report(report: Json) -> Iterator[str]:
    if report["committed"]:
        yield f"committed: {_names(report['committed'])}"
    yield f"compensated: {_names(report['compensated']) or 'nothing'}"
    outstanding = report["outstanding"]
    yield "outstanding:" if outstanding else "outstanding: nothing"
    width = max((len(item["reason"]) for item in outstanding), default=0)
    for item in outstanding:
        call = (
            call_text(item["call"], item["args"] or []) if item["call"] else "the run"
        )
        at = f" at {printable(item['at'])}" if item["at"] else ""
        note = ", although its inverse succeeded" * bool(item.get("reversed"))
        yield f"  {item['reason']:<{width}}  {call}{at}{note}"


def _names(items: list[Json]) -> str:
    return printable(", ".join(item["call"] for item in items))
