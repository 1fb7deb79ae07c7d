"""The model runs hand-written Grove in each shape that the documentation shows."""

import asyncio

import pytest

from revl_grove.model import Versioned, execute, read


def step(name, *, paired=True):
    forward = f"""
    activity {name} v1 {{
      data made {{ invoke shop.{name} {{ who: input.who }} }}
      apply(input: In) -> Made {{ return {{ id: made.id  undone: false }} }}
    }}"""
    pair = f"""
    activity compensate_{name} v1 {{
      data gone {{ fetch shop.un{name} {{ id: input.id }} }}
      apply(input: Made) -> Gone {{ return {{ undone: true  receipt: gone.id }} }}
    }}"""
    return forward + pair if paired else forward


def workflow(edges, *, unpaired="", handler=""):
    """`edges` is such as "ab bc". Each letter is a node, an activity and a call."""
    names = sorted(set(edges) - {" "})
    nodes = " ".join(f"node {name} = {name} v1" for name in names)
    arrows = " ".join(f"edge {a} -> {b}" for a, b in edges.split())
    steps = "".join(step(name, paired=name not in unpaired) for name in names)
    return f"workflow w v1 {{ {nodes} {arrows} {handler} }} {steps}"


class Shop:
    """`slow` gives the turns of the event loop that a call takes."""

    def __init__(self, fail=(), slow=None):
        self.fail, self.slow = fail, slow or {}
        self.events, self.calls, self.args = [], [], {}

    async def __call__(self, invocation):
        name = invocation.operation.removeprefix("shop.")
        self.calls.append(name)
        self.args[name] = invocation.args
        self.events.append(f"start {name}")
        for _ in range(self.slow.get(name, 1)):
            await asyncio.sleep(0)
        self.events.append(f"end {name}")
        if name in self.fail:
            raise OSError(f"{name} is down")
        return {"id": f"{name}-1"}


async def run(text, shop, version=1):
    return await execute(read(text), Versioned("w", version), {"who": "ada"}, shop)


async def test_edges_give_the_order_and_success_reverses_nothing():
    shop, handler = Shop(), "on compensated -> R { return { ran: true } }"

    execution = await run(workflow("cb ba", handler=handler), shop)

    assert shop.calls == ["c", "b", "a"]
    assert (execution.failure, execution.result) == (None, None)


async def test_completed_nodes_are_reversed_newest_first_and_the_failed_one_is_not():
    shop = Shop(fail=["d"])

    execution = await run(workflow("ab bc cd de"), shop)

    assert shop.calls == ["a", "b", "c", "d", "unc", "unb", "una"]
    assert execution.failure.node == "d"


async def test_a_pair_takes_the_output_of_its_node():
    shop = Shop(fail=["b"])

    await run(workflow("ab"), shop)

    assert shop.args["una"] == {"id": "a-1"}


async def test_a_node_without_a_pair_is_skipped_but_still_orders_the_others():
    shop = Shop(fail=["d"], slow={"unc": 9})

    await run(workflow("ab bc cd", unpaired="b"), shop)

    assert shop.events[-4:] == ["start unc", "end unc", "start una", "end una"]


async def test_parallel_nodes_are_reversed_together_and_before_what_they_followed():
    shop = Shop(fail=["d"], slow={"b": 5})

    await run(workflow("ab ac bd cd"), shop)

    assert shop.events[2:] == [
        *("start b", "start c", "end c", "end b", "start d", "end d"),
        *("start unb", "start unc", "end unb", "end unc", "start una", "end una"),
    ]


async def test_a_running_sibling_finishes_and_is_reversed_but_no_new_node_starts():
    shop = Shop(fail=["b"], slow={"c": 9})

    await run(workflow("ab ac cd"), shop)

    assert shop.calls == ["a", "b", "c", "unc", "una"]


async def test_a_failed_compensation_does_not_stop_the_others():
    shop = Shop(fail=["c", "unb"])

    execution = await run(workflow("ab bc"), shop)

    assert shop.calls[-2:] == ["unb", "una"]
    assert [failure.node for failure in execution.failed_compensations] == ["b"]


async def test_on_compensated_sees_input_compensations_and_outputs():
    handler = """on compensated -> Summary { return {
        who: input.who
        status: "rolled_back"
        undone: compensation.a.undone
        receipt: compensation.a.receipt
        made: a.id
        never_made: b.id
        never_undone: compensation.b.undone
    } }"""

    execution = await run(workflow("ab", handler=handler), Shop(fail=["b"]))

    assert execution.result == {
        "who": "ada",
        "status": "rolled_back",
        "undone": True,
        "receipt": "una-1",
        "made": "a-1",
        "never_made": None,
        "never_undone": None,
    }


async def test_a_node_takes_its_block_or_else_the_input_of_the_workflow():
    shop = Shop()
    text = "workflow w v1 { node x = a v1  node y = b v1 { who: x.id }  edge x -> y }"

    await run(text + step("a") + step("b"), shop)

    assert shop.args == {"a": {"who": "ada"}, "b": {"who": "a-1"}}


async def test_data_blocks_run_in_order_and_see_the_earlier_ones():
    shop = Shop()
    text = """workflow w v1 { node x = both v1 }
    activity both v1 {
      data one { fetch shop.look { n: -1.5 } }
      data two { invoke shop.take { id: one.id } }
      apply(input: In) -> Out { return { one: one.id  two: two } }
    }"""

    execution = await run(text, shop)

    assert shop.args == {"look": {"n": -1.5}, "take": {"id": "look-1"}}
    assert execution.outputs == {"x": {"one": "look-1", "two": {"id": "take-1"}}}


async def test_a_node_that_reads_one_not_yet_completed_fails():
    shop = Shop()
    text = "workflow w v1 { node x = a v1  node y = b v1 { who: x.id } }"

    execution = await run(text + step("a") + step("b"), shop)

    assert execution.failure.node == "y"
    assert "has not completed" in str(execution.failure.error)
    assert shop.calls == ["a", "una"]


@pytest.mark.parametrize(("version", "calls"), [(1, "a b una"), (2, "a b")])
async def test_an_activity_pairs_only_within_its_version(version, calls):
    shop = Shop(fail=["b"])
    second = workflow("ab", unpaired="ab").replace("v1", "v2")

    await run(workflow("ab") + second, shop, version)

    assert shop.calls == calls.split()
