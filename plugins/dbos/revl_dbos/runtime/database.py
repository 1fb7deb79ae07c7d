"""DBOS's system database, as a client and a worker use it.

DBOS's own client starts runs and sends messages. Its documented tables are read here
directly, since it has no call for a run's last step or for a look at its messages.
"""

import asyncio
import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, run_dbos_database_migrations

from revl.codegen.python.runtime.ids import recovery_id
from revl.codegen.python.runtime.wire import Json

if TYPE_CHECKING:
    from .serving import Worker

T = TypeVar("T")

URL_VARIABLE = "DBOS_SYSTEM_DATABASE_URL"
DEFAULT_URL = "sqlite:///revl.sqlite"
PREFIX = "revl:"
"""Before a saga's name, it gives the name of its workflow."""
CHECKPOINT = "revl:checkpoint"
TOPIC = ATTRIBUTE = "revl"
OPEN = ("PENDING", "ENQUEUED", "DELAYED")
CONNECTIONS = 5


@dataclass(frozen=True)
class Message:
    row: str
    id: str
    """Of the run that it is for."""
    received_at: int
    """Milliseconds since 1970, by the database's clock."""
    key: str
    name: str
    payload: Json

    @property
    def entry(self) -> Json:
        return ["message", self.key, self.name, self.payload]


@dataclass(frozen=True)
class Row:
    """One workflow."""

    id: str
    name: str
    state: str
    closed_at: int | None
    input: Json
    output: Json

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def is_terminated(self) -> bool:
        """DBOS ended it, with no rollback."""
        return not (self.is_open or self.state == "SUCCESS")

    @property
    def recovery_id(self) -> str:
        return recovery_id(self.id, self.input["run"])


def _table(schema: str | None, name: str, columns: str, *more: Any) -> sa.TableClause:
    return sa.table(name, *map(sa.column, columns.split()), *more, schema=schema)


