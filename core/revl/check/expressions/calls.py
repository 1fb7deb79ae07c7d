"""Checks calls: of crossings, functions, cases and builtin methods."""

from collections.abc import Sequence

from revl import ir
from revl.check.context import Context
from revl.check.declarations.catalogue import AnyDeclared
from revl.check.declarations.signatures import Callee
from revl.check.expressions import builtins, cases, names, operations, undeclared
from revl.check.problems import invalid, listed
from revl.check.refusals import refused_value
from revl.check.rules import G4
from revl.check.saga import approvals, call_rules
from revl.check.types.inference import unwrapped
from revl.syntax import tree

_HOST_OBJECTS = {("Map", "new"), ("Pool", "open"), ("Stream", "source"), ("Job", "run")}

Target = Callee | AnyDeclared | ir.UnmappedExpression
"""A crossing, a function, or a stand-in for what is refused or in error."""


def target_of(cx: Context, written: tree.Expression) -> Target | None:
    """What `written` calls, if it is a call of something declared."""
    module = cx.place.module
    declared: AnyDeclared | None = None
    match written:
        case tree.Call(callee=tree.Name(text=text)) if names.is_free(cx, text):
            declared = module.callables.get(text)
        case tree.Call(
            callee=tree.Field(target=tree.Name(text=root) as key, name=name)
        ):
            if not names.is_free(cx, root):
                return None
            if root in cx.place.keys:
                return _method(cx, root, name)
            if (root, name.text) in _HOST_OBJECTS:
                return refused_value("host object", written.span)
            if other := module.aliases.get(root):
                declared = other.callables.get(name.text)
                if declared and declared not in other.exported(name, cx.problems):
                    return invalid(written.span)
            elif root != "Map" and not cases.is_case(cx, root):
                return undeclared.key(cx, key, name)
    return declared and cx.catalogue.externs.get(declared, declared)


def _method(cx: Context, key: str, name: tree.Name) -> Target:
    service = cx.place.keys[key]
    if service is None:
        return refused_value("Stream", name.span)
    methods = cx.catalogue.methods(service)
    if name.text in methods:
        return cx.catalogue.bound(key, methods[name.text])
    help = cx.problems.suggest(name, methods) or (
        f"it has {listed(methods)}" if methods else "declare it in the service"
    )
    return cx.error(
        "A6", name.span, f"`{service.name}` has no method `{name.text}`", help
    )


def call(cx: Context, written: tree.Call, hint: ir.Type | None) -> ir.Expression:
    span, callee, args = written
    match target := target_of(cx, written):
        case Callee():
            return _read(cx, written, target)
        case ir.UnmappedExpression():
            return target
        case None:
            pass
        case _ if cx.place.body != "function" and call_rules.emissions_of(cx, target):
            return call_rules.emitting_function(cx, written, target)
        case _:
            return invoke(cx, written, target)
    if isinstance(callee, tree.Field):
        return _method_of_value(cx, written, callee, hint)
    if isinstance(callee, tree.Name) and names.is_free(cx, callee.text):
        return (
            cases.construct(cx, callee, args, span, hint)
            or builtins.call(cx, written, callee.text)
            or undeclared.name(cx, callee)
        )
    value = cx.infer(callee)
    if isinstance(value.type, ir.UnmappedType):
        return refused_value(value.type.construct, span)
    help = "if the `(` starts something new, put `;` before it"
    return cx.error(
        "T1", span, f"a `{ir.type_name(value.type)}` cannot be called", help
    )


def _method_of_value(
    cx: Context, written: tree.Call, callee: tree.Field, hint: ir.Type | None
) -> ir.Expression:
    span, args = written.span, written.args
    root = callee.target.text if isinstance(callee.target, tree.Name) else None
    if root and names.is_free(cx, root):
        if (root, callee.name.text, args) == ("Map", "empty", ()):
            return operations.empty_map(cx, span, hint)
        if root in cx.place.module.aliases:
            return names.imported(cx, callee, args, span, hint)
    keeps_type = callee.name.text in ("push", "concat", "slice", "set", "remove")
    receiver = cx.infer(callee.target, unwrapped(hint) if hint and keeps_type else None)
    if isinstance(receiver.type, ir.OptType) != callee.optional and not isinstance(
        receiver.type, ir.UnmappedType
    ):
        return names.wrong_dot(cx, callee, receiver)
    return cases.when_present(
        receiver, lambda value: operations.method(cx, span, value, callee.name, args)
    )


