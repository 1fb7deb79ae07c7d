"""Odd but legal programs, where the checker and a generator must meet exactly."""

import asyncio

import pytest

import revl
from tests.support.targets import ON_TEMPORAL, complaints, engine_for

DECLARATIONS = """
type Point = { x: Int }
type Left = Tie | Lead(Int)
type Right = Tie | Lead(Str)
fn gaps(points: List[Point]) -> List[Int] {
  var last = None
  var found = []
  for (p of points) {
    match last { Some(q) => { found = found.push(p.x - q.x) }, None => { } }
    last = p
  }
  return found
}
fn before_two(xs: List[Int]) -> Int {
  return match xs.length.checked_add(1) {
    Ok(_) => { var sum = 0  for (x of xs) { if (x == 2) break  sum += x }  sum },
    Err(_) => 0,
  }
}
fn none_yielded() -> List[Int] {
  let xs = for (x of [1]) { continue  let y = x  yield y }
  return xs
}
fn one() -> Int { return 1 }
fn defaults(a: Int = one() + 1, b: Int? = 3) -> Int { return a + (b ?? 0) }
fn defaults_a() -> Int { return 10 }
"""

CORNERS = {
    "LearntLate": ("List[Int]", "return gaps([{ x: 1 }, { x: 4 }])", [3]),
    "BreakInAnArm": ("Int", "return before_two([1, 2, 3])", 1),
    "DeadYield": ("List[Int]", "return none_yielded()", []),
    "ReturnBeforeYield": (
        "Int",
        "let xs = for (x of [1]) { return 4  let y = x  yield y }  return xs[0]",
        4,
    ),
    "EmptyFan": ("Int", "parallel for (x of [1]) { }  return 1", 1),
    "Defaults": ("Int", "return defaults() + defaults(0) + defaults_a()", 18),
    "OptionalSlice": ("Str?", 'return (one() > 0 ? "ab" : "cd").slice(0, 1)', "a"),
    "OptionalUpdate": (
        "Point?",
        "let p = { x: 1 }  return { (p.x > 0 ? p : p) | x = 5 }",
        {"x": 5},
    ),
    "SharedCase": ("Bool", "let a: Left = Lead(1)  return Lead(1) == a", True),
}

SOURCE = DECLARATIONS + "\n".join(
    f"component {name} -> {type_} {{ {steps} }}"
    for name, (type_, steps, _) in CORNERS.items()
)


class NoHosts:
    async def record_residue(self, report):
        pytest.fail(f"aborted: {report}")


@pytest.mark.parametrize("target", ON_TEMPORAL)
@pytest.mark.slow
def test_the_output_passes_its_checkers(target, tmp_path):
    assert complaints(target, tmp_path, corners=revl.compile_source(SOURCE)) == ""


@pytest.mark.parametrize("target", [None, *ON_TEMPORAL])
async def test_each_gives_its_value(target, temporal_server):
    program = revl.compile_source(SOURCE)

    async with engine_for(target, program, temporal_server) as engine:
        runs = (engine.run(each, {}, NoHosts()) for each in program.components)
        outcomes = await asyncio.gather(*runs)

    assert [each.result for each in outcomes] == [v for _, _, v in CORNERS.values()]
