"""An explanation for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence

from revl import flow, ir
from revl.diagnostics import Diagnostic, printable
from revl.durations import format_duration
from revl.explain.steps import ExplainedSaga, ExplainedStep
from revl.explain.titles import duration
from revl.flow import Abort, Listing, Mention, Policy, Trigger
from revl.targets.hooks import Limit

_TRIGGERS = {
    Trigger.FAILS: "if it fails",
    Trigger.REJECTED: "if rejected",
    Trigger.FAULTS: "if it faults",
    Trigger.REACHED: "if reached",
    Trigger.DENIED: "if not approved",
    Trigger.CANCELLED: "if cancelled",
}
_OF_A_PIVOT_WITH_EVIDENCE = {
    Trigger.FAILS: "if unknown",
    Trigger.REJECTED: "if not applied",
}
_LABEL_WIDTH = max(map(len, _TRIGGERS.values())) + 2

_TIMES = {"once": [], "if-it-ran": ["if it ran"], "per-iteration": ["per iteration"]}
_DOUBTS = {
    "always": "in doubt",
    "if-a-worker-vanishes": "in doubt if its worker vanished",
}
_OUTCOMES = {
    "in-doubt": "in doubt",
    "irreversible": "not reversed",
    "holds": "the run holds",
    "unfinished": "unfinished",
}

_REMARKS: dict[str, tuple[str, str]] = {
    ir.Construct.ATTEMPT: ("if rejected", "binds `Err`, and the run goes on"),
    ir.Construct.BEST_EFFORT: ("if it fails", "the run goes on"),
    ir.Construct.WITNESSED: ("on `Err`", "registers nothing, and the run goes on"),
    ir.Construct.ATTEMPT_RUN: (
        "if it aborts",
        "it alone is rolled back, and gives `Err` if nothing is outstanding",
    ),
    ir.Construct.PIVOT: ("if it succeeds", "commits"),
    ir.Construct.COMMIT: ("from here", "earlier steps stay, and cancel has no effect"),
}


def saga(explained: ExplainedSaga) -> str:
    component = explained.component
    header = f"{component.full_name}  ({component.span.at})"
    if component.id:
        header += f", id {printable(' '.join(component.id.span.text.split()))}"
    if component.deadline:
        header += f", deadline {duration(component.deadline)}"
    lines = [header, "", *_steps(explained.steps, "  ")]
    if explained.on_success.named:
        lines.append(f"  on success, calls {_listing(explained.on_success)}")
    return "\n".join(map(printable, lines))


def legend(policy: Policy) -> str:
    lines = [
        "Lists go newest first. An inverse that fails is reported; the rest still run.",
        "A step rejected at its first attempt is itself neither reversed nor in doubt.",
        "An owed call is one that the run cannot end well without.",
        "If its host rejects it, a person is needed too.",
    ]
    if policy.dispatch == "local":
        lines.append("Inside a local group, only a fenced call's rejection is trusted.")
    if policy.budget_ms:
        budget = format_duration(policy.budget_ms)
        lines.append(
            f"{budget} into a drain, `compensate` calls are reported, not made."
        )
    if not policy.hold:
        lines.append(
            "With `residue=report`, a run that would hold ends when its retries do."
        )
    return "\n".join(lines)


def target(name: str, refusals: Sequence[Diagnostic], limits: Sequence[Limit]) -> str:
    if refusals:
        return "\n\n".join([f"{name} refuses this:", *(r.render() for r in refusals)])
    if not limits:
        return f"{name} does all of this."
    lines = [f"  {limit.span.at}: {limit.message}" for limit in limits]
    return "\n".join([f"{name} does less than this:", *map(printable, lines)])


def _steps(steps: Sequence[ExplainedStep], indent: str) -> Iterator[str]:
    for step in steps:
        number = f"{step.label}. " if step.label else ""
        yield f"{indent}{number}{step.title}  ({step.at})"
        for label, text in step_facts(step):
            yield f"{indent}     {label:<{_LABEL_WIDTH}}{text}"
        arms = [arm for arm in step.arms if arm.steps]
        for arm in arms:
            if arm.label in ("then", "each", "callee") and not isinstance(
                step.node, ir.Switch
            ):
                yield from _steps(arm.steps, indent + "  ")
            else:
                outdented = isinstance(step.node, ir.If)
                margin = indent if outdented else indent + "  "
                yield f"{margin}{arm.label}"
                yield from _steps(arm.steps, margin + "  ")


def step_facts(step: ExplainedStep) -> Iterator[tuple[str, str]]:
    """What there is to say of a step, as labels and texts. An empty label continues."""
    node = step.node
    if step.call:
        yield "tried", _tries(step.call, step)
    if isinstance(node, ir.Action):
        yield from _action(node, step)
    if remark := _REMARKS.get(node.construct):
        yield remark
    if isinstance(node, ir.SubSaga):
        callee = step.facts.callee(node)
        if (released := callee.on_return).named:
            yield "on return", f"calls {_listing(released)}"
        finals = callee.on_success
        deferred = tuple(each for each in finals.named if each not in released.named)
        if deferred:
            names = _listing(finals._replace(named=deferred))
            yield "defers", f"{names}, while a newer inverse can still run"
    is_pivot = node.construct == ir.Construct.PIVOT
    labels = _TRIGGERS
    if is_pivot and isinstance(node, ir.Action) and flow.doubt(node) != "always":
        labels = labels | _OF_A_PIVOT_WITH_EVIDENCE
    endings = {abort[1:] for abort in step.aborts if abort.trigger is Trigger.FAILS}
    for abort in step.aborts:
        # The legend covers a rejection, but a pivot's differs too much from a failure.
        if abort.trigger is Trigger.REJECTED and not is_pivot:
            continue
        if abort.trigger is Trigger.FAULTS and abort[1:] in endings:
            continue
        first = "holds; if dismissed, " * abort.holds_first
        yield labels[abort.trigger], f"{first}runs {_listing(abort.reverses)}"
        yield from (("", line) for line in _left_behind(step, abort))
    for number, need in enumerate(step.needs):
        label = "" if number else "needs a person"
        yield label, f"if {need.when} ({_OUTCOMES[need.reason]})"
        if need.prevent:
            yield "", f"  to prevent it, {need.prevent}"


def _action(action: ir.Action, step: ExplainedStep) -> Iterator[tuple[str, str]]:
    crossing = action.forward.crossing
    if inverse := action.inverse:
        needs = ", which needs the result" if inverse.result else ""
        yield inverse.kind, inverse.call.crossing.name + needs
        yield "", f"tried {_tries(inverse.call, step)}"
    else:
        yield "inverse", "none needed" if action.no_inverse else "none"
    if (settles := crossing.evidence.settles_ms) is not None:
        yield (
            "settles",
            f"after a failure, waits {format_duration(settles)} for a late request",
        )
    if action.lookup:
        yield "lookup", f"{action.lookup.call.crossing.name}; if found, the run goes on"
        yield "", f"tried {_tries(action.lookup.call, step)}"
    if crossing.scope:
        yield "machine", f"the one that took the run's first call in `{crossing.scope}`"

    if group := step.group:
        is_queued = group.is_queued(action, in_callee=step.facts.caller is not None)
        first = ", whose first call uses the queue" * is_queued
        yield "local dispatch", f"yes, in group {group.number}{first}"
    elif number := step.local_group:
        yield "local dispatch", f"with `--option dispatch=local`, in group {number}"
    else:
        yield "local dispatch", f"no, because {step.not_local_because}"


def _tries(call: ir.Call, step: ExplainedStep) -> str:
    crossing, retry = call.crossing, step.facts.policy(call).retry
    window = retry.window_ms and format_duration(retry.window_ms)
    if retry.attempts == 1:
        times = "once"
    elif retry.attempts:
        times = f"up to {retry.attempts} times" + (
            f" within {window}" if window else ""
        )
    else:
        times = f"for {window}" if window else "without end"
    if retry.every_ms:
        times += f", {format_duration(retry.every_ms)} apart"
    limit = format_duration(crossing.timeout_ms)
    text = f"{times} (timeout {limit}), because {retry.because} ({crossing.span.at})"
    if crossing.reasks:
        text += f"; up to {crossing.reasks} bad replies are re-asked"
    return text


def _left_behind(step: ExplainedStep, abort: Abort) -> Iterator[str]:
    if step.call and abort.in_doubt != "never":
        yield f"leaves {step.call.crossing.name} {_DOUBTS[abort.in_doubt]}"
    if abort.unfinished:
        yield "reports the run as unfinished"
    for listing, state in (
        (abort.held, "holds back"),
        (abort.irreversible, "cannot reverse"),
        (abort.committed, "has committed"),
    ):
        if listing.named:
            yield f"{state} {_listing(listing)}"


def _listing(listing: Listing) -> str:
    steps_by_call = Counter(
        call for call, _ in {(m.call, m.step) for m in listing.named}
    )
    entries = [_mention(m, numbered=steps_by_call[m.call] > 1) for m in listing.named]
    if listing.more_among:
        first, last = listing.more_among
        steps = f"step {first}" if first == last else f"steps {first} to {last}"
        entries.append(f"and {listing.more} more from {steps}")
    return ", ".join(entries) or "no inverse"


def _mention(mention: Mention, *, numbered: bool) -> str:
    notes = [f"step {mention.step}"] * numbered + _TIMES[mention.times]
    notes += ["in parallel"] * mention.in_parallel
    return f"{mention.call} ({', '.join(notes)})" if notes else mention.call
