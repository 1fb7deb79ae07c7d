"""Sends each statement to its check, and says where each kind may stand."""

from revl import ir
from revl.check.context import Context
from revl.check.expressions import values
from revl.check.problems import INVALID, first_word
from revl.check.refusals import refused, refused_type
from revl.check.rules import G4
from revl.check.saga import actions, sub_sagas, waits
from revl.check.statements import bindings, control
from revl.syntax import tree

_STEPS_ONLY = {"commit", "parallel", "fail", "on abort", "progress"}
_AT_THE_TOP = "put it directly in the component's body"
_MISPLACED = {
    "id": _AT_THE_TOP,
    "yield": "make it the last line of a `for`",
    "branch": "put it directly inside `parallel { … }`",
}
_MEMBERS: dict[type, str] = {
    tree.Timer: "deadline",
    tree.Fields: "config",
    tree.OnCompensated: "on compensated",
}
_IN_A_FUNCTION = "a `fn` is pure: return a value or an `Err`, and let the component act"
_IN_A_VALUE = "this block gives a value; steps go in an `if` or `match` with no `let`"


def statement(
    cx: Context, written: tree.Statement, name: tree.Name | None = None
) -> list[ir.Step]:
    """With `name`, it is a step after `let name =`."""
    if (
        isinstance(written, tree.Name)
        and written.text == "commit"
        and cx.place.steps_allowed
    ):
        return _commit(cx, written)
    if (word := _step_word(written)) and not cx.place.steps_allowed:
        help = _IN_A_FUNCTION if cx.place.body == "function" else _IN_A_VALUE
        return _misplaced(cx, written, name, word, help)
    if cx.place.steps_allowed:
        is_plain_let = isinstance(written, tree.Let) and not written.annotation
        cx.statement_value = (
            written.value if isinstance(written, tree.Let) and is_plain_let else written
        )
    match written:
        case tree.Action():
            return actions.action(cx, written, name)
        case tree.Run():
            return sub_sagas.run(cx, written, name)
        case tree.Let():
            return _let(cx, written)
        case tree.Assign():
            return bindings.assign(cx, written)
        case tree.If():
            return control.if_(cx, written)
        case tree.Match():
            return control.switch(cx, written)
        case tree.For():
            return control.for_(cx, written, name)
        case tree.While():
            return control.while_(cx, written)
        case tree.Approval():
            return waits.approval(cx, written, name)
        case tree.Signal():
            return waits.signal(cx, written, name)
        case tree.Timer(keyword="sleep"):
            return waits.sleep(cx, written)
        case tree.Timer() | tree.Fields() | tree.OnCompensated():
            return _misplaced(cx, written, name, _MEMBERS[type(written)], _AT_THE_TOP)
        case tree.Keyworded():
            return _keyworded(cx, written)
        case tree.Foreign():
            if name:
                cx.bind(name, refused_type(written.construct))
            return [refused(written.construct, written.span)]
        case _:
            return _bare(cx, written)


def _step_word(written: tree.Statement) -> str | None:
    """The keyword of a statement that only a component can run."""
    match written:
        case tree.Action() | tree.Timer():
            return written.keyword
        case tree.Keyworded() if written.keyword in _STEPS_ONLY:
            return written.keyword
        case tree.Run():
            return "run"
        case tree.For(is_parallel=True):
            return "parallel for"
        case tree.Approval() | tree.Signal():
            return "await"
    return None


def _misplaced(
    cx: Context, written: tree.Statement, name: tree.Name | None, word: str, help: str
) -> list[ir.Step]:
    code = {"fail": "A8", "emit": G4.MISPLACED_STEP, "effect": G4.MISPLACED_STEP}.get(
        word, "G6"
    )
    value = cx.error(code, written.span, f"`{word}` cannot stand here", help)
    if name:
        cx.bind(name, INVALID)
    return [value]


def _commit(cx: Context, written: tree.Name) -> list[ir.Step]:
    if cx.place.nesting:
        return _misplaced(cx, written, None, "commit", _AT_THE_TOP)
    return [ir.Commit(span=written.span)]


def _let(cx: Context, written: tree.Let) -> list[ir.Step]:
    value, target = written.value, written.target
    if isinstance(value, tree.Expression | tree.Keyworded):
        return bindings.let(cx, written, value)
    if not isinstance(target, tree.Name) or (
        written.annotation and not written.mutable
    ):
        message = "a step's result takes a plain name, with no type"
        for name in [target] if isinstance(target, tree.Name) else target.names:
            cx.bind(name, INVALID)
        return [cx.error("SYNTAX", written.span, message, "write `let name = …`")]
    step = value._replace(span=written.span._replace(end=value.span.end))
    if not written.mutable or target.text == "_":
        steps = statement(cx, step, target)
        if keyword := first_word(written.span, "let"):
            cx.lets.update(dict.fromkeys(ir.bindings_of(steps[-1:]), keyword))
        return steps
    # The step binds its result as for `let`, and the `var` starts as a copy of it.
    with cx.at(cx.scope()):
        steps = statement(cx, step, target)
        first = cx.infer(target)
    wanted = cx.resolve_type(written.annotation) if written.annotation else None
    return steps + bindings.bind_value(
        cx, written, cx.fit(first, wanted) if wanted else first, wanted
    )


def _keyworded(cx: Context, written: tree.Keyworded) -> list[ir.Step]:
    span, keyword, operand = written
    if keyword == "return":
        return control.return_(cx, written)
    if keyword == "parallel":
        return control.parallel(cx, written)
    if operand is None:
        return control.jump(cx, written)
    if keyword == "on abort":
        return actions.on_abort(cx, span, operand)
    if keyword == "progress":
        return [ir.Progress(span=span, value=cx.infer(operand))]
    if keyword == "fail":
        return [ir.Fail(span=span, message=values.as_text(cx, operand))]
    if keyword == "assert" and not cx.place.steps_allowed:
        return [ir.Assert(span=span, condition=cx.check(operand, ir.BOOL))]
    help = _MISPLACED.get(keyword, 'in a component, write `if (…) fail "why"`')
    return _misplaced(cx, written, None, keyword, help)


_COPYING = ("List.push", "List.concat", "Map.set", "Map.remove")


def _bare(cx: Context, written: tree.Expression) -> list[ir.Step]:
    span, value = written.span, cx.infer(written)
    # In a block of pure code too, only a change could be the point of a bare call.
    calls_service = isinstance(value, ir.Read) and value.call.crossing.key
    if cx.place.steps_allowed or calls_service:
        if value.type != INVALID and not cx.problems.follows_undeclared(span):
            help = "start it with `effect` or `emit`, or bind its value with `let`"
            if isinstance(value, ir.Apply) and value.builtin.name in _COPYING:
                help = "values never change: assign the result, as in `xs = xs.push(x)`"
            cx.error("G6", span, "a bare expression is not a step", help)
    elif not isinstance(value, ir.Invoke | ir.Read | ir.Unmapped):
        help = "values never change: write `xs = xs.push(x)`, or `return` it"
        cx.problems.warn("unused", span, "nothing uses this value", help)
    return [ir.Let(span=span, binding=None, value=value)]
