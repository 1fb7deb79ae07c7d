"""Checks `let`, `var`, assignment and `try` over values."""

from collections.abc import Iterator

from revl import ir
from revl.check.context import Context
from revl.check.problems import INVALID, Help, first_word, replacing
from revl.check.refusals import refused
from revl.diagnostics import Label
from revl.syntax import tree

ESCAPE = "jump or assignment out of an arm"


def let(
    cx: Context, written: tree.Let, initial: tree.Expression | tree.Keyworded
) -> list[ir.Step]:
    steps: list[ir.Step] = []
    wanted = cx.resolve_type(written.annotation) if written.annotation else None
    if isinstance(initial, tree.Keyworded):
        if isinstance(written.target, tree.Name) and not (wanted or written.mutable):
            binding, step = try_(cx, initial, written.target)
            cx.declare(binding)
            return [step]
        binding, step = try_(cx, initial, tree.Name(written.span, "unwrapped"))
        steps.append(step)
        value: ir.Expression = ir.Name(
            span=initial.span, type=binding.type, binding=binding
        )
    else:
        value = cx.infer(initial, wanted)
    return steps + bind_value(
        cx, written, cx.fit(value, wanted) if wanted else value, wanted
    )


def bind_value(
    cx: Context, written: tree.Let, value: ir.Expression, wanted: ir.Type | None
) -> list[ir.Step]:
    span, target = written.span, written.target
    if isinstance(target, tree.Unpack):
        return _unpack(cx, written, target, value)
    binding = cx.bind(target, wanted or value.type, written.mutable)
    if keyword := first_word(span, "let"):
        cx.lets[binding] = keyword
    if isinstance(value, ir.Name) and value.binding in cx.handles:
        cx.handles[binding] = cx.handles[value.binding]
    return [
        ir.Let(span=span, binding=None if target.text == "_" else binding, value=value)
    ]


def _unpack(
    cx: Context, written: tree.Let, target: tree.Unpack, value: ir.Expression
) -> list[ir.Step]:
    """`let { a } = e` is `let a = e.a`, and `let [a] = e` is `let a = e[0]`."""
    span = written.span
    whole = ir.Binding(span=span, name="whole", type=value.type)
    steps: list[ir.Step] = [ir.Let(span=span, binding=whole, value=value)]
    source = tree.Name(span, "the value")  # no author's name has a space
    cx.place.names[source.text] = whole
    for name, part in _parts(target, source):
        steps += bind_value(cx, written._replace(target=name), cx.infer(part), None)
    del cx.place.names[source.text]
    return steps


def _parts(
    target: tree.Unpack, source: tree.Name
) -> Iterator[tuple[tree.Name, tree.Expression]]:
    for index, name in enumerate(target.names):
        if target.is_list:
            operands = (source, tree.Literal(name.span, index))
            yield name, tree.Operation(name.span, "[]", operands)
        else:
            yield name, tree.Field(name.span, source, name, False)
    if rest := target.rest:
        slice_, length = (
            tree.Field(rest.span, source, tree.Name(rest.span, word), False)
            for word in ("slice", "length")
        )
        bounds = (tree.Literal(rest.span, len(target.names)), length)
        yield rest, tree.Call(rest.span, slice_, bounds)


def try_(
    cx: Context, written: tree.Keyworded, name: tree.Name
) -> tuple[ir.Binding, ir.Step]:
    assert written.operand
    span, returns = written.span, cx.place.result
    value = cx.infer(written.operand)
    found = value.type
    unknown = found if isinstance(found, ir.UnmappedType) else INVALID
    payload = cx.inference.derived(unknown, span)
    if cx.place.body != "function":
        cx.error(
            "G6", span, "`try` belongs in a `fn`", "use `match`, and `fail` on `Err`"
        )
    elif not isinstance(returns, ir.ResultType | ir.UnmappedType):
        message = "`try` returns an `Err`, but this function gives no `Result`"
        cx.error("T1", span, message, "make its result a `Result`, or use `match`")
    elif isinstance(found, ir.ResultType):
        payload = found.ok
        if isinstance(returns, ir.ResultType):
            value = cx.fit(
                value,
                ir.ResultType(payload, returns.err),
                "`try` returns its `Err` as it is",
            )
    elif not isinstance(found, ir.UnmappedType):
        message = f"`try` needs a `Result`, found `{ir.type_name(found)}`"
        cx.error("T1", value.span, message, "remove `try`")
    binding = ir.Binding(span=name.span, name=name.text, type=payload)
    if cx.place.enclosing is not None:
        return binding, refused(ESCAPE, span)
    return binding, ir.Try(span=span, binding=binding, value=value)


def assign(cx: Context, written: tree.Assign) -> list[ir.Step]:
    span, name = written.span, written.name
    target = cx.infer(name)
    if not isinstance(target, ir.Name) or not target.binding.mutable:
        if target.type is not INVALID:
            _not_assignable(cx, written, target)
        return []
    binding = target.binding
    value = cx.check(written.value, binding.type, f"it is assigned to `{name.text}`")
    outside = cx.place.outside_parallel
    if outside is not None and outside.get(name.text) is binding:
        cx.error(
            "G6",
            span,
            f"`{name.text}` cannot be assigned from code that runs in parallel",
            "bind or `yield` the value here, and assign it after the group",
            Label(binding.span, "it is declared outside the group"),
        )
    enclosing = cx.place.enclosing
    if enclosing is not None and name.text in enclosing.parents:
        return [refused(ESCAPE, span)]
    return [ir.Assign(span=span, binding=binding, value=value)]


def _not_assignable(cx: Context, written: tree.Assign, target: ir.Expression) -> None:
    name = written.name.text
    help: Help = f"copy it first: `var changed = {name}`"
    if isinstance(target, ir.Name) and (keyword := cx.lets.get(target.binding)):
        help = replacing(keyword, "var", "declare it with `var`")
    cx.error("G6", written.span, f"`{name}` cannot be assigned", help)
