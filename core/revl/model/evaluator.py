"""Pure code: expressions, and the statements that a function may hold."""

from collections.abc import Awaitable, Callable, MutableMapping, Sequence
from typing import TypeVar, assert_never

from revl import ir
from revl.ir import Construct
from revl.model.builtins import IN_PLACE, OPERATIONS, UNIT, Fault, Value, case
from revl.model.work import Meter

T = TypeVar("T")

Names = MutableMapping[ir.Binding | tuple[ir.Binding], Value]
"""By binding. The result of a step's inverse is under `(binding,)`."""

Reader = Callable[[ir.Read | ir.Recorded, list[Value], str], Awaitable[Value]]
"""Gives a value from outside. Takes its node, arguments and loop indexes."""

SagaStep = (
    ir.Action
    | ir.OnAbort
    | ir.SubSaga
    | ir.Progress
    | ir.Commit
    | ir.Fail
    | ir.Parallel
    | ir.Approval
    | ir.Signal
    | ir.Sleep
    | ir.Unmapped
)
"""The steps that only a component may hold."""


class Returned(Exception):
    def __init__(self, value: Value) -> None:
        self.value = value


class Jumped(Exception):
    def __init__(self, kind: Construct) -> None:
        self.kind = kind


class Evaluator:
    def __init__(
        self, names: Names, read: Reader, meter: Meter, path: str = ""
    ) -> None:
        self.names = names
        self.meter, self.work = meter, meter.work
        self.path = path
        """The index in each loop around the code, such as `.0.2`."""
        self._read = read

    async def result_of(self, body: Sequence[ir.Step]) -> Value:
        try:
            await self.run(body)
        except Returned as returned:
            return returned.value
        return UNIT

    async def run(self, body: Sequence[ir.Step]) -> None:
        for step in body:
            await self.step(step)

    async def step(self, step: ir.Step) -> None:
        match step:
            case ir.Assign(value=ir.Apply() as update) if step in self.work.in_place:
                IN_PLACE[update.builtin.name](*await self.values(update.args))
            case ir.Let() | ir.Assign():
                self.bind(step.binding, await self.value(step.value))
            case ir.Try():
                result = await self.value(step.value)
                if result["tag"] == "Err":
                    raise Returned(result)
                self.bind(step.binding, result["value"])
            case ir.If():
                holds = await self.value(step.condition)
                await self.run(step.then if holds else step.otherwise)
            case ir.Switch():
                await self.run(await self._arm(step.subject, step.arms))
            case ir.For():
                for binding in self.work.copied.get(step, ()):
                    self.names[binding] = copy = self.names[binding].copy()
                    self.meter.charge(ir.copy_measure(binding.type), copy)
                await self.loop(step)
            case ir.Jump():
                raise Jumped(step.kind)
            case ir.Return():
                raise Returned(await self.value(step.value) if step.value else UNIT)
            case ir.Assert():
                if not await self.value(step.condition):
                    raise Fault(ir.ASSERTION_FAILED)
            case (
                ir.Action()
                | ir.OnAbort()
                | ir.SubSaga()
                | ir.Progress()
                | ir.Commit()
                | ir.Fail()
                | ir.Parallel()
                | ir.Approval()
                | ir.Signal()
                | ir.Sleep()
                | ir.Unmapped()
            ):
                await self.saga_step(step)
            case _:
                assert_never(step)

    async def saga_step(self, step: SagaStep) -> None:
        raise ValueError(f"`{step.construct}` is not pure code")

    def bind(self, binding: ir.Binding | None, value: Value) -> None:
        if binding:
            self.names[binding] = value

    async def iteration(self, loop: ir.For, item: Value) -> Value:
        """Run the body once, and give what it yields."""
        self.bind(loop.item, item)
        self.meter.spend(self.work.fixed.get(loop, 0))
        await self.run(loop.body)
        return await self.yielded(loop.yields) if loop.yields else UNIT

    async def yielded(self, expression: ir.Expression) -> Value:
        return await self.value(expression)

    async def values(self, expressions: Sequence[ir.Expression]) -> list[Value]:
        return [await self.value(expression) for expression in expressions]

    async def value(self, node: ir.Expression) -> Value:
        value = await self._value(node)
        if measure := self.work.measured.get(node):
            self.meter.charge(measure, value)
        return value

    async def _value(self, node: ir.Expression) -> Value:
        match node:
            case ir.Name():
                return self.names[node.binding]
            case ir.Literal():
                return node.value
            case ir.Field():
                target = await self.value(node.target)
                return None if target is None else target[node.name]
            case ir.Apply():
                return OPERATIONS[node.builtin.name](*await self.values(node.args))
            case ir.Kept():
                key = (node.binding,) if node.of_inverse else node.binding
                return self.names.get(key)
            case ir.Template():
                pieces = [
                    piece if isinstance(piece, str) else await self.value(piece)
                    for piece in node.pieces
                ]
                return "".join(pieces)
            case ir.ListOf():
                return await self.values(node.items)
            case ir.RecordOf():
                base = await self.value(node.base) if node.base else {}
                return base | {name: await self.value(e) for name, e in node.fields}
            case ir.CaseOf():
                if not node.payload:
                    return {"tag": node.name}
                return case(node.name, await self.value(node.payload))
            case ir.Some():
                return await self.value(node.value)
            case ir.ShortCircuit():
                left = await self.value(node.left)
                undecided = {Construct.AND: True, Construct.OR: False}
                goes_on = left is undecided.get(node.operator)
                return await self.value(node.right) if goes_on else left
            case ir.Conditional():
                holds = await self.value(node.condition)
                return await self.value(node.then if holds else node.otherwise)
            case ir.Match():
                return await self.value(await self._arm(node.subject, node.arms))
            case ir.Block():
                inner = Evaluator(self.names, self._read, self.meter, self.path)
                inner.work = self.work
                await inner.run(node.body)
                return await self.value(node.value)
            case ir.Invoke():
                args = await self.values(node.args)
                names: Names = dict(zip(node.function.params, args, strict=True))
                callee = Evaluator(names, self._read, self.meter)
                self.meter.spend(callee.work.fixed.get(node.function, 0))
                return await callee.result_of(node.function.body)
            case ir.Read():
                args = await self.values(node.call.args)
                return await self._read(node, args, self.path)
            case ir.Recorded():
                return await self._read(node, [], self.path)
            case ir.UnmappedExpression():
                raise ValueError(f"`{node.construct}` has no meaning here")
            case _:
                assert_never(node)

    async def loop(self, loop: ir.For) -> None:
        outer, collected = self.path, []
        try:
            for index, item in enumerate(await self.value(loop.items)):
                self.path = f"{outer}.{index}"
                try:
                    collected.append(await self.iteration(loop, item))
                except Jumped as jump:
                    if jump.kind is Construct.BREAK:
                        break
        finally:
            self.path = outer
        self.bind(loop.binding, collected)

    async def _arm(
        self, subject: ir.Expression, arms: Sequence[tuple[ir.Pattern, T]]
    ) -> T:
        """The arm that matches, with its pattern's name bound."""
        value = await self.value(subject)
        for pattern, arm in arms:
            payload = value
            for type_, expected in pattern.get_tests(subject.type):
                if isinstance(type_, ir.OptType):
                    tag = "None" if payload is None else "Some"
                else:
                    tag, payload = payload["tag"], payload.get("value")
                if tag != expected:
                    break
            else:
                self.bind(pattern.binding, payload)
                return arm
        raise AssertionError("the checker accepts only an exhaustive `match`")
