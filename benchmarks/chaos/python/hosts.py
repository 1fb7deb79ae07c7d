"""Every host is one request to the ledger. See ledger.py."""

import asyncio
import json
import os
import time
from types import SimpleNamespace
from typing import Any


class Rejected(Exception):
    pass


async def send(message: dict[str, Any]) -> Any:
    port = int(os.environ["LEDGER_PORT"])
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        writer.write(json.dumps(message).encode() + b"\n")
        line = await reader.readline()
    finally:
        writer.close()
    if not line:
        raise ConnectionError("the connection dropped")
    reply = json.loads(line)
    if "rejected" in reply:
        raise Rejected(reply["rejected"])
    return reply.get("value")


async def request(method: str, order: str, what: str, id: str, key: str) -> Any:
    call = {"variant": order.partition("-")[0], "method": method, "order": order}
    return await send(call | {"what": what, "id": id, "key": key, "sent": time.time()})


async def request_by_hand(method: str, order: str, what: str) -> None:
    await request(method, order, what, "", f"{order} {method} {what}")


def _host(method: str) -> Any:
    async def host(order: str, what: str, step: Any) -> Any:
        return await request(method, order, what, step.id, step.key)

    return host


async def record_residue(report: Any) -> None:
    await send({"report": report})


_METHODS = ("apply", "apply_without_key", "reverse", "find")
fenced = settled = keyed = bare = SimpleNamespace(**{m: _host(m) for m in _METHODS})
