"""Just under revl's limits, output still fits those of its own language."""

import asyncio

import pytest

import revl
from revl import limits
from tests.support.targets import engine_for

DEEP = limits.EXPRESSION_DEPTH - 5
BLOCKS = limits.BLOCK_DEPTH
TYPES = limits.TYPE_DEPTH - 1
CALLS = limits.CALL_DEPTH // 3


def nested(template, innermost, depth):
    """`#` is where the next level goes, and `@` is the number of this one."""
    for level in range(depth):
        innermost = template.replace("@", str(level)).replace("#", innermost)
    return innermost


def saying(template, depth=DEEP):
    return f"emit s.say(`${{{nested(template, 'config.n', depth)}}}`)"


SAY = 'emit s.say("1")'
STEPS = {
    "Sum": saying("# * 1"),
    "RightSum": saying("1 * (#)"),
    "Methods": saying("(#).div_floor(1)"),
    "Calls": saying("same(#)"),
    "Reads": saying("s.same(#)"),
    "Templates": saying("`${#}`"),
    "Conditionals": saying("config.n < 0 ? 0 : #"),
    "Fallbacks": saying("config.none ?? #"),
    "Matches": saying("match config.none { Some(n@) => n@, None => # }"),
    "InnerMatches": saying(
        "1 * match config.none { Some(n@) => n@, None => # }", DEEP // 2
    ),
    "Blocks": saying("match config.none { _ => { let a@ = # a@ } }", DEEP // 3),
    "Lists": saying("[#][0]", DEEP // 2),
    "Records": saying("{ a: # }.a", DEEP // 2),
    "ElseIf": nested("if (config.n == 0) { } else #", SAY, DEEP),
    "Loops": nested("for (x@ of [1]) { # }", SAY, BLOCKS),
    "Fans": nested("parallel for (x@ of [1]) { # }", SAY, BLOCKS),
    "Groups": nested("parallel { let a@ = 1 # }", SAY, BLOCKS),
    "Arms": nested("match config.none { Some(n@) => { }, None => { # } }", SAY, BLOCKS),
    "Chain": f"emit s.say(`${{f{CALLS}()}}`)",
    "Types": f"let deep: Deep = {'[' * TYPES}1{']' * TYPES} "
    f"emit s.say(`${{s.deep(deep){'[0]' * TYPES}}}`)",
}

SOURCE = f"""
type Deep = {nested("List[#]", "Int", TYPES)}
service S {{
  emission fn say(text: Str)
  fn same(n: Int) -> Int
  fn deep(d: Deep) -> Deep
}}
fn same(n: Int) -> Int {{ return n }}
fn f0() -> Int {{ return 1 }}
{" ".join(f"fn f{n + 1}() -> Int {{ return f{n}() }}" for n in range(CALLS))}
""" + "\n".join(
    f"component {name} requires s: S {{ config {{ n: Int = 1, none: Int? }} {steps} }}"
    for name, steps in STEPS.items()
)


class Listener:
    said = None

    async def answer(self, request, run):
        if request.call == "s.say":
            (self.said,) = request.args
        return request.args[0]

    async def record_residue(self, report):
        self.said = report


@pytest.mark.parametrize("target", [None, "temporal-py", "temporal-ts"])
async def test_the_deepest_programs_run(target, temporal_server):
    program = revl.compile_source(SOURCE)
    worlds = {component: Listener() for component in program.components}

    async with engine_for(target, program, temporal_server) as engine:
        await asyncio.gather(*(engine.run(c, {}, world) for c, world in worlds.items()))

    assert {c.name: world.said for c, world in worlds.items()} == dict.fromkeys(
        STEPS, "1"
    )
