"""Checks the builtins that are not methods: `range` and the recorded values."""

from revl import ir
from revl.check.context import Context
from revl.syntax import tree

FUNCTIONS = ("range", *map(str, ir.RECORDED))


def call(cx: Context, written: tree.Call, name: str) -> ir.Expression | None:
    """None if there is no such builtin. A declaration of the same name comes first."""
    if name == "range":
        return _range(cx, written)
    return _recorded(cx, written, ir.Construct(name)) if name in FUNCTIONS else None


def _range(cx: Context, written: tree.Call) -> ir.Expression:
    span, builtin = written.span, ir.BUILTINS["range"]
    if len(written.args) != 1:
        help = "`range(n)` counts from 0 to n - 1; add a start to each item"
        return cx.miscounted(span, written.args, "`range` takes 1 argument", help)
    count = cx.check(written.args[0], ir.INT)
    match count:
        case ir.Literal(value=int(n)) if n > ir.MAX_RANGE_LENGTH:
            message = f"a range has at most {ir.MAX_RANGE_LENGTH:,} items"
            cx.error("T1", span, message, "give a smaller count")
    return ir.Apply(span=span, type=builtin.result, builtin=builtin, args=(count,))


def _recorded(cx: Context, written: tree.Call, kind: ir.Construct) -> ir.Expression:
    span, place = written.span, cx.place
    if written.args:
        message = f"`{kind}` takes no arguments"
        return cx.miscounted(span, written.args, message, f"write `{kind}()`")
    if place.body != "component" or place.pure or place.extern:
        help = f"bind it in a step, `let x = {kind}()`, and use that value here"
        if place.body == "function":
            help = f"give the `fn` a parameter, and pass `{kind}()` from the component"
        elif place.pure == "`deadline`":
            help = (
                "a `deadline` counts from the start of the run, and sees only `config`"
            )
        elif place.pure == "`id`":
            help = "an `id` is known before the run starts, and sees only `config`"
        elif place.extern:
            help = "write the inverse on the step instead"
        message = f"`{kind}()` is not pure, so only a component's steps can call it"
        return cx.error("G6", span, message, help)
    cx.site += 1
    return ir.Recorded(span=span, type=ir.RECORDED[kind], kind=kind, site=cx.site)
