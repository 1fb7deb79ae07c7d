"""The role of each call, whether it is owed, and so its retry policy."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, assert_never

from revl import ir

Role = Literal["do", "undo", "read", "lookup", "abort"]


class CallPolicy(NamedTuple):
    role: Role
    """A forward, an inverse, a read, a `lookup` or an `on abort`."""
    step: ir.Numbered
    retry: ir.Retry
    owed_because: str | None
    """Why the run has no other way to end well. None if the call is not owed."""

    @property
    def owed(self) -> bool:
        return self.owed_because is not None


def calls_of(step: ir.Numbered) -> Iterator[tuple[Role, ir.Call]]:
    """The calls that are made under this step's id."""
    if isinstance(step, ir.Action):
        yield "do", step.forward
        if step.inverse:
            yield "undo", step.inverse.call
        if step.lookup:
            yield "lookup", step.lookup.call
    elif isinstance(step, ir.OnAbort):
        yield "abort", step.call
    elif isinstance(step, ir.Read):
        yield "read", step.call
    elif not isinstance(step, ir.SubSaga | ir.Wait):
        assert_never(step)


def call_policy(
    step: ir.Numbered, role: Role, call: ir.Call, *, must_finish: bool
) -> CallPolicy:
    reason = _owed_because(step, role, must_finish)
    retry = call.crossing.owed_retry if reason else call.crossing.retry
    return CallPolicy(role, step, retry, reason)


def _owed_because(step: ir.Numbered, role: Role, must_finish: bool) -> str | None:
    if role in ("undo", "abort"):
        return "it is an inverse"
    if role == "lookup":
        return "it is a lookup"
    if step.construct in (ir.Construct.ATTEMPT, ir.Construct.BEST_EFFORT):
        return None
    if must_finish:
        return "it follows the commit"
    if step.construct == ir.Construct.PIVOT:
        return "the run must know whether its pivot happened"
    return None
