"""Lowering expressions and pure statements, and with them whole pure functions."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import TypeVar, assert_never

from revl import ir
from revl.codegen.code import ATOM, Code
from revl.codegen.uses import use
from revl.codegen.writer import Branch, Function, Module, Writer
from revl.ir import Construct

Arm = TypeVar("Arm")

PureStatement = (
    ir.Let
    | ir.Assign
    | ir.Try
    | ir.If
    | ir.Switch
    | ir.For
    | ir.Jump
    | ir.Return
    | ir.Assert
)


class Statements(Writer):
    def __init__(self, module: Module, root: ir.Component | ir.Function) -> None:
        super().__init__(module, root)
        self.work = ir.work_of(root)

    def pure_function(self, function: ir.Function) -> str:
        def write() -> None:
            self._spend(function)
            self.statements(function.body)
            if not ir.always_leaves(function.body):
                self.return_unit(is_last=True)

        params = [self.param(each) for each in function.params]
        name, result = self.module.functions[function], self.annotation(function.result)
        return self.define(Function(name, params, result, write), function.span.at)

    def code(self, node: ir.Expression) -> Code:
        language = self.language
        match node:
            case ir.Name():
                code = Code(self.name(node.binding))
            case ir.Invoke():
                function = self.module.functions[node.function]
                code = language.call(function, *map(self.in_context, node.args))
            case ir.Read():
                place = {"at": self.place(node), "step": Code(str(node.ordinal))}
                code = language.awaited(
                    self.saga("read", [self.call(node.call)], place)
                )
            case ir.Recorded():
                site = [] if node.kind is Construct.RUN_ID else [str(node.site)]
                code = self.saga(node.kind.name.lower(), site)
            case ir.Match() | ir.Block():
                code = self._called_on_the_spot(node)
            case ir.UnmappedExpression():
                raise ValueError(f"the gate let `{node.name}` through")
            case _:
                code = self.value(node)
        if measure := self.work.measured.get(node):
            return language.call(use(f"work.{measure}"), code)
        return code

    def call(self, node: ir.Call) -> Code:
        args = map(self.in_context, node.args)
        return self.language.call(self.crossing(node.crossing), *args)

    def place(self, node: ir.Node) -> Code:
        return self.language.literal(node.span.at)

    def statements(self, body: Sequence[ir.Step]) -> None:
        for step in body:
            self.statement(step)

    def statement(self, step: ir.Step) -> None:
        if not isinstance(step, PureStatement):
            raise TypeError(f"`{step.construct}` is not a pure statement")
        self.pure_statement(step)

    def pure_statement(self, step: PureStatement) -> None:
        match step:
            case ir.Assign(value=ir.Apply() as update) if step in self.work.in_place:
                args = map(self.in_context, update.args[1:])
                variable = self.name(step.binding)
                self.line(self.in_place(update.builtin.name, variable, *args))
            case ir.Let() | ir.Assign():
                self._let(step.binding, step.value)
            case ir.Try():
                result = self.named(step.value, "result")
                self.return_if(self.is_case(result, step.value.type, "Err"), result)
                if self.uses[step.binding]:
                    self.bind_payload(step.binding, self.payload(result))
            case ir.If():
                self._if(step)
            case ir.Switch():
                self._arms(step.subject, step.arms, self.statements)
            case ir.For():
                self.loop(step, self.code(step.items))
            case ir.Jump():
                self.line(str(step.kind))
            case ir.Return():
                self.give_back(step.value) if step.value else self.return_unit()
            case ir.Assert():
                self.require(self.code(step.condition))
            case _:
                assert_never(step)

    def assign(
        self, binding: ir.Binding | None, value: Code, *, annotate: bool = False
    ) -> None:
        if binding is None or not self.uses[binding]:
            self.drop(value)
        else:
            binding = self.same_name.get(binding, binding)
            self.store(binding, value, annotate=annotate)
            self.declared.add(binding)

    def bind_payload(self, binding: ir.Binding, value: Code) -> None:
        self.assign(binding, value)

    def declare(self, binding: ir.Binding, *, set_elsewhere: bool = False) -> None:
        if self.uses[binding] and binding not in self.declared:
            self.declared.add(binding)
            self.declaration(binding, set_elsewhere=set_elsewhere)

    def give_back(self, value: ir.Expression) -> None:
        self._deliver(value, lambda e: self.line(Code("return ", self.in_context(e))))

    def loop(self, step: ir.For, items: Code) -> None:
        collects = step.binding if step.binding and self.uses[step.binding] else None

        def write() -> None:
            self.iteration(step)
            if step.yields:
                value = self.in_context(step.yields)
                if collects:
                    self.line(self.in_place("List.push", self.name(collects), value))
                else:
                    self.drop(value)

        for binding in self.work.copied.get(step, ()):
            measure = use(f"work.{ir.copy_measure(binding.type)}")
            copy = self.copy(self.name(binding), binding.type)
            self.assign(binding, self.language.call(measure, copy))
        if collects:
            self.assign(collects, self.language.sequence([]), annotate=True)
        self.repeat(self.name(step.item) if self.uses[step.item] else "_", items, write)

    def iteration(self, step: ir.For) -> None:
        """A loop's body, up to what it yields."""
        self._spend(step)
        self.statements(step.body)

    def inner_statements(self, body: Sequence[ir.Step]) -> None:
        """Those inside an expression."""
        self.statements(body)

    def later_condition(self, step: ir.If) -> Code:
        """The condition of an `else if`."""
        return self.condition(step.condition)

    def _spend(self, repeated: ir.For | ir.Function) -> None:
        if cost := self.work.fixed.get(repeated):
            self.line(self.language.call(use("work.spend"), str(cost)))

    def _called_on_the_spot(self, value: ir.Match | ir.Block) -> Code:
        """A function for a value that needs statements, and the call of it."""
        result, is_async = self.annotation(value.type), ir.reads(value)
        write = partial(self.give_back, value)
        function = self.closure(Function("matched", [], result, write, is_async))
        called = self.language.call(function.within(ATOM))
        return self.language.awaited(called) if is_async else called

    def _deliver(
        self, value: ir.Expression, end: Callable[[ir.Expression], None]
    ) -> None:
        """Write the statements that `value` needs, and finish each path with `end`."""
        if isinstance(value, ir.Match):
            self._arms(value.subject, value.arms, lambda arm: self._deliver(arm, end))
        elif isinstance(value, ir.Block):
            self.inner_statements(value.body)
            self._deliver(value.value, end)
        else:
            end(value)

    def _let(self, binding: ir.Binding | None, value: ir.Expression) -> None:
        def bind(end: ir.Expression) -> None:
            code, annotate = self.let_value(binding, end)
            self.assign(binding, code, annotate=annotate)

        if binding and isinstance(value, ir.Match | ir.Block):
            self.declare(binding)
        self._deliver(value, bind)

    def _if(self, step: ir.If) -> None:
        # All conditions come first, since one may need a function written before it.
        arms: list[tuple[Code | None, Sequence[ir.Step]]]
        arms = [(self.condition(step.condition), step.then)]
        while len(step.otherwise) == 1 and isinstance(step.otherwise[0], ir.If):
            step = step.otherwise[0]
            arms.append((self.later_condition(step), step.then))
        if step.otherwise:
            arms.append((None, step.otherwise))
        self.branches([Branch(test, partial(self.statements, b)) for test, b in arms])

    def _arms(
        self,
        subject: ir.Expression,
        arms: Sequence[tuple[ir.Pattern, Arm]],
        write: Callable[[Arm], None],
    ) -> None:
        """An `if` chain, since in a `switch` a `break` would not end the loop."""

        def get_payload(value: str, type_: ir.Type) -> Code:
            return Code(value) if isinstance(type_, ir.OptType) else self.payload(value)

        def get_test(pattern: ir.Pattern) -> Code:
            value, tests = name, []
            for type_, case in pattern.get_tests(subject.type):
                tests.append(self.is_case(value, type_, case))
                value = get_payload(value, type_).flat
            return reduce(self.both, tests)

        def write_arm(pattern: ir.Pattern, arm: Arm) -> None:
            if pattern.binding and self.uses[pattern.binding]:
                value = Code(name)
                for type_, _ in pattern.get_tests(subject.type):
                    value = get_payload(value.flat, type_)
                if has_nested and ir.get_cases(pattern.binding.type):
                    value = self.widen_type(value, pattern.binding.type)
                self.bind_payload(pattern.binding, value)
            write(arm)

        has_nested = any(pattern.nested for pattern, _ in arms)
        *tested, (last, last_arm) = arms
        last_binds = last.binding and self.uses[last.binding]
        if not (tested or last_binds):
            self.drop(self.code(subject))
            write(last_arm)
            return
        name = self.named(subject, "subject")
        if not tested:
            write_arm(last, last_arm)
            return
        note = last.case and f"case {last.label}"
        otherwise = Branch(None, partial(write_arm, last, last_arm), note)
        if last_binds and has_nested:
            # A type checker learns nothing from a nested test that has failed.
            tested, otherwise = list(arms), Branch(None, self.throw_unreachable)
        branches = [Branch(get_test(p), partial(write_arm, p, a)) for p, a in tested]
        self.branches([*branches, otherwise])
