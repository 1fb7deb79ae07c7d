"""What the conformance kit tries besides a sweep: bad input and replies, crashes."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from revl import ir
from revl.engine import (
    CrashingEngine,
    Engine,
    Hold,
    HoldingRun,
    Outcome,
    Rejected,
    Request,
    Run,
    Wait,
)
from revl.ir import Json

VALUES = {"id": "a", "cents": 1}


class Crash(NamedTuple):
    saga: str
    during: str
    rejected: str | None = None
    """A call that is turned down, so that the run comes to its inverses."""


CRASHES = (
    Crash("Sequence", "desk.hold"),
    Crash("Sequence", "bank.charge"),
    Crash("Keyed", "ledger.post"),
    Crash("Fenced", "seats.reserve"),
    Crash("Pivot", "bank.wire"),
    Crash("Pivot", "bank.refund", rejected="bank.wire"),
    Crash("Committed", "bank.wire"),
)


class _World:
    """Every call applies. It dismisses whatever a run holds for."""

    def __init__(self, *replies: Json, crash: Crash | None = None) -> None:
        self.applied: list[Request] = []
        self.is_stuck = asyncio.Event()
        self._replies, self._crash = list(replies), crash

    async def answer(self, request: Request, run: Run) -> Json:
        if self._crash and request.call == self._crash.rejected:
            raise Rejected("declined")
        self.applied.append(request)
        is_due = self._crash and request.call == self._crash.during
        if is_due and not self.is_stuck.is_set():
            self.is_stuck.set()
            await asyncio.Future()
        return self._replies.pop(0) if self._replies else None

    def notice_end(self, _: object) -> None:
        self.is_stuck.set()  # A run that never came to its call must not hang the kit.

    async def attend(self, wait: Wait, run: Run) -> None:
        await run.expire(wait)

    async def operate(self, hold: Hold, run: HoldingRun) -> None:
        await run.dismiss(hold, by="the kit")

    async def record_residue(self, report: Json) -> None:
        pass


def _config(saga: ir.Component) -> Json:
    return {field.name: VALUES[field.name] for field in saga.config_fields}


async def bad_input(engine: Engine, saga: ir.Component) -> list[str]:
    world = _World()
    outcome = await engine.run(saga, {"id": 7, "unknown": True}, world)
    if outcome.status == "invalid-input" and not world.applied:
        return []
    problem = (
        f"{saga.name}: with input that does not fit its config, it must end as "
        f"invalid-input; it made {len(world.applied)} calls, and is {outcome.status}"
    )
    return [problem]


async def bad_reply(engine: Engine, saga: ir.Component) -> list[str]:
    world = _World("many", 3)
    outcome = await engine.run(saga, _config(saga), world)
    if (outcome.status, outcome.result) == ("completed", 3):
        return []
    problem = (
        f"{saga.name}: `validated retry` must ask again after a reply that does not "
        f"fit its type; it asked {len(world.applied)} times, and is {outcome.status}"
    )
    return [problem]


async def crashes(engine: CrashingEngine, sagas: dict[str, ir.Component]) -> list[str]:
    """Take each run to its call, let that apply, and kill their worker once."""
    worlds = {each: _World(crash=each) for each in CRASHES if each.saga in sagas}
    runs = [
        asyncio.create_task(engine.run(saga, _config(saga), world))
        for crash, world in worlds.items()
        for saga in [sagas[crash.saga]]
    ]
    for run, world in zip(runs, worlds.values(), strict=True):
        run.add_done_callback(world.notice_end)
        await world.is_stuck.wait()
    await engine.crash()
    outcomes = await asyncio.gather(*runs)
    return [
        f"{crash.saga}, after a crash during {crash.during}: {problem}"
        for (crash, world), outcome in zip(worlds.items(), outcomes, strict=True)
        for problem in _problems(sagas[crash.saga], crash, world.applied, outcome)
    ]


def _problems(
    saga: ir.Component, crash: Crash, applied: list[Request], outcome: Outcome
) -> Iterator[str]:
    repeatable = {each.name for each in saga.crossings if each.evidence.repeatable}
    for call, count in Counter(request.call for request in applied).items():
        if count > 1 and call not in repeatable:
            yield f"{call} is not repeatable, and was called {count} times"
    if len({each.key for each in applied if each.call == crash.during}) > 1:
        yield "the call was repeated under another key"
    wanted = "completed" if crash.during in repeatable else "aborted"
    if outcome.status != wanted:
        yield f"the run must end {wanted}, and is {outcome.status} {outcome.message}"
    elif wanted == "aborted":
        report = outcome.report
        named = {entry["step"] for entry in report["outstanding"]}
        kept = {entry["step"] for entry in report["committed"]}
        undone = {each.step for each in applied if each.direction == "undo"}
        for each in applied:
            if each.call == crash.during and each.step not in named:
                yield "the report does not name the call, whose outcome is unknown"
            elif each.step not in named | kept | undone:
                yield f"{each.call} was neither reversed nor reported"
