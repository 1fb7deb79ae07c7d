"""A run's stack as JSON, so that another run can roll back one that was terminated."""

import json
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

from . import wire
from .calls import Call, Crossing, Retry
from .delivery import Delivery
from .engine import Failure, Refused
from .frame import Abort, Frame
from .run import Run
from .stack import Entry, Fork, Group, Problem, Stack, State, entries
from .wire import IGNORED, Json

PAGE_LENGTH = 400_000
PAGE = wire.record({"page": wire.INT, "text": wire.STR})

_POLICY = ("name", "timeout", "keyed", "fenced", "settles", "scope")
_ATTEMPTS = (
    *("is_owed", "attempts", "may_have_applied", "is_reported", "discarded"),
    *("first_at", "started_at", "ended_at"),
)
_ENTRY = ("step", "at", "kind", "unknown", "is_committed", "is_open_pivot")


class Snapshots:
    """A snapshot may be larger than a payload, so it travels in pages."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._received: dict[int, str] = {}

    def page(self, number: Json = 0) -> Json:
        if not isinstance(number, int):
            raise Refused("give the number of a page, from 0")
        text = self._text()
        start = number * PAGE_LENGTH
        count = -(-len(text) // PAGE_LENGTH)
        return {"pages": count, "text": text[start : start + PAGE_LENGTH]}

    def receive(self, page: Json) -> None:
        page = PAGE.decode(page)
        self._received[page["page"]] = page["text"]

    async def whole(self, pages: int) -> Json:
        numbers = range(pages)
        await self._run.until(lambda: all(n in self._received for n in numbers))
        text = "".join(self._received[number] for number in numbers)
        return json.loads(text, object_hook=_revived)

    def _text(self) -> str:
        return json.dumps(_saved(self._run), default=_as_json)


def restore(run: Run, saved: Json) -> None:
    run.steps_of, run.machines = saved["run"], saved["machines"]
    run.was_reset, run.holds.log = saved["wasReset"], saved["operator"]
    if saved["returned"] is not None:
        run.has_succeeded, run.returned = True, json.loads(saved["returned"])
    run.root.stack += _Loader(run).stack(saved["stack"])
    run.committed = [_Loader(run).entry(entry) for entry in saved["committed"]]
    run.root.cause = saved["cause"] and Abort(**saved["cause"])
    run.unfinished = {Abort(**stop): None for stop in saved["unfinished"]}
    for at in saved["pastCommit"]:
        frame = Frame(run, run.root)
        frame.at, frame.is_past_commit = at, True
        run.frames[frame] = None
    by_step = {entry.step: entry for entry in entries(run.root.stack)}
    for step, pivot in saved["pivots"].items():
        by_step[step].pivot = by_step.get(pivot)


def _saved(run: Run) -> Json:
    """What `restore` reads. Arguments are text in it, so nothing in them is revived."""
    live = [f for f in run.frames if f.is_past_commit and not f.cause]
    return {
        "run": run.steps_of,
        "machines": run.machines,
        "returned": json.dumps(run.returned) if run.has_succeeded else None,
        "wasReset": run.was_reset,
        "operator": run.holds.log,
        "stack": run.root.stack,
        "committed": run.committed,
        "cause": run.root.cause,
        "unfinished": list(run.unfinished),
        "pastCommit": [frame.at for frame in live if run.phase == "running"],
        "pivots": {e.step: e.pivot.step for e in entries(run.root.stack) if e.pivot},
    }


def _as_json(value: object) -> Json:
    match value:
        case datetime():
            return {"$time": value.isoformat()}
        case timedelta():
            return {"$seconds": value.total_seconds()}
        case Retry():
            return asdict(value)
        case Crossing():
            return _fields(value, (*_POLICY, "retry", "owed_retry"))
        case Abort():
            return _fields(value, ("kind", "message", "at", "call"))
        case Failure():
            return _fields(value, ("kind", "message", "is_final"))
        case Delivery():
            known = _fields(value, (*_ATTEMPTS, "purpose", "failure"))
            return {**known, "args": json.dumps(value.call.args)}
        case Fork():
            return _fields(value, ("limit", "branches"))
        case Entry():
            calls = ("forward_crossing", "inverse_crossing", "forward", "inverse")
            known = _fields(value, (*_ENTRY, *calls, "problem"))
            return {**known, "state": value.state.value, "grouped": bool(value.group)}
    raise TypeError(type(value).__name__)


def _fields(value: object, names: tuple[str, ...]) -> Json:
    return {name: getattr(value, name) for name in names}


def _revived(record: Json) -> Any:
    if record.keys() == {"$time"}:
        return datetime.fromisoformat(record["$time"])
    if record.keys() == {"$seconds"}:
        return timedelta(seconds=record["$seconds"])
    return record


class _Loader:
    def __init__(self, run: Run) -> None:
        self._run = run

    def stack(self, saved: Json) -> Stack:
        return [self.fork(i) if "branches" in i else self.entry(i) for i in saved]

    def fork(self, saved: Json) -> Fork:
        return Fork(saved["limit"], [self.stack(each) for each in saved["branches"]])

    def entry(self, saved: Json) -> Entry:
        entry = Entry(
            **{name: saved[name] for name in _ENTRY},
            forward_crossing=_crossing(saved["forward_crossing"]),
            inverse_crossing=_crossing(saved["inverse_crossing"]),
            state=State(saved["state"]),
            problem=saved["problem"] and Problem(*saved["problem"]),
            group=Group(is_open=True) if saved["grouped"] else None,
        )
        entry.forward = self._delivery(entry, entry.forward_crossing, saved["forward"])
        entry.inverse = self._delivery(entry, entry.inverse_crossing, saved["inverse"])
        self._run.reserve(entry)
        return entry

    def _delivery(
        self, entry: Entry, crossing: Crossing[..., Any] | None, saved: Json
    ) -> Delivery[Any] | None:
        if not (crossing and saved):
            return None
        call = Call(crossing, json.loads(saved["args"]))
        delivery = Delivery(self._run, call, entry.step, entry.at, saved["purpose"])
        for name in _ATTEMPTS:
            setattr(delivery, name, saved[name])
        delivery.failure = saved["failure"] and Failure(**saved["failure"])
        return delivery


def _crossing(saved: Json) -> Crossing[..., Any] | None:
    """With no types: its arguments are fixed, and nothing will read its reply."""
    if saved is None:
        return None
    return Crossing(
        **{name: saved[name] for name in _POLICY},
        host=(),
        params=(),
        reply=IGNORED,
        retry=saved["retry"] and Retry(**saved["retry"]),
        owed_retry=saved["owed_retry"] and Retry(**saved["owed_retry"]),
    )
