"""What all the branches of one run share."""

import asyncio
import time
from collections.abc import Mapping
from typing import NamedTuple
from uuid import uuid4

import attrs

from revl import flow, ir
from revl.engine import World
from revl.ir import Json
from revl.model.builtins import Value
from revl.model.evaluator import Names
from revl.model.keys import Keys
from revl.model.stack import Entry, Stack
from revl.model.work import Meter


class Cause(NamedTuple):
    kind: str
    call: str | None
    at: str | None
    message: str
    step: str | None = None
    """Of the call that failed, as are `args` and `key`."""
    args: Json = None
    key: str | None = None


CANCELLED = Cause("cancelled", None, None, "the run was cancelled")
DEADLINE = Cause("deadline", None, None, "the run passed its deadline")


class Stop(Exception):
    """A branch goes no further. It has no cause if another branch stopped it."""

    def __init__(self, cause: Cause | None = None) -> None:
        self.cause = cause


class ObservedSchedule(NamedTuple):
    """How another engine's races came out, so that the interpreter can follow them.

    A parallel branch then gets as far as it did there, and no time passes unless the
    world says so.
    """

    attempts: Mapping[tuple[str, str], int]
    """How many were made, by step and direction."""
    cause: Json
    """From its report. It chooses among branches that fail together."""
    run_id: str | None = None
    recorded: Mapping[str, Json] = {}


@attrs.define(kw_only=True, eq=False)
class Frame:
    """One run of a component: the saga itself, or a sub-saga."""

    flow: flow.Flow
    caller: "Frame | None" = None
    step_prefix: str = ""
    place_prefix: str = ""
    names: Names = attrs.Factory(dict)
    stack: Stack = attrs.Factory(list)
    causes: list[Cause] = attrs.Factory(list)
    registered: dict[str, Entry] = attrs.Factory(dict)
    """The steps of local groups that have yet to start."""
    is_committed: bool = False


class RunState:
    def __init__(
        self,
        component: ir.Component,
        world: World,
        policy: flow.Policy,
        observed: ObservedSchedule | None,
    ) -> None:
        self.world, self.policy, self.observed = world, policy, observed
        self.run_id = (observed and observed.run_id) or str(uuid4())
        self.started_ms = time.time_ns() // 1_000_000
        self.deadline_ms: int | None = None
        self.component = component
        self.meter = Meter(component)
        self.root = Frame(flow=flow.of(component, policy.dispatch))
        self.keys = Keys()
        self.recorded: dict[str, Json] = {}
        self.progress: Json = None

        self.requested: set[Cause] = set()
        """`CANCELLED` and `DEADLINE`, once the world has asked for them."""
        self.signals: dict[str, list[Value]] = {name: [] for name in component.signals}
        self.expired: set[str] = set()
        self.decisions: dict[str, tuple[bool, Value]] = {}
        self.out_of_retries: set[str] = set()
        """The steps whose retries the world has skipped to the end of."""
        self.changed = asyncio.Event()

        self.committed: list[Json] = []
        self.unfinished: list[Cause] = []
        """Where it has stopped, or is held, after a commit."""
        self.operator_log: list[Json] = []
        self.held_for: Cause | None = None
        """Why it first held, if it has."""

    def wake(self) -> None:
        """Have every wait look again."""
        changed, self.changed = self.changed, asyncio.Event()
        changed.set()

    def interruption(self, frame: Frame | None, now_ms: int) -> Cause | None:
        while frame:
            if frame.is_committed:
                return None
            frame = frame.caller
        if CANCELLED in self.requested:
            return CANCELLED
        is_late = self.deadline_ms is not None and now_ms >= self.deadline_ms
        return DEADLINE if is_late or DEADLINE in self.requested else None

    def note_abort(self, frame: Frame, cause: Cause) -> None:
        """An abort after a commit must never read as a clean rollback."""
        if frame.is_committed and cause not in self.unfinished:
            self.unfinished.append(cause)

    def first_of(self, causes: list[Cause]) -> Cause:
        if self.observed and (theirs := self.observed.cause):
            place = theirs.get("kind"), theirs.get("call"), theirs.get("at")
            same_place = [cause for cause in causes if cause[:3] == place]
            same = [c for c in same_place if c.message == theirs.get("message")]
            return (same or same_place or causes)[0]
        return causes[0]
