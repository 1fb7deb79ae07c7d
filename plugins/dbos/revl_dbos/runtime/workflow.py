"""A run as a DBOS workflow: its input, and how it is taken up from its log."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from dbos import DBOS

from revl.codegen.python.runtime.ids import recovery_id
from revl.codegen.python.runtime.lifecycle import Component
from revl.codegen.python.runtime.recovery import RECOVER
from revl.codegen.python.runtime.snapshot import PAGE_LENGTH
from revl.codegen.python.runtime.wire import Json

from .attempts import Attempts, Target, clock
from .database import Client, Row
from .running import Counter, Running
from .turns import Turns

Opened = tuple[Running, list[Attempts]]
"""A run, and the attempts that its worker has on record and is yet to make."""


@dataclass(frozen=True)
class Served:
    """A component with its hosts.

    An input has the run's `id`, `run` and `queue`, and then its `config` or the row
    that it `recovers`. If the worker started it, it also has the first part of the
    `log`, which saves a checkpoint.
    """

    component: Component
    hosts: Mapping[str, Target]

    def open(self, input: Json, client: Client, count: Counter | None) -> Opened:
        """Run up to the first calls, and add the log so far to `input`."""
        turns = self._turns(input)
        turns.take(clock(), [["start"]])
        begun = turns.begin()
        input["log"] = turns.flush()
        return Running(turns, self.hosts, client, count), begun

    async def refusal(self, input: Json, client: Client) -> str | None:
        """Why the workflow must make no call. Another may be making the same ones."""
        if not isinstance(input, dict) or input.get("id") != DBOS.workflow_id:
            return "only the generated client can start a run, and none can be forked"
        if await client.insist(client.row, recovery_id(input["id"], input["run"])):
            return "the run was resumed after `revl recover` had taken it over"
        return None

    async def resume(
        self, input: Json, client: Client, count: Counter | None
    ) -> Opened:
        turns, checkpoints = await self.replayed(input, client)
        for _ in range(checkpoints):
            DBOS.reserve_step()
        running = Running(turns, self.hosts, client, count)
        if turns.has_started:
            running.take_up(turns.lost_attempts())
        elif "recovers" in input:
            running.take_up(await self._recovery(input["recovers"], client))
        else:
            running.take_up([["start"]])
        return running, []

    async def replayed(self, input: Json, client: Client) -> tuple[Turns, int]:
        """The run as of its last checkpoint, and how many it has."""
        saved = await client.insist(client.checkpoints, input["id"])
        turns = self._turns(input)
        try:
            for part in (input, *saved.values()):
                turns.replay(part.get("log", ()))
        except Exception:
            turns.close()
            raise
        return turns, len(saved)

    def _turns(self, input: Json) -> Turns:
        return Turns(self.component, input["id"], input["run"], input.get("config"))

    async def _recovery(self, id: str, client: Client) -> list[Json]:
        """The entries that start the rollback of the run `id`."""
        stopped: Row = await client.insist(client.row, id)
        run, texts = await self._snapshot(stopped.input, client)
        order = {
            "run": run,
            "status": "terminated",
            "closedAt": stopped.closed_at or clock(),
            "pages": len(texts),
        }
        pages = [
            ["message", f"page {page}", "revl:page", {"page": page, "text": text}]
            for page, text in enumerate(texts)
        ]
        return [["start", {RECOVER: order}], *pages]

    async def _snapshot(self, input: Json, client: Client) -> tuple[str, list[str]]:
        turns, _ = await self.replayed(input, client)
        if turns.has_started:
            pages = range(turns.query("revl:snapshot", 0)["pages"])
            texts = [turns.query("revl:snapshot", page)["text"] for page in pages]
            turns.close()
            return input["run"], texts
        if "recovers" in input:  # It left everything as the run before it did.
            before = await client.insist(client.row, input["recovers"])
            return await self._snapshot(before.input, client)
        # It has no checkpoint, but its first local steps may have begun.
        text = json.dumps({"input": input["config"]})
        starts = range(0, len(text), PAGE_LENGTH)
        return input["run"], [text[at : at + PAGE_LENGTH] for at in starts]
