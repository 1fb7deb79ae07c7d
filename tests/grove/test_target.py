"""What the Grove target refuses, declares and records."""

import json
import re
import time

import pytest

import revl
from revl.plugin import Lack
from tests.support.targets import example

GROVE = revl.load_target("grove")
OPTIONS = GROVE.options({})


def test_every_construct_is_either_mapped_or_has_a_reason():
    reasons = set(GROVE.description.reasons)

    assert reasons == {*revl.ir.Construct, *revl.ir.BUILTINS} - GROVE.allowlist


def test_the_order_saga_is_refused_line_by_line():
    refusals = GROVE.refusals(example("order"), OPTIONS)

    assert {(refusal.span.line, refusal.construct) for refusal in refusals} >= {
        *((29, "component-result"), (33, "deadline"), (35, "if"), (35, "fail")),
        *((36, "let"), (36, "fn"), (38, "parallel-for"), (39, "template")),
        *((44, "read"), (45, "approval"), (48, "timeout"), (51, "commit")),
        *((52, "best-effort"), (53, "return")),
    }
    assert all("Grove's documentation" in refusal.why[-1] for refusal in refusals)


@pytest.mark.parametrize(
    ("steps", "construct"),
    [
        ("emit s.point({ x: 1 })", "record-literal"),
        ("on compensated -> Box { return { p: { x: 1 } } }", "record-literal"),
        ("on compensated -> Point? { return config.p }", "on-compensated"),
        ("emit s.opt(config.p?.x)", "?."),
        ("emit s.box(config)", "name"),
        ("let nothing = emit s.opt(1) emit s.unit(nothing)", "Unit"),
    ],
)
def test_a_value_that_grove_has_no_form_for_is_refused_at_its_line(steps, construct):
    program = revl.compile_source(f"""type Point = {{ x: Int }}
      type Box = {{ p: Point? }}
      service S {{ emission fn point(v: Point) emission fn opt(v: Int?)
                   emission fn box(v: Box) emission fn unit(v: Unit) }}
      component Job requires s: S {{ config {{ p: Point? }}
        {steps}
      }}""")

    (refusal,) = GROVE.refusals(program, OPTIONS)

    assert (refusal.span.line, refusal.construct) == (6, construct)


def limits_below_the_header(program):
    header = program.components[0].span
    limits = GROVE.limits(program, OPTIONS)
    return {(limit.lack, limit.span.line) for limit in limits if limit.span != header}


def test_limits_name_the_places_that_they_touch():
    spells_badly = revl.compile_source(
        "service S { emission fn say(text: Str) }\n"
        'component Job requires s: S { emit s.say("plain")\nemit s.say("$5") }'
    )

    assert limits_below_the_header(example("trip")) == {
        (Lack.RETRIES, 13),
        (Lack.HOST_BODIES, 13),
        (Lack.DEFAULTS, 18),
    }
    assert limits_below_the_header(example("tenant")) == {(Lack.WRITE_AHEAD, 23)}
    assert limits_below_the_header(spells_badly) == {(Lack.DEFAULTS, 3)}


def test_the_companion_keeps_each_key_default_body_and_origin():
    companion = json.loads(revl.render(example("trip"), "grove")["companion.json"])

    trip = companion["components"]["BookTrip"]
    settle = trip["operations"]["externs.settle"]
    assert trip["defaults"] == {"cents": 12900}
    assert settle["idempotencyKey"] == "trip"
    assert settle["bodies"] == {"py": "return trip", "ts": "return trip"}
    assert trip["nodes"]["arm_payments_refund"] == {
        "at": "trip.revl:21",
        "role": "arming",
        "step": 2,
    }


def test_the_companion_declares_every_type_that_the_text_names():
    files = revl.render(example("tenant"), "grove")

    named = re.findall(
        r"(?:\(input:|\) ->|compensated ->) (\w+)", files["workflows.grove"]
    )
    companion = json.loads(files["companion.json"])
    payloads = companion["components"]["Provision"]["payloads"]
    assert set(named) == set(payloads)
    assert payloads["Rollback"]["refunded"] == "Opt[Bool]"
    assert companion["types"]["Account"] == {"fields": {"id": "Str"}}


def test_time_and_size_grow_linearly_with_the_steps():
    def cost(steps):
        body = "emit s.do(config.id) compensate s.back(config.id)\n" * (steps // 2)
        program = revl.compile_source(f"""
          service S {{ emission fn do(id: Str) emission fn back(id: Str) }}
          component Job requires s: S {{
            config {{ id: Str }} parallel {{ {body} }} parallel {{ {body} }}
          }}""")
        start = time.process_time()
        files = revl.render(program, "grove")
        return time.process_time() - start, sum(map(len, files.values()))

    (small_time, small_size), (large_time, large_size) = cost(200), cost(2000)

    assert large_size < 11 * small_size
    assert large_time < 40 * small_time


def test_what_a_callee_uses_is_refused_at_its_line_with_the_run_that_reaches_it():
    source = "component Inner {\n sleep 1s }\ncomponent Job {\n run Inner {} }"

    [refusal] = GROVE.refusals(revl.compile_source(source, "j.revl", ["Job"]), OPTIONS)

    assert (refusal.construct, refusal.span.line) == ("sleep", 2)
    assert "through the `run` of `Inner` (j.revl:4)" in refusal.why
