"""The dev server is private, says how to get it, and never outlives its owner."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE

import pytest

from revl.plugin import RevlError
from revl_temporal.dev_server import dev_server

OWNER = """
import asyncio
from revl_temporal.dev_server import dev_server

async def main():
    async with dev_server() as server:
        print(server.address, flush=True)
        await asyncio.Event().wait()

asyncio.run(main())
"""

NO_DOWNLOAD = """
from temporalio.testing import WorkflowEnvironment

async def start_local(**options):
    raise RuntimeError(f"no download, for {options['dev_server_existing_path']}")

WorkflowEnvironment.start_local = start_local
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
async def test_the_server_goes_however_its_owner_ends(how):
    owner = await asyncio.create_subprocess_exec(
        sys.executable, "-c", OWNER, stdout=PIPE, stderr=DEVNULL
    )
    host, port = (await owner.stdout.readline()).decode().split(":")
    connection, writer = await asyncio.open_connection(host, int(port))
    await asyncio.wait_for(connection.read(1), 10)
    owner.send_signal(how)

    assert host == "127.0.0.1"
    await asyncio.wait_for(connection.read(), 30)
    writer.close()
    assert await owner.wait() != 0


async def test_the_users_credentials_do_not_reach_it(monkeypatch):
    monkeypatch.setenv("TEMPORAL_API_KEY", "not-for-a-dev-server")
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "production")
    async with dev_server() as server:
        client = await server.connect()

    assert (client.namespace, client.api_key) == ("default", None)


async def test_a_server_that_cannot_start_is_an_error_with_its_output(
    tmp_path, monkeypatch
):
    program = tmp_path / "temporal"
    program.write_text("#!/bin/sh\necho 'wrong architecture' >&2\nexit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    with pytest.raises(RevlError, match="(?s)did not start.*wrong architecture"):
        async with dev_server():
            pass


async def test_without_the_cli_or_a_download_it_says_how_to_install(
    tmp_path, monkeypatch
):
    (tmp_path / "sitecustomize.py").write_text(NO_DOWNLOAD)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(RevlError, match="(?s)not on PATH.*for None.*brew install"):
        async with dev_server():
            pass
