"""Lowering a component's body: its order, its control flow and its parallel steps."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import assert_never

from revl import ir
from revl.codegen.code import Code
from revl.codegen.groups import Groups
from revl.codegen.uses import use
from revl.codegen.writer import Branch, Function
from revl.flow import Flow


class Lowering(Groups):
    """Writes one top-level function. A language fills in the methods of `Writer`."""

    _is_among_steps = False
    _returns_nothing = False
    _in_parallel_for = False

    def steps(self, flow: Flow, *, is_callee: bool, place: str | None) -> str:
        self.flow, component = flow, flow.component
        self._is_among_steps, self.uses = True, flow.liveness.uses.copy()
        # A caller may bind its callee's result, so there a `Unit` is a value.
        self._returns_nothing = component.result == ir.UNIT and not is_callee

        def write() -> None:
            self.statements(component.body)
            if not (self._returns_nothing or ir.always_leaves(component.body)):
                self.return_unit(is_last=True)

        void, name = self.language.void, self.module.functions[component]
        gives = void if self._returns_nothing else self.annotation(component.result)
        params = [f"saga: {use('Saga')}", self._config_param(component)]
        function = Function(name, params, gives, write, is_async=True)
        return self.define(function, place)

    def on_compensated(
        self, component: ir.Component, handler: ir.OnCompensated, name: str
    ) -> str:
        def write() -> None:
            self.read_kept(handler)
            self.give_back(handler.value)

        params = [self._config_param(component), f"kept: {use('Kept')}"]
        result = self.annotation(handler.value.type)
        return self.define(Function(name, params, result, write), handler.span.at)

    def deadline(self, component: ir.Component, node: ir.Duration, name: str) -> str:
        def write() -> None:
            self.line(Code("return ", self.duration(node)))

        params, result = [self._config_param(component)], self.language.duration_type
        return self.define(Function(name, params, use(result), write), node.span.at)

    def define_id(self, component: ir.Component, node: ir.Expression, name: str) -> str:
        params, result = [self._config_param(component)], self.annotation(ir.STR)
        function = Function(name, params, result, partial(self.give_back, node))
        return self.define(function, node.span.at)

    def inner_statements(self, body: Sequence[ir.Step]) -> None:
        before, self._is_among_steps = self._is_among_steps, False
        self.statements(body)
        self._is_among_steps = before

    def statements(self, body: Sequence[ir.Step]) -> None:
        for step, following in pairwise((*body, None)):
            if step and not self._is_merged(step):
                self._merge(step, following)
                self.statement(step)

    def _merge(self, step: ir.Step, following: ir.Step | None) -> None:
        """`var x = <step>` is a step and a `Let`, which can share one variable."""
        first = getattr(step, "binding", None)
        match following:
            case ir.Let(binding=ir.Binding() as var, value=ir.Name() as name) if (
                name.binding is first
                and self._is_among_steps
                and not isinstance(step, ir.Let | ir.Assign)
                and (var.name, var.type, var.mutable) == (first.name, first.type, True)
                and self.uses[first] == 1
                and self.uses[var]
                and self.flow.component.kept.isdisjoint((first, var))
            ):
                self.same_name[first] = var

    def _is_merged(self, step: ir.Step) -> bool:
        match step:
            case ir.Let(binding=ir.Binding() as var, value=ir.Name() as name):
                return self.same_name.get(name.binding) is var
            case _:
                return False

    def statement(self, step: ir.Step) -> None:
        if not self._is_among_steps:
            super().statement(step)
            return
        self.gap()
        binding = getattr(step, "binding", None)
        is_kept = binding in self.flow.component.kept and not isinstance(
            step, ir.Action
        )
        if binding and is_kept:
            self.uses[binding] += 1
        if binding and self.uses[binding]:
            self.name(binding)  # Before anything inside the step can take the name.
        self._step(step)
        if binding and is_kept:
            args = [self.language.literal(binding.name), Code(self.name(binding))]
            self.line(self.saga("keep", args))

    def iteration(self, step: ir.For) -> None:
        outer, self._in_parallel_for = self._in_parallel_for, step.limit is not None
        super().iteration(step)
        self._in_parallel_for = outer
        if step.yields and self._is_among_steps:
            self.gap()
            self.mark(step.yields, step.yields)

    def later_condition(self, step: ir.If) -> Code:
        condition = self.condition(step.condition)
        may_abort = ir.can_fault(step.condition) or self.is_charged(step.condition)
        if self._is_among_steps and may_abort:
            return self.both(self.saga("reached", [self.place(step)]), condition)
        return condition

    def _step(self, step: ir.Step) -> None:
        match step:
            case ir.Action():
                group = self.flow.group(step)
                self.grouped_action(step, group) if group else self.action(step)
            case ir.OnAbort():
                call = self.saga("on_abort", [self.call(step.call)])
                self.retry_notes(step)
                self.at(step, step.ordinal)
                self.line(call)
            case ir.SubSaga():
                self.sub_saga(step)
            case ir.Approval() | ir.Signal() | ir.Sleep():
                self.wait(step)
            case ir.Progress():
                call = self.saga("progress", [self.encoded(step.value)])
                self.retry_notes(step)
                self.at(step)
                self.line(call)
            case ir.Commit():
                self.note(f"{step.span.at}: the point of no return.")
                self._commit()
            case ir.Fail():
                self.retry_notes(step)
                self.at(step)
                self.throw(self.saga("fail", [self.code(step.message)]))
            case ir.Parallel():
                self._parallel(step)
            case ir.For():
                self._for(step)
            case ir.Return():
                self._return(step)
            case ir.Jump():
                self.note(step.span.at)
                # An iteration of a `parallel for` is a function.
                self.line("return" if self._in_parallel_for else str(step.kind))
            case ir.Assert():
                self.mark(step, step)
                self.pure_statement(step)
            case ir.Let() | ir.Assign() | ir.Try() | ir.If() | ir.Switch():
                self.mark(step, *ir.children(step).evaluated)
                self.pure_statement(step)
            case ir.Unmapped():
                raise ValueError(f"the gate let `{step.construct}` through")
            case _:
                assert_never(step)

    def _commit(self) -> None:
        commit = self.saga("commit")
        if not self.flow.may_have_deferred_finally:
            self.line(commit)
            return
        # An unconditional `await` could reorder parallel branches of open runs.
        release = self.language.awaited(self.saga("release_deferred"))
        self.branches([Branch(commit, partial(self.line, release))])

    def _config_param(self, component: ir.Component) -> str:
        return f"config: {self.module.records.config(component).type}"

    def _return(self, step: ir.Return) -> None:
        self.retry_notes(step)
        self.at(step)
        if not self._returns_nothing:
            self.pure_statement(step)
            return
        if step.value:
            self.drop(self.code(step.value))
        self.line("return")

    def _parallel(self, step: ir.Parallel) -> None:
        shared = [self.flow.liveness.used_after(branch) for branch in step.branches]
        for bindings in shared:
            for binding in bindings:
                self.declare(binding, set_elsewhere=True)
        branches = []
        for number, branch in enumerate(step.branches):
            write, name = partial(self.statements, branch), f"branch_{number + 1}"
            params = [self.saga_param()]
            function = Function(name, params, None, write, True, shared[number])
            branches.append(self.closure(function))
        self.note(step.span.at)
        self.line(self.language.awaited(self.saga("parallel", functions=branches)))

    def _for(self, step: ir.For) -> None:
        group = self.flow.group(step)
        functions = [self.registration(step, group)] if group else []
        options = {"opens_run": group and self.language.literal(group.opens_run)}
        if step.limit is not None:
            functions.insert(0, self._parallel_iteration(step))
            options = {"limit": Code(str(step.limit)), **options}
        items = self.code(step.items)
        if group:
            self.explain_group()
        if step in self.work.fixed or step in self.work.copied:
            self.retry_notes(step.items)
            self.at(step)
        else:
            self.mark(step, step.items)
        method = ("each" if step.limit is None else "parallel_for") + (
            "_grouped" if group else ""
        )
        if step.limit is not None:
            call = self.saga(method, [items], options, functions=functions)
            self.assign(step.binding, self.language.awaited(call))
        elif self.flow.has_path(step):
            self.loop(step, self.saga(method, [items], options, functions=functions))
        else:
            self.loop(step, items)

    def _parallel_iteration(self, step: ir.For) -> Code:
        def write() -> None:
            self.note(f"{step.span.at}: up to {step.limit} at a time.")
            self.iteration(step)
            if step.yields:
                self.give_back(step.yields)

        result = self.annotation(step.yields.type) if step.yields else None
        return self.per_item("for", step, result, write, is_async=True)
