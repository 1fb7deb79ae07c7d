"""Running a few lines of saga on the interpreter, and reading the result in short."""

from typing import NamedTuple

import revl
from revl.flow import Policy
from revl.model import Interpreter
from revl.verify.cases.fail_flag import parse_fail
from revl.verify.cases.sites import Sites
from revl.verify.hosts.provider import StandInHosts
from revl.verify.hosts.stand_ins import StandIns
from revl.verify.judging.promise import judge
from revl.verify.running.subject import Trial
from revl.verify.running.world import FailingWorld

SERVICES = """
service S {
  emission fn a() emission fn un_a()
  emission fn b() emission fn un_b()
  emission fn c()
  fn lock() fn unlock()
  fn make(n: Int) -> Str
  fn drop(id: Str)
  fn peek() -> Int
  emission fn big(text: Str)
  emission idempotent(key: k) fn keyed(k: Str)
  emission idempotent(key: k) fn un_keyed(k: Str)
  emission validated retry 1 fn guess() -> Int
  idempotent(key: step) fn take(n: Int)
  idempotent(key: step) fn give(n: Int)
  fenced fn f(n: Int) fenced fn un_f(n: Int)
  emission settles 30s fn pay() -> Str
  emission fn unpay(id: Str)
  fn find() -> Str?
  retry for 1h every 10m fn slow() -> Int
}
"""
A, B, C = (
    "emit s.a() compensate s.un_a()\n",
    "emit s.b() compensate s.un_b()\n",
    "emit s.c()\n",
)
KEYED = 'emit s.keyed("k") compensate s.un_keyed("k")\n'
LOCK = "effect s.lock() finally s.unlock()\n"
MAKE = "let made = effect s.make(1) undo s.drop(made)\n"
GATE = "let review = await approval[desk.review] within 2d\n"


class Ran(NamedTuple):
    calls: str
    status: str
    cause: str | None
    outstanding: str
    outcome: object
    world: object


async def run(body, *faults, header="", callee="", config=None, **policy):
    source = f"{SERVICES}component Saga requires s: S {header} {{\n{body}\n}}"
    if callee:
        source += f"\ncomponent Part requires s: S {{\n{callee}\n}}"
    (saga,) = revl.compile_source(source, components=["Saga"]).components
    sites = Sites(saga)
    scenario = tuple(parse_fail(fault, sites) for fault in faults)
    world = FailingWorld(sites, StandInHosts(StandIns(saga)), scenario)
    outcome = await Interpreter(Policy(**policy)).run(saga, config or {}, world)
    await world.land_late_calls()
    trial = Trial(world, outcome)
    if outcome.status != "invalid-input":
        assert judge(trial, trial.report, Policy(**policy)).breaches == []
    report = outcome.report
    left = (
        [f"{(e['call'] or '')[2:]}:{e['reason']}" for e in report["outstanding"]]
        if report
        else []
    )
    calls = " ".join(a.request.call[2:] for a in world.attempts if not a.is_late)
    cause = report and report["cause"]["kind"]
    return Ran(calls, outcome.status, cause, " ".join(left), outcome, world)
