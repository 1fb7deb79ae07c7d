"""Each example keeps the promise under every failure, and does what it says."""

import pytest

from revl.testing import Rejected, run
from tests.support.cli import EXAMPLES, revl

PARCELS = [
    {"warehouse": "north", "sku": "tea", "cents": 400},
    {"warehouse": "south", "sku": "cup", "cents": 900},
]
TRANSFER = {"account": "a-1", "iban": "NO93", "cents": 500}


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.revl")), ids=lambda p: p.stem)
def test_an_example_passes_its_sweep(path):
    call = revl("verify", path)

    assert call.status == 0, call.out
    assert "every effect was reversed or reported" in call.out


def test_a_shipment_that_fails_is_refunded_alone():
    def book(order, warehouse):
        if warehouse == "south":
            raise Rejected("no truck")
        return "t-1"

    ran = run(
        EXAMPLES / "shipments.revl",
        component="Order",
        input={"order": "o-1", "parcels": PARCELS},
        replies={"carrier.book": book},
    )

    assert ran.result == [
        {"tag": "Ok", "value": "t-1"},
        {"tag": "Err", "value": "no truck"},
    ]
    assert ran.args("cards.refund") == [["o-1", 900]]
    assert ran.args("stock.release") == [["south", "cup"]]


@pytest.mark.parametrize(
    ("change", "charged"),
    [({"tag": "Price", "value": 700}, [700, 700]), ({"tag": "Quit"}, [])],
    ids=["price", "quit"],
)
def test_a_signal_during_the_trial_changes_a_subscription(change, charged):
    ran = run(
        EXAMPLES / "subscription.revl",
        component="Subscription",
        input={"customer": "c-1", "cents": 500, "trial_days": 3, "periods": 2},
        signals={"change": [change]},
    )

    assert [cents for _, cents in ran.args("billing.charge")] == charged
    assert (ran.result, ran.names[-1]) == (len(charged), "accounts.close")


def test_a_transfer_whose_reply_is_lost_is_found_and_not_sent_again():
    faults = ["bank.send=commits-then-fails"]
    ran = run(EXAMPLES / "transfer.revl", input=TRANSFER, faults=faults)

    assert ran.names == ["ledger.debit", "bank.send", "bank.find", "ledger.mark"]
    assert (ran.status, ran.held) == ("completed", ())


def test_a_transfer_that_the_bank_declines_is_credited_and_marked():
    replies = {"bank.send": Rejected("no such account")}
    ran = run(EXAMPLES / "transfer.revl", input=TRANSFER, replies=replies)

    assert ran.names[2:] == ["ledger.credit", "ledger.mark"]
    assert (ran.args("ledger.mark")[0][1], ran.report["outstanding"]) == ("failed", [])


def test_provisioning_stops_polling_once_the_database_is_ready():
    answers = iter([False, False, True])
    ran = run(
        EXAMPLES / "provision.revl",
        input={"name": "orders"},
        replies={"cloud.is_ready": lambda id: next(answers)},
    )

    assert ran.names == ["cloud.create", *["cloud.is_ready"] * 3, "dns.point"]
    assert ran.progress == "waited 15 s"
