"""The steps that change the world, `on abort`, and `commit`."""

from collections import ChainMap

from revl import ir
from revl.ir import Construct
from revl.model import outcomes
from revl.model.builtins import Fault, Value, case
from revl.model.calls import Call
from revl.model.evaluator import Evaluator, Names
from revl.model.outcomes import Known
from revl.model.release import release_after_commit
from revl.model.report import naming
from revl.model.runner import Runner
from revl.model.stack import UNDRAINED, Doubt, Entry, State, entries
from revl.model.state import Stop


async def act(runner: Runner, action: ir.Action) -> None:
    forward = await _call(runner, action.forward)
    entry = await prepare(runner, action)
    lookup = await _call(runner, action.lookup.call) if action.lookup else None
    runner.checkpoint(before=(entry.step, "do"))
    _claim_keys(runner, entry, forward, entry.inverse)
    runner.stack.append(entry)
    await _run_forward(runner, action, entry, forward, lookup)


async def prepare(runner: Runner, action: ir.Action) -> Entry:
    """The step's entry, with its inverse unless that needs the result."""
    entry = Entry(node=action, step=runner.step_of(action), at=runner.place(action))
    if action.inverse and not action.inverse.result:
        entry.inverse = await _call(runner, action.inverse.call)
    return entry


async def register(runner: Runner, action: ir.Action) -> Entry:
    """Put a step of a local group on the stack, before the group starts."""
    runner.at = runner.place(action)
    entry = await prepare(runner, action)
    _claim_keys(runner, entry, entry.inverse)
    if not _is_fenced(action):
        entry.doubt = Doubt("a lost run may have begun it")
    runner.stack.append(entry)
    return entry


async def act_registered(
    runner: Runner, action: ir.Action, entry: Entry, *, is_local: bool
) -> None:
    forward = await _call(runner, action.forward)
    forward.is_local = is_local
    runner.checkpoint(before=(entry.step, "do"))
    _claim_keys(runner, entry, forward)
    entry.doubt = None
    await _run_forward(runner, action, entry, forward, None)


async def on_abort(runner: Runner, step: ir.OnAbort) -> None:
    entry = Entry(node=step, step=runner.step_of(step), at=runner.place(step))
    entry.inverse = await _call(runner, step.call)
    runner.checkpoint()
    _claim_keys(runner, entry, entry.inverse)
    if runner.was_observed(step, "abort"):
        runner.stack.append(entry)


async def commit(runner: Runner) -> None:
    frame, state = runner.frame, runner.state
    listed = {item["step"] for item in state.committed}
    for entry in entries(frame.stack):
        if entry.state in UNDRAINED and not entry.is_finally:
            state.keys.free(entry.inverse)
            leaves = entry.state in (State.APPLIED, State.UNKNOWN)
            entry.become(State.COMMITTED if leaves else State.DROPPED)
        has_applied = entry.state is State.COMMITTED and _has_succeeded(entry)
        # What a sub-saga commits is `irreversible` until its caller commits too.
        if has_applied and not frame.caller and entry.step not in listed:
            state.committed.append(naming(state, entry))
    frame.is_committed = True
    await release_after_commit(runner.branch, frame.stack)


async def _run_forward(
    runner: Runner, action: ir.Action, entry: Entry, call: Call, lookup: Call | None
) -> None:
    kind = action.kind
    entry.forward = call
    entry.become(State.STARTED)
    known = await runner.make(call, lookup)
    if kind is Construct.PIVOT and known is Known.NOTHING:
        known = await _hold_pivot(runner, entry, call, lookup)
    _note_outcome(runner, action, entry, call, known)

    if known is Known.SUCCEEDED:
        await _bind_result(runner, action, entry, call.value)
        if kind is Construct.PIVOT:
            await commit(runner)
    elif kind is Construct.ATTEMPT and known is Known.REJECTED:
        runner.bind(action.binding, case("Err", call.cause.message))
    elif kind is not Construct.BEST_EFFORT:
        raise Stop(call.cause)
    runner.checkpoint()


async def _hold_pivot(
    runner: Runner, entry: Entry, call: Call, lookup: Call | None
) -> Known:
    known = Known.NOTHING
    if not call.is_owed:  # After a caller's commit, it has been held already.
        entry.doubt = Doubt(call.cause.message)
        known = await outcomes.hold(runner.branch, call, lookup, "pivot", known)
        entry.doubt = None
    for earlier in entries(runner.frame.stack) if known is Known.NOTHING else ():
        if earlier.state in UNDRAINED and earlier.inverse and not earlier.is_finally:
            earlier.become(State.HELD, "the pivot may have gone through")
    return known


def _note_outcome(
    runner: Runner, action: ir.Action, entry: Entry, call: Call, known: Known
) -> None:
    is_witnessed = action.kind is Construct.WITNESSED
    if known is Known.REJECTED or (
        known is Known.SUCCEEDED and is_witnessed and call.value["tag"] == "Err"
    ):
        runner.state.keys.free(call, entry.inverse)
        entry.become(State.DROPPED)
    elif known is Known.NOTHING:
        entry.doubt = Doubt(call.cause.message, _is_fenced(action) or call.is_settled)
        entry.become(State.UNKNOWN)
    else:
        entry.become(State.APPLIED if known is Known.SUCCEEDED else State.NOT_APPLIED)
    if call.was_reasked and known is not Known.NOT_APPLIED:
        entry.doubt = Doubt("a reply that did not fit its type was discarded")


async def _bind_result(
    runner: Runner, action: ir.Action, entry: Entry, result: Value
) -> None:
    """A late inverse's reads ignore a pending stop; its faults wait for a drain."""
    is_attempt = action.kind is Construct.ATTEMPT
    runner.bind(action.binding, case("Ok", result) if is_attempt else result)
    inverse = action.inverse
    if not (inverse and inverse.result) or entry.state is State.DROPPED:
        return
    payload = result["value"] if action.kind is Construct.WITNESSED else result
    names: Names = ChainMap({inverse.result: payload}, runner.names)
    try:
        args = await Evaluator(names, runner.read, runner.meter, runner.path).values(
            inverse.call.args
        )
        call = runner.call(inverse.call, args)
        _claim_keys(runner, entry, call)
        entry.inverse = call
    except Fault as fault:
        entry.problem = str(fault)
    except Stop:
        entry.problem = "its arguments could not be worked out"


async def _call(runner: Runner, call: ir.Call) -> Call:
    return runner.call(call, await runner.values(call.args))


def _claim_keys(runner: Runner, entry: Entry, *calls: Call | None) -> None:
    has_inverse = entry.inverse_kind is not None
    for call in filter(None, calls):
        runner.state.keys.claim(call, has_inverse=has_inverse)


def _is_fenced(action: ir.Action) -> bool:
    calls = (action.forward, *([action.inverse.call] if action.inverse else []))
    return all(call.crossing.evidence.fenced for call in calls)


def _has_succeeded(entry: Entry) -> bool:
    return entry.forward is not None and entry.forward.error is None
