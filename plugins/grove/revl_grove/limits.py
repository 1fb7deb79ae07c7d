"""Where Grove, as documented, keeps less than revl's contract."""

from collections.abc import Iterator

from revl.ir import Action, Component, Crossing, Literal, Program
from revl.plugin import Lack, Limit
from revl_grove.companion import COMPANION_FILE
from revl_grove.spelling import can_spell

_OF_EVERY_SAGA = {
    Lack.REPORTS: "Grove has no reports: a step in doubt, one that cannot be "
    "reversed and an inverse that fails all go unnamed",
    Lack.REJECTION: "Grove has one kind of failure: `Rejected` does not drop an "
    "armed inverse",
    Lack.TIMEOUTS: "Grove documents no timeouts: a call that never answers may hold "
    "the run for ever",
    Lack.CANCELLATION: "Grove documents no cancellation: only a failed step starts "
    "the rollback",
    Lack.TYPE_CHECKS: "Grove documents no way to declare a type: inputs and replies "
    "are passed on unchecked",
}


def limits(program: Program) -> Iterator[Limit]:
    for component in program.components:
        yield from _of_component(component)
    for crossing in program.crossings:
        yield from _of_crossing(crossing)


def _of_component(component: Component) -> Iterator[Limit]:
    for lack, message in _OF_EVERY_SAGA.items():
        yield Limit(lack, component.span, message)
    for field in component.config_fields:
        if field.default:
            yield Limit(
                Lack.DEFAULTS,
                field.span,
                f"Grove has no defaults: a caller must pass `{field.name}`, whose "
                f"default is in {COMPANION_FILE}",
            )
    for literal in component.reached(Literal):
        if not can_spell(literal):
            yield Limit(
                Lack.DEFAULTS,
                literal.span,
                "Grove documents no way to write this string: a caller must pass it "
                f"in the input, as listed under `constants` in {COMPANION_FILE}",
            )
    for action in component.reached(Action):
        if action.inverse and action.inverse.result:
            yield Limit(
                Lack.WRITE_AHEAD,
                action.span,
                f"`{action.inverse.call.crossing.name}` needs the result of "
                f"`{action.forward.crossing.name}`: if that commits and then fails, "
                "Grove neither reverses nor reports it",
            )


def _of_crossing(crossing: Crossing) -> Iterator[Limit]:
    if crossing.retry.repeatable:
        yield Limit(
            Lack.RETRIES,
            crossing.span,
            f"Grove documents no retries: `{crossing.name}` gets one attempt, "
            f"although {crossing.retry.because}",
        )
    if crossing.bodies:
        yield Limit(
            Lack.HOST_BODIES,
            crossing.span,
            f"Grove has no host bodies: a service must implement `{crossing.name}`, "
            f"whose bodies are in {COMPANION_FILE}",
        )
