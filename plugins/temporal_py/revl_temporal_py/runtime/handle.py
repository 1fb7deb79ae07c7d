"""Starting and finding runs on Temporal."""

from collections.abc import AsyncIterator, Mapping
from datetime import timedelta
from typing import Any, ClassVar, Generic, Self, TypeVar

from temporalio.client import Client, WorkflowHandle
from temporalio.common import Priority, TypedSearchAttributes, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from revl.codegen.python.runtime.handle import AlreadyStarted, Handle, Listed, NeedKind

from .eager_start import can_start_eagerly
from .link import WorkflowLink
from .listing import list_runs

C = TypeVar("C")
R = TypeVar("R")


class _AlreadyStarted(WorkflowAlreadyStartedError, AlreadyStarted):
    """Code that catches the SDK's error catches this too."""


class SagaHandle(Handle[R], Generic[C, R]):
    _workflow_type: ClassVar[str]
    _task_queue: ClassVar[str]
    _link: WorkflowLink

    @property
    def workflow(self) -> WorkflowHandle[Any, Any]:
        return self._link.workflow

    @classmethod
    async def start(
        cls,
        client: Client,
        config: C,
        *,
        id: str | None = None,
        task_queue: str | None = None,
        reuse_id: bool = False,
        memo: Mapping[str, Any] | None = None,
        search_attributes: TypedSearchAttributes | None = None,
        start_delay: timedelta | None = None,
        priority: Priority = Priority.default,
    ) -> Self:
        """Start a run. Raises `AlreadyStarted` if a run, open or closed, has that id.

        `id` is required unless the saga declares one. `reuse_id` allows the id of a
        closed run. There is no workflow timeout or retry policy: one would skip the
        rollback, and the other repeat the calls.
        """
        encoded, id = cls._prepare_start(config, id)
        queue = task_queue or cls._task_queue
        reuse = WorkflowIDReusePolicy
        policy = reuse.ALLOW_DUPLICATE if reuse_id else reuse.REJECT_DUPLICATE
        try:
            workflow = await client.start_workflow(
                cls._workflow_type,
                encoded,
                id=id,
                task_queue=queue,
                id_reuse_policy=policy,
                memo=memo,
                search_attributes=search_attributes,
                start_delay=start_delay,
                priority=priority,
                # A worker on this client then gets the first task at once.
                request_eager_start=not start_delay
                and can_start_eagerly(client, queue),
            )
        except WorkflowAlreadyStartedError as error:
            used = _AlreadyStarted(id, error.workflow_type, run_id=error.run_id)
            used.args = (f"the id {id!r} has been used, by the run {error.run_id}",)
            used.run = cls.find(client, id, run=error.run_id)
            raise used from None
        return cls(WorkflowLink(client, workflow))

    @classmethod
    def find(cls, client: Client, id: str, *, run: str | None = None) -> Self:
        """The newest run with that id, unless `run` names another."""
        return cls(WorkflowLink(client, client.get_workflow_handle(id, run_id=run)))

    @classmethod
    def list(cls, client: Client, *kinds: NeedKind) -> AsyncIterator[Listed]:
        """The runs of this saga, in any version, that need a person."""
        return list_runs(client, kinds, cls._saga)
