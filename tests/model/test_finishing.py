"""The interpreter retries what is owed, holds, weighs evidence and runs sub-sagas."""

import pytest

from tests.model.support import KEYED, LOCK, A, B, C, run

FAIL = 'fail "stop"\n'
TAKE = "effect s.take({0}) undo s.give({0})\n".format
FENCED = "effect s.f({0}) undo s.un_f({0})\n".format
PAY = "let id = emit s.pay() compensate s.unpay(id) lookup s.find()\n"
PIVOT = "pivot emit s.pay() lookup s.find()\n"

# The body and its faults, then its calls, its cause, what is left and who was needed.
RULES = {
    "an inverse outlasts an outage": (
        KEYED + FAIL,
        ["s.un_keyed=down-for:1m"],
        ("keyed" + " un_keyed" * 7, "fail", "", []),
    ),
    "a keyed inverse is retried for 20 minutes, and then waits for a person": (
        KEYED + FAIL,
        ["s.un_keyed=down-for:1h"],
        ("keyed" + " un_keyed" * 45, "fail", "", ["retried"]),
    ),
    "a fenced inverse is retried without end": (
        FENCED(1) + FAIL,
        ["s.un_f=down-for:1h"],
        ("f" + " un_f" * 125, "fail", "", []),
    ),
    "a rejection ends the retries": (
        KEYED + FAIL,
        ["s.un_keyed=rejected"],
        ("keyed un_keyed", "fail", "un_keyed:inverse-failed", ["dismissed"]),
    ),
    "a retried undo holds back older undos and locks, but no compensation": (
        LOCK + A + TAKE(1) + TAKE(2) + FAIL,
        ["s.give@4:undo=down-for:20s"],
        ("lock a take take" + " give" * 5 + " un_a give give unlock", "fail", "", []),
    ),
    "a declared window is used up": (
        "let n = s.slow()\n",
        ["s.slow=down-for:2h"],
        ("slow" + " slow" * 6, "step-failed", "", []),
    ),
    "a call after commit goes on when its provider is back": (
        A + "commit\n" + TAKE(1) + B,
        ["s.take=down-for:1m"],
        ("a" + " take" * 7 + " b", None, "", []),
    ),
    "a person can say that it applied": (
        "commit\n" + C + B,
        ["s.c=commits-then-fails"],
        ("c b", None, "", ["applied"]),
    ),
    "or have it made again": (
        "commit\n" + C + B,
        ["s.c=down-for:1m"],
        ("c c b", None, "", ["not-applied"]),
    ),
    "a fail after commit is unfinished": (
        A + "commit\n" + FAIL,
        [],
        ("a", "fail", ":unfinished", []),
    ),
    "a pivot that did not apply rolls back": (
        A + "pivot " + C,
        ["s.c"],
        ("a c un_a", "step-failed", "", ["not-applied"]),
    ),
    "a fence leaves no doubt": (
        FENCED(1),
        ["s.f=times-out"],
        ("f " * 5 + "un_f", "step-failed", "", []),
    ),
    "a fenced group reverses what never started, but not what was rejected": (
        FENCED(1) + FENCED(2) + FENCED(3),
        ["s.f@2=rejected"],
        ("f f un_f un_f", "rejected", "", []),
    ),
    "a lookup finds a lost result": (
        PAY + FAIL,
        ["s.pay=lands-late"],
        ("pay find unpay", "fail", "", []),
    ),
    "a settled lookup that finds nothing leaves no doubt": (
        PAY,
        ["s.pay"],
        ("pay find", "step-failed", "", []),
    ),
    "but a silent worker may still send its request": (
        PAY,
        ["s.pay=times-out"],
        ("pay find", "step-failed", "pay:in-doubt", []),
    ),
    "a lookup commits a pivot": (
        A + PIVOT,
        ["s.pay=commits-then-fails"],
        ("a pay find", None, "", []),
    ),
    "or rolls it back": (
        A + PIVOT,
        ["s.pay"],
        ("a pay find un_a", "step-failed", "", []),
    ),
    "a key that two steps share is a fault before the second starts": (
        'for (k of ["x", "x"]) { emit s.keyed(k) compensate s.un_keyed(k) }',
        [],
        ("keyed un_keyed", "fault", "", []),
    ),
    "on abort runs at its place in the order": (
        A + "on abort s.c()\n" + B + FAIL,
        [],
        ("a b un_b c un_a", "fail", "", []),
    ),
    "a step that needs no inverse is never reported": (
        "emit s.c() compensate none\n",
        ["s.c=times-out"],
        ("c", "step-failed", "", []),
    ),
    "an inverse keeps the values that it had at its step": (
        "var n = 0\nfor (i of range(9)) { n += 1\n" + TAKE("n") + "if (n == 2) break }",
        [],
        ("take take", None, "", []),
    ),
}


