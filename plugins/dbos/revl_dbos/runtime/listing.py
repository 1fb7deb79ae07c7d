"""Finding the runs that need a person, with no worker.

Such a run says what it needs in its attribute `revl`. One that DBOS ended could not,
so it is found by its status.
"""

import json
import re
from collections.abc import AsyncIterator, Collection
from typing import get_args

import sqlalchemy as sa

from revl.codegen.python.runtime.handle import Listed, Need, NeedKind
from revl.codegen.python.runtime.ids import recovery_id

from .attempts import moment
from .database import ATTRIBUTE, OPEN, PREFIX, Client, input_of
from .starting import INSPECT

PAGE_SIZE = 500


async def list_runs(
    client: Client, kinds: Collection[NeedKind], saga: str | None
) -> AsyncIterator[Listed]:
    """No `kinds` means all of them. `saga` is a component's name."""
    kinds = kinds or get_args(NeedKind)
    w, given = client.workflows.c, client.inputs
    flag = w.attributes[ATTRIBUTE].as_string()
    query = (
        sa.select(w.workflow_uuid, w.name, w.status, w.updated_at)
        .add_columns(flag, given.c.inputs)
        .join_from(client.workflows, given, given.c.workflow_uuid == w.workflow_uuid)
        .where(w.name.startswith(PREFIX), w.name != INSPECT)
        .where(flag.is_not(None) | w.status.not_in((*OPEN, "SUCCESS")))
        .order_by(w.workflow_uuid)
        .limit(PAGE_SIZE)
    )
    id = ""
    while page := await client.execute(query.where(w.workflow_uuid > id)):
        for id, name, state, updated_at, flagged, input in page:
            name, is_open = name.removeprefix(PREFIX), state in OPEN
            if saga and saga not in (name, re.sub(r"_v\d+$", "", name)):
                continue
            run = input_of(input)["run"]
            if is_open or state == "SUCCESS":
                needs = [Need.of(need) for need in json.loads(flagged)]
                needs = [n for n in needs if (n.kind == "residue") != is_open]
            elif await client.row(recovery_id(id, run)):
                continue
            else:
                ended = Need(
                    kind="terminated",
                    name=None,
                    reason="terminated",
                    step=None,
                    since=moment(updated_at),
                )
                needs = [ended]
            if wanted := [need for need in needs if need.kind in kinds]:
                yield Listed(id=id, run=run, saga=name, is_open=is_open, needs=wanted)
