"""Starting and finding runs on DBOS."""

from collections.abc import AsyncIterator
from datetime import timedelta
from typing import ClassVar, Generic, Self, TypeVar

from dbos import error

from revl.codegen.python.runtime.handle import AlreadyStarted, Handle, Listed, NeedKind
from revl.codegen.python.runtime.ids import RECOVERS

from .database import PREFIX, Client
from .link import RunLink
from .listing import list_runs
from .starting import start

C = TypeVar("C")
R = TypeVar("R")


class SagaHandle(Handle[R], Generic[C, R]):
    _workflow_type: ClassVar[str]
    _task_queue: ClassVar[str]

    @classmethod
    async def start(
        cls,
        client: Client,
        config: C,
        *,
        id: str | None = None,
        task_queue: str | None = None,
        start_delay: timedelta | None = None,
    ) -> Self:
        """Start a run. Raises `AlreadyStarted` if any run has had that id.

        `id` is required unless the saga declares one.
        """
        encoded, id = cls._prepare_start(config, id)
        if not id.strip() or RECOVERS in id:
            raise ValueError(f"give an id that is not blank, and has no `{RECOVERS}`")
        name, queue = PREFIX + cls._workflow_type, task_queue or cls._task_queue
        given = {"config": encoded}
        try:
            handle = await start(client, name, id, queue, given, start_delay)
        except error.DBOSWorkflowIDInUseError:
            used = AlreadyStarted(f"the id {id!r} has been used")
            used.run = cls.find(client, id)
            raise used from None
        return cls(RunLink(client, id, handle))

    @classmethod
    def find(cls, client: Client, id: str) -> Self:
        return cls(RunLink(client, id))

    @classmethod
    def list(cls, client: Client, *kinds: NeedKind) -> AsyncIterator[Listed]:
        """The runs of this saga, in any version, that need a person."""
        return list_runs(client, kinds, cls._saga)
