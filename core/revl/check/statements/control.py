"""Checks the statements that choose, repeat, run side by side or leave."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

from revl import ir, limits
from revl.check.context import Context, Place
from revl.check.expressions import patterns
from revl.check.problems import INVALID, Help, replacing
from revl.check.refusals import refused
from revl.check.rules import G4
from revl.check.statements import bindings
from revl.ir.node import evolved
from revl.source import Span
from revl.syntax import tree
from revl.syntax.bare_return import create_dangling_return_error, is_dangling_return

Body = tuple[ir.Step, ...]


@contextmanager
def _nested(cx: Context, span: Span, place: Place) -> Iterator[None]:
    if place.nesting >= limits.BLOCK_DEPTH:
        message = f"blocks are nested more than {limits.BLOCK_DEPTH} deep here"
        raise limits.exceeded(
            message, span, "leave early with `return` or `fail`, or split it"
        )
    with cx.at(place._replace(nesting=place.nesting + 1)):
        yield


class _Alternatives:
    """Checks bodies of which one runs, so that each starts from the same gates."""

    def __init__(self, cx: Context) -> None:
        self._cx, self._before = cx, cx.gates

    def body(self, written: tree.Expression | None, is_else: bool = False) -> Body:
        cx = self._cx
        if written is None:
            return ()
        statements = (
            written.statements if isinstance(written, tree.Block) else (written,)
        )
        after, cx.gates = cx.gates, dict(self._before)
        place = cx.scope()
        if is_else and [type(each) for each in statements] == [tree.If]:
            place = place._replace(nesting=place.nesting - 1)  # `else if` reads as flat
        with _nested(cx, written.span, place):
            steps = cx.steps(statements)
        cx.gates = after if ir.always_leaves(steps) else after | cx.gates
        return steps


def if_(cx: Context, written: tree.If) -> list[ir.Step]:
    condition = cx.check(written.condition, ir.BOOL)
    alternatives = _Alternatives(cx)
    then = alternatives.body(written.then)
    otherwise = alternatives.body(written.otherwise, is_else=True)
    return [
        ir.If(span=written.span, condition=condition, then=then, otherwise=otherwise)
    ]


def switch(cx: Context, written: tree.Match) -> list[ir.Step]:
    subject = cx.infer(written.subject)
    alternatives = _Alternatives(cx)
    checked = [
        (pattern, alternatives.body(body))
        for pattern, body in patterns.check_arms(cx, written, subject)
    ]
    arms = tuple((pattern, body) for pattern, body in checked if pattern)
    if not arms:
        return [ir.Let(span=written.span, binding=None, value=subject)]
    return [ir.Switch(span=written.span, subject=subject, arms=arms)]


def for_(cx: Context, written: tree.For, name: tree.Name | None) -> list[ir.Step]:
    items = cx.infer(written.items)
    item_type: ir.Type = INVALID
    if isinstance(items.type, ir.ListType):
        item_type = items.type.item
    elif isinstance(items.type, ir.UnmappedType):
        item_type = cx.inference.derived(items.type, written.item.span)
    else:
        message = f"`for` needs a `List`, found `{ir.type_name(items.type)}`"
        help: Help = 'a `Map` has `.keys()`, and a `Str` `.split("")`'
        if items.type == ir.INT:
            counted = f"range({items.span.text})"
            help = replacing(items.span, counted, "to count, write `range(n)`")
        cx.error("T1", items.span, message, help)
    statements, yielded = _split_yield(written.body.statements)
    place = cx.scope()._replace(in_loop=True, can_jump=True, jump_leaves=None)
    if written.is_parallel:
        place = place._replace(
            outside_parallel=cx.place.names,
            jump_leaves="yielding iteration" if yielded else "iteration",
        )
    with _nested(cx, written.span, place):
        item = cx.bind(written.item, item_type)
        body = cx.steps(statements)
        yields = cx.infer(yielded) if yielded else None
    if bool(name) != bool(yields):
        help = "write `let all = for (…) { … yield value }`"
        message = (
            "this loop has a name but no `yield`"
            if name
            else "nothing keeps what this loop yields"
        )
        cx.error("T1", written.span, message, help)
    binding = name and cx.bind(name, ir.ListType(yields.type) if yields else INVALID)
    loop = ir.For(
        span=written.span,
        item=item,
        items=items,
        body=body,
        yields=yields,
        binding=binding,
        limit=_limit(cx, written),
    )
    if binding and ends_early(body):
        # The `yield` is never reached, and may name what was left out.
        empty = ir.ListOf(span=written.span, type=binding.type, items=())
        return [
            evolved(loop, yields=None, binding=None),
            ir.Let(span=written.span, binding=binding, value=empty),
        ]
    return [loop]


def ends_early(body: Sequence[ir.Step]) -> bool:
    """Whether nothing after it in its block can run."""
    return ir.always_leaves(body) or any(isinstance(s, ir.Jump) for s in body[-1:])


def _split_yield(
    statements: Sequence[tree.Statement],
) -> tuple[Sequence[tree.Statement], tree.Expression | None]:
    match statements[-1] if statements else None:
        case tree.Keyworded(keyword="yield", operand=value):
            return statements[:-1], value
    return statements, None


def _limit(cx: Context, written: tree.For) -> int | None:
    if not written.limit:
        return ir.DEFAULT_PARALLEL_LIMIT if written.is_parallel else None
    span, limit = written.limit
    assert isinstance(limit, int)
    if not written.is_parallel:
        cx.error(
            "SYNTAX",
            span,
            "`limit` belongs to `parallel for`",
            "add `parallel`, or remove it",
        )
    elif limit < 1:
        cx.error("T1", span, "`limit` must be at least 1", "it is how many run at once")
    return limit


def while_(cx: Context, written: tree.While) -> list[ir.Step]:
    cx.check(written.condition, ir.BOOL)
    place = cx.scope()._replace(in_loop=True, can_jump=True, jump_leaves=None)
    with _nested(cx, written.span, place):
        cx.steps(written.body.statements)
    return [refused("while", written.span)]


def parallel(cx: Context, written: tree.Keyworded) -> list[ir.Step]:
    assert isinstance(written.operand, tree.Block)
    branches, bound = [], list[ir.Binding]()
    for statement in written.operand.statements:
        statements: Sequence[tree.Statement] = [statement]
        match statement:
            case tree.Keyworded(keyword="branch", operand=tree.Block() as block):
                statements = block.statements
        place = cx.scope()._replace(
            outside_parallel=cx.place.names, jump_leaves="branch"
        )
        with _nested(cx, statement.span, place):
            branches.append(cx.steps(statements))
        named = list(place.names.maps[0].values())
        if ends_early(branches[-1]):  # what is left out of it binds nothing
            reached = set(ir.bindings_of(branches[-1]))
            named = [binding for binding in named if binding in reached]
        bound += named
    for binding in bound:
        cx.declare(binding)
    kept = tuple(filter(None, branches))
    return [ir.Parallel(span=written.span, branches=kept)] if kept else []


def return_(cx: Context, written: tree.Keyworded) -> list[ir.Step]:
    span, place = written.span, cx.place
    steps: list[ir.Step] = []
    value: ir.Expression | None = None
    if place.in_parallel:
        message = "`return` cannot leave a parallel branch"
        cx.error("G6", span, message, "bind the value, and return it after the group")
    if isinstance(operand := cast(tree.Statement, written.operand), tree.Keyworded):
        binding, step = bindings.try_(cx, operand, tree.Name(span, "unwrapped"))
        steps.append(step)
        value = cx.fit(
            ir.Name(span=span, type=binding.type, binding=binding), place.result
        )
    elif isinstance(operand, tree.Operation) and operand.operator == "emit":
        message = "`return` takes this `emit` as its value, which a step cannot be"
        help = "to leave, write `{ return }`; for its result, bind it with `let` first"
        cx.error(G4.MISPLACED_STEP, operand.span, message, help)
    elif written.operand:
        found = cx.problems.found
        earlier_count = len(found)
        value = cx.check(
            written.operand,
            place.result,
            f"it is the {place.body}'s result, declared with `->`",
        )
        has_error = any(each.severity == "error" for each in found[earlier_count:])
        if has_error and place.result == ir.UNIT and is_dangling_return(span):
            found[earlier_count:] = [create_dangling_return_error(span)]
    elif place.result != ir.UNIT:
        message = f"`return` needs a `{ir.type_name(place.result)}` here"
        cx.error("T1", span, message, "give it the value")
    if place.enclosing is not None:
        return [refused(bindings.ESCAPE, span)]
    return [*steps, ir.Return(span=span, value=value)]


def jump(cx: Context, written: tree.Keyworded) -> list[ir.Step]:
    span, keyword, place = written.span, written.keyword, cx.place
    help = "put the steps that it would skip under an `if`"
    if not place.in_loop:
        return [cx.error("G6", span, f"`{keyword}` belongs in a loop", help)]
    if place.jump_leaves == "branch":
        return [
            cx.error("G6", span, f"`{keyword}` cannot leave a parallel branch", help)
        ]
    if place.jump_leaves and keyword == "break":
        message = "`break` cannot stop a `parallel for`, whose iterations run together"
        return [cx.error("G6", span, message, f"remove `parallel`, or {help}")]
    if place.jump_leaves == "yielding iteration":
        message = "each iteration of a `parallel for` must reach its `yield`"
        return [cx.error("G6", span, message, f"{help}, and yield an `Opt`")]
    if not place.can_jump:
        return [refused(bindings.ESCAPE, span)]
    return [ir.Jump(span=span, kind=ir.Construct(keyword))]
