"""Lowering local groups, whose inverses are registered before their first step."""

from revl import ir
from revl.codegen.calls import Calls
from revl.codegen.code import Code
from revl.codegen.writer import Function, Write
from revl.flow import Group

_GROUP_NOTE = (
    "These steps run inside this worker, and again if it dies. A rerun may stop",
    "sooner than the lost run did, so all their inverses are registered first.",
)


class Groups(Calls):
    def explain_group(self) -> None:
        for text in _GROUP_NOTE:
            self.note(text)

    def per_item(
        self, verb: str, step: ir.For, gives: str | None, write: Write, is_async: bool
    ) -> Code:
        name, params = f"{verb}_{step.item.name}", self.item_params(step.item)
        return self.closure(Function(name, params, gives, write, is_async))

    def registration(self, step: ir.For, group: Group) -> Code:
        """A function that registers an iteration's inverses, ahead of its turn."""

        def write() -> None:
            self.inner_statements(group.lets)
            self._register(group)

        inverses = [action.inverse for action in group.actions if action.inverse]
        outer = self.uses, self.declared, self.work
        # It repeats some of the body's `let`s, whose work the body is charged for.
        self.uses = ir.count_uses(ir.walk(*group.lets, *inverses))
        self.declared, self.work = self.declared.copy(), ir.Work()
        function = self.per_item("register", step, None, write, is_async=False)
        self.uses, self.declared, self.work = outer
        own = {step.item, *ir.bindings_of(step.body)}
        for binding, count in ir.count_uses(ir.walk(*inverses)).items():
            self.uses[binding] -= count if binding in own else 0
        return function

    def _register(self, group: Group) -> None:
        for action in group.actions:
            forward = self.crossing(action.forward.crossing)
            call = self.saga("register", [forward], self.clauses(action))
            self.at(action, action.ordinal)
            self.line(call)

    def grouped_action(self, step: ir.Action, group: Group) -> None:
        if step is group.actions[0] and not group.loop:
            self.explain_group()
            opens_run = self.language.literal(group.opens_run)
            self.line(self.saga("group", options={"opens_run": opens_run}))
            self._register(group)
            self.gap()
        self.perform(step, self.saga("call_registered", [self.call(step.forward)]))
