"""`revl retry`, `revl dismiss` and `revl resolve`: settling what a run holds for."""

import asyncio
from argparse import Namespace
from collections import Counter
from typing import Literal

from revl.cli.operating.session import Session, operating_error
from revl.cli.operating.status_text import held_text
from revl.codegen.python.runtime.handle import Handle
from revl.diagnostics import RevlError, UsageError
from revl.ir import Json
from revl.operating import Link, Listed

Action = Literal["retry", "dismiss"]

AT_ONCE = 10
"""Few enough for a provider that has only just come back."""
UNSETTLED = ("failed", "refused", "error")
SENT = "sent as a signal, since the run has used up its updates; see `revl status`"


def check_call(action: str, args: Namespace) -> None:
    ways = [args.step is not None, args.all, args.call is not None]
    is_fleet = args.id is None
    if sum(ways) != 1 or (is_fleet and (args.call is None or args.run)):
        raise UsageError(
            f"`revl {action}` needs one way to choose the steps",
            "give `ID STEP`, `ID --all`, or `--call NAME` for every held run",
        )
    if args.saga and not is_fleet:
        raise UsageError("`--saga` chooses among runs", "leave out `--saga`, or the ID")


async def retry(session: Session) -> int:
    return await _settle(session, "retry")


async def dismiss(session: Session) -> int:
    return await _settle(session, "dismiss")


async def resolve(session: Session) -> int:
    link, _ = await session.answering_run()
    args = session.args
    record = await Handle(link).resolve(
        args.step,
        applied=not args.not_applied,
        result=args.applied and args.applied[0],
        **session.signature,
    )
    return _finish(session, _records(link, record))


async def _settle(session: Session, action: Action) -> int:
    if session.args.id is None:
        return await _settle_fleet(session, action)
    link, status = await session.answering_run()
    if not (records := await _settle_run(session, action, link, status)):
        raise operating_error(f"`{link.id}` holds no such step")
    return _finish(session, records)


def _finish(session: Session, records: list[Json]) -> int:
    session.give(records)
    unsettled = [each for each in records if each["outcome"] in UNSETTLED]
    session.say(*(_text(each) for each in records if each["outcome"] not in UNSETTLED))
    if unsettled and not session.as_json:
        errors = (operating_error(_text(each)) for each in unsettled)
        raise RevlError(*(error.diagnostics[0] for error in errors))
    return 1 if unsettled else 0


async def _settle_run(
    session: Session, action: Action, link: Link, status: Json
) -> list[Json]:
    args, handle = session.args, Handle[Json](link)
    if args.dry_run:
        return [
            {"id": link.id, "action": action, "outcome": "dry-run", **item}
            for item in status["held"]
            if args.all or args.step == item["step"] or args.call == item["call"]
        ]
    if args.step is not None:
        one = handle.retry if action == "retry" else handle.dismiss
        return _records(link, await one(args.step, **session.signature))
    several = handle.retry_all if action == "retry" else handle.dismiss_all
    return _records(link, await several(call=args.call, **session.signature))


async def _settle_fleet(session: Session, action: Action) -> int:
    args = session.args
    held = [run async for run in session.runs.list(["held"], args.saga)]
    runs = [run for run in held if any(need.name == args.call for need in run.needs)]
    if not runs:
        others = sorted({str(need.name) for run in held for need in run.needs})
        hint = f"; runs are held for {', '.join(others)}" if others else ""
        session.say(f"no run is held for {args.call}{hint}")
        session.give([])
        return 0
    room = asyncio.Semaphore(AT_ONCE)

    async def settle(run: Listed) -> list[Json]:
        async with room:
            return await _settle_listed(session, action, run)

    records: list[Json] = []
    for done, finishing in enumerate(asyncio.as_completed(map(settle, runs)), start=1):
        records += (latest := await finishing)
        session.say(*(f"[{done}/{len(runs)}] {r['id']}: {_text(r)}" for r in latest))
    counts = Counter(record["outcome"] for record in records)
    if args.dry_run:
        session.say(f"would {action} {counts['dry-run']} steps; nothing was changed")
    else:
        session.say(", ".join(f"{n} {name}" for name, n in sorted(counts.items())))
    session.give(records)
    return 1 if any(counts[outcome] for outcome in UNSETTLED) else 0


async def _settle_listed(session: Session, action: Action, run: Listed) -> list[Json]:
    """One run's trouble must not stop the others."""
    try:
        with session.explaining(run.id):
            link, is_open = await session.runs.find(run.id, run.run)
            status = await link.status() if is_open else None
            records = []
            if status and status["held"]:
                records = await _settle_run(session, action, link, status)
    except RevlError as error:
        message = error.diagnostics[0].message
        return [{"id": run.id, "outcome": "error", "message": message}]
    # The list is a moment old, and a retry of the run's own may have succeeded.
    return records or [{"id": run.id, "outcome": "skipped"}]


def _records(link: Link, answer: Json) -> list[Json]:
    if answer is None:
        return [{"id": link.id, "outcome": "sent"}]
    records = answer if isinstance(answer, list) else [answer]
    return [{"id": link.id, **record} for record in records]


def _text(record: Json) -> str:
    call = f"{record.get('call')} at {record.get('at')}"
    message = f": {record['message']}" if record.get("message") else ""
    twice = "; it may have applied twice" if record.get("mayApplyTwice") else ""
    match record["outcome"]:
        case "dry-run":
            return f"would {record['action']} {held_text(record)}"
        case "reversed" | "succeeded":
            return f"{call} succeeded{twice}"
        case "failed":
            return f"{call} failed, and is still held{twice}{message}"
        case "dismissed":
            return f"dismissed {call}; it stays in the report"
        case "applied":
            return f"{call} counts as applied; the run goes on"
        case "not-applied":
            return f"{call} counts as not applied"
        case "sent":
            return SENT
        case "skipped":
            return "no longer held"
        case "error":
            return str(record["message"])
        case other:
            return f"{call}: {other}{message}"
