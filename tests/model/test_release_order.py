"""A `finally` waits for every newer inverse, and `attempt run` for its rollback."""

import pytest

from tests.model.support import KEYED, LOCK, A, B, C, run

FAIL = 'fail "stop"\n'
PART = "run Part {}\n"


async def test_a_finally_waits_for_an_inverse_that_an_operator_must_retry():
    ran = await run(LOCK + KEYED + FAIL, "s.un_keyed=down-for:1h")

    assert ran.calls == "lock keyed" + " un_keyed" * 45 + " unlock"
    assert [hold.ending for hold in ran.world.holds] == ["retried"]


async def test_a_finally_runs_once_the_newer_inverse_is_dismissed():
    ran = await run(LOCK + KEYED + FAIL, "s.un_keyed=rejected")

    assert ran.calls == "lock keyed un_keyed unlock"
    assert ran.outstanding == "un_keyed:inverse-failed"


# The caller's body, the callee's body, and the expected calls.
RELEASES = {
    "the caller aborts": (PART + FAIL, LOCK + B, "lock b un_b unlock"),
    "the caller completes": (PART + C, LOCK + B, "lock b c unlock"),
    "the caller commits": (PART + "commit\n" + C, LOCK + B, "lock b unlock c"),
    "the caller's pivot": (
        PART + "pivot " + C + "emit s.a()",
        LOCK + B,
        "lock b c unlock a",
    ),
    "the callee has no inverse": (PART + A + FAIL, LOCK, "lock unlock a un_a"),
    "the inverse is older": (PART + FAIL, B + LOCK, "b lock unlock un_b"),
    "the callee commits": (PART + C, LOCK + B + "commit\n", "lock b unlock c"),
    "an attempt succeeds": (
        "let result = attempt " + PART + FAIL,
        LOCK + B,
        "lock b un_b unlock",
    ),
    "a commit leaves the caller's own lock": (
        "effect s.take(1) finally s.give(1)\n" + PART + "commit\n" + C,
        LOCK + B,
        "take lock b unlock c give",
    ),
}


@pytest.mark.parametrize("case", RELEASES)
async def test_a_callees_finally_follows_its_newer_inverses(case):
    body, callee, expected_calls = RELEASES[case]

    assert (await run(body, callee=callee)).calls == expected_calls


@pytest.mark.parametrize(("outage", "attempt_count"), [("20s", 6), ("1h", 45)])
async def test_an_attempt_gives_err_after_a_slow_rollback(outage, attempt_count):
    body = "let result = attempt " + PART + C
    ran = await run(body, f"s.un_keyed=down-for:{outage}", callee=KEYED + FAIL)

    assert ran.status == "completed"
    assert ran.calls == "keyed" + " un_keyed" * attempt_count + " c"


async def test_an_attempt_whose_inverse_is_dismissed_aborts_its_caller():
    body = A + "let result = attempt " + PART + C
    ran = await run(body, "s.un_keyed=rejected", callee=KEYED + FAIL)

    assert (ran.status, ran.calls) == ("aborted", "a keyed un_keyed un_a")
