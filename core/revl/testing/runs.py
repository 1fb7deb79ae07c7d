"""One run of a saga as a function call, with chosen replies, decisions and signals."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeGuard, Unpack

import attrs

from revl import ir
from revl.diagnostics import UsageError, did_you_mean
from revl.engine import Request, Wait
from revl.ir import Json
from revl.model import wire
from revl.testing.sweeps import Saga, Setting, prepare
from revl.verify.cases.fail_flag import parse_fail
from revl.verify.hosts.provider import StandInHosts
from revl.verify.hosts.stand_ins import StandIns
from revl.verify.running.event_loop import run_to_end
from revl.verify.running.injecting import Hosts
from revl.verify.running.single_run import SingleRun
from revl.verify.running.subject import Subject, Trial
from revl.verify.running.world import OPERATOR, Decision


class Call(NamedTuple):
    """One attempt. Values are in the wire format."""

    name: str
    args: list[Json]
    step: str
    direction: str
    ending: str
    """`ok`, `rejected`, `failed`, `silent` or `bad-reply`."""
    reply: Json


@attrs.frozen(kw_only=True)
class Ran:
    status: str
    """`completed`, `aborted` or `cancelled`."""
    result: Json
    report: Json
    progress: Json
    calls: tuple[Call, ...]
    held: tuple[str, ...]
    """The calls for which the run waited for a person."""

    @property
    def names(self) -> list[str]:
        return [call.name for call in self.calls]

    def args(self, name: str) -> list[list[Json]]:
        """The arguments of each attempt of that name."""
        return [call.args for call in self.calls if call.name == name]


def run(
    saga: Saga,
    *,
    replies: Mapping[str, object] | None = None,
    faults: Iterable[str] | Mapping[str, str] = (),
    decisions: Mapping[str, bool] | None = None,
    signals: Mapping[str, Sequence[Json]] | None = None,
    **setting: Unpack[Setting],
) -> Ran:
    """Run one component once. It runs its own event loop.

    A reply is a value, an exception to raise, or a function of the call's arguments.
    Each fault is what `--fail` takes, or a fault by the name of its call. A wait for a
    signal in `signals` expires once the payloads are used up.
    """
    backend, holder = prepare(saga, setting)
    (component,) = backend.program.components
    chosen, decided = dict(replies or {}), dict(decisions or {})
    if isinstance(faults, Mapping):
        faults = [f"{name}={fault}" for name, fault in faults.items()]
    _check(component, chosen, decided, signals or {})

    async def decide(wait: Wait) -> Decision:
        return Decision(approve=decided.get(wait.name or "", True), by=OPERATOR)

    async def work() -> Trial:
        subject = await Subject.of(component, setting.get("input"), holder)
        texts = [faults] if isinstance(faults, str) else faults
        scenario = tuple(parse_fail(text, subject.sites) for text in texts)
        own = None if holder is None else await subject.hosts(reset=True)
        hosts = _ChosenReplies(subject.stand_ins, chosen, own)
        single = SingleRun(backend)
        world = await single.world(subject, hosts, scenario, lambda event: None, decide)
        world.signals = {name: list(sent) for name, sent in (signals or {}).items()}
        return await single.run(subject, world)

    trial = run_to_end(work)
    world, outcome = trial
    if outcome.status == "broken":
        raise AssertionError(f"the run did not end as a saga: {outcome.message}")
    if missed := [str(each) for each in world.scenario if each not in world.struck]:
        raise AssertionError(f"the run never reached `{missed[0]}`")
    calls = (
        Call(r.call, r.args, r.step, r.direction, attempt.ending, attempt.reply)
        for attempt in world.attempts
        if (r := attempt.request) and not attempt.is_late
    )
    return Ran(
        status=outcome.status,
        result=outcome.result,
        report=trial.report,
        progress=outcome.progress,
        calls=tuple(calls),
        held=tuple(held.hold.call for held in world.holds),
    )


class _ChosenReplies(StandInHosts):
    def __init__(
        self, values: StandIns, chosen: Mapping[str, object], own: Hosts | None
    ) -> None:
        super().__init__(values)
        self._chosen, self._own = chosen, own

    async def call(self, crossing: ir.Crossing, request: Request) -> Json:
        is_chosen = crossing.name in self._chosen
        if is_chosen and request.direction == "lookup":
            return self.reply(crossing, request)
        if self._own and not is_chosen:
            return await self._own.call(crossing, request)
        return await super().call(crossing, request)

    def reply(self, crossing: ir.Crossing, request: Request) -> Json:
        if crossing.name not in self._chosen:
            return super().reply(crossing, request)
        chosen = self._chosen[crossing.name]
        if _is_error_class(chosen):
            raise chosen()
        reply = chosen(*request.args) if callable(chosen) else chosen
        if isinstance(reply, Exception):
            raise reply
        return reply

    async def record_residue(self, report: Json) -> None:
        if self._own:
            await self._own.record_residue(report)


def _check(
    component: ir.Component,
    replies: Mapping[str, object],
    decisions: Mapping[str, bool],
    signals: Mapping[str, Sequence[Json]],
) -> None:
    """A misspelt name or a wrong type would otherwise let a test pass by accident."""
    crossings = {crossing.name: crossing for crossing in component.crossings}
    gates = {wait.gate for wait in component.reached(ir.Approval)}
    _check_names("call", replies, crossings)
    _check_names("gate", decisions, gates)
    _check_names("signal", signals, component.signals)
    for name, reply in replies.items():
        result = crossings[name].result
        if isinstance(reply, Exception) or _is_error_class(reply):
            continue
        if callable(reply):
            _check_parameters(crossings[name], reply)
        elif result != ir.UNIT:
            _check_type(f"the reply for `{name}`", result, reply)
    for name, payloads in signals.items():
        if not isinstance(payloads, list | tuple):
            help = f'write `signals={{"{name}": [payload]}}`'
            raise UsageError(f"the signal `{name}` needs a list of payloads", help)
        for payload in payloads:
            _check_type(f"a payload for `{name}`", component.signals[name], payload)


def _is_error_class(reply: object) -> TypeGuard[type[Exception]]:
    return isinstance(reply, type) and issubclass(reply, Exception)


def _check_parameters(crossing: ir.Crossing, reply: Callable[..., object]) -> None:
    names = [param.name for param in crossing.params]
    try:
        inspect.signature(reply).bind(*names)
    except ValueError:
        return  # Some builtins have no signature.
    except TypeError as error:
        raise UsageError(
            f"the reply for `{crossing.name}` cannot take its arguments: {error}",
            f"give a function of `({', '.join(names)})`",
        ) from None


def _check_names(kind: str, given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            listing = f"it has: {', '.join(sorted(known)) or 'none'}"
            help = did_you_mean(name, known) or listing
            raise UsageError(f"the saga has no {kind} named `{name}`", help)


def _check_type(what: str, type_: ir.Type, value: Json) -> None:
    try:
        wire.decode(type_, value)
    except wire.TypeMismatch as mismatch:
        help = f"give a {ir.type_name(type_)} in the wire format"
        raise UsageError(f"{what} does not fit its type: {mismatch}", help) from None
