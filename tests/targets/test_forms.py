"""State, sub-sagas, groups and computed values mean the same on every engine."""

import asyncio
from typing import NamedTuple

import pytest

import revl
from tests.support.targets import ON_TEMPORAL, complaints, engine_for
from tests.targets import heavy

DECLARATIONS = """
type Paid = { n: Int, kind: Str? }
service S {
  emission fn say(text: Str)
  emission fn unsay(text: Str)
  emission fn name(n: Int) -> Str
  fn twice(n: Int) -> Int
  fenced fn hold(text: Str) -> Str
  fenced fn free(text: Str)
}
fn tally(words: List[Str]) -> Map[Str, Int] {
  var counts: Map[Str, Int] = Map.empty()
  for (word of words) {
    if (word == "-") { counts = counts.remove("a") }
    else { counts = counts.set(word, (counts.lookup(word) ?? 0) + 1) }
  }
  return counts
}
fn grown(xs: List[Int]) -> List[List[Int]] {
  var ys = xs
  for (x of xs) { ys = ys.push(x * 10) }
  return [xs, ys]
}
fn prefixes(xs: List[Int]) -> List[List[Int]] {
  var seen: List[Int] = []
  var all: List[List[Int]] = []
  for (x of xs) { seen = seen.push(x)  all = all.push(seen) }
  return all
}
fn doubled(xs: List[Int]) -> List[Int] {
  var ys = xs
  for (y of ys) { ys = ys.push(y) }
  return ys
}
fn rows(xs: List[Int]) -> List[List[Int]] {
  var row: List[Int] = []
  var all: List[List[Int]] = []
  for (x of xs) { for (n of range(x)) { row = row.push(n) }  all = all.push(row) }
  return all
}
component Quiet requires s: S {
  config { text: Str = "quiet" }
  emit s.say(config.text) compensate s.unsay(config.text)
}
component Picky requires s: S -> Int {
  config { n: Int }
  run Quiet { text: `picky ${config.n}` }
  if (config.n == 2) fail "not two"
  return config.n
}
"""


class Form(NamedTuple):
    steps: str
    calls: str = ""
    """In order, with each call's step id."""
    type: str = "Int"
    result: object = None
    fault: str | None = None


