"""The shipped Python fence on each driver, with hosts that write one row."""

import asyncio
import inspect
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, suppress

import psycopg
import pytest
import sqlalchemy
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool, ConnectionPool
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import sessionmaker

from revl.codegen.python.runtime.fence import AsyncFence, Fence
from revl.codegen.python.runtime.fence_table import Statement
from revl.codegen.python.runtime.hosts import Step

RACES = {"psycopg": 2_000, "sqlite": 40}
DRIVERS = (
    *("sqlite", "psycopg", "psycopg async"),
    *("sqlalchemy", "sqlalchemy async", "sqlalchemy session on sqlite"),
)
POOL_SIZE = 12


class Bank:
    """Every write is a row, so that a doubled or a lost one shows."""

    def __init__(self, fence, sql, threads):
        self.fence, self._sql, self._threads = fence, sql, threads

    async def call(self, id, direction, then=lambda: None, statements=(), **fields):
        """`then` runs after the write, and gives the reply or raises.

        Each of `statements` is SQL or a method of the connection. They run before
        `then`, and the host ignores their errors. `fields` are the step's.
        """
        fence, cents = self.fence, 1 if direction == "do" else -1
        write = self._sql(f"INSERT INTO moves VALUES ('{id}', {cents})")
        run_id = id.split(":")[0]
        step = Step(id, direction=direction, run_id=run_id, workflow_id="w", **fields)

        def send(statement):
            if statement.endswith("()"):
                return getattr(fence.db, statement.removesuffix("()"))()
            return fence.db.execute(self._sql(statement))

        def host(step):
            fence.db.execute(write)
            for statement in statements:
                with suppress(Exception):
                    send(statement)
            return then()

        async def async_host(step):
            await fence.db.execute(write)
            for statement in statements:
                with suppress(Exception):
                    await send(statement)
            return then()

        if isinstance(fence, AsyncFence):
            return await fence.otherwise("nothing")(async_host)(step)
        fenced = fence.otherwise("nothing")(host)
        return await asyncio.wrap_future(self._threads.submit(fenced, step))

    async def moves(self):
        found = {}
        for id, cents in await self.query("SELECT id, cents FROM moves", has_rows=True):
            found.setdefault(id, []).append(cents)
        return found

    async def query(self, sql, has_rows=False):
        return await self.fence._alone(Statement(sql, {}), has_rows=has_rows)


@pytest.fixture(scope="module")
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def postgres_url(database):
    yield database
    with psycopg.connect(database) as db:
        db.execute("DROP TABLE IF EXISTS revl_fence, moves")


@pytest.fixture(params=DRIVERS)
async def bank(request, postgres_url, tmp_path):
    url = postgres_url.replace("postgresql:", "postgresql+psycopg:")
    size = POOL_SIZE
    async with AsyncExitStack() as stack:
        match request.param:
            case "sqlite":
                fence = Fence.sqlite(tmp_path / "bank.db")
            case "psycopg":
                options = {"row_factory": dict_row, "autocommit": True}
                pool = ConnectionPool(postgres_url, min_size=size, kwargs=options)
                fence = Fence.psycopg(stack.enter_context(pool).connection)
            case "psycopg async":
                pool = AsyncConnectionPool(postgres_url, min_size=size, open=False)
                fence = AsyncFence.psycopg(
                    (await stack.enter_async_context(pool)).connection
                )
            case "sqlalchemy":
                engine = sqlalchemy.create_engine(url, pool_size=size)
                stack.callback(engine.dispose)
                fence = Fence.sqlalchemy(engine.begin)
            case "sqlalchemy async":
                engine = create_async_engine(url, pool_size=size)
                stack.push_async_callback(engine.dispose)
                fence = AsyncFence.sqlalchemy(async_sessionmaker(engine).begin)
            case _:
                file, waits = f"sqlite:///{tmp_path}/bank.db", {"timeout": 60}
                engine = sqlalchemy.create_engine(file, connect_args=waits)
                stack.callback(engine.dispose)
                fence = Fence.sqlalchemy(sessionmaker(engine).begin)
        if inspect.isawaitable(made := fence.create_table()):
            await made
        sql = sqlalchemy.text if "sqlalchemy" in request.param else str
        bank = Bank(fence, sql, stack.enter_context(ThreadPoolExecutor(size)))
        bank.races = RACES.get(request.param, 40 if "sqlite" in request.param else 200)
        await bank.query("CREATE TABLE moves (id TEXT, cents INTEGER)")
        yield bank
