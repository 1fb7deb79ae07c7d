"""The check can fail: each bug planted in a target's output is caught."""

import re

import pytest

from revl.plugin import hookimpl
from revl.testing import assert_conforms, sweep
from revl.testing.conformance import KIT
from tests.support.planted import planted

FORWARD = "        reply: Any = await delivery.first_round()\n"
DRAIN = "        for item in reversed(stack):\n"
SETTLE = "                    await self._drain(item, retrying)\n"
INDENT = " " * 20

# The saga, a file, its text and what replaces it, then a case and the problem it shows.
IN_PYTHON = {
    "registering after the call": (
        "Sequence",
        "actions.py",
        FORWARD,
        FORWARD
        + "        if isinstance(reply, Failure) and reply.kind != 'rejected':\n"
        + "            self._stack.remove(entry)\n",
        "bank.charge@2=commits-then-fails",
        "`bank.charge` is neither reversed nor reported",
    ),
    "draining in forward order": (
        "Sequence",
        "drain.py",
        DRAIN,
        "        for item in stack:\n",
        "bank.charge@2=fails",
        'call 3 is desk.release("id-1") (step 1), but in the interpreter bank.refund',
    ),
    "retrying an unkeyed call": (
        "Sequence",
        "runtime/calls.py",
        "    def __call__(",
        "    def __post_init__(self):\n"
        + "        vars(self)['retry'] = Retry(first=2, attempts=2)\n\n"
        + "    def __call__(",
        "bank.charge@2=fails-once",
        "has no key, and was applied 2 times",
    ),
    "a cancellable drain": (
        "Sequence",
        "drain.py",
        SETTLE,
        SETTLE
        + f"{INDENT}if self._run.engine.is_cancelled and not item.problem: return\n",
        "bank.refund@2:undo=cancelled",
        "`desk.hold` is neither reversed nor reported",
    ),
    "stopping at a failed inverse": (
        "Sequence",
        "drain.py",
        SETTLE,
        SETTLE + f"{INDENT}if item.problem: return\n",
        "bank.refund@2:undo=fails",
        "`desk.hold` is neither reversed nor reported",
    ),
    "closing while a call is owed": (
        "Keyed",
        "workflows.py",
        "Settings(",
        'Settings(residue="report", ',
        "ledger.void@1:undo=fails",
        "the run closed while `ledger.void` was owed",
    ),
    "a clean rollback over committed work": (
        "Committed",
        "reporting.py",
        '"unfinished"',
        '"irreversible"',
        "bank.wire@2=rejected",
        "reads as a clean rollback over committed work",
    ),
}


@pytest.mark.parametrize("bug", IN_PYTHON)
def test_a_bug_in_emitted_python_is_caught(bug, temporal_server):
    saga, *edit, fault, problem = IN_PYTHON[bug]
    target = planted("temporal-py", *edit)

    result = sweep(KIT, component=saga, target=target, address=temporal_server.address)

    found = {str(c.scenario[-1]): c.problems for c in result.failures if c.scenario}
    assert result.cases[0].verdict == "ok"
    assert problem in re.sub(r" \(conformance.revl:\d+\)", "", "\n".join(found[fault]))


def test_declared_limits_excuse_no_other_bug():
    target = planted("grove", ".grove", "activity compensate_", "activity other_")

    with pytest.raises(AssertionError, match="is neither reversed nor reported"):
        assert_conforms(target)


def test_a_limit_that_is_not_declared_is_a_failure():
    target = planted("grove", ".grove", "", "")
    declared = target.revl_limits

    @hookimpl
    def revl_limits(program):
        return [limit for limit in declared(program) if limit.lack != "retries"]

    target.revl_limits = revl_limits

    with pytest.raises(
        AssertionError, match=r"in the interpreter ledger.post.*attempt 2"
    ):
        assert_conforms(target)
