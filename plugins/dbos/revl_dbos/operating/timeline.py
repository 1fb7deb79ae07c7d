"""A run's calls and messages, from its log."""

from collections.abc import Iterable

from revl.codegen.python.runtime.calls import RESIDUE_SINK
from revl.codegen.python.runtime.ids import split_call_id
from revl.ir import Json
from revl.operating import TimelineEntry

from ..runtime.attempts import TOO_SLOW, moment
from ..runtime.turns import CANCEL


def timeline(log: Iterable[Json]) -> list[TimelineEntry]:
    entries: dict[object, TimelineEntry] = {}
    time = moment(0)
    for entry in log:
        match entry:
            case ["time", now]:
                time = moment(now)
            case ["begin", n, _, call, _, _] if call == RESIDUE_SINK:
                entries[n] = TimelineEntry(
                    time, "sink", call, None, ending="unfinished"
                )
            case ["begin", n, id, call, at, args]:
                step, verb, _ = split_call_id(id)
                entries[n] = TimelineEntry(
                    time, verb, call, args, step, at, ending="unfinished"
                )
            case ["begin", n]:
                attempt = entries[n].attempt + 1
                entries[n] = entries[n]._replace(attempt=attempt, ending="unfinished")
            case ["withdraw", n]:
                entries.pop(n, None)
            case ["reply", n, value]:
                entries[n] = entries[n]._replace(ending="ok", reply=value, message="")
            case ["error", n, {"message": message}] if message == TOO_SLOW:
                entries[n] = entries[n]._replace(ending="timed-out", message="")
            case ["error", n, {"kind": "rejected", "message": message}]:
                entries[n] = entries[n]._replace(ending="rejected", message=message)
            case ["error", n, {"message": message}]:
                entries[n] = entries[n]._replace(ending="failed", message=message)
            case ["message", key, name, payload] if name != "revl:page":
                verb = "operator" if name.startswith("revl:") else "signal"
                args = None if name == CANCEL else [payload]
                name = name.removeprefix("revl:")
                entries[key] = TimelineEntry(time, verb, name, args)
    return list(entries.values())
