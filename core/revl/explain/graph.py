"""Lays a saga out as boxes and arrows: the forward path, and the rollback beside it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import assert_never

from revl import flow, ir
from revl.explain.boxes import Canvas, Front, Graph
from revl.explain.steps import ExplainedSaga, ExplainedStep
from revl.explain.titles import duration
from revl.flow import Trigger


class _Body:
    """What the drawing must remember inside one component."""

    def __init__(self, after_commit: str | None) -> None:
        self.after_commit = after_commit
        """The rollback that its `commit` leaves alone: a callee's is its caller's."""
        self.finals: list[ir.Inverse] = []
        """Those registered since that rollback was drawn."""
        self.returns: list[Front] = []
        self.jumps: list[dict[ir.Construct, list[Front]]] = []
        """For each loop around the step, where it is left by `break` or `continue`."""


def draw(sagas: Sequence[ExplainedSaga]) -> Graph:
    drawing = _Drawing()
    for saga in sagas:
        drawing.saga(saga)
    return drawing.finished()


class _Drawing(Canvas):
    def saga(self, saga: ExplainedSaga) -> None:
        component = saga.component
        self._body = _Body(None)
        lines = [component.full_name]
        if component.deadline:
            lines.append(f"deadline {duration(component.deadline)}")
        start = self.box("end", *lines)
        steps, ending = saga.steps, "completed"
        if steps and isinstance(steps[-1].node, ir.Return):
            steps, ending = steps[:-1], steps[-1].title
        front = self._steps(steps, Front([(start, "")], self.box("abort", "aborted")))
        if front.tails:
            self.follow(front, "end", ending, *_released(saga.on_success))

    def _steps(self, steps: Sequence[ExplainedStep], front: Front) -> Front:
        for step in steps:
            front = self._step(step, front)
        return front

    def _step(self, step: ExplainedStep, front: Front) -> Front:
        node = step.node
        match node:
            case ir.Action():
                return self._action(step, node, front)
            case ir.OnAbort():
                box = self.follow(front, "note", step.title)
                lines = _attempts(node.call, step)
                call = self.box("inverse", node.call.crossing.name, *lines)
                self.back(call, front.rollback)
                self.back(box, call, "later abort")
                return Front([(box, "")], call)
            case ir.SubSaga():
                return self._sub_saga(step, node, front)
            case ir.If() | ir.Switch():
                return self._choice(step, front)
            case ir.Parallel():
                return self._parallel(step, front)
            case ir.For():
                return self._loop(step, front)
            case ir.Commit():
                box = self.follow(front, "commit", step.title)
                return Front([(box, "")], self._commit(step))
            case ir.Return() if step.facts.caller:
                self._body.returns.append(front)
                return front._replace(tails=[])
            case ir.Return():
                self.follow(front, "end", step.title)
                return front._replace(tails=[])
            case ir.Jump():
                box = self.follow(front, "note", step.title)
                self._body.jumps[-1][node.kind].append(
                    front._replace(tails=[(box, "")])
                )
                return front._replace(tails=[])
            case ir.Fail():
                self.back(self.follow(front, "abort", step.title), front.rollback)
                return front._replace(tails=[])
            case ir.Read() | ir.Approval() | ir.Signal() | ir.Sleep():
                box = self.follow(front, "read" if step.call else "wait", step.title)
                if aborts := step.aborts:
                    self.back(box, front.rollback, _label(aborts[0]))
                return front._replace(tails=[(box, "")])
            case ir.Progress():
                return front._replace(
                    tails=[(self.follow(front, "note", step.title), "")]
                )
            case ir.Let() | ir.Assign() | ir.Try() | ir.Assert() | ir.Unmapped():
                return front
            case _:
                assert_never(node)

    def _action(self, step: ExplainedStep, action: ir.Action, front: Front) -> Front:
        lines = [step.title, *_attempts(action.forward, step)]
        if action.lookup:
            lines.append(f"lookup {action.lookup.call.crossing.name}")
        if action.kind is ir.Construct.PIVOT:
            box = self.follow(front, "commit", *lines)
            self.back(box, front.rollback, Trigger.REJECTED)
            committed = self._commit(step)
            self.back(box, committed, "in doubt, dismissed")
            return Front([(box, "")], committed)

        group, rollback = step.group, front.rollback
        if not action.inverse:
            lines.append("no inverse needed" if action.no_inverse else "no inverse")
        box = self.follow(front, "step", *lines, *(["local"] if group else []))
        members = (
            (action,) if not group else group.actions * (action is group.actions[0])
        )
        for inverse in (member.inverse for member in members if member.inverse):
            rollback = self._inverse(inverse, rollback, step)
            if inverse.kind is ir.Construct.FINALLY:
                self._body.finals.append(inverse)
        is_late = action.inverse and not flow.registered_first(action)
        if is_late:
            self.back(box, rollback, "later abort")
        for abort in step.aborts:
            if abort.trigger is Trigger.FAILS:
                self.back(box, front.rollback if is_late else rollback, _label(abort))
        return Front([(box, "")], rollback)

    def _inverse(self, inverse: ir.Inverse, onward: str, step: ExplainedStep) -> str:
        name = f"{inverse.kind} {inverse.call.crossing.name}"
        lines = _attempts(inverse.call, step)
        if step.facts.caller and inverse.kind is ir.Construct.FINALLY:
            callee = step.facts.component.full_name
            lines.append(f"unless {callee} has made the call")
        box = self.box("inverse", name, *lines)
        self.back(box, onward)
        return box

    def _commit(self, step: ExplainedStep) -> str:
        """The rollback that is left after a commit: `finally` entries alone."""
        body = self._body
        rollback = body.after_commit or self.box(
            "abort", "unfinished", "earlier steps stay"
        )
        for inverse in body.finals:
            rollback = self._inverse(inverse, rollback, step)
        body.finals, body.after_commit = [], rollback
        return rollback

    def _sub_saga(self, step: ExplainedStep, run: ir.SubSaga, front: Front) -> Front:
        name = run.component.full_name
        start = self.follow(front, "group", step.title)
        base = self.box("joint", f"{name} reversed")
        self.back(base, front.rollback, "if the caller aborts" * run.attempt)
        caller, self._body = self._body, _Body(base)
        last = self._steps(step.arms[0].steps, Front([(start, "")], base))
        ends, self._body = [*self._body.returns, last], caller

        merged = self._merge("the path that ran", ends, base)
        if run.attempt:
            merged.tails.append((base, "Err"))
        released = _released(step.facts.callee(run).on_return)
        end = self.follow(merged, "group", f"{name} returns", *released)
        return Front([(end, "")], merged.rollback)

    def _choice(self, step: ExplainedStep, front: Front) -> Front:
        box = self.follow(front, "choice", step.title)
        ends = [
            self._steps(arm.steps, Front([(box, arm.label)], front.rollback))
            for arm in step.arms
        ]
        return self._merge("the arm that ran", ends, front.rollback)

    def _parallel(self, step: ExplainedStep, front: Front) -> Front:
        fork = self.follow(front, "group", step.title)
        reversed_all = self.box("joint", "all branches reversed")
        self.back(reversed_all, front.rollback)
        ends = [
            self._steps(arm.steps, Front([(fork, "")], reversed_all))
            for arm in step.arms
        ]
        tails = [tail for end in ends for tail in end.tails]
        join = self.follow(front._replace(tails=tails), "group", "join")
        rollback = self.fan_out("in parallel", [end.rollback for end in ends])
        return Front([(join, "")], rollback)

    def _loop(self, step: ExplainedStep, front: Front) -> Front:
        head = self.follow(front, "group", step.title)
        rewind = self.box("joint", "each iteration")
        breaks: list[Front] = []
        ends: list[Front] = []
        self._body.jumps.append(
            {ir.Construct.BREAK: breaks, ir.Construct.CONTINUE: ends}
        )
        ends.append(self._steps(step.arms[0].steps, Front([(head, "each")], rewind)))
        self._body.jumps.pop()
        self.join([tail for end in ends for tail in end.tails], head)
        for rollback in dict.fromkeys(end.rollback for end in (*ends, *breaks)):
            if rollback != rewind:
                self.back(rewind, rollback)
        self.back(rewind, front.rollback, "then")
        return Front(
            [(head, "done"), *(t for end in breaks for t in end.tails)], rewind
        )

    def _merge(self, label: str, ends: list[Front], otherwise: str) -> Front:
        rollbacks = [end.rollback for end in ends if end.tails] or [otherwise]
        tails = [tail for end in ends for tail in end.tails]
        return Front(tails, self.fan_out(label, rollbacks))


def _label(abort: flow.Abort) -> str:
    return "holds, dismissed" if abort.holds_first else abort.trigger


def _released(finals: flow.Listing) -> list[str]:
    lines = [f"finally {each.call}" for each in finals.named]
    return lines + [f"and {finals.more} more"] * bool(finals.more)


def _attempts(call: ir.Call, step: ExplainedStep) -> list[str]:
    retry = step.facts.policy(call).retry
    return [retry.summary] if retry.repeatable else []
