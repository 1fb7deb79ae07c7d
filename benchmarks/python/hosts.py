"""Hosts that do nothing. See bench.revl."""

import asyncio
import os
from types import SimpleNamespace

from temporalio.exceptions import ApplicationError


async def nothing(*_: object) -> None:
    pass


async def third(*_: object) -> None:
    if os.environ.get("HANGS"):
        print("@hanging", flush=True)
        await asyncio.Event().wait()


async def last(id: str, *_: object) -> None:
    if id == "abort":
        raise ApplicationError("declined", non_retryable=True)


API = {f"{way}{n}": nothing for way in ("do", "undo") for n in range(1, 6)}
API |= {"do3": third, "do5": last}

keyed = fenced = SimpleNamespace(**API)
record_residue = nothing
