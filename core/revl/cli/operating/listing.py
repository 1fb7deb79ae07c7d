"""`revl list`"""

import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from revl.cli.operating.session import Session
from revl.diagnostics import printable
from revl.durations import UNITS
from revl.ir import Json
from revl.operating import Listed, Need, NeedKind

KINDS: dict[str, tuple[NeedKind, ...]] = {
    "held": ("held",),
    "gates": ("gate",),
    "residue": ("residue", "terminated"),
}
WIDEST_COLUMN = 60
"""One long id must not push every other line off the screen."""


async def list_runs(session: Session) -> int:
    args = session.args
    flags = [flag for flag in KINDS if getattr(args, flag)] or KINDS
    kinds = [kind for flag in flags for kind in KINDS[flag]]
    stop = args.page * (args.limit or sys.maxsize)
    runs: list[Listed] = []
    async for run in session.runs.list(kinds, args.saga):
        runs.append(run)
        if len(runs) > stop:
            break
    page = runs[stop - (args.limit or sys.maxsize) : stop]
    session.give([_as_json(session, run) for run in page])
    session.say(*_table(session, page))
    if not page and not session.as_json:
        print("no more runs" if runs else "no run needs a person", file=sys.stderr)
    if len(runs) > stop:
        print(f"there are more: add `--page {args.page + 1}`", file=sys.stderr)
    return 0


def _table(session: Session, runs: Sequence[Listed]) -> Iterator[str]:
    now = datetime.now(UTC)
    rows = [("ID", "SAGA", "NEEDS", "SINCE", "TO SETTLE")] if runs else []
    for run in runs:
        for need in run.needs:
            command, other = _settling(session, run, need)
            command += f"  # or {other}" if other else ""
            what, age = printable(_what(need)), _age(need.since, now)
            rows.append((printable(run.id), run.saga, what, age, command))
    columns = zip(*rows, strict=True)
    widths = [min(max(map(len, column)), WIDEST_COLUMN) for column in columns]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def _what(need: Need) -> str:
    if need.kind == "terminated":
        return need.reason or need.kind
    reason = need.reason if need.kind != "gate" else None
    notes = ", ".join(filter(None, (reason, "still retried" * need.retrying)))
    return " ".join(filter(None, (f"{need.kind}:", need.name, notes and f"({notes})")))


def _settling(session: Session, run: Listed, need: Need) -> tuple[str, str | None]:
    """The likeliest command, and the other choice."""
    # A closed run's id may have been used again.
    which = () if run.is_open else ("--run", run.run)
    if need.kind == "gate":
        return session.command("approve", run.id, need.name or ""), "deny"
    if need.kind == "terminated":
        return session.command("recover", run.id, flags=which), None
    if need.kind == "residue" or (need.can_resolve and need.step is None):
        return session.command("status", run.id, flags=which), None
    if need.step is None:
        call = ("--call", need.name) if need.name else ("--all",)
        return session.command("retry", run.id, flags=call), "dismiss"
    if need.can_resolve:
        command = session.command("resolve", run.id, need.step, flags=["--applied"])
        return command, "--not-applied"
    return session.command("retry", run.id, need.step), "dismiss"


def _age(since: datetime, now: datetime) -> str:
    milliseconds = max(0, int((now - since).total_seconds() * 1000))
    unit = next((unit for unit in "dhm" if milliseconds >= 2 * UNITS[unit]), "s")
    return f"{milliseconds // UNITS[unit]}{unit} ago"


def _as_json(session: Session, run: Listed) -> Json:
    needs = [
        {
            "kind": need.kind,
            "name": need.name,
            "reason": need.reason,
            "step": need.step,
            "since": need.since.isoformat(),
            "retrying": need.retrying,
            "canResolve": need.can_resolve,
            "command": _settling(session, run, need)[0],
        }
        for need in run.needs
    ]
    fields = {"id": run.id, "run": run.run, "saga": run.saga, "open": run.is_open}
    return fields | {"needs": needs}
