"""Which scenarios a sweep runs: each failure at each call and wait that a run reaches.

A failure can lead a run somewhere new, such as into its drain or to a fallback. So the
plan grows in waves, until no run reaches a place that has not been swept.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from revl import flow, ir
from revl.verify.cases.failures import (
    HOST_PROBES,
    Failure,
    Injection,
    Scenario,
    suffix_of,
)
from revl.verify.cases.sites import Site, Sites, in_order, label_of
from revl.verify.running.injecting import bad_reply_for
from revl.verify.running.subject import Trial

# Every engine can suffer the first three, and the last ones take longest.
BEST_LEADS = (
    Failure.COMMITS_THEN_FAILS,
    Failure.FAILS,
    Failure.REJECTED,
    Failure.CANCELLED,
)


class _Place(NamedTuple):
    label: str
    suffix: str
    is_inverse: bool = False

    @property
    def order(self) -> tuple[bool, list[int], str]:
        """Forwards in the order that they run, and then inverses in theirs."""
        sign = -1 if self.is_inverse else 1
        return self.is_inverse, [sign * n for n in in_order(self.label)], self.suffix


class _Lead(NamedTuple):
    """A scenario that reaches a place."""

    merit: tuple[int, ...]
    scenario: Scenario
    steps: list[str]


class Plan:
    def __init__(self, sites: Sites, *, probes_hosts: bool) -> None:
        self._sites, self._probes_hosts = sites, probes_hosts
        self._swept: set[_Place] = set()
        self._leads: dict[_Place, _Lead] = {}

    def learn(self, trial: Trial) -> None:
        """Note the new places that a run has reached."""
        world = trial.world
        failures = [injection.failure for injection in world.scenario]
        if any(failure in HOST_PROBES for failure in failures):
            return
        reached: dict[_Place, set[str]] = defaultdict(set)
        for attempt in world.attempts:
            step, direction = attempt.request.step, attempt.request.direction
            place = _Place(label_of(step), suffix_of(direction), attempt.is_inverse)
            reached[place].add(step)
        for wait, _ in world.waits:
            reached[_Place(label_of(wait.step), "")].add(wait.step)

        rank = max(
            (
                BEST_LEADS.index(f) if f in BEST_LEADS else len(Failure)
                for f in failures
            ),
            default=0,
        )
        # The longest drain has most to lose when one of its inverses goes wrong.
        depth = sum(len(steps) for place, steps in reached.items() if place.is_inverse)
        for place in reached.keys() - self._swept:
            merit = (-len(failures), -rank, depth if place.is_inverse else 0)
            if place not in self._leads or merit > self._leads[place].merit:
                self._leads[place] = _Lead(
                    merit, world.scenario, _sample(reached[place])
                )

    def next_wave(self) -> list[Scenario]:
        leads, self._leads = self._leads, {}
        self._swept |= leads.keys()
        return [
            (*leads[place].scenario, injection)
            for place in sorted(leads, key=lambda place: place.order)
            for step in leads[place].steps
            for injection in self._injections(step, place.suffix)
        ]

    def unreached(self) -> list[Site]:
        reached = {place.label for place in self._swept if not place.suffix}
        return [s for label, s in self._sites.by_label.items() if label not in reached]

    def _injections(self, step: str, suffix: str) -> Iterator[Injection]:
        site = self._sites[step]
        name, node, outage_ms = site.name, site.node, 0
        if call := site.calls.get(suffix):
            policy = site.flow.policy(call)
            name, failures = call.crossing.name, self._of_call(call.crossing, policy)
            # The shortest outage that outlasts the first round.
            outage_ms = sum(
                map(policy.retry.pause_ms, range(1, 6)[: policy.retry.first])
            )
        elif isinstance(node, ir.Approval):
            failures = [Failure.DENIED, *[Failure.EXPIRES] * bool(node.duration)]
        else:
            failures = [Failure.EXPIRES] * isinstance(node, ir.Signal)
        failures.append(Failure.CANCELLED)
        if self._sites.component.deadline:
            failures.append(Failure.DEADLINE)
        for failure in failures:
            is_outage = failure is Failure.DOWN_FOR
            yield Injection(name, failure, step, suffix, outage_ms * is_outage)

    def _of_call(self, crossing: ir.Crossing, policy: flow.CallPolicy) -> list[Failure]:
        evidence, step = crossing.evidence, policy.step
        is_forward, repeats = policy.role == "do", policy.retry.attempts != 1
        has_lookup = is_forward and isinstance(step, ir.Action) and bool(step.lookup)
        probes = self._probes_hosts and is_forward
        applies = {
            Failure.REJECTED: repeats or policy.role in ("do", "read"),
            Failure.FAILS: True,
            Failure.COMMITS_THEN_FAILS: is_forward,
            Failure.FAILS_ONCE: is_forward or repeats,
            Failure.REJECTED_ON_RETRY: is_forward and repeats and not evidence.fenced,
            Failure.DOWN_FOR: policy.owed or evidence.declares_policy,
            Failure.TIMES_OUT: True,
            Failure.LANDS_LATE: is_forward,
            Failure.LATE_DUPLICATE: is_forward and repeats,
            Failure.BAD_REPLY: bad_reply_for(crossing) is not None,
            Failure.LOST_REJECTION: probes and evidence.fenced and repeats,
            # To its provider, another run's call with the same key is the same call.
            Failure.FAILS_IN_SECOND_RUN: probes and has_lookup and not evidence.key,
        }
        return [failure for failure, does in applies.items() if does]


def _sample(steps: set[str]) -> list[str]:
    """Of a step in a loop, its first, middle and last run."""
    ordered = sorted(steps, key=in_order)
    return list(dict.fromkeys((ordered[0], ordered[len(ordered) // 2], ordered[-1])))
