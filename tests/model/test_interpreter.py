"""The interpreter keeps each rule of the contract. Engines are compared with it."""

import json

import pytest

import revl
from revl.model import wire
from tests.model.support import GATE, KEYED, LOCK, MAKE, A, B, C, run

RULES = {
    "success reverses nothing": (A + B, [], "a b", None, ""),
    "a failed forward is reversed, then the rest": (
        A + B,
        ["s.b"],
        "a b un_b un_a",
        "step-failed",
        "b:in-doubt",
    ),
    "a rejected forward is not": (A + B, ["s.b=rejected"], "a b un_a", "rejected", ""),
    "a timed-out forward stays in doubt": (
        A,
        ["s.a=times-out"],
        "a un_a",
        "step-failed",
        "a:in-doubt",
    ),
    "a step with no inverse is named": (
        C + A,
        ["s.a"],
        "c a un_a",
        "step-failed",
        "a:in-doubt c:irreversible",
    ),
    "an inverse cannot run without its result": (
        MAKE,
        ["s.make"],
        "make",
        "step-failed",
        "make:in-doubt",
    ),
    "a bad reply fails its step": (
        A + MAKE,
        ["s.make=bad-reply"],
        "a make un_a",
        "step-failed",
        "make:in-doubt",
    ),
    "the drain outlasts a failed inverse": (
        A + B,
        ["s.b", "s.un_b"],
        "a b un_b un_a",
        "step-failed",
        "un_b:inverse-failed",
    ),
    "a keyed call is retried": (KEYED, ["s.keyed=fails-once"], "keyed keyed", None, ""),
    "a keyed call gets five attempts": (
        KEYED,
        ["s.keyed"],
        "keyed " * 5 + "un_keyed",
        "step-failed",
        "keyed:in-doubt",
    ),
    "a rejected retry proves nothing": (
        KEYED,
        ["s.keyed=rejected-on-retry"],
        "keyed keyed un_keyed",
        "step-failed",
        "keyed:in-doubt",
    ),
    "a discarded reply is in doubt": (
        "emit s.guess()\n" + A,
        ["s.guess=bad-reply", "s.a"],
        "guess guess a un_a",
        "step-failed",
        "a:in-doubt guess:in-doubt",
    ),
    "a cancel during the last step counts": (
        A + B,
        ["s.b=cancelled"],
        "a b un_b un_a",
        "cancelled",
        "",
    ),
    "a cancel during the drain does not": (
        A + B,
        ["s.b", "s.un_b=cancelled"],
        "a b un_b un_a",
        "step-failed",
        "b:in-doubt",
    ),
    "a lock is released on success": (LOCK + A, [], "lock a unlock", None, ""),
    "commit keeps only locks": (
        LOCK + A + "commit\n" + B,
        ["s.b"],
        "lock a b un_b unlock",
        "step-failed",
        "b:unfinished",
    ),
    "commit ends cancellation": (
        A + "commit\n" + B,
        ["s.b=cancelled"],
        "a b",
        None,
        "",
    ),
    "a pivot in doubt holds inverses": (
        LOCK + A + "pivot " + C,
        ["s.c=times-out"],
        "lock a c unlock",
        "step-failed",
        "c:in-doubt un_a:held",
    ),
    "a rejected pivot aborts": (
        A + "pivot " + C,
        ["s.c=rejected"],
        "a c un_a",
        "rejected",
        "",
    ),
    "a pivot outruns a cancel": (A + "pivot " + C, ["s.c=cancelled"], "a c", None, ""),
    "best effort goes on": ("attempt " + C + A, ["s.c"], "c a", None, ""),
    "attempt survives a rejection": (
        "let r = attempt " + A + B,
        ["s.a=rejected"],
        "a b",
        None,
        "",
    ),
    "attempt survives nothing else": (
        "let r = attempt " + A + B,
        ["s.a"],
        "a un_a",
        "step-failed",
        "a:in-doubt",
    ),
    "a failed read leaves nothing": (
        A + "let n = s.peek()",
        ["s.peek"],
        "a " + "peek " * 5 + "un_a",
        "step-failed",
        "",
    ),
    "overflow drains": (
        A + "let n = 9223372036854775807 + s.peek()",
        [],
        "a peek un_a",
        "fault",
        "",
    ),
    "a denial drains": (A + GATE + B, ["desk.review"], "a un_a", "denied", ""),
    "an expiry drains": (
        A + GATE + B,
        ["desk.review=expires"],
        "a un_a",
        "expired",
        "",
    ),
    "a cancel ends a sleep": (
        A + "sleep 1h\n" + B,
        ["sleep"],
        "a un_a",
        "cancelled",
        "",
    ),
    "but not after commit": (A + "commit sleep 1h\n" + B, ["sleep"], "a b", None, ""),
    "time passes the deadline": (
        "deadline 1h\n" + A + "sleep 2h\n" + B,
        [],
        "a un_a",
        "deadline",
        "",
    ),
    "a sibling finishes, and starts no more": (
        f"{MAKE} parallel {{ branch {{ {A} {C} }} {B} }}",
        ["s.b=rejected", "s.a"],
        "make a b un_a drop",
        "step-failed",
        "a:in-doubt",
    ),
}


