"""What can abort a run at each step."""

from enum import StrEnum
from typing import assert_never

from revl import ir


class Trigger(StrEnum):
    """What starts an abort at a step."""

    FAILS = "fails"
    REJECTED = "rejected"
    FAULTS = "faults"
    REACHED = "reached"
    DENIED = "denied"
    CANCELLED = "cancelled"


def evaluated_first(step: ir.Step) -> tuple[ir.Node, ...]:
    """What a step evaluates before it acts.

    An inverse that needs the result is left out: its faults and failed reads fail
    that inverse, not the run.
    """
    parts = ir.children(step).evaluated
    return tuple(p for p in parts if not (isinstance(p, ir.Inverse) and p.result))


def reads_in(*roots: ir.Node) -> list[ir.Read]:
    found = (node for node in ir.walk(*roots) if isinstance(node, ir.Read))
    return sorted(found, key=lambda read: read.ordinal)


def triggers(step: ir.Step | ir.Read, *, can_be_cancelled: bool) -> list[Trigger]:
    """The step's own. Its reads, its nested steps and its callee have theirs."""
    if isinstance(step, ir.Read):
        return [Trigger.FAILS, Trigger.REJECTED]
    evaluated = evaluated_first(step)
    if isinstance(step, ir.For) and step.yields:
        evaluated += (step.yields,)
    can_fault = isinstance(step, ir.Assert) or ir.can_fault(*evaluated)
    faults = [Trigger.FAULTS] * can_fault
    match step:
        case ir.Action(kind=ir.Construct.BEST_EFFORT):
            return faults
        case ir.Action(kind=ir.Construct.ATTEMPT):
            return [Trigger.FAILS, *faults]
        case ir.Action():
            return [Trigger.FAILS, Trigger.REJECTED, *faults]
        case ir.Fail():
            return [Trigger.REACHED]
        case ir.Approval():
            return [Trigger.DENIED, *faults]
        case ir.Signal() | ir.Sleep():
            return [Trigger.CANCELLED] * can_be_cancelled + faults
        case (
            ir.OnAbort()
            | ir.SubSaga()
            | ir.Progress()
            | ir.Commit()
            | ir.Parallel()
            | ir.For()
            | ir.Let()
            | ir.Assign()
            | ir.Try()
            | ir.If()
            | ir.Switch()
            | ir.Jump()
            | ir.Return()
            | ir.Assert()
            | ir.Unmapped()
        ):
            return faults
        case _:
            assert_never(step)
