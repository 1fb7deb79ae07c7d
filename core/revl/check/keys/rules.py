"""What a step claims, and which claims clash."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from revl import ir
from revl.check.keys import paths
from revl.check.keys.claims import Claim, Claims, Role
from revl.check.keys.findings import Findings
from revl.check.keys.paths import Fact, Path, Together
from revl.check.keys.shared_keys import SharedKeys
from revl.check.keys.values import Value, Values

_CAN_DO_NOTHING = (ir.Construct.ATTEMPT, ir.Construct.WITNESSED)


class Approved(NamedTuple):
    """What a step is made `with`."""

    approval: ir.Binding
    is_needed: bool
    """Whether its forward requires one."""


class _Loop(NamedTuple):
    step: ir.For
    bit: int
    repeats: bool
    depth: int
    """How many `run` steps lead to it."""


class Rules:
    def __init__(
        self,
        values: Values,
        findings: Findings,
        approved: Mapping[ir.Action, Approved],
        shared_keys: SharedKeys | None,
    ) -> None:
        self._values, self._findings, self._approved = values, findings, approved
        self._shared_keys = shared_keys
        self._has_locks = False
        self.claims = Claims()
        self.runs: tuple[ir.SubSaga, ...] = ()
        self._loops: list[_Loop] = []
        self._shown: dict[ir.Binding, dict[str, tuple[ir.Expression, Value]]] = {}
        self._outcomes: set[Value] = set()
        self._constrained = 0

    def action(self, step: ir.Action, path: Path | None) -> None:
        values, forward, inverse = self._values, step.forward, step.inverse
        args, result = values.each(forward.args), values.unknown(step)
        if step.binding:
            values.bound[step.binding] = result
        held = self.if_ok(path, result) if step.kind in _CAN_DO_NOTHING else path
        claim = partial(Claim, has_inverse=bool(inverse), path=held, runs=self.runs)
        made = []
        if key := _key(forward, args):
            made.append(claim(role="forward", call=forward, key=key, args=args))
        if approved := self._approved.get(step):
            self._compare_shown(forward, args, approved.approval)
            if approved.is_needed:
                decision = values.bound[approved.approval]
                made.append(
                    claim(role="approval", call=forward, key=decision, args=args)
                )
        if inverse:
            if inverse.result and inverse.result is not step.binding:
                values.bound[inverse.result] = values.unknown(step)
            undo_args = values.each(inverse.call.args)
            self._compare_pair(forward, args, inverse.call, undo_args)
            if key := _key(inverse.call, undo_args):
                is_final = inverse.kind is ir.Construct.FINALLY
                role: Role = "finally" if is_final else "inverse"
                made.append(
                    claim(role=role, call=inverse.call, key=key, args=undo_args)
                )
            self._check_shared_keys(made)
            if inverse.kind is ir.Construct.FINALLY:
                self._has_locks, lock = True, values.make("lock", *args)
                made.append(claim(role="lock", call=forward, key=lock, args=args))
            else:
                self._note_inverse(inverse.call, held)
        self._claim(made, path)

    def _check_shared_keys(self, claims: list[Claim]) -> None:
        if not (shared := self._shared_keys):
            return
        for claim in claims:
            if claim.role != "approval" and shared.can_share(claim.key):
                return self._findings.warn_of_shared_key(claim, shared.component)

    def _note_inverse(self, call: ir.Call, path: Path | None) -> None:
        """An inverse keeps each older lock of a callee held after its return."""
        if self._has_locks:
            unique = self._values.unknown()
            self.claims.add(
                Claim(
                    role="pending-inverse",
                    call=call,
                    key=unique,
                    args=(),
                    has_inverse=True,
                    path=path,
                    runs=self.runs,
                )
            )

    def release_locks(self, start: int) -> None:
        """A callee returns. Its claims are those from the index `start` on."""
        if not self._has_locks:
            return
        claims = self.claims.take(start)
        inverses = (i for i, c in enumerate(claims) if c.role == "pending-inverse")
        newest = max(inverses, default=0)
        self.claims.add(
            *(c for i, c in enumerate(claims) if c.role != "lock" or i < newest)
        )

    def survives_commit(self, claim: Claim) -> bool:
        if claim.role == "lock":
            return len(claim.runs) == len(self.runs)
        return claim.role not in ("inverse", "pending-inverse")

    def on_abort(self, step: ir.OnAbort, path: Path | None) -> None:
        args = self._values.each(step.call.args)
        self._note_inverse(step.call, path)
        if key := _key(step.call, args):
            claim = Claim(
                role="inverse",
                call=step.call,
                key=key,
                args=args,
                has_inverse=True,
                path=path,
                runs=self.runs,
            )
            self._claim([claim], path)

    def approval(self, step: ir.Approval) -> None:
        values = self._values
        values.bound[step.binding] = values.unknown(step)
        fields = step.fields.fields if isinstance(step.fields, ir.RecordOf) else ()
        self._shown[step.binding] = {
            name: (node, values.of(node)) for name, node in fields
        }

    def fail(self, path: Path | None) -> None:
        """A `fail` that tests two inputs may be what keeps two branches apart."""
        inputs = 0
        for part in paths.since(path, None):
            inputs |= part.fact.subject.inputs
        if inputs & (inputs - 1):
            self._constrained |= inputs

    def if_ok(self, path: Path | None, result: Value) -> Path | None:
        """A call that is rejected has not used its key."""
        outcome = self._values.case(result)
        self._outcomes.add(outcome)
        return paths.extended(path, [Fact(outcome, self._values.constant("Ok"), True)])

    def reaches(self, claim: Claim, path: Path | None) -> Together:
        return paths.together(claim.path, path, self._constrained)

    def _claim(self, made: list[Claim], path: Path | None) -> None:
        for claim in made:
            rivals = (
                (self.reaches(rival, path), rival)
                for rival in self.claims.rivals(claim)
            )
            together, rival = max(
                rivals, key=lambda pair: pair[0], default=(Together.NEVER, claim)
            )
            if together and claim.role != "lock":
                self._findings.twice(claim, rival, together)
            elif together and rival.runs != self.runs[: len(rival.runs)]:
                self._findings.warn_of_held_lock(claim, rival)
        self.claims.add(*made)

    @contextmanager
    def loop(self, step: ir.For, bit: int, *, repeats: bool) -> Iterator[None]:
        self._loops.append(_Loop(step, bit, repeats, len(self.runs)))
        yield
        self._loops.pop()

    def iterated(
        self, claims: Sequence[Claim], entry: Path | None, end: Path | None
    ) -> None:
        """Judge the claims that stand when an iteration ends on the path `end`."""
        step, bit, repeats, depth = self._loops[-1]
        for claim in claims:
            if claim.key.loops & bit or not repeats:
                continue
            together = self.reaches(claim, end) if end else Together.SURELY
            is_skipped_at_times = any(
                part.fact.subject.loops & bit and not part.kept_by & bit
                for part in paths.since(claim.path, entry)
                if not self._is_success(part.fact)
            )
            if is_skipped_at_times:
                together = min(together, Together.MAYBE)
            if together and claim.role != "lock":
                self._findings.in_loop(claim, step, depth, bit, together)
            elif together and len(claim.runs) > depth:
                self._findings.warn_of_held_lock(claim, step)

    def _is_success(self, fact: Fact) -> bool:
        return fact.subject in self._outcomes and fact[1:] == (
            self._values.constant("Ok"),
            True,
        )

    def _compare_pair(
        self,
        forward: ir.Call,
        args: tuple[Value, ...],
        inverse: ir.Call,
        undo_args: tuple[Value, ...],
    ) -> None:
        key, undo_key = _key(forward, args), _key(inverse, undo_args)
        if forward.crossing is inverse.crossing:
            if key and key is undo_key:
                self._findings.repeats_forward(inverse, forward)
        elif (
            key is not undo_key
            and forward.crossing.evidence.key == inverse.crossing.evidence.key
        ):
            self._findings.other_key(inverse, forward)
        for step, bit, repeats, _ in self._loops:
            changes, undo_changes = (
                any(arg.loops & bit for arg in each) for each in (args, undo_args)
            )
            if repeats and changes and not undo_changes:
                self._findings.fixed_inverse(inverse, step)

    def _compare_shown(
        self, call: ir.Call, args: tuple[Value, ...], approval: ir.Binding
    ) -> None:
        shown = self._shown[approval]
        for param, node, value in zip(
            call.crossing.params, call.args, args, strict=True
        ):
            if param.name in shown and shown[param.name][1] is not value:
                self._findings.not_shown(param.name, node, shown[param.name][0])


def _key(call: ir.Call, args: tuple[Value, ...]) -> Value | None:
    index = call.crossing.key_index
    return None if index is None else args[index]
