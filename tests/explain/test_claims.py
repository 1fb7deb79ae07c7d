"""What `explain` says of an abort is what the interpreter then does."""

import re
from collections import Counter

import pytest

import revl
from revl.engine import Rejected, Silence
from revl.explain import Trigger, explain
from revl.flow import Policy
from revl.model import Interpreter
from tests.properties import batches

TRIGGERS = {
    "step-failed": Trigger.FAILS,
    "rejected": Trigger.REJECTED,
    "fail": Trigger.REACHED,
    "fault": Trigger.FAULTS,
    "denied": Trigger.DENIED,
}

KEYED = "  emit s.add(1) compensate s.cut(1)\n"
FENCED = "  emit s.put(1) compensate s.drop(1)\n"
PLAIN = "  emit s.send(1) compensate s.recall(1)\n"
LOCK = "  effect s.lock() finally s.unlock()\n"
SEND = "  emit s.send(1)\n"
WRITTEN = f"""
service S {{
  emission fn send(n: Int) -> Int  emission fn recall(n: Int)
  emission fenced fn put(n: Int)  emission fenced fn drop(n: Int)
  emission idempotent(key: step) fn add(n: Int)
  emission idempotent(key: step) fn cut(n: Int)
  emission settles 1s fn pay(n: Int) -> Int
  fn find() -> Int?  fn look() -> Int  fn lock()  fn unlock()
}}
extern pure fn unstage(n: Int) = @py {{ pass }}
extern witnessed fn stage() -> Result[Int, Str] undo unstage(result) = @py {{ pass }}

component Long requires s: S {{
  {LOCK}{SEND}{KEYED * 12}
  pivot emit s.send(1)
  {KEYED * 2}{SEND}{FENCED * 2}{SEND}
}}
component Evidence requires s: S {{
  on abort s.recall(0)
  {FENCED * 2}
  emit s.send(1) compensate none
  effect stage()
  emit s.pay(1) compensate s.recall(1)
  let paid = emit s.pay(2) compensate s.recall(paid) lookup s.find()
  for (n of [1, 2]) {{
  {FENCED}
  }}
  pivot emit s.pay(3) lookup s.find()
  let seen = s.look()
  let tried = attempt emit s.send(1) compensate s.recall(1)
  fail "after the commit"
}}
component Leaf requires s: S {{
  {LOCK}{PLAIN}{SEND}
}}
component Committing requires s: S {{
  {LOCK}{PLAIN}
  pivot emit s.send(1)
  {PLAIN}
}}
component Nested requires s: S {{
  {LOCK}{PLAIN}
  run Leaf {{}}
  for (n of [1, 2]) {{
    run Leaf {{}}
  }}
  run Committing {{}}
  {PLAIN}
  commit
  run Leaf {{}}
}}
"""


class World:
    """All goes well, but for one step's forward or read. A hold is dismissed."""

    def __init__(self, step=None, error=None):
        self.step, self.error = step, error
        self.steps, self.holds = {}, []

    async def answer(self, request, run):
        if request.direction in ("do", "read"):
            self.steps[request.step] = None
            if request.step == self.step:
                if request.attempt > 5:
                    await run.end_retries(request.step)
                raise self.error("on purpose")
        if request.direction == "lookup":
            return None
        if request.call == "stage":
            return {"tag": "Ok", "value": 1}
        return request.args[1] + 1 if request.args[1:] else 1

    async def attend(self, wait, run):
        await run.expire(wait)

    async def operate(self, hold, run):
        self.holds.append(hold)
        await run.dismiss(hold, by="test")

    async def record_residue(self, report):
        pass


def label(entry):
    return re.sub(r"\.\d+", "", entry["step"] or "")


def assert_lists(listing, entries):
    """Each entry is foretold, and each call that is said to be sure is there."""
    actual = [(label(entry), entry["call"]) for entry in entries]
    first, last = listing.more_among or (0, 0)
    named = {(str(mention.step), mention.call) for mention in listing.named}
    for step, call in actual:
        assert (step, call) in named or first <= int(step.split("/")[0]) <= last

    sure = [(str(m.step), m.call) for m in listing.named if m.times == "once"]
    remaining = iter(actual)
    assert all(entry in remaining for entry in sure), (sure, actual)
    if len(sure) == len(listing.named) and not listing.more:
        assert actual == sure


def assert_foretold(report, steps, world):
    cause = report["cause"]
    trigger = TRIGGERS[cause["kind"]]
    is_known = world.error is not Silence
    [(step, abort)] = [
        (step, abort)
        for step in steps
        for abort in step.aborts
        if (step.at, abort.trigger) == (cause["at"], trigger)
    ]
    if any(run.attempt for run in step.facts.callers):
        return  # it foretells the callee's rollback, and the report is the caller's
    if step.node.construct == "pivot" and step.node.lookup and not world.holds:
        [abort] = [each for each in step.aborts if each.trigger is Trigger.REJECTED]

    def outstanding(reason):
        return [entry for entry in report["outstanding"] if entry["reason"] == reason]

    assert_lists(abort.reverses, report["compensated"])
    assert_lists(abort.irreversible, outstanding("irreversible"))
    assert_lists(abort.held, outstanding("held"))
    assert_lists(abort.committed, report["committed"][::-1])
    assert (abort.holds_first, abort.unfinished) == (
        bool(world.holds),
        bool(outstanding("unfinished")),
    )
    is_in_doubt = any(entry["at"] == cause["at"] for entry in outstanding("in-doubt"))
    doubts = {"always": True, "if-a-worker-vanishes": not is_known, "never": False}
    assert is_in_doubt == doubts[abort.in_doubt]

    needs = {(each.label, need.reason) for each in steps for need in each.needs}
    for entry in outstanding("in-doubt") + outstanding("irreversible"):
        if not abort.unfinished:
            assert {(label(entry), r) for r in (entry["reason"], "holds")} & needs, (
                entry
            )


async def causes_of_every_abort(saga, config, dispatch):
    interpreter, steps = Interpreter(Policy(dispatch=dispatch)), list(saga.all_steps())
    calm, causes = World(), Counter()
    await interpreter.run(saga.component, config, calm)
    for step in calm.steps:
        for error in (RuntimeError, Rejected, Silence):
            world = World(step, error)
            outcome = await interpreter.run(saga.component, config, world)
            if report := outcome.report:
                assert_foretold(report, steps, world)
                causes[report["cause"]["kind"]] += 1
    return causes


each_dispatch = pytest.mark.parametrize("dispatch", ["auto", "queue", "local"])


@each_dispatch
@pytest.mark.parametrize("name", ["Long", "Evidence", "Committing", "Nested"])
async def test_every_abort_at_every_step_ends_as_explained(name, dispatch):
    program = revl.compile_source(WRITTEN, components=[name])
    [saga] = explain(program, options={"dispatch": dispatch}).sagas

    causes = await causes_of_every_abort(saga, {}, dispatch)

    assert causes["step-failed"] >= 8 and causes["rejected"] >= 3


@each_dispatch
async def test_every_abort_of_a_random_saga_ends_as_explained(dispatch):
    cases = batches.saga_cases(25)
    program = batches.compiled(cases)
    sagas = explain(program, options={"dispatch": dispatch}).sagas
    causes = Counter()
    for case, saga in zip(cases, sagas, strict=True):
        causes += await causes_of_every_abort(saga, case.config, dispatch)

    assert causes["step-failed"] > 200 and causes["rejected"] > 100
