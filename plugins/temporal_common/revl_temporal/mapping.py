"""What Temporal can map, in either language."""

from collections.abc import Iterator

from revl import flow, ir
from revl.codegen.mapped import clashing_hosts
from revl.codegen.python.runtime.calls import LOCATE
from revl.plugin import Options, Policy, Refusal

from .options import HISTORY_LIMIT

RESERVED_PREFIX = "__temporal_"
MAX_PENDING_CALLS = 2_000
MAX_NAME_BYTES = 1_000
"""The server's limit on the name of a workflow, activity or signal."""
EVENTS_PER_CALL = 6
"""As in each runtime's `capacity`, which is copied out and cannot import this."""
FIXED_EVENTS = 3 + 4 * EVENTS_PER_CALL
"""The start of a run, and what the runtimes keep spare for its sink and its end."""


def refusals(program: ir.Program, options: Options) -> Iterator[Refusal]:
    yield from clashing_hosts(program)
    for component in program.components:
        facts = flow.of(component, Policy.of(options).dispatch)
        yield from _too_long(facts, options[HISTORY_LIMIT])
        yield from _unusable_names(component)
        for loop in component.reached(ir.For):
            if loop.limit and loop.limit > MAX_PENDING_CALLS:
                yield Refusal(
                    "limit",
                    loop.span,
                    f"Temporal lets a run have {MAX_PENDING_CALLS} activities pending",
                    f"use a `limit` of at most {MAX_PENDING_CALLS}",
                )


def _unusable_names(component: ir.Component) -> Iterator[Refusal]:
    named = [(component.full_name, component.span)]
    named += ((each.name, each.span) for each in component.crossings)
    named += ((each.name, each.span) for each in component.reached(ir.Signal))
    named += ((LOCATE + c.scope, c.span) for c in component.crossings if c.scope)
    for name, span in named:
        if name.startswith(RESERVED_PREFIX):
            why = f"Temporal keeps names that start with `{RESERVED_PREFIX}` for itself"
            yield Refusal(name, span, why, "choose another name")
        elif (size := len(name.encode())) > MAX_NAME_BYTES:
            why = f"this name has {size:,} bytes, and Temporal takes {MAX_NAME_BYTES:,}"
            yield Refusal(f"{name[:40]}...", span, why, "choose a shorter name")


def _too_long(facts: flow.Flow, limit: int) -> Iterator[Refusal]:
    """Steps that every run takes, and that leave it no room to roll back."""
    used, owed = FIXED_EVENTS, 0
    for owner, step in _unconditional(facts):
        if isinstance(step, ir.Action):
            used += 1 if owner.group(step) else EVENTS_PER_CALL
        if isinstance(step, ir.OnAbort) or (
            isinstance(step, ir.Action) and step.inverse
        ):
            owed += EVENTS_PER_CALL
        if used + owed > limit:
            yield Refusal(
                step.construct,
                step.span,
                f"with this step, a run of `{facts.component.name}` and its rollback "
                f"need more than the {limit} events that a history holds",
                "split the saga, or raise `history-limit` here and on the server",
            )
            return
        if flow.commits(step):
            owed = 0


def _unconditional(facts: flow.Flow) -> Iterator[tuple[flow.Flow, ir.Step]]:
    for step in facts.component.body:
        may_leave = isinstance(step, ir.Return) or ir.children(step).bodies
        if may_leave and any(isinstance(part, ir.Return) for part in ir.walk(step)):
            return
        yield facts, step
        if isinstance(step, ir.SubSaga) and not step.attempt:
            yield from _unconditional(facts.callee(step))
