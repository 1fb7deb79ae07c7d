"""The shipped Python fence, on each driver, with real concurrent transactions."""

import asyncio
import random
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from uuid import uuid4

import psycopg
import pytest

from revl.codegen.python.runtime.fence import Fence
from revl.codegen.python.runtime.hosts import Rejected, Step

pytestmark = pytest.mark.slow

LANES = 4


@dataclass
class Receipt:
    id: str
    cents: int


def declines():
    raise Rejected("no funds")


async def test_a_repeat_gets_the_first_reply_and_writes_nothing(bank):
    await bank.call("r:1", "do", lambda: Receipt("first", 2**62))
    again = await bank.call("r:1", "do", lambda: Receipt("second", 1))
    undone = [await bank.call("r:1", "undo", lambda n=n: n) for n in (1, 2)]

    assert (again, undone) == ({"id": "first", "cents": 2**62}, [1, 1])
    assert await bank.moves() == {"r:1": [1, -1]}


async def test_a_rejection_is_rolled_back_and_remembered(bank):
    for then in (declines, lambda: "would apply now"):
        with pytest.raises(Rejected, match="no funds"):
            await bank.call("r:1", "do", then)

    assert await bank.call("r:1", "undo") == "nothing"
    assert await bank.moves() == {}


async def test_a_forward_that_comes_after_its_inverse_is_turned_away(bank):
    assert await bank.call("r:1", "undo") == "nothing"
    with pytest.raises(Rejected, match="reversed"):
        await bank.call("r:1", "do")

    assert await bank.moves() == {}


async def test_a_failure_leaves_no_mark_so_that_a_retry_applies(bank):
    for direction in ("do", "undo"):
        with pytest.raises(ZeroDivisionError):
            await bank.call("r:1", direction, lambda: 1 / 0)
        await bank.call("r:1", direction)

    assert await bank.moves() == {"r:1": [1, -1]}


async def test_racing_calls_of_one_step_never_lose_or_double_a_write(bank):
    chance, outcomes = random.Random(14), {}
    ids = (f"r:{number}" for number in range(bank.races))

    async def lane():
        for id in ids:
            calls = [("do", lambda: uuid4().hex) for _ in range(2)]
            calls += chance.choice([[("undo", str)]] * 2 + [[("do", declines)]])
            chance.shuffle(calls)
            racing = (bank.call(id, *call) for call in calls)
            replies = await asyncio.gather(*racing, return_exceptions=True)
            outcomes[id] = list(zip((call[0] for call in calls), replies, strict=True))

    await asyncio.gather(*(lane() for _ in range(LANES)))
    moves = await bank.moves()

    for id, calls in outcomes.items():
        forwards = [reply for direction, reply in calls if direction == "do"]
        applied = {reply for reply in forwards if not isinstance(reply, Rejected)}
        assert all(isinstance(reply, str | Rejected) for _, reply in calls), calls
        assert len(applied) <= 1, calls
        if len(forwards) == 3:  # With no inverse, all of them must agree.
            assert len({type(reply) for reply in forwards}) == 1, calls
        expected = [1, -1][: 4 - len(forwards)] if applied else []
        assert sorted(moves.get(id, []), reverse=True) == expected, calls
    assert {len(moves.get(id, [])) for id in outcomes} == {0, 1, 2}


async def test_pruning_spares_young_runs_and_those_that_are_not_over(bank):
    async def is_over(workflow, run):
        return run == "over"

    for id in ("over:1", "over:2", "open:1"):
        await bank.call(id, "do")

    assert await bank.fence.prune(is_over, timedelta(hours=1)) == 0
    assert await bank.fence.prune(is_over, timedelta(0)) == 1
    assert await bank.query("SELECT step FROM revl_fence", True) == [("open:1",)]


def test_a_host_that_swallows_a_database_error_does_not_succeed(postgres_url):
    fence = Fence.psycopg(lambda: psycopg.connect(postgres_url))
    fence.create_table()

    @fence
    def host(step):
        with suppress(psycopg.Error):
            fence.db.execute("SELECT 1 / 0")

    with pytest.raises(psycopg.errors.InFailedSqlTransaction):
        host(Step("r:1"))


def test_an_async_host_is_refused_by_the_fence_for_plain_functions():
    async def host(step): ...

    with pytest.raises(TypeError, match="AsyncFence"):
        Fence.sqlite(":memory:")(host)