FORMS = {
    "Jumps": Form(
        """var sum = 0
        for (x of range(9)) {
          if (x == 1) continue
          sum += s.twice(x)
          if (sum > 3) break
        }
        emit s.say("after")  return sum""",
        "1.0 twice 0, 1.2 twice 2, 2 say after",
        result=4,
    ),
    "InverseKeepsItsValues": Form(
        """var text = "first"
        for (x of [1, 2]) {
          let name = emit s.name(x) compensate s.unsay(`${name} ${text}`)
          text = "second"
        }
        text = "last"  fail text""",
        "1.0 name 1, 1.1 name 2, 1.1 unsay n2 second, 1.0 unsay n1 first",
    ),
    "VarOfAStep": Form(
        """var name = emit s.name(1) compensate s.unsay(name)
        name = name + "!"
        var all = for (x of [2]) { yield `${x}` }
        all = all.push(name)
        fail all.join(" ")""",
        "1 name 1, 1 unsay n1",
        fault="2 n1!",
    ),
    "KeptVar": Form(
        """var seen = [0]
        for (x of [1, 2, 3]) { seen = seen.push(x)  if (x == 2) fail "no" }
        return 0
        on compensated -> List[Int] { return seen ?? [] }""",
        result=[0, 1, 2],
    ),
    "VarOfABranch": Form(
        """parallel { var a = s.twice(1)  let b = 3 }
        a += b  return a""",
        "1 twice 1",
        result=5,
    ),
    "ContinueInParallel": Form(
        """parallel for (x of [1, 2]) {
          for (y of [1]) { if (y == 1) continue }
          if (x == 1) continue
          emit s.say(`${x}`)
        }
        return 0""",
        "1.1 say 2",
        result=0,
    ),
    "Nested": Form(
        """let done = run Quiet { }
        let tried = for (n of [1, 2]) {
          let one = attempt run Picky { n: n }  yield one
        }
        return tried""",
        "1/1 say quiet, 2.0/1/1 say picky 1, 2.1/1/1 say picky 2, "
        "2.1/1/1 unsay picky 2",
        "List[Result[Int, Str]]",
        [{"tag": "Ok", "value": 1}, {"tag": "Err", "value": "not two"}],
    ),
    "UnitOfACallee": Form(
        """let tried = attempt run Quiet { }
        return match tried { Ok(nothing) => [nothing].length, Err(why) => 0 }""",
        "1/1 say quiet",
        result=1,
    ),
    "OneSided": Form(
        """on abort s.unsay("all")
        emit s.say("a") compensate none
        fail "no" """,
        "2 say a, 1 unsay all",
    ),
    "Grouped": Form(
        """let a = effect s.hold("a") undo s.free("a")
        effect s.hold(a) undo s.free("b")
        fail "no" """,
        "1 hold a, 2 hold a, 2 free b, 1 free a",
    ),
    "GroupedLoop": Form(
        """var last = ""
        for (x of ["a", "b"]) {
          let freed = x + "!"
          let both = [x].concat([x]).join("")
          let held = effect s.hold(both) undo s.free(freed + both)
          last = held
        }
        fail last""",
        "1.0 hold aa, 1.1 hold bb, 1.1 free b!bb, 1.0 free a!aa",
        fault="bb",
    ),
    "GroupedFan": Form(
        """let held = parallel for (x of ["a", "b"]) limit 1 {
          let one = effect s.hold("same") undo s.free(x)
          yield one
        }
        return held""",
        "1.0 hold same, 1.1 hold same",
        "List[Str]",
        ["same", "same"],
    ),
    "Where": Form(
        """var least = 1
        var sum = 0
        for (round of range(2)) {
          let got = await signal paid: Paid
            where paid.n > least
              && 0 < match paid.kind { Some(k) => k.length, None => 1 }
            within (round + 1) * 1h
          least = got?.n ?? 0
          sum += least
        }
        return sum""",
        result=5,
    ),
    "Recorded": Form(
        """let ids = for (x of [1, 2]) { yield uuid() }
        return ids[0] != ids[1] && ids[0] != uuid() && `${run_id()}` == run_id()""",
        type="Bool",
        result=True,
    ),
    "NoTime": Form("let n = 0 - 5  sleep n * 1d  return 1", result=1),
    "TooLong": Form(
        "let n = 36501  sleep n * 1d  return 1", fault="revl: duration too long"
    ),
    "Rounding": Form(
        """let all = for (x of [0.5, -0.5, 2.5, -1.4, 0.49999999999999994]) {
          yield [x.round(), x.floor(), x.ceil()]
        }
        return all""",
        type="List[List[Int]]",
        result=[[1, 0, 1], [-1, -1, 0], [3, 2, 3], [-1, -2, -1], [0, 0, 1]],
    ),
    "NoInt": Form("return (1.0 / 0.0).round()", fault="revl: Int overflow"),
    "Ranges": Form("return range(-1).length + range(3)[2]", result=2),
    "LongRange": Form(
        "let n = 1000001  return range(n).length", fault="revl: range too long"
    ),
    "Tally": Form(
        'return tally(["a", "b", "-", "b", "c"])',
        type="Map[Str, Int]",
        result={"b": 2, "c": 1},
    ),
    "UpdatesLeaveOtherValues": Form(
        """let xs = [1, 2]
        return grown(xs).concat(prefixes(xs)).push(doubled(xs)).concat(rows(xs))""",
        type="List[List[Int]]",
        result=[[1, 2], [1, 2, 10, 20], [1], [1, 2], [1, 2, 1, 2], [0], [0, 0, 1]],
    ),
}

SOURCE = DECLARATIONS + "\n".join(
    f"component {name} requires s: S -> {form.type} {{ {form.steps} }}"
    for name, form in FORMS.items()
)


class World:
    def __init__(self):
        self.calls = []

    async def answer(self, request, run):
        method, (arg,) = request.call.removeprefix("s."), request.args
        self.calls.append(f"{request.step} {method} {arg}")
        return {"name": f"n{arg}", "twice": arg * 2, "hold": arg}.get(method)

    async def attend(self, wait, run):
        if wait.kind == "sleep":
            await run.expire(wait)
        if wait.kind == "signal" and wait.step == "1.0":
            for n, kind in [(1, None), (9, ""), (2, "card"), (2, None), (3, None)]:
                await run.signal("paid", {"n": n, "kind": kind})

    async def record_residue(self, report):
        pass


@pytest.mark.slow
@pytest.mark.parametrize("target", ON_TEMPORAL)
def test_the_output_passes_its_checkers(target, tmp_path):
    forms, counted = map(revl.compile_source, (SOURCE, heavy.SOURCE))

    assert complaints(target, tmp_path, forms=forms, counted=counted) == ""


@pytest.mark.parametrize("target", [None, *ON_TEMPORAL])
async def test_each_makes_its_calls_and_gives_its_value(target, temporal_server):
    program = revl.compile_source(SOURCE)

    async def run(engine, name):
        world = World()
        outcome = await engine.run(program.newest[name], {}, world)
        fault = outcome.report["cause"]["message"] if FORMS[name].fault else None
        return name, (", ".join(world.calls), outcome.result, fault)

    async with engine_for(target, program, temporal_server) as engine:
        seen = dict(await asyncio.gather(*(run(engine, name) for name in FORMS)))

    assert seen == {name: (f.calls, f.result, f.fault) for name, f in FORMS.items()}
