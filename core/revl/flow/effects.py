"""What a whole step, with all that is inside it, adds to the stack."""

from collections.abc import Sequence
from typing import assert_never

from revl import ir
from revl.flow.stack import Stack, stacked
from revl.flow.structure import commits

Body = Sequence[ir.Step]


class Effects:
    """Remembers its answers, so that nesting does not multiply the work."""

    def __init__(self) -> None:
        self._known: dict[tuple[ir.Node, bool], Stack] = {}

    def of(self, body: Body, *, finished: bool) -> Stack:
        """Unless it has `finished`, it may have stopped anywhere inside."""
        for step in body:
            if (step, finished) not in self._known:
                self._known[step, finished] = self._of(step, finished)
        return stacked(self._known[step, finished] for step in body)

    def _of(self, step: ir.Step, finished: bool) -> Stack:
        match step:
            case ir.Action() if step.kind in _MAY_REGISTER_NOTHING:
                return Stack.of(step).uncertain()
            case ir.Action() | ir.OnAbort():
                return Stack.of(step)
            case ir.SubSaga():
                stack = self._callee(step.component, finished).inside(step)
                return stack.uncertain() if step.attempt else stack
            case ir.If() | ir.Switch():
                arms = [
                    self.of(body, finished=finished)
                    for body in ir.children(step).bodies
                    if not (finished and ir.always_leaves(body))
                ]
                return arms[0] if len(arms) == 1 else stacked(arms).uncertain()
            case ir.For():
                stack = self.of(step.body, finished=finished).repeated()
                return stack.concurrent() if step.limit else stack
            case ir.Parallel():
                branches = (self.of(body, finished=finished) for body in step.branches)
                return stacked(branches).concurrent()
            case (
                ir.Progress()
                | ir.Commit()
                | ir.Fail()
                | ir.Approval()
                | ir.Signal()
                | ir.Sleep()
                | ir.Let()
                | ir.Assign()
                | ir.Try()
                | ir.Jump()
                | ir.Return()
                | ir.Assert()
                | ir.Unmapped()
            ):
                return Stack()
            case _:
                assert_never(step)

    def _callee(self, callee: ir.Component, finished: bool) -> Stack:
        if (callee, finished) not in self._known:
            self._known[callee, finished] = self._left_by(callee, finished)
        return self._known[callee, finished]

    def _left_by(self, callee: ir.Component, finished: bool) -> Stack:
        """What its caller's stack has gained. Its committed steps are irreversible."""
        # After a `return` in an arm the caller goes on, so that arm's steps count.
        returns_early = any(r is not callee.body[-1] for r in callee.every(ir.Return))
        is_certain = finished and not returns_early
        stack = Stack()
        for step in callee.body:
            stack = stack.then(self.of([step], finished=is_certain))
            if commits(step):
                committed = stack.committed_in_callee()
                maybe = stack._replace(irreversible=committed.irreversible)
                stack = committed if is_certain else maybe
        stack = stack.returned() if finished else stack
        return stack if is_certain else stack.uncertain()


_MAY_REGISTER_NOTHING = (
    ir.Construct.ATTEMPT,
    ir.Construct.BEST_EFFORT,
    ir.Construct.WITNESSED,
)
