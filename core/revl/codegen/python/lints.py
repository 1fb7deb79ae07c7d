"""The lint rules that generated Python breaks because it follows its source.

`if (a) { if (b) … }` is the author's choice, so a file that has one is exempt from
ruff's rule against it. A file that has none is not.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from textwrap import wrap
from typing import Any

from revl import ir
from revl.ir import Construct

OVERLAP = "comparison-overlap"
"""The one rule of mypy's, which rejects a test that narrowing has already decided."""

_ORDERINGS = ("<", "<=", ">", ">=")
_COMPARISONS = (*_ORDERINGS, "==", "!=")
_CASTS = ("tuple", "set", "reversed")


def exemptions(nodes: Iterable[ir.Node], recorded: set[str]) -> str:
    """Comment lines for the top of a file, with a blank line after them, or nothing."""
    rules = set(recorded)
    tested: set[Hashable] = set()
    for node in nodes:
        if check := _CHECKS.get(type(node)):
            rules.update(check(node))
            for subject in _tested(node):
                rules.update([OVERLAP] if subject in tested else [])
                tested.add(subject)
    lines = []
    if of_ruff := rules - {OVERLAP}:
        # A check here may see a case that ruff lets pass, and RUF100 would flag that.
        listed = wrap(", ".join(sorted({*of_ruff, "RUF100"})), 72)
        lines += [f"# ruff: noqa: {line.rstrip(',')}\n" for line in listed]
    if OVERLAP in rules:
        lines.append(f'# mypy: disable-error-code="{OVERLAP}"\n')
    why = (
        "# These rules are about how the source was written, which this code follows.\n"
    )
    return "".join([why, *lines, "\n"]) if lines else ""


def _shape(*roots: ir.Node) -> Hashable:
    """Equal for code that is spelled the same."""
    return tuple(
        (node.construct, *map(vars(node).get, ("binding", "name", "function")))
        if not isinstance(node, ir.Literal)
        else node.value
        for node in ir.walk(*roots)
        if not isinstance(node, ir.Some)
    )


def _operator(node: ir.Node) -> str:
    return node.builtin.name.rpartition(".")[2] if isinstance(node, ir.Apply) else ""


def _is_constant(node: ir.Node) -> bool:
    """Whether it is spelled as a literal."""
    if isinstance(node, ir.Some):
        return _is_constant(node.value)
    is_text = isinstance(node, ir.Template) and not node.parts()
    return is_text or isinstance(node, ir.Literal)


def _is_flag(node: ir.Node | None) -> bool:
    if isinstance(node, ir.Some | ir.Return):
        return _is_flag(node.value)
    return isinstance(node, ir.Literal) and node.type == ir.BOOL


def _has_none(node: ir.Apply) -> bool:
    return any(arg.construct is Construct.NONE for arg in node.args)


def _tested(node: ir.Node) -> list[Hashable]:
    """What mypy narrows here, and may then know too much about."""
    if isinstance(node, ir.Switch | ir.Match):
        is_opt = isinstance(node.subject.type, ir.OptType)
        shapes = [] if is_opt else [_shape(node.subject)]
        # A nested test also narrows the payload that a later arm binds.
        has_nested = any(pattern.nested for pattern, _ in node.arms)
        bindings = [p.binding for p, _ in node.arms if has_nested and p.binding]
        names = (ir.Name(span=b.span, type=b.type, binding=b) for b in bindings)
        return [*shapes, *map(_shape, names)]
    if isinstance(node, ir.Apply) and _operator(node) in ("==", "!="):
        is_narrowed = node.args[0].type not in (ir.INT, ir.FLOAT) and not _has_none(
            node
        )
        return [
            _shape(arg) for arg in node.args if is_narrowed and not _is_constant(arg)
        ]
    return []


