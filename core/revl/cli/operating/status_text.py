"""A run's status, for an operator to read.

A worker from the first release leaves out the newer fields, hence the `get`s.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence

from revl.ir import Json
from revl.operating import TimelineEntry
from revl.verify.output.wording import call_text, value_text

NO_CODE_RAN = (
    "the server ended it without running its code, so it reversed nothing more"
)
PHASE_NOTES = {
    "holding": "it stays open until each held step is settled",
    "terminated": NO_CODE_RAN,
    "timed-out": NO_CODE_RAN,
}
ENDINGS = {
    "rejected": "rejected",
    "failed": "failed",
    "timed-out": "timed out",
    "unfinished": "not finished",
}


def status_lines(id: str, status: Json, command: Callable[..., str]) -> Iterator[str]:
    """`command(name, *words, flags=)` spells a command for the same server."""
    phase = status["phase"]
    note = f" ({PHASE_NOTES[phase]})" if phase in PHASE_NOTES else ""
    yield f"{status['saga']} {id}: {phase}{note}"
    if status.get("progress") is not None:
        yield f"progress: {_json(status['progress'])}"
    if status["stopping"]:
        yield f"stopping: {status['stopping']}, once the running calls finish"
    if gate := status["gate"]:
        yield f"gate: {gate['gate']} at {gate['at']} {_json(gate['fields'])}"
    waits = (wait for wait in status["waits"] if wait["kind"] != "approval")
    yield from _section("waits", map(_wait, waits))
    if report := status["report"]:
        yield from _report_lines(report)
    held = {item["step"] for item in status["held"]}
    retrying = (
        each
        for each in status.get("retrying", ())
        if each["step"] not in held or each["missing"]
    )
    yield from _section("retrying", map(_retrying, retrying))
    yield from _section("held", map(held_text, status["held"]))
    if phase in ("terminated", "timed-out"):
        yield from _section("left", map(_standing, status.get("standing", ())))
        if not status.get("recovery"):
            run = ["--run", status["run"]] if "run" in status else []
            yield from _section("next", [command("recover", id, flags=run)])
    yield from _section("next", _choices(id, status["held"], command))


def held_text(item: Json) -> str:
    notes = [f"step {item['step']}: {_call(item)} ({item['reason']})"]
    if until := item.get("retryingUntil"):
        notes.append(f"retried {_until(until)}")
    if not item["canRetry"]:
        notes.append("it cannot be retried")
    elif item["mayApplyTwice"]:
        notes.append("a retry may apply twice")
    return "; ".join(notes)


def timeline_lines(entries: Sequence[TimelineEntry]) -> Iterator[str]:
    """As `revl run` prints calls, after the time at which each was made."""
    places = [each.at or (f"step {each.step}" if each.step else "") for each in entries]
    width = max(map(len, places), default=0)
    verbs = max((len(each.verb) for each in entries), default=0)
    yield "timeline (UTC):" if entries else "timeline: no calls"
    for place, entry in zip(places, entries, strict=True):
        text = (
            entry.call if entry.args is None else call_text(entry.call, [*entry.args])
        )
        text += f", attempt {entry.attempt}" * (entry.attempt > 1)
        if entry.ending != "ok":
            text = ": ".join(filter(None, (text, ENDINGS[entry.ending], entry.message)))
        elif entry.reply is not None:
            text += f" -> {value_text(entry.reply)}"
        time = f"{entry.time:%m-%d %H:%M:%S}"
        yield f"  {time}  {place:<{width}}  {entry.verb:<{max(verbs, 4)}}  {text}"


def _report_lines(report: Json) -> Iterator[str]:
    if cause := report["cause"]:
        call = f" in {cause['call']}" if cause["call"] else ""
        place = f" at {cause['at']}" if cause["at"] else ""
        yield f"cause: {cause['kind']}{call}{place}: {cause['message']}"
    for title, name, describe in (
        ("committed", "committed", _call),
        ("reversed", "compensated", _call),
        ("outstanding", "outstanding", _outstanding),
        ("unread signals", "unread", _unread),
        ("operator", "operator", _operator),
    ):
        lines = [
            line for each in report.get(name, ()) for line in _lines(describe(each))
        ]
        if omitted := report.get("cut", {}).get(name):
            lines.append(f"and {omitted} more, which the residue sink gets")
        yield from _section(title, lines)
    if report["result"] is not None:
        yield f"result: {_json(report['result'])}"


def _choices(id: str, held: list[Json], command: Callable[..., str]) -> Iterator[str]:
    """For the first held step. The others are settled in the same way."""
    for item in held[:1]:
        step = item["step"]
        if item.get("canResolve"):
            yield command("resolve", id, step, flags=["--applied"])
            yield command("resolve", id, step, flags=["--not-applied"])
        if item["canRetry"]:
            yield command("retry", id, step)
        yield command("dismiss", id, step)


def _section(title: str, lines: Iterable[str]) -> list[str]:
    body = [f"  {line}" for line in lines]
    return [f"{title}:", *body] if body else []


def _lines(described: str | list[str]) -> list[str]:
    return [described] if isinstance(described, str) else described


def _wait(wait: Json) -> str:
    return " ".join(filter(None, (wait["kind"], wait["name"], "at", wait["at"])))


def _call(entry: Json) -> str:
    return f"{entry['call']} at {entry['at']}"


def _outstanding(entry: Json) -> list[str]:
    args = ", ".join(map(_json, entry["args"] or ()))
    call = entry["call"] and f"{entry['call']}({args})"
    what = " ".join(filter(None, (call, entry["at"] and f"at {entry['at']}")))
    reason = entry["reason"] + ", inverse succeeded" * bool(entry.get("reversed"))
    line = ": ".join(filter(None, (reason, what, entry["message"])))
    return [line, f"  key {entry['key']}"] if entry.get("key") else [line]


def _unread(signal: Json) -> str:
    return f"{signal['name']} {_json(signal['payload'])}"


def _operator(record: Json) -> str:
    note = f": {record['note']}" if record["note"] else ""
    act = f"{record['action']} {_call(record)} by {record['by']}"
    return f"{act} ({record['outcome']}){note}"


def _retrying(item: Json) -> str:
    call = f"step {item['step']}: {_call(item)}"
    if item["missing"]:
        return f"{call}: no worker has it, so it is offered until one does"
    until = f", {_until(item['until'])}" if item["until"] else ""
    return ": ".join(filter(None, (f"{call}{until}", item["message"])))


def _standing(item: Json) -> str:
    return f"step {item['step']}: {_call(item)} ({item['state']})"


def _until(time: str) -> str:
    return "until it succeeds" if time == "never" else f"until {time}"


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)
