"""Judges each component of a program against its earlier self."""

from collections.abc import Collection, Mapping
from hashlib import sha256

from revl import ir
from revl.diagnostics import RevlError, require_components
from revl.diff import declarations
from revl.diff.crossings import compare_crossings
from revl.diff.deploy_order import NEW_COMPONENT, find_deploy_orders
from revl.diff.events import compare_events
from revl.diff.numbering import find_moved_releases, regrouped, renumbered
from revl.diff.terms import Terms
from revl.diff.trace import trace, trace_functions, trace_id
from revl.diff.verdicts import Change, Diff, Judgement, Verdict
from revl.flow import DISPATCH, Dispatch, Policy
from revl.options import Options
from revl.targets.gate import unmapped


def diff(
    old: ir.Program,
    new: ir.Program,
    options: Mapping[str, str] = {},
    components: Collection[str] = (),
) -> Diff:
    """Say what deploying `new` does to the runs that were started on `old`.

    `options` may give the `dispatch` that both are emitted with. Otherwise an edit
    must be safe under each value. `components` selects some by name, from either side.
    Raises `RevlError` for what no target can map.
    """
    dispatch = Policy.of(Options([DISPATCH], options)).dispatch if options else None
    everything = old.components + new.components
    if components:
        help = "neither file has one of that name"
        require_components(components, old.names + new.names, help)
        old, new = old.only(components), new.only(components)
    if refusals := unmapped(old) + unmapped(new):
        raise RevlError(*refusals)
    by_version = sorted(everything, key=lambda component: component.version)
    newest = {component.name: component.version for component in by_version}
    comparison = _Comparison(old, new, dispatch, newest)
    before = {component.full_name for component in old.components}
    added = (c.full_name for c in new.components if c.full_name not in before)
    return Diff(
        (
            *(_add_fingerprint(comparison.judge(c), old, new) for c in old.components),
            *(
                Judgement(name, is_new=True, deploy_orders=(NEW_COMPONENT,))
                for name in added
            ),
        )
    )


def _add_fingerprint(judgement: Judgement, *programs: ir.Program) -> Judgement:
    if not judgement.changes:
        return judgement
    selected = (program.only([judgement.component]) for program in programs)
    dumps = [ir.dump(each, spans=False) | {"source": None} for each in selected]
    return judgement._replace(fingerprint=sha256(repr(dumps).encode()).hexdigest())


class _Comparison:
    def __init__(
        self,
        old: ir.Program,
        new: ir.Program,
        dispatch: Dispatch | None,
        newest_versions: Mapping[str, int],
    ) -> None:
        self._terms = terms = Terms()
        self._functions = trace_functions(old, terms) | trace_functions(new, terms)
        self._successors = {each.full_name: each for each in new.components}
        self._newest_versions = newest_versions
        self._dispatch = dispatch

    def judge(self, old: ir.Component) -> Judgement:
        name = old.full_name
        new = self._successors.get(name)
        if new is None:
            message = "the component is gone, so no worker would continue its runs"
            remedy = f"keep `{name}` until its last run has ended"
            change = Change(Verdict.BREAKS, message, old.span, None, remedy)
            return Judgement(name, (change,))
        version = 1 + self._newest_versions[new.name]
        remedy = (
            f"leave `{name}` and all that it uses as they were, "
            f"and make the edit in a copy, `component {new.name} v{version}`"
        )
        changes, has_same_steps = self._changes(old, new)
        orders = tuple(find_deploy_orders(old, new, self._terms))
        if not has_same_steps:
            return Judgement(name, tuple(changes), remedy, deploy_orders=orders)
        changes += renumbered(old, new)
        changes += find_moved_releases(old, new)
        note = None
        if moved := regrouped(old, new, self._dispatch or "auto"):
            changes.append(moved)
        elif not self._dispatch and (moved := regrouped(old, new, "local")):
            if changes:
                note = f"{moved.message}, which breaks replay"
            else:
                hint = (
                    "if you do not emit with that option, pass `--option dispatch=auto`"
                )
                changes.append(moved._replace(remedy=hint))
        return Judgement(name, tuple(changes), remedy, note=note, deploy_orders=orders)

    def _changes(
        self, old: ir.Component, new: ir.Component
    ) -> tuple[list[Change], bool]:
        """Those under any dispatch, and whether the two have the same steps."""
        terms, functions = self._terms, self._functions
        before = trace(old, terms, functions)
        after = trace(new, terms, functions, declarations.redefaulted(old, new))
        changes = [
            *declarations.compare_config(old, new, terms),
            *declarations.compare_deadline(old, new),
            *compare_crossings(old, new, terms),
            *compare_events(before, after, terms),
        ]
        if changes:
            changes[:0] = declarations.find_reinterpreted_patterns(old, new)
        if new.id and not old.id:
            message = (
                "it now has an `id`, so a run under another id fails if it is delayed "
                "or queued, and has not begun"
            )
            remedy = "let those runs begin first. Runs that have begun are not affected"
            changes.append(
                Change(Verdict.SILENT, message, old.span, new.id.span, remedy)
            )
        elif old.id and new.id:
            ids = {trace_id(each, terms, functions).number for each in (old, new)}
            if len(ids) > 1:
                message = "the `id` changed, so each side refuses the other's starts"
                changes.append(
                    Change(Verdict.SILENT, message, old.id.span, new.id.span)
                )
        return changes, [each.key for each in before] == [each.key for each in after]
