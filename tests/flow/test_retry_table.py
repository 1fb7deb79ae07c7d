"""Only a crossing's own evidence earns it a retry."""

from itertools import product

import pytest

import revl
from revl import flow

EVIDENCE = {
    "": 1,
    "idempotent": 1,
    "idempotent(key: id)": 5,
    "validated": 1,
    "validated retry 2": 1,
    "idempotent validated": 1,
    "idempotent(key: id) validated": 1,
    "idempotent(key: id) validated retry 2": 1,
}


def attempts(source):
    (action,) = revl.compile_source(source).components[0].actions
    calls = (action.forward, action.inverse.call)
    return tuple(call.crossing.retry.attempts for call in calls)


@pytest.mark.parametrize(("forward", "inverse"), list(product(EVIDENCE, EVIDENCE)))
def test_evidence_never_passes_between_a_forward_and_its_inverse(forward, inverse):
    methods = f"""
        service Pay {{
          emission {forward} fn charge(id: Str) -> Str
          emission {inverse} fn refund(id: Str) -> Str
        }}
        component C requires pay: Pay {{
          emit pay.charge("1") compensate pay.refund("1")
        }}
    """
    externs = f"""
        extern emission {forward} fn charge(id: Str) -> Str = @py {{ return id }}
        extern emission {inverse} fn refund(id: Str) -> Str = @py {{ return id }}
        component C {{ emit charge("1") compensate refund("1") }}
    """

    assert (
        attempts(methods) == attempts(externs) == (EVIDENCE[forward], EVIDENCE[inverse])
    )


@pytest.mark.parametrize("claim", ["", "idempotent", "pure"])
def test_a_claim_about_the_undo_earns_neither_call_a_retry(claim):
    source = f"""
        extern pure fn close(file: File) = @py {{ pass }}
        extern acquire fn open(path: Str) -> File
          undo {claim} close(result) = @py {{ pass }}
        component C {{ let file = effect open("a") undo close(file) }}
    """

    assert attempts(source) == (1, 1)


MINUTE = 60_000
KEY = "idempotent(key: step)"
ONCE = (1, 1, None, None)


@pytest.mark.parametrize(
    ("declared", "not_owed", "owed"),
    [
        ("", ONCE, ONCE),
        (KEY, (5, 5, 20 * MINUTE, None), (5, None, 20 * MINUTE, None)),
        ("fenced", (5, 5, None, None), (5, None, None, None)),
        (f"fenced {KEY}", (5, 5, None, None), (5, None, None, None)),
        (f"{KEY} attempts 1", (1, 1, 20 * MINUTE, None), None),
        (f"{KEY} attempts 9", (9, 9, 20 * MINUTE, None), (5, 9, 20 * MINUTE, None)),
        ("fenced attempts 9", (9, 9, None, None), (5, 9, None, None)),
        (f"{KEY} retry for 90m", (5, None, 90 * MINUTE, None), None),
        ("fenced retry for 1m every 5s", (4, None, MINUTE, 5_000), None),
        ("fenced attempts 3 retry for 9m every 1m", (1, 3, 9 * MINUTE, MINUTE), None),
    ],
)
def test_a_policy_follows_from_evidence_and_from_being_owed(declared, not_owed, owed):
    [saga] = revl.compile_source(f"""
        service S {{ emission {declared} fn send(n: Int) }}
        component C requires s: S {{ emit s.send(1) commit emit s.send(2) }}
    """).components

    before, after = (flow.of(saga).policy(a.forward).retry for a in saga.actions)

    assert (before[1:5], after[1:5]) == (not_owed, owed or not_owed)


def test_pauses_double_from_one_second_to_thirty_unless_they_are_fixed():
    doubling = revl.ir.derive_retry(revl.ir.Evidence(fenced=True), owed=True)
    pauses = [doubling.pause_ms(n) // 1_000 for n in (1, 2, 3, 4, 5, 6, 10**9)]

    assert pauses == [1, 2, 4, 8, 16, 30, 30]
    assert doubling._replace(every_ms=7).pause_ms(3) == 7
