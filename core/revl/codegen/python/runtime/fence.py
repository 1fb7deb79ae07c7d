"""The fence: it stores each step's id in the same transaction as the host's write.

    fence = Fence.psycopg(pool.connection)

    @fence
    def reserve(sku, quantity, step):
        fence.db.execute(...)

A repeat then gets the first reply, a rejection is remembered, an inverse reverses only
what was applied, and a forward that comes after its inverse is turned away.
"""

import asyncio
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
)
from contextvars import ContextVar
from datetime import timedelta
from functools import partial, wraps
from inspect import iscoroutinefunction
from os import PathLike
from typing import Any, Generic, ParamSpec, TypeVar

from . import fence_drivers as drivers
from . import fence_table as table
from .fence_drivers import Transaction
from .fence_table import FenceError, Row, Statement
from .hosts import Step, is_rejection

Db = TypeVar("Db")
D = TypeVar("D")
P = ParamSpec("P")
R = TypeVar("R")
AsyncHost = Callable[P, Coroutine[Any, Any, R]]

SCHEMA = (Statement(table.TABLE, {}), Statement(table.INDEX, {}))
SQLITE_BUSY_SECONDS = 30


class BaseFence(ABC, Generic[Db]):
    def __init__(self) -> None:
        self._current: ContextVar[Db] = ContextVar("the fence's transaction")
        self._is_migrated = False

    @property
    def db(self) -> Db:
        """The transaction of the fenced host that is running. Do not commit it."""
        return self._current.get()

    async def prune(
        self,
        is_over: Callable[[str, str], Awaitable[bool]],
        older_than: timedelta,
        namespace: str = "",
    ) -> int:
        """Forget old runs for which `is_over(workflow_id, run_id)`, and count them.

        It considers the runs of `namespace`. By default, those whose rows name none.
        """
        count, after = 0, ""
        find = partial(table.old_runs, older_than.total_seconds(), namespace=namespace)
        while runs := await self._alone(find(after), has_rows=True):
            for after, workflow in runs:
                if await is_over(workflow, after):
                    await self._alone(table.forget(after))
                    count += 1
        return count

    @abstractmethod
    async def _alone(self, statement: Statement, *, has_rows: bool = False) -> Any:
        """Run it in a transaction of its own."""

    @contextmanager
    def _using(self, transaction: Transaction) -> Iterator[None]:
        token = self._current.set(transaction.db)
        try:
            yield
        finally:
            self._current.reset(token)


class Fence(BaseFence[Db]):
    """For hosts that are plain functions. Make one with the method for your driver."""

    def __init__(
        self, begin: Callable[[], AbstractContextManager[Transaction]]
    ) -> None:
        super().__init__()
        self._begin = begin

    @staticmethod
    def sqlite(
        database: str | PathLike[str] | Callable[[], sqlite3.Connection],
    ) -> "Fence[sqlite3.Connection]":
        """`database` is a path, or a function that opens a new connection."""

        def connect() -> sqlite3.Connection:
            if callable(database):
                return database()
            return sqlite3.connect(database, timeout=SQLITE_BUSY_SECONDS)

        return Fence(lambda: drivers.begin_sqlite(connect()))

    @staticmethod
    def psycopg(connect: Callable[[], AbstractContextManager[D]]) -> "Fence[D]":
        """`connect` is `pool.connection`, or a function that opens a connection."""

        @contextmanager
        def begin() -> Iterator[Transaction]:
            db: Any
            with connect() as db, db.transaction():
                yield drivers.PsycopgTransaction(db)

        return Fence(begin)

    @staticmethod
    def sqlalchemy(begin: Callable[[], AbstractContextManager[D]]) -> "Fence[D]":
        """`begin` is `engine.begin`, or the `begin` of a `sessionmaker`."""

        @contextmanager
        def begin_transaction() -> Iterator[Transaction]:
            with begin() as db:
                yield drivers.SqlalchemyTransaction(db, drivers.get_sync_connection(db))

        return Fence(begin_transaction)

    def create_table(self) -> None:
        with self._transaction() as transaction:
            for statement in SCHEMA:
                transaction.execute(statement)

    def __call__(self, host: Callable[P, R]) -> Callable[P, R]:
        return self._fenced(None, host)

    def otherwise(self, nothing: Any) -> Callable[[Callable[P, R]], Callable[P, R]]:
        """For an inverse with a result: `nothing` is its reply if it finds nothing."""
        return partial(self._fenced, nothing)

    def _fenced(self, nothing: Any, host: Callable[P, R]) -> Callable[P, R]:
        if iscoroutinefunction(host):
            raise TypeError(f"`{host.__name__}` is async, so it needs an `AsyncFence`")

        @wraps(host)
        def call(*args: P.args, **kwargs: P.kwargs) -> Any:
            step = _step_of(args, kwargs)
            try:
                with self._transaction() as transaction, self._using(transaction):
                    if step.direction == "read":
                        return host(*args, **kwargs)
                    row = self._claim(transaction, step)
                    if table.must_write(step, row):
                        with transaction.guard():
                            reply = host(*args, **kwargs)
                        record = table.record(step, row, reply)
                        _check_recorded(self._rows(transaction, record))
                        return reply
            except Exception as error:
                if step.direction != "do" or not is_rejection(error):
                    raise
                # The write is rolled back. Another attempt may have applied it since.
                with self._transaction() as transaction:
                    row = self._claim(transaction, step, error)
            return table.answer(step, row, nothing)

        return call

    def _transaction(self) -> AbstractContextManager[Transaction]:
        if not self._is_migrated:
            with self._begin() as transaction:
                query = table.list_columns(is_postgres=transaction.is_postgres)
                with _plan_migration(
                    transaction, self._rows(transaction, query)
                ) as plan:
                    for statement in plan:
                        transaction.execute(statement)
            self._is_migrated = True
        return self._begin()

    def _claim(
        self, transaction: Transaction, step: Step, rejection: Exception | None = None
    ) -> Row:
        claim = table.claim(step, rejection, is_postgres=transaction.is_postgres)
        return _row(self._rows(transaction, claim))

    def _rows(self, transaction: Transaction, statement: Statement) -> Any:
        return _tuples(transaction.execute(statement).fetchall())

    async def _alone(self, statement: Statement, *, has_rows: bool = False) -> Any:
        def run() -> Any:
            with self._transaction() as transaction:
                if has_rows:
                    return self._rows(transaction, statement)
                transaction.execute(statement)
                return None

        return await asyncio.to_thread(run)


