"""Which methods and externs the steps use to change the world.

That decides facts of a crossing, so it is read off the syntax before any is built.
"""

from collections.abc import Iterator, Sequence

from revl.check.declarations.modules import Module
from revl.source import Span
from revl.syntax import tree

Keys = dict[str, dict[str, tree.Signature]]


class Usage:
    """A method or extern is known here by the span of its declared name."""

    def __init__(self, modules: Sequence[Module]) -> None:
        self.changing: dict[Span, Span] = {}
        """For each forward or inverse, the first call that uses it as one."""
        self._scopes: set[str] = set()
        self._pairs: list[tuple[tree.Signature, tree.Signature]] = []
        self._declared: dict[Span, tree.Signature] = {}
        self._methods: dict[Span, dict[str, tree.Signature]] = {}
        for module in modules:
            self._declarations(module)
        for module in modules:
            for component in module.file.components:
                self._steps(component, module)
        self._inherited: dict[Span, str] = {}
        for forward, inverse in self._pairs:
            if scope := self._own_scope(forward):
                self._inherited.setdefault(inverse.name.span, scope)

    def scope(self, signature: tree.Signature) -> str | None:
        """The scope of a `witnessed` step that it names, or whose call it reverses."""
        return self._own_scope(signature) or self._inherited.get(signature.name.span)

    def _own_scope(self, signature: tree.Signature) -> str | None:
        named = (c for each in signature.modifiers for c in each.capabilities or ())
        return next(filter(self._scopes.__contains__, named), None)

    def _declarations(self, module: Module) -> None:
        for declared in module.own:
            syntax = declared.syntax
            if isinstance(syntax, tree.Service):
                methods = {method.name.text: method for method in syntax.methods}
                self._methods[syntax.name.span] = methods
            elif isinstance(syntax, tree.Extern):
                written = syntax.undo.operand if syntax.undo else syntax.compensate
                if inverse := self._use(written, module, {}):
                    self._declared[syntax.name.span] = inverse

    def _steps(self, component: tree.Component, module: Module) -> None:
        keys: Keys = {}
        for key, (_, name, _, alias) in component.requires:
            owner = module.aliases.get(alias) if alias else module
            if owner and (service := owner.services.get(name)):
                keys[key.text] = self._methods[service.syntax.name.span]
        for step in statements_in(component.body):
            if isinstance(step, tree.Keyworded) and step.keyword == "on abort":
                self._use(step.operand, module, keys)
            elif isinstance(step, tree.Action):
                forward = self._use(step.call, module, keys)
                inverse = step.inverse and self._use(step.inverse.operand, module, keys)
                if forward:
                    self._step(
                        forward, inverse or self._declared.get(forward.name.span)
                    )

    def _step(self, forward: tree.Signature, inverse: tree.Signature | None) -> None:
        for modifier in forward.modifiers:
            if modifier.word == "witnessed":
                self._scopes.update(modifier.capabilities or ())
        if inverse:
            self._pairs.append((forward, inverse))

    def _use(
        self, written: tree.Statement | None, module: Module, keys: Keys
    ) -> tree.Signature | None:
        if isinstance(written, tree.Block) and written.statements:
            written = written.statements[-1]
        if isinstance(written, tree.Operation) and written.operator == "emit":
            written = written.operands[0]
        if not isinstance(written, tree.Call):
            return None
        found = None
        match written.callee:
            case tree.Field(target=tree.Name(text=key), name=name) if key in keys:
                found = keys[key].get(name.text)
            case callee:
                declared = module.callable(callee)
                if declared and isinstance(declared.syntax, tree.Extern):
                    found = declared.syntax.signature
        if found:
            self.changing.setdefault(found.name.span, written.span)
        return found


def statements_in(body: tree.Block) -> Iterator[tree.Statement]:
    """Every statement of a component that could be a step, in source order."""
    pending: list[tree.Statement | None] = [body]
    while pending:
        match current := pending.pop():
            case None:
                continue
            case tree.Block():
                pending += reversed(current.statements)
            case tree.Let():
                pending.append(current.value)
            case tree.If():
                pending += (current.otherwise, current.then)
            case tree.Match():
                pending += (arm.body for arm in reversed(current.arms))
            case tree.For() | tree.While():
                pending.append(current.body)
            case tree.Keyworded(operand=tree.Block() as block):
                pending.append(block)
        yield current
