"""Emitted sagas, run on the model of Grove."""

import asyncio
import json
import re

import pytest

import revl
from revl.engine import Rejected, Silence
from revl_grove.engine import ModelEngine
from revl_grove.model import Versioned, read
from tests.support.targets import example

TRIP = {"trip": "t-1", "route": "LIS-OSL"}
TENANT_REPLIES = {"accounts.open": {"id": "a-9"}, "accounts.close": {"refunded": True}}

SERVICE = """
type Pair = { id: Str, value: Int }
type Summary = { id: Str?, whole: Pair?, undone: Str? }
service S {
  emission fn make(id: Str) -> Pair
  emission fn unmake(id: Str, made: Str, whole: Pair) -> Str
  emission fn do(name: Str) -> Str
  emission fn undo_(name: Str) -> Str
  emission fn numbers(small: Int, large: Int, real: Float, none: Int?)
}
"""


class Hosts:
    """Each call takes effect, and those in `failing` then raise."""

    def __init__(self, failing=(), replies=None, error=OSError):
        self.failing, self.replies, self.error = failing, replies or {}, error
        self.requests, self.running, self.together = [], set(), []

    async def answer(self, request, run):
        self.requests.append(request)
        self.running.add(request.call)
        await asyncio.sleep(0)
        self.together.append(set(self.running))
        self.running.discard(request.call)
        if request.call in self.failing or request.args[:1] == ["last"]:
            raise self.error("the line dropped")
        return self.replies.get(request.call, "ok")

    @property
    def calls(self):
        return [request.call for request in self.requests]

    @property
    def args(self):
        return [request.args for request in self.requests]


@pytest.fixture
def run(tmp_path):
    async def run(program, config, hosts, *, component=0, edit=lambda text: text):
        revl.emit(program, "grove", tmp_path)
        file = tmp_path / "workflows.grove"
        file.write_text(edit(file.read_text(encoding="utf-8")), encoding="utf-8")
        engine = ModelEngine(tmp_path)
        return await engine.run(program.components[component], config, hosts)

    return run


def saga(body):
    return revl.compile_source(f"{SERVICE} component Job requires s: S {{ {body} }}")


def step(name):
    return f'emit s.do("{name}") compensate s.undo_("{name}")\n'


async def test_a_trip_that_succeeds_reverses_nothing_and_gets_its_default(run):
    hosts = Hosts()

    outcome = await run(example("trip"), TRIP, hosts)

    assert outcome.status == "completed"
    assert list(zip(hosts.calls, hosts.args, strict=True)) == [
        ("flights.reserve", ["t-1", "LIS-OSL"]),
        ("payments.charge", ["t-1", 12900]),
        ("settle", ["t-1", 12900]),
        ("notify.send", ["t-1"]),
    ]


@pytest.mark.parametrize("error", [OSError, Rejected, Silence])
async def test_a_charge_that_commits_then_fails_is_refunded_by_its_arming_node(
    run, error
):
    hosts = Hosts(failing=["payments.charge"], error=error)

    outcome = await run(example("trip"), TRIP, hosts)

    assert (outcome.status, outcome.report) == ("aborted", None)
    assert hosts.calls[1:] == ["payments.charge", "payments.refund", "flights.cancel"]
    charge, refund = hosts.requests[1:3]
    assert (refund.args, refund.step_id) == (charge.args, charge.step_id)
    assert (charge.step, charge.direction, refund.direction) == ("2", "do", "undo")


async def test_without_its_arming_node_that_charge_is_never_refunded(run):
    def pair_with_the_charge_itself(text):
        pair = "activity compensate_book_trip_"
        edited = text.replace(f"{pair}arm_payments_refund ", f"{pair}payments_charge ")
        assert edited != text
        return edited

    hosts = Hosts(failing=["payments.charge"])

    await run(example("trip"), TRIP, hosts, edit=pair_with_the_charge_itself)

    assert hosts.calls[1:] == ["payments.charge", "flights.cancel"]