class AsyncFence(BaseFence[Db]):
    """The same as `Fence`, for async hosts."""

    def __init__(
        self, begin: Callable[[], AbstractAsyncContextManager[Transaction]]
    ) -> None:
        super().__init__()
        self._begin = begin

    @staticmethod
    def psycopg(
        connect: Callable[[], AbstractAsyncContextManager[D]],
    ) -> "AsyncFence[D]":
        """`connect` is the `connection` of an `AsyncConnectionPool`."""

        @asynccontextmanager
        async def begin() -> AsyncIterator[Transaction]:
            db: Any
            async with connect() as db, db.transaction():
                yield drivers.PsycopgTransaction(db)

        return AsyncFence(begin)

    @staticmethod
    def sqlalchemy(
        begin: Callable[[], AbstractAsyncContextManager[D]],
    ) -> "AsyncFence[D]":
        """`begin` is that of an `AsyncEngine`, or of an `async_sessionmaker`."""

        @asynccontextmanager
        async def begin_transaction() -> AsyncIterator[Transaction]:
            db: Any
            async with begin() as db:
                connection = await db.run_sync(drivers.get_sync_connection)
                yield drivers.SqlalchemyTransaction(db, connection)

        return AsyncFence(begin_transaction)

    async def create_table(self) -> None:
        for statement in SCHEMA:
            await self._alone(statement)

    def __call__(self, host: AsyncHost[P, R]) -> AsyncHost[P, R]:
        return self._fenced(None, host)

    def otherwise(self, nothing: Any) -> Callable[[AsyncHost[P, R]], AsyncHost[P, R]]:
        return partial(self._fenced, nothing)

    def _fenced(self, nothing: Any, host: AsyncHost[P, R]) -> AsyncHost[P, R]:
        @wraps(host)
        async def call(*args: P.args, **kwargs: P.kwargs) -> Any:
            step = _step_of(args, kwargs)
            try:
                async with await self._transaction() as transaction:
                    with self._using(transaction):
                        if step.direction == "read":
                            return await host(*args, **kwargs)
                        row = await self._claim(transaction, step)
                        if table.must_write(step, row):
                            with transaction.guard():
                                reply = await host(*args, **kwargs)
                            record = table.record(step, row, reply)
                            _check_recorded(await self._rows(transaction, record))
                            return reply
            except Exception as error:
                if step.direction != "do" or not is_rejection(error):
                    raise
                async with await self._transaction() as transaction:
                    row = await self._claim(transaction, step, error)
            return table.answer(step, row, nothing)

        return call

    async def _transaction(self) -> AbstractAsyncContextManager[Transaction]:
        if not self._is_migrated:
            async with self._begin() as transaction:
                query = table.list_columns(is_postgres=transaction.is_postgres)
                columns = await self._rows(transaction, query)
                with _plan_migration(transaction, columns) as plan:
                    for statement in plan:
                        await transaction.execute(statement)
            self._is_migrated = True
        return self._begin()

    async def _claim(
        self, transaction: Transaction, step: Step, rejection: Exception | None = None
    ) -> Row:
        claim = table.claim(step, rejection, is_postgres=transaction.is_postgres)
        return _row(await self._rows(transaction, claim))

    async def _rows(self, transaction: Transaction, statement: Statement) -> Any:
        rows = (await transaction.execute(statement)).fetchall()
        return _tuples(await rows if isinstance(rows, Awaitable) else rows)

    async def _alone(self, statement: Statement, *, has_rows: bool = False) -> Any:
        async with await self._transaction() as transaction:
            if has_rows:
                return await self._rows(transaction, statement)
            await transaction.execute(statement)
            return None


@contextmanager
def _plan_migration(transaction: Transaction, rows: Any) -> Iterator[list[Statement]]:
    """`rows` name the table's columns. An error in the block gets its remedy."""
    columns = [name for (name,) in rows]
    try:
        yield table.plan_migration(columns, is_postgres=transaction.is_postgres)
    except Exception as error:
        remedy = "run `MIGRATION` from fence.py as the table's owner"
        raise FenceError(
            f"cannot add columns to revl_fence ({error}): {remedy}"
        ) from error


def _check_recorded(rows: Any) -> None:
    if not rows:
        raise FenceError(drivers.ENDED)


def _step_of(args: Any, kwargs: Any) -> Step:
    step: Step = kwargs["step"] if "step" in kwargs else args[-1]
    return step


def _tuples(rows: Any) -> list[tuple[Any, ...]]:
    """A connection may be set to give its rows as dicts."""
    return [tuple(row.values() if isinstance(row, dict) else row) for row in rows]


def _row(rows: Any) -> Row:
    return Row(*rows[0][: len(Row._fields)])
