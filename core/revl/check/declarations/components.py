"""Checks a component: its header, its members, and its body as a whole."""

import re
from collections import ChainMap
from collections.abc import Iterator
from functools import partial
from typing import TypeVar

from revl import ir, limits
from revl.check.body import check_body
from revl.check.context import Context, Place
from revl.check.declarations.catalogue import AnyDeclared, Catalogue, CheckedComponent
from revl.check.declarations.config import config_fields
from revl.check.declarations.functions import check_returns
from revl.check.declarations.modules import Declared, Module
from revl.check.declarations.ordering import callees_first
from revl.check.declarations.usage import statements_in
from revl.check.refusals import refused
from revl.check.saga import waits
from revl.check.saga.call_rules import reject_unsafe_reads
from revl.check.types.resolution import BUILT_IN
from revl.diagnostics import Label
from revl.syntax import tree

M = TypeVar("M", tree.Fields, tree.Timer, tree.OnCompensated, tree.Keyworded)


def check_components(catalogue: Catalogue, main: Module) -> list[ir.Component]:
    """Those of `main`. Those of other files are checked only if these run them."""
    for declared in callees_first(main.own_components, _callees):
        catalogue.components[declared] = _check(catalogue, declared)
    return [catalogue.components[each].component for each in main.own_components]


def _callees(declared: Declared[tree.Component]) -> Iterator[Declared[tree.Component]]:
    for step in statements_in(declared.syntax.body):
        if isinstance(step, tree.Run) and (callee := declared.module.component(step)):
            yield callee


def _check(
    catalogue: Catalogue, declared: Declared[tree.Component]
) -> CheckedComponent:
    written, module = declared.syntax, declared.module
    catalogue.problems.unique(each.key for each in written.requires)
    keys = {
        each.key.text: _service(catalogue, module, each) for each in written.requires
    }
    result = catalogue.types.resolve(written.result, module)
    place = Place(
        module,
        ChainMap(),
        keys,
        "component",
        result,
        steps_allowed=True,
        component=written,
    )
    checked = check_body(catalogue, place, partial(_component, written=written))
    catalogue.expanded += checked.size - len(checked.component.nodes)
    if catalogue.expanded > limits.EXPANDED_PARTS:
        raise limits.exceeded(
            f"the components that are run come to more than {limits.EXPANDED_PARTS:,} "
            "parts when written out",
            written.span,
            "run a component once, in a loop",
        )
    return checked


def _service(
    catalogue: Catalogue, module: Module, required: tree.Requirement
) -> AnyDeclared | None:
    problems, (key, written) = catalogue.problems, required
    if key.text in BUILT_IN or key.text == "config":
        problems.error(
            "G1", key.span, f"a key cannot be named `{key.text}`", "choose another name"
        )
    if written.args:
        return None
    service = catalogue.types.lookup(written, module, tree.Service)
    if service is None and not written.module:
        help = (
            problems.suggest(tree.Name(written.span, written.name), module.services)
            or "declare it, or import it with `use`"
        )
        problems.error(
            "G1", written.span, f"service `{written.name}` is not declared", help
        )
    return service


def _is_member(statement: tree.Statement) -> bool:
    if isinstance(statement, tree.Timer | tree.Keyworded):
        return statement.keyword in ("deadline", "id")
    return isinstance(statement, tree.Fields | tree.OnCompensated)


def _member(
    cx: Context, members: list[tree.Statement], kind: type[M], word: str
) -> M | None:
    found = [member for member in members if isinstance(member, kind)]
    for repeat in found[1:]:
        why = Label(found[0].span, "the first")
        cx.error("G6", repeat.span, f"a component has one `{word}`", "merge them", why)
    return found[0] if found else None


