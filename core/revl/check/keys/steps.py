"""Follows a component's steps with symbolic values, into those that it runs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, assert_never

import attrs

from revl import ir
from revl.check.keys import paths
from revl.check.keys.claims import Claim, Claims
from revl.check.keys.paths import Fact, Path
from revl.check.keys.rules import Rules
from revl.check.keys.values import Value, Values, literal

Body = Sequence[ir.Step]


class _Exit(NamedTuple):
    """A `return`, `break` or `continue` that some path takes."""

    path: Path | None
    ends: int
    """The bits of the loops that it ends."""
    is_return: bool


@attrs.define
class _Frame:
    """A loop or a component, with the claims of the paths that jumped to its end."""

    loops: int
    """The bits of the loops around it."""
    left: list[Claim] = attrs.Factory(list)
    continued: list[Claim] = attrs.Factory(list)
    results: set[Value] = attrs.Factory(set)
    committed: int = 0
    """The position of its first claim since it last committed."""


class Walk:
    def __init__(self, values: Values, rules: Rules) -> None:
        self._values, self._rules = values, rules
        self._claims: Claims = rules.claims
        self._path: Path | None = None
        self._exits: list[_Exit] = []
        self._component = self._loop = _Frame(0)
        self._overwritten: dict[ir.Binding, Value | None] = {}
        """What each `var` held before the arm that is being read assigned it."""

    def component(self, component: ir.Component, config: Value) -> Value:
        values, outer = self._values, (self._component, self._path, self._exits)
        frame = self._component = _Frame(
            values.loops, committed=len(self._claims.standing)
        )
        self._exits = []
        values.bound[component.config] = config
        self._body(component.body)
        self._claims.add(*frame.left)
        self._component, self._path, self._exits = outer
        return (
            frame.results.pop()
            if len(frame.results) == 1
            else values.unknown(component)
        )

    def _body(self, body: Body) -> bool:
        """Whether a path reaches its end. If none does, its claims leave with them."""
        start, entry = len(self._claims.standing), self._path
        first_exit = len(self._exits)
        for step in body:
            if not self._step(step):
                self._leave(step, self._claims.take(start), self._exits[first_exit:])
                return False
        if self._path is not entry and len(self._exits) > first_exit:
            taken = self._claims.take(start)
            self._claims.add(*(c for c in taken if self._rules.reaches(c, self._path)))
        return True

    def _leave(self, step: ir.Step, claims: list[Claim], exits: list[_Exit]) -> None:
        """With no exit but `fail`, they are rolled back."""
        if step.construct == ir.Construct.CONTINUE:
            self._loop.continued += claims
        elif not isinstance(step, ir.Jump) and any(each.is_return for each in exits):
            self._component.left += claims
        elif exits:
            self._loop.left += claims

    def _step(self, step: ir.Step) -> bool:
        values = self._values
        match step:
            case ir.Let():
                self._bind(step.binding, values.of(step.value))
            case ir.Assign():
                self._assign(step.binding, values.of(step.value))
            case ir.Action():
                self._rules.action(step, self._path)
                if step.kind is ir.Construct.PIVOT:
                    self._commit()
            case ir.OnAbort():
                self._rules.on_abort(step, self._path)
            case ir.Commit():
                self._commit()
            case ir.SubSaga():
                self._run(step)
            case ir.Approval():
                self._rules.approval(step)
            case ir.Signal():
                self._bind(step.binding, values.unknown(step))
            case ir.If():
                condition = values.of(step.condition)
                facts = (
                    paths.of_condition(values, condition, b) for b in (True, False)
                )
                return self._choose(
                    condition, zip(facts, (step.then, step.otherwise), strict=True)
                )
            case ir.Switch():
                subject = values.of(step.subject)
                for pattern, _ in step.arms:
                    values.bind(pattern, subject, step.subject.type)
                arms = zip(
                    paths.of_arms(values, step, subject),
                    ir.children(step).bodies,
                    strict=True,
                )
                return self._choose(subject, arms)
            case ir.For():
                self._repeat(step)
            case ir.Parallel():
                return all(list(map(self._body, step.branches)))
            case ir.Return() | ir.Jump():
                self._exit(step)
                return False
            case ir.Fail():
                self._rules.fail(self._path)
                return False
            case ir.Sleep() | ir.Progress() | ir.Try() | ir.Assert() | ir.Unmapped():
                pass
            case _:
                assert_never(step)
        return True

    def _bind(self, binding: ir.Binding | None, value: Value) -> None:
        if binding:
            self._values.bound[binding] = value

    def _assign(self, binding: ir.Binding, value: Value) -> None:
        self._overwritten.setdefault(binding, self._values.bound.get(binding))
        self._values.bound[binding] = value

    def _commit(self) -> None:
        frame, standing = self._component, self._claims.standing
        taken = self._claims.take(frame.committed)
        self._claims.add(
            *(claim for claim in taken if self._rules.survives_commit(claim))
        )
        frame.committed = len(standing)

    def _exit(self, step: ir.Return | ir.Jump) -> None:
        values, ends = self._values, 0
        if isinstance(step, ir.Return):
            ends = values.loops ^ self._component.loops
            result = (
                values.of(step.value) if step.value and not ends else values.unknown()
            )
            self._component.results.add(result)
        elif step.kind is ir.Construct.BREAK:
            ends = values.loops ^ self._loop.loops
        self._exits.append(_Exit(self._path, ends, isinstance(step, ir.Return)))

    def _choose(self, subject: Value, arms: Iterable[tuple[list[Fact], Body]]) -> bool:
        """Read arms of which one runs, then join the values and paths that go on."""
        values, entry, outer = self._values, self._path, self._overwritten
        first_exit = len(self._exits)
        ends: list[Path | None] = []
        assigned: dict[ir.Binding, list[Value]] = {}
        for facts, body in arms:
            if not paths.are_possible(facts):
                continue
            self._path, self._overwritten = paths.extended(entry, facts), {}
            if goes_on := self._body(body):
                ends.append(self._path)
            for binding, earlier in self._overwritten.items():
                if goes_on:
                    assigned.setdefault(binding, []).append(values.bound[binding])
                values.bound[binding] = earlier or values.bound[binding]
        self._overwritten, self._path = outer, entry
        for binding, choices in assigned.items():
            choices += [values.bound[binding]] * (len(choices) < len(ends))
            is_one = len(set(choices)) == 1
            self._assign(
                binding,
                choices[0] if is_one else values.make(object(), subject, *choices),
            )
        self._pass(self._exits[first_exit:], ends[0] if len(ends) == 1 else None)
        return bool(ends)

    def _pass(self, exits: list[_Exit], only_way: Path | None = None) -> None:
        """What follows runs only if none of `exits` was taken."""
        if not exits:
            return
        ends, subjects = self._values.loops, list[Value]()
        for each in exits:
            ends &= each.ends
            subjects += (
                part.fact.subject for part in paths.since(each.path, self._path)
            )
        if only_way:
            facts = [part.fact for part in paths.since(only_way, self._path)][::-1]
        else:
            facts = paths.of_condition(
                self._values, self._values.make(object(), *subjects), True
            )
        self._path = paths.extended(self._path, facts, ends)

    def _repeat(self, loop: ir.For) -> None:
        values, entry, outer = self._values, self._path, self._loop
        items, bit = values.of(loop.items), values.loops + 1
        most = _length(items)
        assigned = [s.binding for s in ir.walk(*loop.body) if isinstance(s, ir.Assign)]
        start, first_exit = len(self._claims.standing), len(self._exits)
        frame = self._loop = _Frame(values.loops)
        values.loops |= bit
        self._forget(assigned)
        self._bind(
            loop.item,
            items.parts[0]
            if most == 1 and items.operator == "list"
            else values.item(items, bit),
        )
        if most is None:
            runs = paths.of_condition(values, values.make("has items", items), True)
            self._path = paths.extended(entry, runs, bit)
        with self._rules.loop(loop, bit, repeats=most is None or most > 1):
            if most != 0:
                self._body(loop.body)
            self._rules.iterated(self._claims.standing[start:], entry, self._path)
            self._rules.iterated(frame.continued, entry, None)
        self._claims.add(*frame.continued, *frame.left)
        values.loops, self._loop, self._path = frame.loops, outer, entry
        self._forget(assigned)
        self._bind(loop.binding, values.unknown())
        returns = [each for each in self._exits[first_exit:] if each.is_return]
        self._exits[first_exit:] = returns
        self._pass(returns)

    def _forget(self, bindings: list[ir.Binding]) -> None:
        for binding in bindings:
            self._assign(binding, self._values.unknown())

    def _run(self, step: ir.SubSaga) -> None:
        values, entry = self._values, self._path
        config, outcome = values.of(step.config), values.unknown(step)
        if step.attempt:
            self._path = self._rules.if_ok(entry, outcome)
        self._rules.runs += (step,)
        start = len(self._claims.standing)
        result = self.component(step.component, config)
        self._rules.release_locks(start)
        self._rules.runs, self._path = self._rules.runs[:-1], entry
        self._bind(step.binding, outcome if step.attempt else result)


def _length(items: Value) -> int | None:
    if items.operator == "range" and items.parts[0].is_constant:
        return max(0, int(literal(items.parts[0])))
    return len(items.parts) if items.operator == "list" else None
