"""What a sweep asks of the user's own hosts, after each case."""

from collections.abc import Iterator

import attrs

from revl.engine import Rejected, Request, Silence
from revl.ir import Json
from revl.model import wire
from revl.verify.cases.failures import HOST_PROBES
from revl.verify.hosts.loading import describe
from revl.verify.hosts.python import PythonHosts, invoke
from revl.verify.judging.effects import effects
from revl.verify.judging.evidence import false_evidence
from revl.verify.running.subject import CHECK_HOOK, RESET_HOOK, Subject, Trial


@attrs.frozen(kw_only=True)
class Ending:
    """What `check_world` is given. Values are in the wire format."""

    status: str
    """`completed`, `aborted` or `cancelled`."""
    input: Json
    result: Json
    report: Json
    standing: tuple[Request, ...]
    """The forwards that reached their host, and whose inverse did not.

    The call of an `on abort` counts as a forward.
    The world should show each of these once, and no trace of any other forward.
    """

    def stands(self, call: str) -> int:
        """How many steps that call `call` are standing."""
        return sum(request.call == call for request in self.standing)


async def host_problems(subject: Subject, trial: Trial) -> list[str]:
    hosts = trial.world.hosts
    if not isinstance(hosts, PythonHosts):
        return []
    problems = list(dict.fromkeys(false_evidence(trial.world)))
    if _is_probe(trial):
        return problems
    problems += dict.fromkeys(_own_errors(trial))
    if subject.has_hook(CHECK_HOOK):
        name = subject.spelled(CHECK_HOOK)
        ending = Ending(
            status=trial.outcome.status,
            input=subject.config,
            result=trial.outcome.result,
            report=trial.report,
            standing=tuple(_standing(trial)),
        )
        try:
            if await invoke(getattr(hosts.holder, CHECK_HOOK), ending) is False:
                problems.append(f"`{name}` returned False")
        except Exception as error:  # noqa: BLE001
            problems.append(f"`{name}` failed: {describe(error)}")
    return problems


def _standing(trial: Trial) -> Iterator[Request]:
    for effect in effects(trial.world):
        if effect.times and not effect.was_reversed:
            yield effect.request
    on_aborts = (a for a in trial.world.attempts if a.request.direction == "abort")
    yield from {a.request.step: a.request for a in on_aborts if a.landed}.values()


def _is_probe(trial: Trial) -> bool:
    return any(injection.failure in HOST_PROBES for injection in trial.world.scenario)


def missed_failure(trial: Trial) -> Iterator[str]:
    """Hosts that remember earlier cases can end a run before it has shown anything."""
    world = trial.world
    for injection in () if _is_probe(trial) else world.scenario[-1:]:
        # How far a parallel branch gets before the run stops is a race.
        if injection not in world.struck and not world.sites.lanes(
            injection.step or ""
        ):
            yield (
                f"the run never reached `{injection}`, as an earlier one did; "
                f"start each case from the same state, with `{RESET_HOOK}`"
            )


def _own_errors(trial: Trial) -> Iterator[str]:
    """Failures that the sweep did not inject. A late call may be refused in any way."""
    applied = {effect.step for effect in effects(trial.world) if effect.times}
    for attempt in trial.world.attempts:
        request, error = attempt.request, attempt.error
        is_inverse = request.direction == "undo"
        if not error or attempt.is_late:
            continue
        if isinstance(error, wire.TypeMismatch):
            yield f"the reply of `{request.call}` does not fit its type: {error}"
        elif isinstance(error, Silence):
            yield f"`{request.call}` did not answer in time"
        elif attempt.is_inverse or not isinstance(error, Rejected):
            cause = error.__cause__ if isinstance(error, Rejected) else None
            text = f"`{request.call}` raised {describe(cause or error)}"
            if is_inverse and request.step not in applied:
                text += "; an inverse must be harmless when its forward never landed"
            yield text
