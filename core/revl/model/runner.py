"""Where one branch is in a saga, what can stop it there, and how it reads the world."""

from collections.abc import Awaitable, Callable
from typing import Self
from uuid import uuid4

from revl import ir
from revl.engine import Direction
from revl.ir import Construct
from revl.model import outcomes, wire
from revl.model.branch import Branch
from revl.model.builtins import Fault, Value
from revl.model.calls import Call
from revl.model.evaluator import Evaluator, Names
from revl.model.outcomes import Known
from revl.model.stack import Stack
from revl.model.state import Cause, Frame, Stop
from revl.model.work import Exhausted


class Runner(Evaluator):
    def __init__(
        self,
        branch: Branch,
        frame: Frame,
        names: Names,
        stack: Stack,
        path: str = "",
        *,
        is_parallel: bool = False,
    ) -> None:
        super().__init__(names, self._read_or_stop, branch.state.meter, path)
        self.branch, self.state = branch, branch.state
        self.frame, self.stack, self.is_parallel = frame, stack, is_parallel
        self.at: str | None = None
        self._observed = self.state.observed if is_parallel else None

    def place(self, node: ir.Node) -> str:
        return f"{self.frame.place_prefix}{node.span.at}"

    def step_of(self, node: ir.Numbered, path: str | None = None) -> str:
        path = self.path if path is None else path
        return f"{self.frame.step_prefix}{node.ordinal}{path}"

    async def finishes(self, work: Callable[[Self], Awaitable[object]]) -> bool:
        """Do `work`. If something stops it, tell its saga why."""
        try:
            await work(self)
        except Fault as fault:
            kind = "limit" if isinstance(fault, Exhausted) else "fault"
            self.frame.causes.append(Cause(kind, None, self.at, str(fault)))
        except Stop as stop:
            self.frame.causes += [stop.cause] if stop.cause else []
        else:
            return True
        self.state.wake()
        return False

    def checkpoint(self, before: tuple[str, Direction] | None = None) -> None:
        """Stop for a cancel, the deadline or a sibling. `before` is the next call."""
        if stop := self.pending_stop():
            raise stop
        if self._observed and before and before not in self._observed.attempts:
            raise Stop(self.interruption())

    def was_observed(
        self, node: ir.Numbered, *directions: Direction, path: str | None = None
    ) -> bool:
        """False if this branch, on the engine that is followed, made no such call."""
        step, observed = self.step_of(node, path), self._observed
        return not observed or any((step, d) in observed.attempts for d in directions)

    def follow_observed_start(self, action: ir.Action, path: str | None = None) -> None:
        if not self.was_observed(action, "do", "undo", path=path):
            raise Stop(self.interruption())

    def interruption(self) -> Cause | None:
        return self.state.interruption(self.frame, self.branch.now_ms)

    def pending_stop(self) -> Stop | None:
        if self._observed:
            # The engine may have seen another branch's stop late, but not its own.
            if not self.branch.was_interrupted:
                return None
        elif _has_failed(self.frame):
            return Stop()
        cause = self.interruption()
        return Stop(cause) if cause else None

    async def duration_ms(self, duration: ir.Duration) -> int:
        times = await self.value(duration.times) if duration.times else 1
        if times * duration.ms > ir.MAX_DURATION_MS:
            raise Fault(ir.DURATION_TOO_LONG)
        return max(times * duration.ms, 0)

    def call(
        self,
        call: ir.Call,
        values: list[Value],
        path: str | None = None,
    ) -> Call:
        policy, crossing = self.frame.flow.policy(call), call.crossing
        step, at = self.step_of(policy.step, path), self.place(policy.step)
        pairs = zip(crossing.params, values, strict=True)
        args = [wire.encode(param.type, value) for param, value in pairs]
        if wire.is_over(limit := self.state.policy.payload_limit, args):
            message = f"the arguments of `{crossing.name}` are over {limit} bytes"
            raise Stop(Cause("limit", crossing.name, at, message))
        # A pivot is owed only once its outcome is unknown.
        is_pivot = policy.role == "do" and policy.step is self.frame.flow.commit
        is_pivot &= not self.frame.flow.must_finish(policy.step)
        return Call(
            crossing=crossing,
            args=args,
            step=step,
            step_id=f"{self.state.run_id}:{step}",
            at=at,
            direction=policy.role,
            is_owed=policy.owed and not is_pivot,
        )

    async def make(self, call: Call, lookup: Call | None = None) -> Known:
        """A call after a commit holds the run until it has succeeded."""

        def must_stop() -> bool:
            if self._observed:
                made = self._observed.attempts.get((call.step, call.direction), 0)
                return call.attempts >= made
            return self.pending_stop() is not None

        known = await outcomes.make(self.branch, call, lookup, must_stop)
        if call.is_owed and known is not Known.SUCCEEDED:
            self.state.unfinished.append(stop := call.cause)
            known = await outcomes.hold(self.branch, call, lookup, "call", known)
            self.state.unfinished.remove(stop)
            if known is not Known.SUCCEEDED:
                self.state.unfinished.append(call.cause)
        return known

    async def read(
        self, node: ir.Read | ir.Recorded, args: list[Value], path: str
    ) -> Value:
        if isinstance(node, ir.Recorded):
            return self._recorded(node, f"{self.frame.step_prefix}{node.site}{path}")
        call = self.call(node.call, args, path)
        if await self.make(call) is not Known.SUCCEEDED:
            raise Stop(call.cause)
        return call.value

    async def _read_or_stop(
        self, node: ir.Read | ir.Recorded, args: list[Value], path: str
    ) -> Value:
        if isinstance(node, ir.Recorded):
            return await self.read(node, args, path)
        self.checkpoint(before=(self.step_of(node, path), "read"))
        value = await self.read(node, args, path)
        self.checkpoint()
        return value

    def _recorded(self, node: ir.Recorded, site: str) -> Value:
        state = self.state
        if node.kind is Construct.RUN_ID:
            return state.run_id
        is_time = node.kind is Construct.NOW
        fresh = state.started_ms + self.branch.now_ms if is_time else str(uuid4())
        given = state.observed.recorded if state.observed else {}
        return state.recorded.setdefault(site, given.get(site, fresh))


def _has_failed(frame: Frame | None) -> bool:
    """A sub-saga that has committed finishes, whatever has happened to its callers."""
    while frame and not frame.causes:
        frame = None if frame.is_committed else frame.caller
    return frame is not None
