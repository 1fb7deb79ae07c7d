"""Starting a workflow, on a worker in this process or through the queue."""

import hashlib
import re
from datetime import timedelta
from typing import Any
from uuid import uuid4

from dbos import EnqueueOptions

from revl.codegen.python.runtime.wire import Json

from .database import Client

INSPECT = "revl:status:"
"""The workflow that replays a terminated run, to say what it left."""


def application_of(task_queue: str) -> str:
    """DBOS shares open runs out by this name, which has 3 to 30 plain characters."""
    plain = re.sub(r"[^a-z0-9_-]", "", task_queue.lower())[:16]
    return f"revl-{plain}-{hashlib.sha256(task_queue.encode()).hexdigest()[:6]}"


async def start(
    client: Client,
    name: str,
    id: str,
    task_queue: str,
    given: dict[str, Json],
    delay: timedelta | None = None,
) -> Any:
    """Gives DBOS's handle if it runs here. Raises `DBOSWorkflowIDInUseError`."""
    input = {"id": id, "run": str(uuid4()), "queue": task_queue, **given}
    worker = client.worker
    if worker and "config" in given and not delay and worker.serves(name, task_queue):
        return await worker.start(name, input)
    options: EnqueueOptions = {
        "workflow_name": name,
        "queue_name": task_queue,
        "workflow_id": id,
        "workflow_id_reuse_policy": "reject",
        "application_name": application_of(task_queue),
    }
    if delay:
        options["delay_seconds"] = delay.total_seconds()
    await client.call(lambda: client.dbos.enqueue(options, input))
    return None
