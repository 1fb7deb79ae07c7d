"""Compares the methods and externs that a component calls, with their policies."""

from collections.abc import Hashable, Iterator

from revl import flow, ir
from revl.diff.fit import fits
from revl.diff.paths import IF_FAILED
from revl.diff.terms import Terms
from revl.diff.verdicts import Change, Verdict
from revl.durations import format_duration

_Policies = dict[bool, ir.Retry]
"""Those that a crossing's calls have, by whether they are owed."""


def compare_crossings(
    old: ir.Component, new: ir.Component, terms: Terms
) -> Iterator[Change]:
    before, after = _called(old), _called(new)
    for name, (was, old_policies) in before.items():
        if name not in after:
            continue
        now, new_policies = after[name]
        found = (
            *_replies(was, now, terms),
            *_policies(old_policies, new_policies, f"`{name}`"),
            *_evidence(was, now),
        )
        yield from (Change(*each, was.span, now.span) for each in found)
        yield from _bodies(was, now)


def _called(component: ir.Component) -> dict[str, tuple[ir.Crossing, _Policies]]:
    found: dict[str, tuple[ir.Crossing, _Policies]] = {}
    for facts, step in flow.of(component).all_steps():
        for _, call in flow.calls_of(step):
            _, policies = found.setdefault(call.crossing.name, (call.crossing, {}))
            policy = facts.policy(call)
            policies[policy.owed] = policy.retry
    return found


def _replies(
    old: ir.Crossing, new: ir.Crossing, terms: Terms
) -> Iterator[tuple[Verdict, str]]:
    name = f"`{new.name}`"
    shapes = terms.shape(old.result), terms.shape(new.result)
    still_fit = old.result != ir.UNIT and fits(*shapes, strict=False)
    if new.result != ir.UNIT and not still_fit:
        yield Verdict.BREAKS, f"recorded replies of {name} may no longer fit"
    elif shapes[0].number != shapes[1].number:
        # A reply that was discarded may now be taken, and its re-ask never made.
        verdict = Verdict.BREAKS if old.reasks else Verdict.SILENT
        yield verdict, f"recorded replies of {name} are read as another type"
    if old.reasks != new.reasks:
        counts = f"{new.reasks} times, not {old.reasks}"
        yield Verdict.BREAKS, f"after a bad reply, {name} is re-asked {counts}"


def _policies(
    old: _Policies, new: _Policies, name: str
) -> Iterator[tuple[Verdict, str]]:
    for owed in sorted(old.keys() & new.keys()):
        before, after = old[owed], new[owed]
        if before._replace(because=after.because) != after:
            change = f"from {_policy(before)} to {_policy(after)}"
            message = f"the policy of {name} goes {change}, because {after.because}"
            yield Verdict.SILENT, message + IF_FAILED
            return


def _policy(retry: ir.Retry) -> str:
    bounds = []
    if retry.attempts:
        bounds.append(f"{retry.attempts} attempt{'s' * (retry.attempts > 1)}")
    if retry.window_ms:
        bounds.append(f"a window of {format_duration(retry.window_ms)}")
    text = " in ".join(bounds) or "attempts without end"
    return (
        f"{text}, {format_duration(retry.every_ms)} apart" if retry.every_ms else text
    )


def _evidence(old: ir.Crossing, new: ir.Crossing) -> Iterator[tuple[Verdict, str]]:
    name, before, after = f"`{new.name}`", old.evidence, new.evidence
    if old.scope != new.scope:
        why = "a history records the search for each scope's machine"
        yield Verdict.BREAKS, f"the scope of {name} changed, and {why}"
    keys = [(each.key_index, each.evidence.step_key) for each in (old, new)]
    if keys[0] != keys[1] and before.keyed == after.keyed:
        yield Verdict.SILENT, f"{name} is keyed on something else"
    elif keys[0] != keys[1] and before.repeatable == after.repeatable:
        yield Verdict.SILENT, f"{name} {'gained' if after.keyed else 'lost'} its key"
    if before.fenced != after.fenced:
        state = "now" if after.fenced else "no longer"
        yield Verdict.SILENT, f"{name} is {state} fenced" + IF_FAILED
    if before.settles_ms != after.settles_ms:
        times = from_to(before.settles_ms, after.settles_ms)
        yield Verdict.SILENT, f"the `settles` of {name} goes {times}" + IF_FAILED
    if old.timeout_ms != new.timeout_ms:
        times = from_to(old.timeout_ms, new.timeout_ms)
        yield Verdict.SILENT, f"the timeout of {name} goes {times}"


def _bodies(old: ir.Crossing, new: ir.Crossing) -> Iterator[Change]:
    for backend in sorted({body.backend for body in old.bodies + new.bodies}):
        if _implementation(old, backend) != _implementation(new, backend):
            message = f"the `@{backend}` body of `{new.name}`, or what it sees, changed"
            before, after = ((c.body(backend) or c).span for c in (old, new))
            yield Change(Verdict.SILENT, message, before, after)


def _implementation(crossing: ir.Crossing, backend: str) -> Hashable:
    """Host code is opaque, so even the names that it can see are part of it."""
    body = crossing.body(backend)
    names = tuple(param.name for param in crossing.params)
    config = repr(sorted(crossing.body_config))
    return body and (body.code, names, config, crossing.is_async)


def from_to(*milliseconds: int | None) -> str:
    before, after = (
        "none" if ms is None else format_duration(ms) for ms in milliseconds
    )
    return f"from {before} to {after}"
