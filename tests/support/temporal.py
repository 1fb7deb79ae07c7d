"""One Temporal dev server for a test session. Under xdist, each process has its own.

Tests share it, so each uses a task queue and workflow ids of its own.
"""

import pytest

from revl_temporal.dev_server import QUICK, dev_server

EAGER = {"system.enableActivityEagerExecution": True}
"""Hands a worker its own calls directly. A busy server's queues can lose them."""


@pytest.fixture(scope="session")
async def temporal_server():
    """Has `.address`, and `.environment` for a process that should use it."""
    async with dev_server(QUICK | EAGER) as server:
        yield server


@pytest.fixture(scope="session")
async def temporal_client(temporal_server):
    return await temporal_server.connect()