async def test_a_failed_inverse_is_named_and_the_earlier_ones_still_run(run):
    hosts = Hosts(failing=["notify.send", "payments.refund"])

    outcome = await run(example("trip"), TRIP, hosts)

    assert hosts.calls[-2:] == ["payments.refund", "flights.cancel"]
    assert "compensation of `arm_payments_refund` failed" in outcome.message


async def test_a_tenant_is_reversed_in_groves_own_shape(run):
    hosts = Hosts(failing=["dns.publish"], replies=TENANT_REPLIES)

    outcome = await run(example("tenant"), {"tenant": "acme"}, hosts)

    assert hosts.calls == [
        *("accounts.open", "storage.create", "db.create", "dns.publish"),
        *("dns.withdraw", "db.drop", "storage.drop", "accounts.close"),
    ]
    assert {"storage.create", "db.create"} in hosts.together
    assert {"storage.drop", "db.drop"} in hosts.together
    assert hosts.args[-3:] == [["a-9"]] * 3
    assert outcome.result == {
        "tenant": "acme",
        "status": "rolled_back",
        "refunded": True,
    }


async def test_a_step_whose_inverse_needs_its_result_is_not_reversed_if_it_fails(run):
    hosts = Hosts(failing=["accounts.open"])

    outcome = await run(example("tenant"), {"tenant": "acme"}, hosts)

    assert hosts.calls == ["accounts.open"]
    assert outcome.result["refunded"] is None


async def test_an_inverse_gets_its_result_and_its_other_arguments_unmixed(run):
    made = {"id": "theirs", "value": 1}
    hosts = Hosts(replies={"s.make": made})
    program = saga("""
      config { id: Str }
      let p = emit s.make("mine") compensate s.unmake(config.id, p.id, p)
      emit s.do("last")
      on compensated -> Summary {
        return { id: p?.id, whole: p, undone: compensation.p }
      }""")

    outcome = await run(program, {"id": "given"}, hosts)

    assert hosts.args[-1] == ["given", "theirs", made]
    assert outcome.result == {"id": "theirs", "whole": made, "undone": "ok"}


async def test_on_compensated_sees_the_inverse_of_an_armed_step_that_failed(run):
    program = saga("""
      let p = emit s.make("last") compensate s.undo_("x")
      on compensated -> Summary {
        return { id: p?.id, whole: p, undone: compensation.p }
      }""")

    outcome = await run(program, {}, Hosts())

    assert outcome.result == {"id": None, "whole": None, "undone": "ok"}


async def test_branches_nest_and_each_is_reversed_before_what_came_earlier(run):
    hosts = Hosts()
    program = saga(f"""
      {step("a")}
      parallel {{
        branch {{ {step("b")} parallel {{ {step("c")} {step("d")} }} }}
        branch {{ }}
        {step("e")}
      }}
      emit s.do("last")""")

    await run(program, {}, hosts)

    order = " ".join(name for (name,) in hosts.args)
    assert order == "a b e c d last d c e b a"


async def test_a_group_after_a_group_waits_for_all_of_it_at_one_join(run):
    first, second = ("".join(map(step, names)) for names in ("abcde", "vwxyz"))
    program = saga(f"parallel {{ {first} }} parallel {{ {second} }} {step('last')}")
    hosts = Hosts()

    await run(program, {}, hosts)

    order = "".join(name for (name,) in hosts.args)
    assert order == "abcdevwxyz" + "last" * 2 + "zyxwvedcba"
    text = revl.render(program, "grove")["workflows.grove"]
    assert len(re.findall(r"edge \w+ -> join|edge join -> ", text)) == 10


