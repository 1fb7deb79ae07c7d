"""Allowing for the limits that a target has declared, and for nothing more."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import cast

from revl import ir
from revl.engine import Hold, HoldingRun, Rejected, Request, Run, Wait
from revl.ir import Json
from revl.targets.hooks import Lack, Limit
from revl.verify.cases.failures import Failure, Scenario
from revl.verify.running.world import FailingWorld

NEEDS = {
    Failure.TIMES_OUT: Lack.TIMEOUTS,
    Failure.CANCELLED: Lack.CANCELLATION,
    Failure.LATE_DUPLICATE: Lack.CANCELLATION,
    Failure.BAD_REPLY: Lack.TYPE_CHECKS,
}
"""A failure is skipped on an engine that lacks the feature it tests."""

ATTEMPTS_WITHOUT_HOLDING = 5


class DeclaredLimits:
    def __init__(self, limits: Iterable[Limit] = ()) -> None:
        self.limits = tuple(limits)
        self._spans: dict[Lack, set[ir.Span]] = {}
        for limit in self.limits:
            self._spans.setdefault(limit.lack, set()).add(limit.span)

    def lacks(self, lack: Lack, at: ir.Span | None = None) -> bool:
        return lack in self._spans and (at is None or at in self._spans[lack])

    def obstacle(self, scenario: Scenario) -> Lack | None:
        needs = (NEEDS.get(injection.failure) for injection in scenario)
        return next((lack for lack in needs if lack and self.lacks(lack)), None)


class LimitedWorld:
    """Makes the interpreter act as an engine with these limits would."""

    def __init__(
        self, world: FailingWorld, declared: DeclaredLimits, *, engine_holds: bool
    ) -> None:
        """An engine that cannot hold retries only keyed calls, and only at once."""
        self._engine_holds = engine_holds
        self._made: Counter[tuple[str, str]] = Counter()
        self.touched: set[Lack] = set()
        """The limits that have made a difference."""
        self._world, self._lacks = world, declared.lacks
        self._completed: set[str] = set()

    async def answer(self, request: Request, run: Run) -> Json:
        node = self._world.sites.node(request.step)
        self._made[request.step, request.direction] += 1
        if self._made[request.step, request.direction] > self._most_attempts(request):
            await cast(HoldingRun, run).end_retries(request.step)
            raise self._withheld(Lack.RETRIES)
        arms_late = self._lacks(Lack.WRITE_AHEAD, node.span)
        is_inverse = request.direction == "undo"
        if arms_late and is_inverse and request.step not in self._completed:
            raise self._withheld(Lack.WRITE_AHEAD)
        try:
            reply = await self._world.answer(request, run)
        except Exception as error:
            if isinstance(error, Rejected):
                if self._lacks(Lack.REJECTION):
                    raise self._withheld(Lack.REJECTION) from None
            elif arms_late and not is_inverse:
                self.touched.add(Lack.WRITE_AHEAD)
            raise
        self._completed.add(request.step)
        return reply

    async def attend(self, wait: Wait, run: Run) -> None:
        await self._world.attend(wait, run)

    async def operate(self, hold: Hold, run: HoldingRun) -> None:
        await self._world.operate(hold, run)

    async def record_residue(self, report: Json) -> None:
        await self._world.record_residue(report)

    def _most_attempts(self, request: Request) -> float:
        crossing = self._world.sites.crossing(request)
        assert crossing
        if self._engine_holds and not self._lacks(Lack.RETRIES):
            return math.inf
        is_retried = crossing.evidence.keyed and not self._lacks(Lack.RETRIES)
        return ATTEMPTS_WITHOUT_HOLDING if is_retried else 1 + crossing.reasks

    def _withheld(self, lack: Lack) -> Exception:
        self.touched.add(lack)
        return RuntimeError(f"the engine has no {lack}")
