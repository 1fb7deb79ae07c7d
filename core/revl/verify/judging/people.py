"""Whether a case would need a person, and whether a declaration could prevent that."""

from typing import Literal

from revl.verify.cases.failures import Failure
from revl.verify.running.events import Attempt
from revl.verify.running.subject import Trial
from revl.verify.running.world import FailingWorld

Need = Literal["avoidable", "unavoidable"]
"""`unavoidable`: a provider refused an owed call, garbled it or stayed down."""


def need_for_a_person(trial: Trial) -> Need | None:
    world, report = trial.world, trial.report
    if not (world.holds or (report and report["outstanding"])):
        return None
    calls = world.by_call.values()
    is_hopeless = any(_is_hopeless(world, attempts) for attempts in calls)
    return "unavoidable" if is_hopeless else "avoidable"


def _is_hopeless(world: FailingWorld, attempts: list[Attempt]) -> bool:
    last, site = attempts[-1], world.sites[attempts[-1].request.step]
    policy = world.sites.policy(last.request)
    if not policy.owed or last.failure in (None, Failure.DOWN_FOR):
        return False
    if last.ending in ("failed", "silent"):
        return policy.retry.repeatable
    # A pivot that is refused rolls the run back, and a lookup can replace its reply.
    is_pivot = policy.role == "do" and not site.flow.must_finish(site.node)
    return last.ending != "ok" and not is_pivot
