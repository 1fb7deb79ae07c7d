"""Compares what surrounds a component's steps: input, deadline and patterns."""

from collections.abc import Iterator

from revl import ir
from revl.diff.crossings import from_to
from revl.diff.fit import fits
from revl.diff.terms import Terms
from revl.diff.verdicts import Change, Verdict
from revl.ir import Component, ConfigField, Construct, Span


def redefaulted(old: Component, new: Component) -> set[str]:
    """The config fields whose value changes in a run that left them out."""
    after = {field.name: field for field in new.config_fields}
    return {
        field.name
        for field in old.config_fields
        if field.is_optional
        and field.name in after
        and _default(field) != _default(after[field.name])
    }


def compare_config(old: Component, new: Component, terms: Terms) -> Iterator[Change]:
    before, after = ({f.name: f for f in c.config_fields} for c in (old, new))
    other_default = redefaulted(old, new)
    for name, was in before.items():
        subject = f"the config field `{name}`"
        if name not in after:
            message = f"{subject} is gone, so an input that gave it is now invalid"
            remedy = "keep the field, even if nothing uses it"
            yield Change(Verdict.BREAKS, message, was.span, new.span, remedy)
            continue
        now = after[name]
        shapes = terms.shape(was.type), terms.shape(now.type)
        if not fits(*shapes, strict=True):
            message = f"recorded values of {subject} may not fit its new type"
            yield Change(Verdict.BREAKS, message, was.span, now.span)
        elif shapes[0].number != shapes[1].number:
            message = f"recorded values of {subject} are read as another type"
            yield Change(Verdict.SILENT, message, was.span, now.span)
        if was.is_optional and not now.is_optional:
            message = f"{subject} is now required, and a run may have left it out"
            yield Change(Verdict.BREAKS, message, was.span, now.span)
        elif name in other_default:
            message = f"the default of {subject} changed, also for runs that used it"
            yield Change(Verdict.SILENT, message, was.span, now.span)
    for name, now in after.items():
        if name not in before and not now.is_optional:
            message = f"the config field `{name}` is new, and no recorded input has it"
            remedy = "give the field a default, or make it an `Opt`"
            yield Change(Verdict.BREAKS, message, old.span, now.span, remedy)


def _default(field: ConfigField) -> str:
    return repr(field.default.value if field.default else None)


def compare_deadline(old: Component, new: Component) -> Iterator[Change]:
    before, after = (each.deadline.ms if each.deadline else None for each in (old, new))
    if before == after:
        return
    places = _place(old, Construct.DEADLINE), _place(new, Construct.DEADLINE)
    if before and after:
        message = f"the deadline goes {from_to(before, after)}"
        yield Change(Verdict.SILENT, message, *places)
    else:
        fate = "gone" if before else "new"
        message = f"the deadline is {fate}, and every history records its timer"
        yield Change(Verdict.BREAKS, message, *places)


def _place(component: Component, construct: Construct) -> Span:
    spans = (each.span for each in component.modifiers if each.construct is construct)
    return next(spans, component.span)


def find_reinterpreted_patterns(old: Component, new: Component) -> Iterator[Change]:
    """Only a source that is read as revl 0.2 did can bind the name of a case."""
    nested = {p.nested[0]: span for p, span in _list_patterns(new) if p.nested}
    for name in find_case_bindings(old):
        if name.name in nested:
            message = (
                f"revl 0.2 read `{name.name}` in this pattern as a binding that "
                "matches every value, and it now matches only that case"
            )
            remedy = "to keep what open runs do, write `_` in its place"
            yield Change(Verdict.SILENT, message, name.span, nested[name.name], remedy)


def find_case_bindings(component: Component) -> Iterator[ir.Binding]:
    """The bindings in patterns that have the name of a case of their own type."""
    for pattern, _ in _list_patterns(component):
        if (name := pattern.binding) and name.name in ir.get_cases(name.type):
            yield name


def _list_patterns(component: Component) -> Iterator[tuple[ir.Pattern, Span]]:
    own = (node for each in (component, *component.callees) for node in each.nodes)
    for node in (*own, *ir.walk(*component.functions)):
        if isinstance(node, ir.Match | ir.Switch):
            yield from ((pattern, node.span) for pattern, _ in node.arms)
