"""The chaos run's judge must see each kind of loss, or its zeros mean nothing."""

import pytest

from benchmarks.chaos.judging import Ending, judge
from benchmarks.chaos.ledger import EFFECTS, Ledger

CARD_IN_DOUBT = {"outstanding": [{"reason": "in-doubt", "args": ["order", "card"]}]}
COMPLETED, ABORTED = Ending("completed", True), Ending("aborted")
DOUBTED = Ending("aborted", False, CARD_IN_DOUBT)


@pytest.mark.parametrize(
    ("variant", "ending", "standing", "is_announced", "breaks_promise"),
    [
        ("fenced", COMPLETED, EFFECTS, False, False),
        ("fenced", ABORTED, (), False, False),
        ("fenced", DOUBTED, (), True, True),
        ("keyed", COMPLETED, EFFECTS[1:], False, True),
        ("keyed", ABORTED, ["card"], False, True),
        ("keyed", DOUBTED, ["card"], True, False),
        ("keyed", DOUBTED, ["card"], False, True),
        ("keyed", DOUBTED, ["card", "card"], True, True),
        ("keyed", DOUBTED, ["stock"], True, True),
        ("keyed", Ending("stuck"), (), True, True),
    ],
)
def test_a_run_is_judged_by_the_ledger(
    variant, ending, standing, is_announced, breaks_promise
):
    ledger, order = Ledger(seed=0), f"{variant}-1"
    for counts in (ledger.applied, ledger.standing):
        counts.update((order, what) for what in standing)
    ledger.alerts[order] = [CARD_IN_DOUBT] if is_announced else []

    assert judge(order, ending, ledger).breaks_promise == breaks_promise