@pytest.mark.parametrize("rule", RULES)
async def test_rule(rule):
    body, faults, *expected = RULES[rule]

    ran = await run(body, *faults)

    assert [ran.calls, ran.cause, ran.outstanding] == expected


async def test_a_cancelled_run_is_an_abort_if_an_inverse_failed():
    clean = await run(A, "s.a=cancelled")
    unclean = await run(A, "s.a=cancelled", "s.un_a")

    assert (clean.status, unclean.status) == ("cancelled", "aborted")


async def test_the_sink_hears_of_a_lock_that_stuck_after_success():
    ran = await run(LOCK + A, "s.unlock")

    first, report = ran.world.reports
    assert (first["phase"], report["phase"]) == ("holding", "completed")
    assert (ran.status, ran.outcome.report) == ("completed", None)
    assert [entry["call"] for entry in report["outstanding"]] == ["s.unlock"]


async def test_a_budget_skips_compensations_but_not_undos():
    ran = await run(MAKE + A + B, "s.b", "s.un_b=times-out", budget_ms=5_000)

    assert ran.calls == "make a b un_b drop"
    assert ran.outstanding == "un_b:inverse-failed un_a:budget-expired"


async def test_a_local_group_reverses_steps_that_never_started():
    ran = await run(
        KEYED + KEYED.replace('"k"', '"j"'), "s.keyed@1=rejected", dispatch="local"
    )

    assert ran.calls == "keyed un_keyed un_keyed"


async def test_arguments_too_large_for_an_engine_abort_before_the_call():
    body = "config { text: Str }\n" + A + "emit s.big(config.text)"

    ran = await run(body, config={"text": "x" * 2_000_000})

    assert (ran.calls, ran.cause) == ("a un_a", "limit")


async def test_a_signal_goes_to_a_wait_that_has_not_expired():
    body = """
      let got = parallel for (n of [1, 2]) {
        let paid = await signal paid: Int within 1h
        yield paid ?? 0
      }
      return got
    """

    ran = await run(body, "paid@1.0", header="-> List[Int]")

    assert ran.outcome.result == [0, 1]


@pytest.mark.parametrize("config", [{}, {"n": 1.5}, {"n": True}, {"n": 1, "m": 1}])
async def test_ill_fitting_input_starts_nothing(config):
    ran = await run("config { n: Int }\n" + A, config=config)

    assert (ran.status, ran.calls) == ("invalid-input", "")


def test_an_opaque_value_may_be_nested_only_so_deep():
    source = "extern emission fn open() -> Ticket = @py {} component C { emit open() }"
    (crossing,) = revl.compile_source(source).crossings
    ticket = json.loads("[" * 100 + "]" * 100)

    assert wire.decode_reply(crossing, ticket) == ticket
    with pytest.raises(wire.TypeMismatch, match="nested more than 100 levels"):
        wire.decode_reply(crossing, [ticket])


async def test_a_long_cause_is_cut_as_the_engines_cut_it():
    ran = await run('fail "x".repeat(2001)')

    message = ran.outcome.report["cause"]["message"]
    assert message == "x" * 2_000 + " <cut: 2001 characters>"
