"""`verify --host` tests what the source declares of a host."""

import json

import pytest

import revl as api
from revl.testing import Rejected, assert_verified, sweep
from tests.support.cli import EXAMPLES, revl

SAGA = """
service Stock {
  fenced fn take(quantity: Int) -> Int
  fenced fn put_back(quantity: Int)
}
service Cards {
  emission settles 30s fn charge(order: Str) -> Str
  emission idempotent(key: step) fn refund(charge: Str)
  fn find(order: Str) -> Str?
}
component Buy requires stock: Stock, cards: Cards {
  effect stock.take(2) undo stock.put_back(2)
  let charge = emit cards.charge("o-1")
    compensate cards.refund(charge)
    lookup cards.find("o-1")
}
"""


class Honest:
    """It has no `check_world`, so the sweep has only its answers to go by."""

    def __init__(self):
        self.stock = self.cards = self
        self.left, self.fence, self.charges = 10, {}, {}

    async def take(self, quantity, step):
        if step.id not in self.fence:
            if quantity > self.left:
                self.reject(step)
            self.left -= quantity
            self.fence[step.id] = self.left
        if self.fence[step.id] is None:
            raise Rejected("turned away")
        return self.fence[step.id]

    def reject(self, step):
        self.fence[step.id] = None
        raise Rejected("out of stock")

    async def put_back(self, quantity, step):
        if self.fence.get(step.id) is not None:
            self.left += quantity
        self.mark(step)

    def mark(self, step):
        self.fence[step.id] = None

    async def charge(self, order, step):
        return self.charges.setdefault(step.key, f"charge-{len(self.charges)}")

    async def refund(self, charge, step):
        pass

    async def find(self, order, step):
        return self.charges.get(step.key)


class ForgetsItsMark(Honest):
    def mark(self, step):
        self.fence.pop(step.id, None)


class ForgetsARejection(Honest):
    def reject(self, step):
        raise Rejected("out of stock")


class ForgetsItsReply(Honest):
    async def take(self, quantity, step):
        self.left = await super().take(quantity, step)
        self.calls = getattr(self, "calls", 0) + 1
        return self.calls


class FindsNothing(Honest):
    async def find(self, order, step):
        return None


class FindsAnotherRunsCall(Honest):
    async def find(self, order, step):
        return next(iter(self.charges.values()), None)


def test_honest_hosts_pass():
    result = assert_verified(api.compile_source(SAGA), hosts=Honest)

    swept = {case.scenario[-1].failure for case in result.cases if case.scenario}
    assert {"lost-rejection", "fails-in-second-run", "late-duplicate"} <= swept


@pytest.mark.parametrize(
    ("hosts", "fault", "problem"),
    [
        (ForgetsItsMark, "stock.take@1=times-out", "did not turn away a forward"),
        (ForgetsARejection, "stock.take@1=lost-rejection", "that it had rejected"),
        (ForgetsItsReply, "stock.take@1=fails-once", "another reply: 2 after 1"),
        (FindsNothing, "cards.charge@2=lands-late", "did not find a call"),
        (FindsAnotherRunsCall, "cards.charge@2=fails-in-second-run", "never reached"),
    ],
)
def test_a_host_that_lies_is_caught(hosts, fault, problem):
    result = sweep(api.compile_source(SAGA), hosts=hosts)

    found = {str(case.scenario[-1]): case.problems for case in result.failures}
    assert problem in "\n".join(found[fault])


def test_a_keyed_host_must_remember_its_key_after_the_inverse():
    class Forgets:
        def __init__(self):
            self.stock, self.held = self, set()

        async def take(self, id, step):
            self.held.add(id)

        async def put_back(self, id, step):
            self.held.discard(id)

        def check_world(self, ending):
            assert len(self.held) == ending.stands("stock.take")

    program = api.compile_source("""
      service Stock {
        idempotent(key: id) fn take(id: Str)
        idempotent(key: id) fn put_back(id: Str)
      }
      component Take requires stock: Stock {
        effect stock.take("a") undo stock.put_back("a")
      }
    """)

    failed = [str(case.scenario[-1]) for case in sweep(program, hosts=Forgets).failures]

    assert "stock.take@1=late-duplicate" in failed


def test_with_evidence_only_a_silent_worker_needs_a_person():
    result = assert_verified(api.compile_source(SAGA))

    needing = [str(case.scenario[-1]) for case in result.needing_a_person]
    assert needing == ["cards.charge@2=times-out"]


def test_strict_fails_if_a_case_needs_a_person(tmp_path):
    (tmp_path / "buy.revl").write_text(SAGA)

    lenient = revl("verify", tmp_path / "buy.revl")
    strict = revl("verify", tmp_path / "buy.revl", "--strict", "--format", "json")

    assert (lenient.status, strict.status) == (0, 1)
    assert lenient.out.splitlines()[-1].startswith("1 case would need a person")
    assert json.loads(strict.out)["sagas"][0]["needPerson"] == 1


def test_a_saga_whose_steps_are_all_fenced_passes_strict():
    call = revl("verify", EXAMPLES / "sqlite" / "shop.revl", "--strict")

    assert call.status == 0
    assert call.out.splitlines()[-1].startswith("no case would need a person")
