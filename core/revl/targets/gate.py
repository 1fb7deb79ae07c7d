"""The allowlist gate: what a program uses that a target has not opted in to."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from revl import ir
from revl.diagnostics import Diagnostic, in_source_order

MODELLED = frozenset(ir.Construct) | {
    name for name, builtin in ir.BUILTINS.items() if builtin.deterministic
}
"""All that a target could list."""


class Use(NamedTuple):
    construct: str
    span: ir.Span
    why: tuple[str, ...]
    """The chain from the component to the declaration at fault."""
    help: str | None = None

    def refusal(self, subject: str, *reasons: str, help: str) -> Diagnostic:
        return Diagnostic(
            code="refused",
            message=f"{subject} map `{self.construct}`",
            span=self.span,
            why=(*self.why, *reasons),
            help=help,
            construct=str(self.construct),
        )


def unmapped(program: ir.Program) -> tuple[Diagnostic, ...]:
    """Refusals of what no target can map, and so nothing can run or explain."""
    return in_source_order(
        use.refusal("no target can", help=use.help or "write the saga without it")
        for use in uses_outside(program, MODELLED)
    )


def uses_outside(program: ir.Program, allowlist: frozenset[str]) -> list[Use]:
    """The first use on each line of each construct that is reached but not allowed."""
    search = _Search(allowlist & MODELLED)
    found: dict[tuple[str, str], Use] = {}
    for component in program.components:
        for use in search.component(component):
            found.setdefault((use.construct, use.span.at), use)
    return list(found.values())


class _Search:
    def __init__(self, allowed: frozenset[str]) -> None:
        self._allowed = allowed
        self._in_types: dict[ir.Type, list[ir.Type]] = {}
        self._in_crossings: dict[ir.Crossing, list[Use]] = {}
        self._visited: set[ir.Function | ir.Component] = set()

    def component(self, component: ir.Component) -> Iterator[Use]:
        chain = (f"component `{component.name}` ({component.span.at}) reaches it",)
        return self._component(component, chain)

    def _component(
        self, component: ir.Component, chain: tuple[str, ...]
    ) -> Iterator[Use]:
        yield from self._modifiers(component.modifiers, chain)
        for field in component.config_fields:
            yield from self._type(field.type, field.span, chain)
        if component.result != ir.UNIT:
            yield from self._type(component.result, component.span, chain)
        yield from self._nodes(component.nodes, chain)
        for construct, step in _state_in(component.body):
            if step.construct in self._allowed and construct not in self._allowed:
                yield Use(construct, step.span, chain)

    def _nodes(self, nodes: Iterable[ir.Node], chain: tuple[str, ...]) -> Iterator[Use]:
        declared: dict[ir.Node, ir.Span] = {}
        for node in nodes:
            # A name or a field has its type from somewhere that is searched already.
            if (
                isinstance(node, (ir.Name, ir.Field))
                and node.construct in self._allowed
            ):
                continue
            # The inverse of a witnessed extern is written in its declaration.
            if isinstance(node, ir.Action) and node.kind is ir.Construct.WITNESSED:
                declared |= dict.fromkeys(ir.walk(*list(node.parts())[1:]), node.span)
            if ir.Construct.NESTED_PATTERN not in self._allowed and _is_nested(node):
                yield Use(ir.Construct.NESTED_PATTERN, node.span, chain)
            if isinstance(node, ir.Unmapped):
                yield Use(node.name, node.span, chain + node.why, node.help)
            elif isinstance(node, ir.Call):
                for use in self._crossing(node.crossing):
                    yield use._replace(
                        span=declared.get(node, node.span), why=chain + use.why
                    )
            elif node.construct not in self._allowed:
                yield Use(node.construct, node.span, chain)
            elif isinstance(node, ir.Invoke):
                yield from self._function(node, chain)
            elif isinstance(node, ir.SubSaga) and node.component not in self._visited:
                self._visited.add(callee := node.component)
                link = f"through the `run` of `{callee.full_name}` ({node.span.at})"
                yield from self._component(callee, (*chain, link))
            elif isinstance(node, ir.Signal):
                yield from self._type(node.binding.type, node.span, chain)
            elif isinstance(node, ir.Typed):
                yield from self._type(node.type, node.span, chain)

    def _function(self, call: ir.Invoke, chain: tuple[str, ...]) -> Iterator[Use]:
        function = call.function
        if function in self._visited:
            return
        self._visited.add(function)
        chain = (*chain, f"through the call of `{function.name}` ({call.span.at})")
        for type_ in (*(param.type for param in function.params), function.result):
            yield from self._type(type_, function.span, chain)
        yield from self._nodes(ir.walk(*function.body), chain)

    def _crossing(self, crossing: ir.Crossing) -> list[Use]:
        if crossing not in self._in_crossings:
            own = ir.Modifier(crossing.construct, crossing.span)
            uses = [
                *self._modifiers((own, *crossing.modifiers), ()),
                *self._nodes(crossing.unmapped, ()),
            ]
            for type_ in (*(param.type for param in crossing.params), crossing.result):
                uses += self._type(type_, crossing.span, ())
            self._in_crossings[crossing] = [
                use._replace(why=(_declared(crossing, use), *use.why)) for use in uses
            ]
        return self._in_crossings[crossing]

    def _modifiers(
        self, modifiers: Iterable[ir.Modifier], chain: tuple[str, ...]
    ) -> list[Use]:
        return [Use(*each, chain) for each in modifiers if each[0] not in self._allowed]

    def _type(self, type_: ir.Type, span: ir.Span, chain: tuple[str, ...]) -> list[Use]:
        if type_ not in self._in_types:
            parts = {inner.construct: inner for inner in ir.walk_type(type_)}
            self._in_types[type_] = [parts[c] for c in parts if c not in self._allowed]
        return [
            Use(inner.construct, span, chain + inner.why, inner.help)
            if isinstance(inner, ir.UnmappedType)
            else Use(inner.construct, span, chain)
            for inner in self._in_types[type_]
        ]


def _state_in(body: Iterable[ir.Step]) -> Iterator[tuple[ir.Construct, ir.Step]]:
    """A target that maps `var` and `break` in a `fn` may not map them around steps."""
    for step in body:
        if isinstance(step, ir.Jump):
            yield ir.Construct.COMPONENT_JUMP, step
        elif step.construct == ir.Construct.VAR:
            yield ir.Construct.COMPONENT_VAR, step
        for inner in ir.children(step).bodies:
            yield from _state_in(inner)


def _declared(crossing: ir.Crossing, use: Use) -> str:
    return f"`{crossing.name}` is declared with `{use.construct}` ({use.span.at})"


def _is_nested(node: ir.Node) -> bool:
    arms = node.arms if isinstance(node, ir.Match | ir.Switch) else ()
    return any(pattern.nested for pattern, _ in arms)
