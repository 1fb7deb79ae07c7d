"""Checks what stands outside components: functions, and declared inverses."""

from collections import ChainMap
from collections.abc import Iterator
from functools import partial

from revl import ir
from revl.check.body import check_body
from revl.check.context import Context, Place
from revl.check.declarations import modifiers
from revl.check.declarations.catalogue import (
    AnyDeclared,
    Catalogue,
    CheckedFunction,
    Release,
)
from revl.check.declarations.modules import Module
from revl.check.declarations.ordering import callees_first
from revl.check.declarations.signatures import Callee
from revl.check.refusals import refused
from revl.check.rules import G4
from revl.check.saga.forwards import Crossed
from revl.check.saga.inverses import inverse_call
from revl.syntax import tree

_CONSTANT = (ir.Literal, ir.Some, ir.CaseOf, ir.ListOf, ir.RecordOf, ir.Apply)
_LARGEST_REPEATED = 8


def check_functions(catalogue: Catalogue, modules: list[Module]) -> None:
    every = [
        each
        for m in modules
        for each in m.own
        if isinstance(each.syntax, tree.Function)
    ]
    for declared in callees_first(every, _callees):
        assert isinstance(declared.syntax, tree.Function)
        place = Place(declared.module, ChainMap(), {}, "function")
        build = partial(_function, written=declared.syntax)
        catalogue.functions[declared] = check_body(catalogue, place, build)
    for callee in catalogue.externs.values():
        place = Place(
            callee.module,
            ChainMap(),
            {},
            "component",
            in_arguments=True,
            extern=callee.extern,
        )
        check_body(catalogue, place, partial(_declared_inverses, callee=callee))


def _callees(declared: AnyDeclared) -> Iterator[AnyDeclared]:
    for call in tree.calls_in(declared.syntax):
        found = declared.module.callable(call.callee)
        if found and isinstance(found.syntax, tree.Function):
            yield found


def _function(cx: Context, written: tree.Function) -> CheckedFunction:
    signature = written.signature
    words = modifiers.by_word(
        cx.problems, signature.modifiers, {"verified", "endorse"}, "a `fn`"
    )
    types = [cx.resolve_type(param.type) for param in signature.params]
    defaults = tuple(_defaults(cx, written, types))
    params = tuple(map(cx.bind, (param.name for param in signature.params), types))
    result = cx.resolve_type(signature.result)
    with cx.at(cx.place._replace(result=result)):
        body = cx.steps(written.body.statements)
    check_returns(cx, written.name, result, body)
    unmapped = [refused(form.construct, form.span) for form in signature.clauses]
    if "endorse" in words:
        unmapped.append(refused("endorse", words["endorse"].span))
    function = ir.Function(
        span=written.name.span,
        name=written.name.text,
        params=params,
        result=result,
        body=(*unmapped, *body),
    )
    return CheckedFunction(function, cx.deepest, tuple(cx.reaches.values()), defaults)


def _defaults(
    cx: Context, written: tree.Function, types: list[ir.Type]
) -> Iterator[ir.Expression]:
    has_seen_default = False
    for param, type_ in zip(written.signature.params, types, strict=True):
        cx.catalogue.types.reject_extras(param._replace(default=None))
        if param.default:
            has_seen_default = True
            name = f"{written.name.text}_{param.name.text}"
            yield _shareable(cx.check(param.default, type_), name)
        elif has_seen_default:
            message = f"`{param.name.text}` needs a default too"
            cx.error(
                "T1", param.name.span, message, "put parameters with defaults last"
            )


def _shareable(default: ir.Expression, name: str) -> ir.Expression:
    """Every call repeats a default, so all but a small constant become a function."""
    parts = list(ir.walk(default))
    if len(parts) <= _LARGEST_REPEATED and all(isinstance(p, _CONSTANT) for p in parts):
        return default
    span, type_ = default.span, default.type
    body = (ir.Return(span=span, value=default),)
    function = ir.Function(span=span, name=name, params=(), result=type_, body=body)
    return ir.Invoke(span=span, type=type_, function=function, args=())


def check_returns(
    cx: Context, name: tree.Name, result: ir.Type, body: tuple[ir.Step, ...]
) -> None:
    is_unknown = bool(body) and any(
        isinstance(node, ir.Unmapped) for node in ir.walk(body[-1])
    )
    if result != ir.UNIT and not (ir.always_leaves(body) or is_unknown):
        message = (
            f"`{name.text}` can end without returning its `{ir.type_name(result)}`"
        )
        cx.error("T1", name.span, message, "end every path with `return`")


def _declared_inverses(cx: Context, callee: Callee) -> None:
    extern, result = callee.extern, callee.crossing.result
    assert extern
    if extern.compensate:
        with cx.at(cx.place._replace(inverse="compensate")):
            inverse_call(cx, extern.compensate)
    if extern.undo and extern.undo.operand:
        if callee.kind == "witnessed" and isinstance(result, ir.ResultType):
            result = result.ok
        handle = cx.bind(tree.Name(extern.undo.span, "result"), result)
        with cx.at(cx.place._replace(inverse="undo")):
            crossed = inverse_call(cx, extern.undo.operand)
        if callee.kind == "acquire":
            call = crossed.call if isinstance(crossed, Crossed) else None
            cx.catalogue.releases[callee] = Release(extern.undo.operand, call, handle)
        if (
            extern.undo.keyword == "pure"
            and isinstance(crossed, Crossed)
            and crossed.callee.kind != "pure"
        ):
            cx.error(
                G4.DECLARED_INVERSE,
                extern.undo.span,
                "`undo pure` must call a `pure` extern",
                "remove `pure`",
            )
