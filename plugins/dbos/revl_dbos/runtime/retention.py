"""Whether a run may still call its hosts, so that a fence must remember it."""

from revl.codegen.python.runtime.ids import recovery_id

from .database import Client


async def is_over(
    client: Client, id: str, run: str, *, must_exist: bool = False
) -> bool:
    """A run that DBOS ended can be recovered for as long as it is in the database.

    With `must_exist`, a run that the database does not have is not over.
    """
    row = await client.row(id)
    if not (row and row.input and row.input["run"] == run):
        # A recovery can outlive the row of the run that it rolls back.
        row = await client.row(recovery_id(id, run))
        if row is None:
            return not must_exist
    while row and row.is_terminated:
        row = await client.row(row.recovery_id)
    return bool(row and not row.is_open)
