"""The runs in one Temporal namespace."""

import asyncio
from argparse import Namespace
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager

from temporalio.client import (
    Client,
    WorkflowExecutionDescription,
    WorkflowFailureError,
    WorkflowQueryFailedError,
)
from temporalio.converter import DataConverter
from temporalio.service import RPCError, RPCStatusCode

from revl.ir import Json
from revl.operating import Found, Link, Listed, NeedKind, TimelineEntry
from revl_temporal.connection import Server, temporal_error

from ..runtime.link import WorkflowLink
from ..runtime.listing import list_runs
from ..runtime.pinned import get_pinned_version
from ..runtime.stopped import STOPPED
from .codec import codec_for
from .timeline import timeline

ANSWER_SECONDS = 20
"""Twice the time for which a task waits for a worker that has died."""
ASK_AGAIN_SECONDS = 0.5


@asynccontextmanager
async def connect(args: Namespace) -> AsyncIterator["TemporalRuns"]:
    server = Server.configured(args.address, args.namespace, args.profile)
    plain = await server.connect()
    codec = codec_for(args.codec_endpoint, server.environment, plain.namespace)
    config = plain.config()
    config["data_converter"] = DataConverter(payload_codec=codec)
    yield TemporalRuns(Client(**config))


class TemporalRuns:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def find(self, id: str, run: str | None) -> Found:
        try:
            found = await self._client.get_workflow_handle(id, run_id=run).describe()
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            which = f"run {run} of " if run else ""
            where = f"in namespace `{self._client.namespace}`"
            raise temporal_error(
                f"there is no {which}workflow `{id}` {where}"
            ) from None
        return Found(_OperatorLink(self._client, found), not found.close_time)

    def list(
        self, kinds: Collection[NeedKind], saga: str | None
    ) -> AsyncIterator[Listed]:
        return list_runs(self._client, kinds, saga)

    async def timeline(self, link: Link) -> Sequence[TimelineEntry]:
        assert isinstance(link, WorkflowLink)
        return await timeline(link.workflow, self._client.data_converter)

    @contextmanager
    def explaining(self, id: str | None) -> Iterator[None]:
        try:
            yield
        except WorkflowQueryFailedError as error:
            problem = f"`{id}` does not answer as a revl saga: {error.message}"
        except WorkflowFailureError as error:
            problem = f"`{id}` did not end as a revl saga does: {error.cause}"
        except RPCError as error:
            problem = f"Temporal refused: {error.message}"
        else:
            return
        raise temporal_error(problem)


class _OperatorLink(WorkflowLink):
    """Gives up on a run that has no worker, and never sends a secret in the clear."""

    def __init__(self, client: Client, run: WorkflowExecutionDescription) -> None:
        super().__init__(client, client.get_workflow_handle(run.id, run_id=run.run_id))
        self._run = run

    async def status(self) -> Json:
        try:
            return await asyncio.wait_for(self._patient_status(), ANSWER_SECONDS)
        except TimeoutError:
            raise self._unanswered() from None

    async def signal(self, name: str, payload: Json) -> None:
        # If the input is encoded and we cannot read it, we could not encode this.
        started = await anext(self.workflow.fetch_history_events(page_size=1))
        given = started.workflow_execution_started_event_attributes.input
        await self.client.data_converter.decode(given.payloads)
        await super().signal(name, payload)

    async def recover(self) -> WorkflowLink:
        if self._run.status in STOPPED:
            await self.status()  # It fails sooner than the snapshot if no worker is up.
        recovery = await super().recover()
        return _OperatorLink(self.client, await recovery.workflow.describe())

    async def _patient_status(self) -> Json:
        """The server also says this of a worker that is busy, or about to be back."""
        while True:
            try:
                return await super().status()
            except RPCError as error:
                if "no poller seen" not in error.message:
                    raise
            await asyncio.sleep(ASK_AGAIN_SECONDS)

    def _unanswered(self) -> Exception:
        queue = self._run.task_queue
        if version := get_pinned_version(self._run):
            return temporal_error(
                f"no worker answered for `{self.id}`, which is pinned to the build "
                f"`{version}`; is a worker of that build polling `{queue}`?"
            )
        return temporal_error(
            f"no worker answered for `{self.id}`; is one polling `{queue}`?"
        )
