"""The messages about keys and approvals."""

from collections.abc import Hashable
from itertools import takewhile
from operator import is_

from revl import ir
from revl.check.keys.claims import Claim
from revl.check.keys.paths import Together
from revl.check.problems import Problems
from revl.check.rules import G4
from revl.diagnostics import Label

_USE_STEP_KEY = (
    "or declare it `idempotent(key: step)` and have its host pass `step.key`"
)
_DROPPED = "the provider drops a request whose key it has seen"


class Findings:
    """Says each thing once, although a callee is read again for each of its callers."""

    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._said: set[Hashable] = set()
        self._wrong: set[ir.Call] = set()
        self._later: dict[Hashable, tuple[ir.Call, str, str, str, Label]] = {}

    def repeats_forward(self, inverse: ir.Call, forward: ir.Call) -> None:
        if self._is_new(inverse, forward):
            self._wrong.add(inverse)
            self._problems.error(
                G4.SHARED_KEY,
                inverse.span,
                f"this inverse repeats `{inverse.crossing.name}` with the same key",
                "give it a key of its own, such as `${id}/undo`, or call another one",
                Label(forward.span, "the forward"),
                _DROPPED,
            )

    def twice(self, claim: Claim, earlier: Claim, together: Together) -> None:
        shared = len(list(takewhile(bool, map(is_, claim.runs, earlier.runs))))
        runs, their_runs = claim.runs[shared:], earlier.runs[shared:]
        first = their_runs[0].span if their_runs else earlier.call.span
        differs = claim.args != earlier.args or claim.has_inverse or earlier.has_inverse
        label = Label(first, "it is first used here")
        self._clash(
            claim,
            runs,
            "in two steps",
            label,
            together,
            differs,
            "what tells the steps apart",
        )

    def in_loop(
        self, claim: Claim, loop: ir.For, depth: int, bit: int, together: Together
    ) -> None:
        """`depth` counts the `run` steps that lead to the loop."""
        differs = claim.has_inverse or any(arg.loops & bit for arg in claim.args)
        label = Label(loop.span, f"the key does not change with `{loop.item.name}`")
        if claim.role == "approval":
            label = Label(loop.span, "this loop repeats the call")
        part = f"`{loop.item.name}`"
        self._clash(
            claim,
            claim.runs[depth:],
            "in each iteration",
            label,
            together,
            differs,
            part,
        )

    def _clash(
        self,
        claim: Claim,
        runs: tuple[ir.SubSaga, ...],
        where: str,
        other: Label,
        together: Together,
        differs: bool,
        part: str,
    ) -> None:
        call, is_sure = claim.call, together is Together.SURELY
        is_error = is_sure and differs and claim.role != "approval"
        if not self._is_new(call, runs, claim.role, is_error):
            return
        name, span = call.crossing.name, runs[0].span if runs else call.span
        labels = [other, *([Label(call.span, "this is the call")] if runs else [])]
        if claim.role == "approval":
            message = (
                f"one approval {'covers' if is_sure else 'may cover'} `{name}` {where}"
            )
            help = "show the approver all that will be done, and do it in one call"
            self._problems.warn("approval-reused", call.span, message, help, other)
            return
        message = f"`{name}` {'gets' if is_sure else 'may get'} the same key {where}"
        help = f"make {part} part of the key, {_USE_STEP_KEY}"
        if is_error:
            self._wrong.add(call)
            self._problems.error(G4.SHARED_KEY, span, message, help, *labels, _DROPPED)
        else:
            why = "if both run, the run aborts" if differs else _DROPPED
            self._problems.warn("repeated-key", span, message, help, *labels, why)

    def other_key(self, inverse: ir.Call, forward: ir.Call) -> None:
        name = forward.crossing.evidence.key
        self._later.setdefault(
            (inverse, "key"),
            (
                inverse,
                "inverse-key",
                f"this inverse gets another `{name}` than its forward",
                f"pass both the same `{name}`; if they should differ, rename one",
                Label(
                    forward.args[forward.crossing.key_index or 0].span,
                    "the forward gets this",
                ),
            ),
        )

    def fixed_inverse(self, inverse: ir.Call, loop: ir.For) -> None:
        self._later.setdefault(
            (inverse, "loop"),
            (
                inverse,
                "fixed-inverse",
                "this inverse is the same in each iteration, but its forward is not",
                "pass it what tells the iterations apart",
                Label(
                    loop.span, f"none of its arguments change with `{loop.item.name}`"
                ),
            ),
        )

    def warn_of_shared_key(self, claim: Claim, component: ir.Component) -> None:
        call, declared = claim.call, component.id
        if declared:
            help = "put each field of the `id` in the key"
            label = Label(declared.span, "this `id` can differ while the key is equal")
        else:
            help = "declare an `id` that is built from the same `config` fields"
            label = Label(component.span, "it declares no `id`")
        message = (
            f"two runs of `{component.full_name}` could give `{call.crossing.name}` "
            f"the same `{call.crossing.evidence.key}`, and one reverse the other's work"
        )
        warning = call, "key-shared-by-runs", message, f"{help}, {_USE_STEP_KEY}", label
        self._later.setdefault((call, "runs"), warning)

    def warn_of_held_lock(self, claim: Claim, earlier: Claim | ir.For) -> None:
        if isinstance(earlier, ir.For):
            runs, label = claim.runs, Label(earlier.span, "each iteration takes it")
        else:
            runs, label = earlier.runs, Label(earlier.runs[-1].span, "this takes it")
        if self._is_new(claim.call, label.span, "lock"):
            self._problems.warn(
                "lock-still-held",
                claim.call.span,
                f"`{claim.call.crossing.name}` takes a lock that this run still holds",
                "take the lock once in the caller, or end "
                f"`{runs[-1].component.full_name}` with `commit`",
                label,
                "a callee's `finally` waits for its newer inverses, also after it "
                "has returned",
            )

    def not_shown(self, name: str, given: ir.Expression, shown: ir.Expression) -> None:
        if self._is_new(given, shown):
            self._problems.warn(
                "approval-differs",
                given.span,
                f"the approver may have seen another `{name}`",
                f"pass the value that was shown, or show this one as `{name}`",
                Label(shown.span, "this is what they see"),
            )

    def finish(self) -> None:
        """A warning about an inverse adds nothing to an error about it."""
        for call, code, message, help, label in self._later.values():
            if call not in self._wrong:
                self._problems.warn(code, call.span, message, help, label)

    def _is_new(self, *what: Hashable) -> bool:
        is_new = what not in self._said
        self._said.add(what)
        return is_new
