"""What a sweep found."""

from typing import Literal

import attrs

from revl.targets.hooks import Lack, Limit
from revl.verify.cases.failures import Scenario
from revl.verify.cases.sites import Site
from revl.verify.judging.people import Need
from revl.verify.judging.promise import Leftover
from revl.verify.running.subject import Subject


@attrs.frozen(kw_only=True)
class Case:
    scenario: Scenario
    status: str | None = None
    """How the run ended. None if a limit of the target kept it from being run."""
    cause: str | None = None
    left: tuple[Leftover, ...] = ()
    breaches: tuple[str, ...] = ()
    """Of the promise, by the engine or by the user's hosts."""
    differences: tuple[str, ...] = ()
    """From the interpreter."""
    limits: tuple[Lack, ...] = ()
    """Those of the target's that made a difference."""
    needs_person: Need | None = None
    was_repeated: bool = False
    """It differed while other cases were running, and was run again alone."""

    @property
    def problems(self) -> tuple[str, ...]:
        return (*self.breaches, *self.differences)

    @property
    def verdict(self) -> Literal["ok", "limit", "failed"]:
        return "failed" if self.problems else "limit" if self.limits else "ok"


@attrs.frozen(kw_only=True)
class Sweep:
    """Of one component."""

    subject: Subject
    target: str | None
    cases: tuple[Case, ...]
    unreached: tuple[Site, ...]
    limits: tuple[Limit, ...]

    @property
    def failures(self) -> list[Case]:
        return [case for case in self.cases if case.problems]

    @property
    def needing_a_person(self) -> list[Case]:
        """The cases in which keys or evidence could spare a person."""
        return [case for case in self.cases if case.needs_person == "avoidable"]

    @property
    def ok(self) -> bool:
        return not self.failures
