"""Checks `run`, the step that runs another component inside this one."""

from revl import ir, limits
from revl.check.context import Context
from revl.check.declarations.catalogue import CheckedComponent
from revl.check.expressions import undeclared
from revl.check.expressions.names import no_such_field
from revl.check.problems import INVALID, Help, after, invalid, listed, replacing
from revl.check.refusals import refused
from revl.check.saga import waits
from revl.diagnostics import Label
from revl.ir.node import evolved
from revl.syntax import tree


def run(cx: Context, written: tree.Run, name: tree.Name | None) -> list[ir.Step]:
    span = written.span
    checked = _callee(cx, written)
    if not checked:
        cx.infer(written.config)
        if name:
            cx.bind(name, INVALID)
        return [invalid(span)]
    callee = checked.component
    cx.callees.append(checked)
    cx.enter(checked.depth, span)
    if checked.levels >= limits.RUN_DEPTH:
        message = f"`run` is nested more than {limits.RUN_DEPTH} deep here"
        raise limits.exceeded(message, span, "run the components one after another")
    _check_members(cx, written, callee)
    _check_keys(cx, written, checked)
    config = _config(cx, written, callee)
    type_ = ir.ResultType(callee.result, ir.STR) if written.attempted else callee.result
    binding = name and cx.bind(name, type_)
    for wait in checked.signals.values():
        waits.check_payload(cx, wait, span)
    if checked.gates and (cx.place.in_loop or cx.place.in_parallel):
        return [refused(waits.REPEATED_GATE, span)]
    for gate in checked.gates:
        waits.pass_gate(cx, gate, span)
    step = ir.SubSaga(
        span=span,
        ordinal=cx.next_ordinal(),
        binding=binding,
        component=callee,
        config=config,
        attempt=written.attempted,
    )
    return [step]


def _callee(cx: Context, written: tree.Run) -> CheckedComponent | None:
    module, (span, name) = cx.place.module, written.name
    if declared := module.component(written):
        if declared not in cx.catalogue.components:
            message = f"`{name}` runs itself, directly or through another component"
            first = Label(declared.syntax.span, "it is running already")
            cx.error("G3", span, message, "repeat the steps with `for` instead", first)
        return cx.catalogue.components.get(declared)
    help: Help
    if versions := list(module.versions(written)):
        wanted, last = written.version, versions[-1]
        place, text = (wanted.span, last) if wanted else (after(span), f" {last}")
        help = replacing(
            place, text, f"it has {listed(versions)}: write `{name} {last}`"
        )
        message = f"`{name}` has no version `{wanted.text if wanted else 'v1'}`"
    else:
        other = written.module and module.aliases.get(written.module.text)
        known = other.exported_components if other else module.components
        message = f"component `{name}` is not declared"
        help = (
            cx.problems.suggest(written.name, known)
            or "declare it, or import it with `use`"
        )
    cx.error("G1", span, message, help)
    return None


def _check_members(cx: Context, written: tree.Run, callee: ir.Component) -> None:
    members = {
        "id": callee.id,
        "deadline": callee.deadline,
        "on compensated": callee.on_compensated,
    }
    for word, member in members.items():
        if member:
            cx.error(
                "G6",
                written.span,
                f"`{callee.name}` has `{word}`, so it cannot be run inside another",
                f"move `{word}` to the outermost component",
                Label(member.span, "this belongs to a whole run"),
            )


def _check_keys(cx: Context, written: tree.Run, checked: CheckedComponent) -> None:
    place, name = cx.place, checked.component.name
    for key, service in checked.keys.items():
        if service is None or place.keys.get(key, False) in (service, None):
            continue
        needed = f"{key}: {service.name}"
        help: Help = f"import `{service.name}` with `use`, and add `requires {needed}`"
        if other := place.keys.get(key):
            help = f"here `{key}` is another service, `{other.name}`: rename one key"
        elif place.component and place.module.services.get(service.name) is service:
            help = undeclared.requiring(place.component, needed)
        cx.error(
            "G1",
            written.span,
            f"`{name}` requires `{needed}`, which this component does not",
            help,
            Label(checked.component.span, "its keys come from its caller"),
        )


def _config(cx: Context, written: tree.Run, callee: ir.Component) -> ir.Expression:
    """The record as written, followed by the defaults of what it leaves out."""
    span, type_ = written.config.span, callee.config.type
    assert isinstance(type_, ir.RecordType)
    cx.problems.unique((name for name, _ in written.config.fields), "T1")
    types = type_.field_types
    fields = {
        name.text: cx.check(
            value, types[name.text], f"it is the `{name.text}` of `{callee.name}`"
        )
        if name.text in types
        else no_such_field(cx, name, type_, callee.name)
        for name, value in written.config.fields
    }
    is_misspelt, missing = not fields.keys() <= types.keys(), []
    cx.catalogue.repeats.add(max(0, len(types) - len(fields)), span)
    for field in callee.config_fields:
        if field.name in fields:
            continue
        if field.default:
            fields[field.name] = cx.fit(evolved(field.default, span=span), field.type)
        elif isinstance(field.type, ir.OptType):
            fields[field.name] = ir.Literal(span=span, type=field.type, value=None)
        else:
            missing.append(field)
    if missing and not is_misspelt:
        cx.error(
            "T1",
            span,
            f"`{callee.name}` also needs {listed(field.name for field in missing)}",
            "give each config field that has no default",
            Label(missing[0].span, "this has no default"),
        )
    return ir.RecordOf(span=span, type=type_, fields=tuple(fields.items()))