def _component(cx: Context, written: tree.Component) -> CheckedComponent:
    members = list(filter(_is_member, written.body.statements))
    block = _member(cx, members, tree.Fields, "config")
    deadline = _member(cx, members, tree.Timer, "deadline")
    declared_id = _member(cx, members, tree.Keyworded, "id")
    handler = _member(cx, members, tree.OnCompensated, "on compensated")
    fields = config_fields(block, cx.place.module, cx.catalogue.types, cx.problems)
    record = ir.RecordType(tuple(ir.Member(field.name, field.type) for field in fields))
    config = cx.bind(tree.Name(block.span if block else written.span, "config"), record)
    with cx.at(cx.place._replace(pure="`deadline`", steps_allowed=False)):
        limit = deadline and waits.duration(cx, deadline.duration)
    with cx.at(cx.place._replace(pure="`id`", steps_allowed=False)):
        id_source = declared_id and declared_id.operand
        id_value = id_source and cx.check(id_source, ir.STR, "it is the workflow id")
    body = cx.steps([each for each in written.body.statements if not _is_member(each)])
    check_returns(cx, written.name, cx.place.result, body)
    declared = {
        ir.Construct.VERSION: written.version,
        ir.Construct.COMPONENT_RESULT: written.result,
        ir.Construct.ID: declared_id,
        ir.Construct.DEADLINE: deadline,
    }
    modifiers = [
        ir.Modifier(kind, part.span) for kind, part in declared.items() if part
    ]
    modifiers += (
        ir.Modifier(ir.Construct.CONFIG_DEFAULT, field.default.span)
        for field in fields
        if field.default
    )
    component = ir.Component(
        span=written.span,
        name=written.name.text,
        version=_version(cx, written.version),
        config=config,
        config_fields=fields,
        result=cx.place.result,
        body=body,
        id=id_value,
        deadline=limit,
        on_compensated=_on_compensated(cx, handler, config, body) if handler else None,
        modifiers=tuple(modifiers),
        unmapped=tuple(_unmapped(written, block)),
    )
    return _checked(cx, component)


def _unmapped(
    written: tree.Component, config: tree.Fields | None
) -> Iterator[ir.Unmapped]:
    for clause in written.clauses:
        yield refused(clause.construct, clause.span)
    for _, service in written.requires:
        if service.args:
            yield refused(service.name, service.span)
    for field in config.fields if config else ():
        yield from (refused(each.construct, each.span) for each in field.clauses)


def _version(cx: Context, written: tree.Name | None) -> int:
    if written and not re.fullmatch(r"v[1-9][0-9]{0,5}", written.text):
        message = f"expected a version, `requires` or `{{`, found `{written.text}`"
        cx.error("SYNTAX", written.span, message, "versions are `v1`, `v2` and so on")
    elif written:
        return int(written.text[1:])
    return 1


def _on_compensated(
    cx: Context,
    written: tree.OnCompensated,
    config: ir.Binding,
    body: tuple[ir.Step, ...],
) -> ir.OnCompensated | None:
    match written.body.statements:
        case [tree.Keyworded(keyword="return", operand=value)] if isinstance(
            value, tree.Expression
        ):
            pass
        case _:
            message = "`on compensated` holds one `return` and nothing else"
            cx.error("SYNTAX", written.body.span, message, "move the rest into a `fn`")
            return None
    names = cx.place.names
    cx.kept = {
        b.name: b
        for b in ir.bindings_of(body)
        if names.get(b.name) is b and b.name != "config"
    }
    cx.inverse_results = {
        step.binding.name: step.inverse.call.crossing.result
        for step in ir.walk(*body)
        if isinstance(step, ir.Action) and step.inverse and step.binding
        if cx.kept.get(step.binding.name) is step.binding
    }
    place = cx.place._replace(
        names=ChainMap({"config": config}), body="handler", steps_allowed=False
    )
    with cx.at(place):
        return ir.OnCompensated(
            span=written.span, value=cx.check(value, cx.resolve_type(written.result))
        )


def _checked(cx: Context, component: ir.Component) -> CheckedComponent:
    callees = list({id(each): each for each in cx.callees}.values())
    reads = [*cx.free_reads, *(r for c in callees for r in c.free_reads.values())]
    reject_unsafe_reads(component, reads, cx.problems)
    own_gates = (wait.gate for wait in component.every(ir.Approval))
    return CheckedComponent(
        component=component,
        keys=cx.place.keys,
        depth=cx.deepest,
        levels=max((each.levels + 1 for each in callees), default=0),
        size=len(component.nodes) + sum(each.size for each in cx.callees),
        free_reads={read.call.crossing: read for read in reversed(reads)},
        gates=tuple(
            dict.fromkeys([*own_gates, *(g for c in callees for g in c.gates)])
        ),
        signals=cx.signals,
    )