def _apply(node: ir.Apply) -> Iterator[str]:
    operator, args = _operator(node), node.args
    if operator in _COMPARISONS:
        if all(map(_is_constant, args)):
            yield from ("PLR0133", "PLR0124", OVERLAP)
        elif _shape(args[0]) == _shape(args[1]):
            yield "PLR0124"
        if operator in ("==", "!=") and not isinstance(args[0].type, ir.Scalar):
            # A variable of a union type is narrowed by what was assigned to it.
            is_local = any(isinstance(arg, ir.Name) for arg in args)
            yield from [OVERLAP] * (is_local and not _has_none(node))
    elif operator == "!":
        rule = {"==": "SIM201", "!=": "SIM202", "!": "SIM208"}.get(_operator(args[0]))
        yield from [rule] if rule else []
        # `a != b` may be spelled `not pure.equal(a, b)`.
        yield from ["SIM208"] * (rule == "SIM202")
    elif operator == "-x" and (_operator(args[0]) == "-x" or _is_constant(args[0])):
        yield "B002"
    elif operator in ("to_str", "widen") and _is_constant(args[0]):
        yield "UP018"
    elif operator == "keys" and isinstance(args[0], ir.Invoke):
        yield from ["C414"] * (args[0].function.name in _CASTS)


def _invoke(node: ir.Invoke) -> Iterator[str]:
    if node.function.name in _CASTS:
        yield from ("C409", "C414")


def _short_circuit(node: ir.ShortCircuit) -> Iterator[str]:
    if node.operator is Construct.COALESCE:
        yield from _choice(node.left, node.left, node.right)
        return
    sides = _operands(node, node.operator)
    operators = [_operator(side) for side in sides]
    if any(map(_is_constant, sides)):
        yield from ("SIM222", "SIM223")
    if node.operator is Construct.AND and sum(o in _ORDERINGS for o in operators) > 1:
        yield "PLR1716"
    if sum(operator in ("startsWith", "endsWith") for operator in operators) > 1:
        yield from ["PIE810"] * (node.operator is Construct.OR)


def _operands(node: ir.Expression, operator: Construct) -> list[ir.Expression]:
    if isinstance(node, ir.ShortCircuit) and node.operator is operator:
        return [*_operands(node.left, operator), *_operands(node.right, operator)]
    return [node]


def _choice(test: ir.Node, then: ir.Node, otherwise: ir.Node) -> Iterator[str]:
    if _shape(then) == _shape(otherwise):
        yield "RUF034"
    if _is_flag(then) and _is_flag(otherwise):
        yield from ("SIM210", "SIM211")
    if _operator(test) in _ORDERINGS and _shape(then) in map(_shape, test.parts()):
        yield "FURB136"


def _arms(arms: Sequence[Sequence[ir.Node]]) -> Iterator[str]:
    """Those of an `if` chain, without its `else`."""
    if any(_shape(*a) == _shape(*b) for a, b in pairwise(arms)):
        yield "SIM114"
    if arms and len(arms[-1]) == 1 and _is_flag(arms[-1][0]):
        yield "SIM103"


def _if(node: ir.If) -> Iterator[str]:
    following = node.otherwise[0] if len(node.otherwise) == 1 else None
    yield from _arms([node.then])
    if isinstance(following, ir.If):
        yield from _arms([node.then, following.then])
    match node.then:
        case [ir.If(otherwise=()) | ir.Try()] if not node.otherwise:
            yield "SIM102"
        case [ir.Assign(value=value)] if _operator(node.condition) in _ORDERINGS:
            yield from ["PLR1730"] * (
                _shape(value) in map(_shape, node.condition.parts())
            )


def _switch(node: ir.Switch | ir.Match) -> Iterator[str]:
    bodies = [arm if isinstance(arm, tuple) else (arm,) for _, arm in node.arms]
    is_nested = any(pattern.nested for pattern, _ in node.arms)
    yield from _arms(bodies if is_nested and node.arms[-1][0].binding else bodies[:-1])


def _assign(node: ir.Assign) -> Iterator[str]:
    ends = (part for part in ir.walk(node.value) if isinstance(part, ir.Name))
    is_direct = isinstance(node.value, ir.Name | ir.Some | ir.Match | ir.Block)
    if is_direct and any(end.binding is node.binding for end in ends):
        yield "PLW0127"


_CHECKS: dict[type[ir.Node], Callable[[Any], Iterator[str]]] = {
    ir.Apply: _apply,
    ir.Invoke: _invoke,
    ir.ShortCircuit: _short_circuit,
    ir.Conditional: lambda node: _choice(*node.parts()),
    ir.If: _if,
    ir.Switch: _switch,
    ir.Match: _switch,
    ir.Assign: _assign,
}
