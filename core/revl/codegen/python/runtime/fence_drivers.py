"""The fence's transaction on each driver, and how a host is kept from ending it."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cache
from importlib import import_module
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

from .fence_table import FenceError, Statement

ENDED = (
    "the host tried to commit or roll back the fence's transaction, so nothing was "
    "applied: use a savepoint for a nested transaction"
)
_NOT_CODE = re.compile(
    r"""--[^\n]*|/\*.*?\*/|\b[eE]'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|(\$\w*\$).*?\1""",
    re.DOTALL,
)
_TRANSACTION_CONTROL = re.compile(
    r"(?:^|;)\s*(?:begin|start\s+transaction|commit|end|abort|prepare\s+transaction"
    r"|rollback(?!\s+(?:work\s+|transaction\s+)?to\b))\b",
    re.IGNORECASE,
)


class Transaction:
    """An open transaction. `db` is the driver's object, which the host gets."""

    is_postgres = True

    def __init__(self, db: Any) -> None:
        self.db = db
        self._was_refused = False

    def execute(self, statement: Statement) -> Any:
        raise NotImplementedError

    def _intercept_end(self) -> AbstractContextManager[None]:
        """Call `_refuse` for whatever would end the transaction in this block."""
        raise NotImplementedError

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Fail the call if the host tries to end the transaction, even unnoticed."""
        try:
            with self._intercept_end():
                yield
        except sqlite3.DatabaseError as error:
            if not self._was_refused:
                raise
            raise FenceError(ENDED) from error
        if self._was_refused:
            raise FenceError(ENDED)

    def check_sql(self, sql: str) -> None:
        # The end of a nested comment is left over, and a statement may follow it.
        if _TRANSACTION_CONTROL.search(_NOT_CODE.sub(" ", sql).replace("*/", ";")):
            self._refuse()

    def _refuse(self, *_: object) -> NoReturn:
        self._was_refused = True
        raise FenceError(ENDED)


class SqliteTransaction(Transaction):
    is_postgres = False

    def execute(self, statement: Statement) -> Any:
        return self.db.execute(*statement)

    @contextmanager
    def _intercept_end(self) -> Iterator[None]:
        self.db.set_authorizer(self._authorize_action)
        self.db.set_trace_callback(self._interrupt_if_ended)
        try:
            yield
        finally:
            self.db.set_authorizer(None)
            self.db.set_trace_callback(None)
        # `ON CONFLICT ROLLBACK` ends it with no statement of its own.
        self._was_refused |= not self.db.in_transaction

    def _interrupt_if_ended(self, _sql: str) -> None:
        """A cached statement runs without a call of the authorizer."""
        if not self.db.in_transaction:
            self._was_refused = True
            self.db.interrupt()

    def _authorize_action(self, action: int, *_: object) -> int:
        if action == sqlite3.SQLITE_TRANSACTION or not self.db.in_transaction:
            self._was_refused = True
            return sqlite3.SQLITE_DENY
        return sqlite3.SQLITE_OK


@contextmanager
def begin_sqlite(db: sqlite3.Connection) -> Iterator[Transaction]:
    with closing(db):
        # Whatever its mode was, a write outside a transaction now sends a BEGIN first.
        db.autocommit = True
        db.autocommit = sqlite3.LEGACY_TRANSACTION_CONTROL
        db.isolation_level = "IMMEDIATE"
        with db:
            db.execute("BEGIN IMMEDIATE")
            yield SqliteTransaction(db)


class PsycopgTransaction(Transaction):
    """psycopg itself refuses `commit()` and `rollback()`, and nests by savepoints."""

    def execute(self, statement: Statement) -> Any:
        sql = re.sub(r":(\w+)", r"%(\1)s", statement.sql)
        return self.db.execute(sql, statement.values)

    @contextmanager
    def _intercept_end(self) -> Iterator[None]:
        db, cursor_class = self.db, self.db.cursor_factory
        _guarded[db], db.cursor_factory = self, _create_guarded_cursor(cursor_class)
        try:
            yield
        except import_module("psycopg").Rollback as error:
            # The enclosing `transaction()` would swallow it, as if all were well.
            raise FenceError(ENDED) from error
        finally:
            db.cursor_factory = cursor_class
            del _guarded[db]


_guarded: WeakKeyDictionary[Any, Transaction] = WeakKeyDictionary()


@cache
def _create_guarded_cursor(base: Any) -> type:
    def guard(method: Callable[..., Any]) -> Callable[..., Any]:
        def execute(cursor: Any, query: Any, *args: Any, **options: Any) -> Any:
            if transaction := _guarded.get(cursor.connection):
                transaction.check_sql(_get_query_text(query, cursor))
            return method(cursor, query, *args, **options)

        return execute

    methods = {name: guard(getattr(base, name)) for name in ("execute", "executemany")}
    return type(base.__name__, (base,), methods)


def _get_query_text(query: Any, cursor: Any) -> str:
    if isinstance(query, str | bytes):
        return query if isinstance(query, str) else query.decode(errors="replace")
    is_template = hasattr(query, "strings")
    return " ".join(query.strings) if is_template else str(query.as_string(cursor))


class SqlalchemyTransaction(Transaction):
    def __init__(self, db: Any, connection: Any) -> None:
        """`connection` is the synchronous `Connection` behind `db`."""
        super().__init__(db)
        self._connection, pooled = connection, connection.connection
        self._driver = pooled.driver_connection
        self.is_postgres = connection.dialect.name != "sqlite"
        is_autocommit = any(
            getattr(each, "autocommit", None) is True
            for each in (self._driver, pooled.dbapi_connection)
        ) or (not self.is_postgres and self._driver.isolation_level is None)
        if is_autocommit and not getattr(self._driver, "in_transaction", False):
            raise FenceError("the fence needs a transaction: do not set AUTOCOMMIT")

    def execute(self, statement: Statement) -> Any:
        text = import_module("sqlalchemy").text(statement.sql)
        return self.db.execute(text, statement.values)

    @contextmanager
    def _intercept_end(self) -> Iterator[None]:
        event = import_module("sqlalchemy.event")
        listeners = {
            "commit": self._refuse_commit,
            "before_cursor_execute": self._check,
        }
        for name, listener in listeners.items():
            event.listen(self._connection, name, listener)
        try:
            yield
        finally:
            for name, listener in listeners.items():
                event.remove(self._connection, name, listener)
        self._was_refused |= self._has_ended()

    def _refuse_commit(self, connection: Any) -> None:
        # After a failed commit, SQLAlchemy would pool the connection with no rollback.
        connection.connection.dbapi_connection.rollback()
        self._refuse()

    def _check(self, _connection: Any, _cursor: Any, sql: str, *_: object) -> None:
        if self._was_refused or self._has_ended():
            self._refuse()
        self.check_sql(sql)

    def _has_ended(self) -> bool:
        is_open = self._connection.in_transaction()
        return not (is_open and (self.is_postgres or self._driver.in_transaction))


def get_sync_connection(db: Any) -> Any:
    """`db` is a SQLAlchemy `Connection` or `Session`."""
    return db if hasattr(db, "dialect") else db.connection()