def crossing_call(cx: Context, written: tree.Expression, callee: Callee) -> ir.Call:
    assert isinstance(written, tree.Call)
    crossing = callee.crossing
    args = _arguments(cx, written, crossing.name, crossing.params, len(crossing.params))
    return ir.Call(span=written.span, crossing=crossing, args=args)


def check_arguments(cx: Context, written: tree.Expression) -> None:
    """Report what is wrong in the arguments of a call that is itself in error."""
    for arg in written.args if isinstance(written, tree.Call) else ():
        cx.infer(arg)


def _arguments(
    cx: Context,
    written: tree.Call,
    name: str,
    params: Sequence[ir.Member],
    required: int,
) -> tuple[ir.Expression, ...]:
    cx.catalogue.repeats.add(max(0, len(params) - len(written.args)), written.span)
    if not required <= len(written.args) <= len(params):
        count = (
            len(params) if required == len(params) else f"{required} to {len(params)}"
        )
        plural, given = "s" * (count != 1), len(written.args)
        message = f"`{name}` takes {count} argument{plural}, not {given}"
        shown = ", ".join(f"{each.name}: {ir.type_name(each.type)}" for each in params)
        help = f"it is `{name}({shown})`"
        return (cx.miscounted(written.span, written.args, message, help),) * len(params)
    return tuple(
        cx.check(arg, param.type, f"it is the `{param.name}` of `{name}`")
        for arg, param in zip(written.args, params, strict=False)
    )


def _read(cx: Context, written: tree.Call, callee: Callee) -> ir.Expression:
    span, place, crossing = written.span, cx.place, callee.crossing
    name = crossing.name
    call = crossing_call(cx, written, callee)
    if callee.kind == "acquire" or (
        callee.kind == "witnessed" and place.body != "function"
    ):
        message = f"`{name}` acquires something, so it needs an `effect` step"
        undo = " undo …" * (callee.kind == "acquire")
        help = f"in a component, write `let x = effect {name}(…){undo}`"
        return cx.error(G4.MISSING_EFFECT, span, message, help)
    if place.body == "function":
        _reach(cx, callee)
        why = f"it calls `{name}` ({span.at})"
        return refused_value("fn that reaches an extern", span, crossing.result, why)
    if crossing.is_emission:
        return call_rules.unmarked_emission(cx, written, crossing)
    if place.body == "handler":
        message = f"`on compensated` is pure, so it cannot call `{name}`"
        return cx.error("G6", span, message, "use config and the steps' bindings")
    if place.pure:
        message = f"{place.pure} is pure, so it cannot call `{name}`"
        help = (
            "read it first, with `let`"
            if place.pure == "`where`"
            else "pass it in `config`"
        )
        return cx.error("G6", span, message, help)
    if crossing.is_async:
        message = f"`{name}` is async, so it cannot be part of an expression"
        return cx.error(
            "A1", span, message, "remove `async`: every call is awaited anyway"
        )
    call_rules.check_release(cx, call)
    approvals.check_unapproved(cx, span, callee, "a read")
    read = ir.Read(
        span=span, type=crossing.result, ordinal=cx.next_ordinal(), call=call
    )
    if crossing.key and not place.in_arguments:
        cx.free_reads.append(read)
    return read


def _reach(cx: Context, callee: Callee) -> None:
    needs_approval = bool(cx.catalogue.guards(callee))
    cx.reaches.setdefault((callee.kind, needs_approval), callee)


def invoke(
    cx: Context, written: tree.Expression, declared: AnyDeclared
) -> ir.Expression:
    assert isinstance(written, tree.Call) and isinstance(declared.syntax, tree.Function)
    span, signature, types = written.span, declared.syntax.signature, cx.catalogue.types
    if signature.is_generic:
        check_arguments(cx, written)
        return refused_value("generics", span)
    params = types.members(signature.params, declared.module)
    required = sum(not param.default for param in signature.params)
    args = _arguments(cx, written, declared.name, params, required)
    checked = cx.catalogue.functions.get(declared)
    if checked is None:
        result = types.resolve(signature.result, declared.module)
        return refused_value(
            "recursion", span, result, f"it calls `{declared.name}` again"
        )
    cx.enter(checked.depth, span)
    for each in checked.reaches:
        _reach(cx, each)
    if omitted := len(params) - len(args):
        args += checked.defaults[-omitted:]
    function = checked.function
    return ir.Invoke(span=span, type=function.result, function=function, args=args)
