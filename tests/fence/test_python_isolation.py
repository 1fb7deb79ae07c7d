"""No host, driver setting or other run can defeat the Python fence unnoticed."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import timedelta

import psycopg
import pytest
import sqlalchemy

from revl.codegen.python.runtime import wire
from revl.codegen.python.runtime.calls import Crossing, Retry
from revl.codegen.python.runtime.fence import Fence
from revl.codegen.python.runtime.hosts import Step
from tests.fence.support import TABLE_0_2

pytestmark = pytest.mark.slow

SECOND_WRITE = "INSERT INTO moves VALUES ('r:1', 5)"


def create_crossing(name, reply=wire.IGNORED, **fields):
    return Crossing(name, (), (), reply, timedelta(minutes=1), Retry(first=1), **fields)


@pytest.mark.parametrize(
    "statements",
    [
        ["COMMIT"],
        ["ROLLBACK", SECOND_WRITE],
        ["BEGIN", SECOND_WRITE, "ROLLBACK"],
        ["/* done */ end;", SECOND_WRITE],
    ],
    ids=" ".join,
)
async def test_a_host_that_would_end_the_transaction_applies_nothing(bank, statements):
    with pytest.raises(Exception, match="nothing was applied"):
        await bank.call("r:1", "do", statements=statements)
    assert await bank.moves() == {}

    await bank.call("r:1", "do")
    await bank.call("r:1", "undo")
    assert await bank.moves() == {"r:1": [1, -1]}


@pytest.mark.parametrize("method", ["commit()", "rollback()"])
async def test_a_drivers_own_commit_or_rollback_leaves_the_call_atomic(bank, method):
    try:
        await bank.call("r:1", "do", statements=[method, SECOND_WRITE])
    except Exception:  # noqa: BLE001
        assert await bank.moves() == {}
        await bank.call("r:1", "do", statements=[SECOND_WRITE])
    await bank.call("r:1", "do")

    assert await bank.moves() == {"r:1": [1, 5]}


async def test_a_savepoint_and_text_that_names_a_commit_are_allowed(bank):
    savepoint = ["SAVEPOINT own", SECOND_WRITE, "ROLLBACK TO SAVEPOINT own"]
    await bank.call("r:1", "do", statements=[*savepoint, "SELECT '; COMMIT'"])

    assert await bank.moves() == {"r:1": [1]}


async def test_a_row_of_another_call_is_an_error(bank):
    await bank.call("r:1", "do", lambda: "first", call="bank.charge")
    inverse = create_crossing("bank.unhold", reverses=["bank.hold"])

    with pytest.raises(Exception, match="as a call of `bank.charge`"):
        await bank.call("r:1", "do", call="bank.hold")
    with pytest.raises(Exception, match="as a call of `bank.charge`"):
        await bank.call("r:1", "undo", call=inverse.name, crossing=inverse)
    assert await bank.moves() == {"r:1": [1]}


async def test_a_reply_is_stored_in_the_wire_format(bank):
    crossing = create_crossing("bank.charge", wire.record({"cents": wire.INT}))
    for cents in (2**62, 1):
        reply = await bank.call("r:1", "do", {"cents": cents}.copy, crossing=crossing)

    assert reply == {"cents": 2**62}
    stored = await bank.query("SELECT reply FROM revl_fence", has_rows=True)
    assert stored == [(f'{{"cents": "{2**62}"}}',)]


@pytest.mark.parametrize("codec", [wire.record({"id": wire.STR}), wire.IGNORED])
async def test_a_repeat_gets_the_fields_that_the_type_does_not_declare(bank, codec):
    reply, crossing = {"id": "a", "cache_key": "b"}, create_crossing("bank.add", codec)
    await bank.call("r:1", "do", reply.copy, crossing=crossing)

    assert await bank.call("r:1", "do", crossing=crossing) == reply


async def test_pruning_keeps_the_rows_of_another_namespace(bank):
    async def is_over(workflow_id, run_id):
        return True

    for namespace in ("ours", "theirs"):
        await bank.call(f"{namespace}:1", "do", namespace=namespace)

    assert await bank.fence.prune(is_over, timedelta(0), "ours") == 1
    assert await bank.query("SELECT step FROM revl_fence", True) == [("theirs:1",)]


async def test_a_table_and_rows_from_0_2_still_work(bank):
    await bank.query("DROP TABLE revl_fence")
    await bank.query(TABLE_0_2)
    row = "('r', 'r', 'w', 'applied', '[7]', 0, 0)"
    await bank.query(f"INSERT INTO revl_fence VALUES {row}")
    bank.fence._is_migrated = False  # As in a new process.

    assert await bank.call("r", "do", call="bank.charge") == [7]
    await bank.call("r", "undo")
    await bank.call("r:2", "do", call="bank.charge")
    assert await bank.moves() == {"r": [-1], "r:2": [1]}


def create_sqlite_fence(path, **options):
    fence = Fence.sqlite(lambda: sqlite3.connect(path, **options))
    fence.create_table()
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE moves (n INTEGER UNIQUE ON CONFLICT ROLLBACK)")
    return fence


def read_moves(path):
    with closing(sqlite3.connect(path)) as db:
        return [n for (n,) in db.execute("SELECT n FROM moves")]


@pytest.mark.parametrize(
    "options", [{"autocommit": True}, {"autocommit": False}, {"isolation_level": None}]
)
def test_sqlite_commits_once_in_every_transaction_mode(options, tmp_path):
    fence = create_sqlite_fence(tmp_path / "db", **options)
    host = fence(
        lambda n, step: fence.db.execute("INSERT INTO moves VALUES (?)", [n]).rowcount
    )

    assert [host(n, Step("r:1")) for n in (1, 2)] == [1, 1]
    assert read_moves(tmp_path / "db") == [1]


@pytest.mark.parametrize("prefix", ["", "WITH unused AS (SELECT 1) "])
def test_a_caught_on_conflict_rollback_applies_nothing(prefix, tmp_path):
    fence = create_sqlite_fence(tmp_path / "db")
    insert = f"{prefix}INSERT INTO moves VALUES (NULL)"

    @fence
    def host(step):
        fence.db.execute(insert)
        with suppress(sqlite3.IntegrityError):
            fence.db.execute("INSERT INTO moves VALUES (1), (1)")
        fence.db.execute(insert)

    for _ in range(2):
        with pytest.raises(Exception, match="nothing was applied"):
            host(Step("r:1"))
    assert read_moves(tmp_path / "db") == []


@pytest.fixture
def psycopg_fence(postgres_url):
    fence = Fence.psycopg(lambda: psycopg.connect(postgres_url))
    fence.create_table()
    return fence


def test_a_host_that_raises_psycopgs_rollback_fails(psycopg_fence):
    @psycopg_fence
    def host(step):
        raise psycopg.Rollback

    with pytest.raises(Exception, match="nothing was applied"):
        host(Step("r:1"))


def test_sqlalchemys_autocommit_is_refused(postgres_url):
    url = postgres_url.replace("postgresql:", "postgresql+psycopg:")
    engine = sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT")

    with pytest.raises(Exception, match="do not set AUTOCOMMIT"):
        Fence.sqlalchemy(engine.begin)(lambda step: None)(Step("r:1"))
    engine.dispose()


def test_a_retry_behind_a_frozen_worker_gives_up_its_connection(psycopg_fence):
    is_frozen, is_resumed = threading.Event(), threading.Event()

    @psycopg_fence
    def host(step):
        is_frozen.set()
        is_resumed.wait(30)
        return psycopg_fence.db.execute("SHOW lock_timeout").fetchone()[0]

    with ThreadPoolExecutor() as threads:
        first = threads.submit(host, Step("r:1"))
        is_frozen.wait()
        with pytest.raises(psycopg.errors.LockNotAvailable):
            host(Step("r:1"))
        is_resumed.set()

    assert first.result() == "0"  # The host's own statements have no new timeout.
