"""A whole program's explanation, in each of its formats."""

from collections.abc import Mapping
from typing import NamedTuple

from revl import ir
from revl.diagnostics import Diagnostic, RevlError
from revl.explain import as_json, as_text, diagrams
from revl.explain.graph import draw
from revl.explain.steps import ExplainedSaga, explain_saga
from revl.flow import POLICY_OPTIONS, Policy
from revl.options import Options
from revl.targets.gate import unmapped
from revl.targets.hooks import Limit
from revl.targets.target import Target


class TargetNotes(NamedTuple):
    """Where one target does less than the explanation says."""

    name: str
    refusals: tuple[Diagnostic, ...]
    limits: tuple[Limit, ...]

    def as_text(self) -> str:
        return as_text.target(*self)


class Explanation(NamedTuple):
    sagas: tuple[ExplainedSaga, ...]
    policy: Policy
    target: TargetNotes | None

    def as_text(self) -> str:
        parts = [as_text.saga(saga) for saga in self.sagas]
        parts.append(as_text.legend(self.policy))
        if self.target:
            parts.append(self.target.as_text())
        return "\n\n".join(parts)

    def as_json(self) -> ir.Json:
        return {
            "components": [as_json.saga(saga) for saga in self.sagas],
            "target": as_json.target(*self.target) if self.target else None,
        }

    def as_mermaid(self) -> str:
        return diagrams.mermaid(draw(self.sagas))

    def as_dot(self) -> str:
        return diagrams.dot(draw(self.sagas))


def explain(
    program: ir.Program, target: Target | None = None, options: Mapping[str, str] = {}
) -> Explanation:
    """Raises `RevlError` for what no target can map, and for a wrong option."""
    settings = target.options(options) if target else Options(POLICY_OPTIONS, options)
    if refusals := unmapped(program):
        raise RevlError(*refusals)
    notes = None
    if target:
        refusals = target.refusals(program, settings)
        # A target is asked for its limits only about a program that it takes.
        limits = () if refusals else target.limits(program, settings)
        notes = TargetNotes(target.name, refusals, limits)
    policy = Policy.of(settings)
    sagas = (explain_saga(each, policy.dispatch) for each in program.components)
    return Explanation(tuple(sagas), policy, notes)
