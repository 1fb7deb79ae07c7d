"""A private PostgreSQL server on a free loopback port, with temporary data."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

INSTALLED = Path(__file__).parents[2] / ".tools" / "postgres" / "bin"
START_SECONDS = 60

# Stops the server when standard input closes, which happens however its owner ends.
UNTIL_INPUT_CLOSES = '"$@" & read -r _; kill -QUIT $!; wait'


class Postgres:
    def __init__(self, programs, port, password):
        self.programs, self._port, self._password = programs, port, password
        self.url = self._url("postgres")

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(6)}"
        command = [self.programs / "createdb", f"--maintenance-db={self.url}", name]
        subprocess.run(command, check=True)
        return self._url(name)

    def is_ready(self):
        command = [self.programs / "pg_isready", "--quiet", f"--dbname={self.url}"]
        return subprocess.run(command, check=False).returncode == 0

    def _url(self, name):
        return f"postgresql://revl:{self._password}@127.0.0.1:{self._port}/{name}"


@contextmanager
def postgres_server(**settings):
    """`settings` are the server's, such as `fsync="off"`."""
    with tempfile.TemporaryDirectory(prefix="revl-postgres-") as name:
        folder, programs, owner = Path(name), _programs(), {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            owner = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        log, password, port = folder / "log", secrets.token_hex(16), _free_port()
        (folder / "password").write_text(password)
        (folder / "password").chmod(0o644)
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": port,
            "unix_socket_directories": "",
            "max_connections": 300,
            **settings,
        }
        create = [programs / "initdb", "--pgdata=data", "--no-sync", "--no-locale"]
        create += ["--encoding=UTF8", "--username=revl", "--pwfile=password"]
        create += ["--auth=scram-sha-256"]
        serve = ["sh", "-c", UNTIL_INPUT_CLOSES, "sh", programs / "postgres", "-Ddata"]
        serve += [f"--{key}={value}" for key, value in settings.items()]
        with log.open("w") as output:
            how = {"cwd": folder, "stdout": output, "stderr": output, **owner}
            created = subprocess.run(create, check=False, **how)
            assert created.returncode == 0, log.read_text()
            with subprocess.Popen(
                serve, stdin=subprocess.PIPE, start_new_session=True, **how
            ):
                server = Postgres(programs, port, password)
                deadline = time.monotonic() + START_SECONDS
                while not server.is_ready():
                    assert time.monotonic() < deadline, log.read_text()
                    time.sleep(0.05)
                yield server


def _programs():
    """Debian keeps the server's programs off PATH."""
    on_path = shutil.which("initdb")
    folders = [Path(on_path).resolve().parent] if on_path else []
    folders += [*Path("/usr/lib/postgresql").glob("*/bin"), INSTALLED]
    found = [folder for folder in folders if (folder / "initdb").exists()]
    assert found, "PostgreSQL is not installed: run scripts/setup"
    return found[0].resolve()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="session")
def postgres():
    with postgres_server(fsync="off") as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    """An empty database of this test's own."""
    return postgres.new_database()
