"""A run through the generated client, which is the same on every engine."""

from typing import Any

from bench import client as sagas


async def run_generated(client: Any, batch: dict[str, Any], id: str) -> bool:
    run = await getattr(sagas, batch["saga"]).start(client, batch["config"], id=id)
    try:
        await run.result()
    except sagas.Aborted:
        return False
    return True