class Client:
    """It holds a few connections, until `close`."""

    def __init__(self, url: str | None = None) -> None:
        self.url = url or os.environ.get(URL_VARIABLE) or DEFAULT_URL
        self.worker: Worker | None = None
        """One in this process, which then gets its runs without the queue."""
        self.polled_at = 0
        """When the worker's last successful poll for messages began, in ms."""
        try:
            address = sa.make_url(self.url)
        except (sa.exc.ArgumentError, ValueError):
            address = sa.URL.create("")
        self.is_sqlite = address.drivername == "sqlite"
        self.file = address.database if self.is_sqlite else None
        options: dict[str, Any] = {"pool_size": CONNECTIONS, "pool_pre_ping": True}
        if self.file and self.file != ":memory:":
            options["connect_args"] = {"timeout": 30}
        elif address.drivername.startswith("postgres"):
            address = address.set(drivername="postgresql+psycopg")
            options["connect_args"] = {"connect_timeout": 10}
        else:
            raise ValueError("give a URL like sqlite:///FILE or postgresql://HOST/NAME")
        self.namespace = _get_namespace(address)
        """Names the database in the fence's rows. It has no credentials."""
        self._engine = sa.create_engine(
            address, isolation_level="AUTOCOMMIT", **options
        )
        self._threads = ThreadPoolExecutor(CONNECTIONS, "revl-database")
        self._schema = schema = None if self.is_sqlite else "dbos"
        self.workflows = _table(
            schema,
            "workflow_status",
            "workflow_uuid name status executor_id updated_at",
            sa.column("attributes", sa.JSON),
        )
        self.inputs = _table(schema, "workflow_input", "workflow_uuid inputs")
        self._outputs = _table(schema, "workflow_output", "workflow_uuid output")
        self._steps = _table(
            schema, "operation_outputs", "workflow_uuid function_id output"
        )
        self._messages = _table(
            schema,
            "notifications",
            "message_uuid destination_uuid topic message created_at_epoch_ms",
        )

    @cached_property
    def dbos(self) -> DBOSClient:
        serializer = DBOSPortableJSONSerializer()
        return DBOSClient(system_database_url=self.url, serializer=serializer)

    def close(self) -> None:
        self._threads.shutdown(wait=False)
        self._engine.dispose()
        if "dbos" in vars(self):
            self.dbos.destroy()

    async def call(self, function: Callable[..., T], *args: Any, **named: Any) -> T:
        """In a thread with no context, so that DBOS takes it for no workflow's step."""
        job = partial(function, *args, **named)
        return await asyncio.get_running_loop().run_in_executor(self._threads, job)

    async def execute(self, statement: Any) -> Sequence[Any]:
        def run() -> Sequence[Any]:
            with self._engine.connect() as connection:
                result = connection.execute(statement)
                return result.all() if result.returns_rows else ()

        return await self.call(run)

    def has_tables(self) -> bool:
        if self.file and not os.path.exists(self.file):
            return False
        return sa.inspect(self._engine).has_table("workflow_output", self._schema)

    def prepare(self) -> None:
        """Create DBOS's tables, unless they are there."""
        if self.has_tables():
            return
        if self.is_sqlite:
            with self._engine.connect() as connection:
                # Readers and the writer then do not wait for each other.
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        run_dbos_database_migrations(self.url)

    async def row(self, id: str) -> Row | None:
        w, given, made = self.workflows.c, self.inputs, self._outputs
        found = await self.execute(
            sa.select(w.name, w.status, w.updated_at)
            .add_columns(given.c.inputs, made.c.output)
            .join_from(self.workflows, given, given.c.workflow_uuid == w.workflow_uuid)
            .outerjoin(made, made.c.workflow_uuid == w.workflow_uuid)
            .where(w.workflow_uuid == id)
        )
        if not found:
            return None
        name, state, updated_at, input, output = found[0]
        closed_at = None if state in OPEN else updated_at
        if not name.startswith(PREFIX):
            return Row(id, name, state, closed_at, None, None)
        output = json.loads(output) if output else None
        return Row(id, name, state, closed_at, input_of(input), output)

    async def checkpoints(
        self, id: str, *, after: int = -1, last: int | None = None
    ) -> dict[int, Json]:
        """By their numbers, oldest first."""
        c = self._steps.c
        found = await self.execute(
            sa.select(c.function_id, c.output)
            .where(c.workflow_uuid == id, c.function_id > after, c.output.is_not(None))
            .order_by(c.function_id.desc())
            .limit(last)
        )
        return {number: json.loads(output) for number, output in reversed(found)}

    async def log(self, row: Row) -> list[Json]:
        parts = (
            row.input,
            *(await self.checkpoints(row.id)).values(),
            row.output or {},
        )
        return [entry for part in parts for entry in part.get("log", ())]

    async def send(self, id: str, key: str, name: str, payload: Json) -> None:
        message = {"key": key, "name": name, "payload": payload}
        await self.call(lambda: self.dbos.send(id, message, TOPIC))

    async def is_unread(self, id: str, key: str) -> bool:
        c = self._messages.c
        is_it = c.destination_uuid == id, c.message.contains(key)
        return bool(await self.execute(sa.select(c.message_uuid).where(*is_it)))

    async def messages(self, executor: str, id: str | None = None) -> list[Message]:
        """What waits for the runs that are under way on `executor`, oldest first."""
        c, w = self._messages.c, self.workflows.c
        query = (
            sa.select(c.message_uuid, c.destination_uuid)
            .add_columns(c.created_at_epoch_ms, c.message)
            .join(self.workflows, w.workflow_uuid == c.destination_uuid)
            .where(c.topic == TOPIC, w.status == "PENDING", w.executor_id == executor)
            .order_by(c.created_at_epoch_ms, c.message)  # A key starts with its time.
        )
        found = await self.execute(query.where(w.workflow_uuid == id) if id else query)
        return [_message(*each) for each in found]

    async def forget(self, rows: Sequence[str]) -> None:
        """Delete messages that a checkpoint holds."""
        is_taken = self._messages.c.message_uuid.in_(rows)
        await self.insist(self.execute, sa.delete(self._messages).where(is_taken))

    async def flag(self, id: str, needs: list[Json]) -> None:
        flag = {ATTRIBUTE: json.dumps(needs) if needs else None}
        await self.call(
            lambda: self.dbos.update_workflow_attributes(id, flag, merge=True)
        )

    async def insist(self, ask: Callable[..., Any], *args: Any) -> Any:
        """Outlast an outage of the database, as DBOS's own calls do."""
        while True:
            try:
                return await ask(*args)
            except (sa.exc.OperationalError, sa.exc.InterfaceError):
                await asyncio.sleep(1)


def _get_namespace(address: sa.URL) -> str:
    if address.drivername == "sqlite":
        return f"sqlite:///{os.path.realpath(address.database or '')}"
    host = address.host or address.query.get("host", "")
    return f"postgresql://{host}:{address.port or 5432}/{address.database or ''}"


def input_of(stored: str) -> Json:
    return json.loads(stored)["positionalArgs"][0]


def _message(row: str, id: str, received_at: int, text: str) -> Message:
    """Anyone can send on a topic. The rules drop a message that has no known name."""
    try:
        sent = json.loads(text)
        key, name, payload = str(sent["key"]), str(sent["name"]), sent["payload"]
    except (ValueError, TypeError, KeyError, RecursionError):
        key, name, payload = row, "", None
    return Message(row, id, received_at, key, name, payload)
