"""`revl.testing.run`: one run, with chosen replies, faults, decisions and signals."""

import pytest

import revl
from revl.diagnostics import UsageError
from revl.testing import Rejected, run

SAGA = revl.compile_source("""
type Payment = { order: Str, cents: Int }
service Shop {
  fn price(sku: Str) -> Int
  emission idempotent(key: step) fn charge(cents: Int) -> Str
  emission idempotent(key: step) fn refund(charge: Str)
}
component Buy requires shop: Shop -> Int {
  config { order: Str = "o-1" }
  let cents = shop.price("kettle") + shop.price("lid")
  let charge = emit shop.charge(cents) compensate shop.refund(charge)
  if (cents > 100) { let ok = await approval[review] { cents: cents } within 1d }
  progress "charged"
  let tip = await signal tip: Payment where tip.order == config.order within 1d
  return cents + (tip?.cents ?? 0)
}
""")
PRICES = {"shop.price": {"kettle": 90, "lid": 20}.get, "shop.charge": "c-1"}
TIPS = [{"order": "other", "cents": 1}, {"order": "o-1", "cents": 5}]


def test_replies_and_signals_decide_the_result():
    ran = run(SAGA, replies=PRICES, signals={"tip": TIPS})

    assert (ran.status, ran.result, ran.progress) == ("completed", 115, "charged")
    assert ran.args("shop.charge") == [[110]]


def test_a_wait_expires_when_its_signals_are_used_up():
    assert run(SAGA, replies=PRICES, signals={"tip": []}).result == 110


def test_a_denial_rolls_back():
    ran = run(SAGA, replies=PRICES, decisions={"review": False})

    assert ran.report["cause"]["kind"] == "denied"
    assert ran.calls[-1][:2] == ("shop.refund", ["c-1"])


def test_a_reply_can_be_a_rejection():
    ran = run(SAGA, replies={"shop.charge": Rejected("no funds")})

    assert (ran.status, ran.report["cause"]["message"]) == ("aborted", "no funds")
    assert "shop.refund" not in ran.names


def test_faults_can_hold_the_run():
    ran = run(SAGA, replies=PRICES, faults=["review", "shop.refund=rejected"])

    assert ran.held == ("shop.refund",)
    assert [item["reason"] for item in ran.report["outstanding"]] == ["inverse-failed"]


def test_faults_can_be_given_by_name():
    ran = run(SAGA, faults={"shop.charge": "rejected"})

    assert ran.report["cause"]["kind"] == "rejected"


def test_a_reply_can_be_an_exception_class():
    cause = run(SAGA, replies={"shop.charge": Rejected}).report["cause"]

    assert (cause["kind"], cause["message"]) == ("rejected", "")


@pytest.mark.parametrize("reply", [lambda: "c-1", lambda cents, step: "c-1"])
def test_a_reply_that_cannot_be_called_is_not_a_failure_of_the_saga(reply):
    with pytest.raises(UsageError, match=r"give a function of `\(cents\)`"):
        run(SAGA, replies={"shop.charge": reply})


def test_a_fault_that_is_never_reached_fails_the_test():
    with pytest.raises(AssertionError, match="never reached `shop.refund=fails`"):
        run(SAGA, faults=["shop.refund"])


def test_it_runs_on_a_target_too(temporal_server):
    ran = run(
        SAGA,
        replies=PRICES,
        signals={"tip": TIPS},
        target="temporal-py",
        address=temporal_server.address,
    )

    assert (ran.result, ran.progress) == (115, "charged")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"replies": {"shop.prise": 1}}, "no call named `shop.prise`"),
        ({"replies": {"shop.price": "free"}}, "does not fit its type"),
        ({"decisions": {"reviews": True}}, "no gate named `reviews`"),
        ({"signals": {"tip": TIPS[0]}}, "needs a list of payloads"),
        ({"signals": {"tip": [{"order": "o"}]}}, "`cents` is missing"),
        ({"faults": ["shop.price=down-for:soon"]}, "needs a duration"),
    ],
)
def test_a_mistake_is_named(given, message):
    with pytest.raises(UsageError, match=message):
        run(SAGA, **given)