@pytest.mark.parametrize("rule", RULES)
async def test_rule(rule):
    body, faults, expected = RULES[rule]

    ran = await run(body, *faults)

    people = [held.ending for held in ran.world.holds]
    assert (ran.calls, ran.cause, ran.outstanding, people) == expected


# The caller's body and the callee's, then the calls, the cause and what is left.
SUB_SAGAS = {
    "its lock stays until its newer inverses have run": (
        A + "run Part {}\n" + TAKE(1) + FAIL,
        LOCK + B,
        ("a lock b take give un_b unlock un_a", "fail", ""),
    ),
    "an attempt rolls back alone": (
        A + "let r = attempt run Part {}\n" + C,
        B + FAIL,
        ("a b un_b c", None, ""),
    ),
    "unless it leaves something": (
        A + "let r = attempt run Part {}\n",
        C + FAIL,
        ("a c un_a", "fail", "c:irreversible"),
    ),
    "its commit covers only its own steps": (
        A + "run Part {}\n" + FAIL,
        B + "commit\n",
        ("a b un_a", "fail", "b:irreversible"),
    ),
}


@pytest.mark.parametrize("rule", SUB_SAGAS)
async def test_sub_saga(rule):
    body, callee, expected = SUB_SAGAS[rule]

    ran = await run(body, callee=callee)

    assert (ran.calls, ran.cause, ran.outstanding) == expected


async def test_a_sub_saga_that_has_committed_finishes_before_a_cancel_counts():
    ran = await run(A + "run Part {}\n", "s.b=cancelled", callee="commit\n" + B + C)

    assert (ran.calls, ran.cause) == ("a b c un_b un_a", "cancelled")
    assert [item["step"] for item in ran.outcome.report["outstanding"]] == ["2/2"]


async def test_a_pivot_in_doubt_after_its_callers_commit_keeps_its_earlier_steps():
    callee = A + "pivot emit s.c()\n"
    ran = await run("commit\nrun Part {}\n", "s.c=fails", callee=callee)

    assert (ran.calls, ran.outstanding) == ("a c", "c:unfinished un_a:held")


async def test_with_residue_report_a_run_retries_but_waits_for_nobody():
    ran = await run(KEYED + FAIL, "s.un_keyed=down-for:1h", residue="report")

    assert (ran.calls.count("un_keyed"), ran.world.holds) == (44, [])
    assert [report["phase"] for report in ran.world.reports] == ["holding", "aborted"]


async def test_a_grouped_loop_registers_a_batch_ahead():
    ran = await run(f"for (n of range(60)) {{ {FENCED('n')} }}", "s.f@1.2=rejected")

    assert (ran.calls.split().count("f"), ran.calls.count("un_f")) == (3, 49)


async def test_now_follows_the_sleeps():
    body = "let start = now()\nsleep 3 * 1h\nreturn now() - start"

    ran = await run(body, header="-> Int")

    assert ran.outcome.result == 3 * 3_600_000