async def test_numbers_reach_the_host_in_the_wire_format(run):
    hosts = Hosts()
    program = saga("""
      config { none: Int? }
      emit s.numbers(-5, 9007199254740993, 1e21, config.none)
      emit s.numbers(0, -9223372036854775807, 2, 7)""")

    await run(program, {}, hosts)

    assert json.dumps(hosts.args) == json.dumps(
        [[-5, "9007199254740993", 1e21, None], [0, "-9223372036854775807", 2.0, 7]]
    )


async def test_a_string_that_grove_cannot_spell_travels_in_the_input(run):
    hosts = Hosts()
    program = saga("""
      config { constant: Str }
      emit s.do('say "hi"') compensate s.undo_(config.constant)
      emit s.do("last")""")

    await run(program, {"constant": "mine"}, hosts)

    assert hosts.args == [['say "hi"'], ["last"], ["mine"]]
    assert "say" not in revl.render(program, "grove")["workflows.grove"]


@pytest.mark.parametrize(("component", "args"), [(0, ["old"]), (1, ["new"])])
async def test_versions_share_a_name_and_each_runs_its_own_steps(run, component, args):
    program = revl.compile_source(f"""{SERVICE}
      component Job requires s: S {{ {step("old")} }}
      component Job v2 requires s: S {{ {step("new")} }}""")
    hosts = Hosts()

    await run(program, {}, hosts, component=component)

    assert hosts.args == [args]
    document = read(revl.render(program, "grove")["workflows.grove"])
    assert list(document.workflows) == [Versioned("job", 1), Versioned("job", 2)]


async def test_no_name_of_the_authors_makes_one_activity_the_pair_of_another(run):
    program = revl.compile_source(f"""{SERVICE}
      component Job requires s: S {{ emit s.do("a") emit s.do("last") }}
      component CompensateJob requires s: S {{ emit s.do("b") }}""")
    hosts = Hosts()

    await run(program, {}, hosts)

    assert hosts.args == [["a"], ["last"]]


@pytest.mark.parametrize(
    ("config", "named"),
    [({"trip": "t"}, "`route`"), (TRIP | {"tip": 1}, "`tip`"), ([], "JSON object")],
)
async def test_an_input_with_the_wrong_fields_starts_nothing(run, config, named):
    hosts = Hosts()

    outcome = await run(example("trip"), config, hosts)

    assert (outcome.status, hosts.calls) == ("invalid-input", [])
    assert named in outcome.message


NESTED = f"""{SERVICE}
component Leaf requires s: S {{
  config {{ pair: Pair, label: Str = "default" }}
  emit s.do(config.pair.id) compensate s.undo_(config.label)
}}
component Middle requires s: S {{
  config {{ pair: Pair }}
  run Leaf {{ pair: config.pair }}
}}
component Job requires s: S {{
  on abort s.undo_("job")
  let first = emit s.make("first") compensate none
  run Middle {{ pair: first }}
  run Leaf {{ pair: first, label: "given" }}
  emit s.do(config.end)
  config {{ end: Str }}
}}"""


async def test_sub_sagas_and_on_abort_are_reversed_in_order_among_the_callers(run):
    hosts = Hosts(replies={"s.make": {"id": "p-1", "value": 1}})

    await run(revl.compile_source(NESTED), {"end": "last"}, hosts, component=2)

    assert [(r.step, r.direction, *r.args) for r in hosts.requests] == [
        ("2", "do", "first"),
        ("3/1/1", "do", "p-1"),
        ("4/1", "do", "p-1"),
        ("5", "do", "last"),
        ("4/1", "undo", "given"),
        ("3/1/1", "undo", "default"),
        ("1", "abort", "job"),
    ]


async def test_on_abort_makes_no_call_in_a_run_that_succeeds(run):
    hosts = Hosts(replies={"s.make": {"id": "p-1", "value": 1}})

    outcome = await run(revl.compile_source(NESTED), {"end": "x"}, hosts, component=2)

    assert (outcome.status, hosts.calls) == ("completed", ["s.make", *["s.do"] * 3])
