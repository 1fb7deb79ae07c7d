"""Compares how a history records the same steps: their ids, and which are local."""

from collections.abc import Hashable, Iterator

from revl import flow, ir
from revl.diff.verdicts import Change, Verdict


def renumbered(old: ir.Component, new: ir.Component) -> Iterator[Change]:
    """The same calls in the same order can still get other ids, which replay checks."""

    def ids(component: ir.Component) -> Iterator[tuple[object, ir.Span]]:
        for facts, step in flow.of(component).all_steps():
            read = step.call.crossing.name if isinstance(step, ir.Read) else None
            yield (facts.label(step), type(step), read), step.span

    for (was, before), (now, after) in zip(ids(old), ids(new), strict=True):
        if was != now:
            message = "a read moved, so this call has another id in the history"
            yield Change(Verdict.BREAKS, message, before, after)
            return


def local_calls(
    component: ir.Component, dispatch: flow.Dispatch
) -> list[tuple[ir.Action, Hashable]]:
    """Each action, with all that its local group changes about its record."""
    return [
        (step, _membership(step, facts))
        for facts, step in flow.of(component, dispatch).all_steps()
        if isinstance(step, ir.Action)
    ]


def _membership(action: ir.Action, facts: flow.Flow) -> Hashable:
    if not (group := facts.group(action)):
        return None
    calls = (call for _, call in flow.calls_of(action))
    return (
        action is group.actions[0],
        group.opens_run and not facts.caller,
        group.loop is not None,
        *(call.crossing.timeout_ms > flow.MAX_LOCAL_TIMEOUT_MS for call in calls),
    )


def regrouped(
    old: ir.Component, new: ir.Component, dispatch: flow.Dispatch
) -> Change | None:
    pairs = zip(local_calls(old, dispatch), local_calls(new, dispatch), strict=True)
    for (was, before), (now, after) in pairs:
        if before != after:
            message = (
                f"with `dispatch={dispatch}`, `{now.forward.crossing.name}` is grouped "
                "differently, and a history records local calls in another way"
            )
            return Change(Verdict.BREAKS, message, was.span, now.span)
    return None


def find_moved_releases(old: ir.Component, new: ir.Component) -> Iterator[Change]:
    """A callee's inverses decide whether its `finally` calls are made on return."""
    if not flow.of(new).may_have_deferred_finally:
        return
    pairs = zip(_list_releases(old), _list_releases(new), strict=False)
    for (was, before), (now, after) in pairs:
        if before != after:
            name = now.component.full_name
            message = f"`{name}` makes other `finally` calls when it returns"
            yield Change(Verdict.BREAKS, message, was.span, now.span)
            return


def _list_releases(component: ir.Component) -> Iterator[tuple[ir.SubSaga, Hashable]]:
    for facts, step in flow.of(component).all_steps():
        if isinstance(step, ir.SubSaga):
            released = facts.callee(step).on_return
            yield step, tuple(each.path for each in released.named)
