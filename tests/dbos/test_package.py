"""The generated package, as its user meets it."""

import json
import signal
import sqlite3
import subprocess
import sys

import pytest

import revl as api
from tests.support.cli import revl
from tests.support.python import python_complaints

SOURCE = """
service Shop {
  emission fn put(name: Str)
  emission fn take(name: Str)
  emission fenced fn add(name: Str)
  emission fenced fn remove(name: Str)
}
component Plain requires shop: Shop -> Str {
  config { name: Str }
  emit shop.put("a") compensate shop.take("a")
  emit shop.put(config.name) compensate shop.take(config.name)
  return config.name
}
component Quick requires shop: Shop {
  emit shop.add("a") compensate shop.remove("a")
  emit shop.add("b") compensate shop.remove("b")
  emit shop.add("c") compensate shop.remove("c")
}
component Paid -> Int {
  let cents = await signal paid: Int within 1h
  return cents ?? 0
}
"""

PRELUDE = """
import asyncio, json, os, signal
from types import SimpleNamespace

from sagas.client import *
from sagas.interfaces import Rejected
from sagas.runtime.dbos import running
from sagas.worker import create_worker

running.STATUS_MS = 60_000  # So that a busy machine adds no checkpoint.

def host(verb):
    def call(name, step):
        print(json.dumps(f"{verb} {name}"), flush=True)
        if verb == "put" and name == "declined":
            raise Rejected()
        if os.environ.get("DIE") == f"{verb} {name}":
            os.kill(os.getpid(), signal.SIGKILL)
    return call

verbs = {verb: host(verb) for verb in ("put", "take", "add", "remove")}
hosts = SimpleNamespace(shop=SimpleNamespace(**verbs))

counted = []

def say(value):
    print(json.dumps(value), flush=True)

async def main():
    client = await connect()
    async with create_worker(client, hosts, count=lambda *it: counted.append(it)):
        await play(client)
    await asyncio.to_thread(client.close)

async def play(client):
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dbos")
    api.emit(api.compile_source(SOURCE), "dbos", folder / "sagas")
    return folder


def play(project, url, script, **environment):
    done = subprocess.run(
        [sys.executable, "-c", f"{PRELUDE}{script}\nasyncio.run(main())"],
        cwd=project,
        env={"DBOS_SYSTEM_DATABASE_URL": url, **environment},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == (-signal.SIGKILL if "DIE" in environment else 0), (
        done.stderr
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.slow
def test_it_passes_mypy_ruff_and_black(project):
    assert python_complaints(project / "sagas") == ""


@pytest.mark.slow
def test_the_client_has_the_methods_that_it_has_on_temporal(project, tmp_path):
    said = play(
        project,
        f"sqlite:///{tmp_path}/runs.sqlite",
        """
    say(await (await Plain.start(client, {"name": "b"}, id="plain")).result())
    await (await Quick.start(client, {}, id="quick")).result()
    try:
        await Plain.start(client, {"name": "c"}, id="plain")
    except AlreadyStarted as used:
        say((await used.run.outcome()).result)
    try:
        await (await Plain.start(client, {"name": "declined"}, id="no")).result()
    except Aborted as aborted:
        say(aborted.report["cause"]["kind"])
    paid = await Paid.start(client, {}, id="paid")
    await paid.send_paid(5)
    say(await paid.result())
    unpaid = await Paid.start(client, {}, id="unpaid")
    await unpaid.cancel()
    try:
        await unpaid.result()
    except Ended as ended:
        say(ended.outcome.phase)
    try:
        await Paid.find(client, "nobody").status()
    except NotFound as error:
        say(str(error))
""",
    )

    assert said == [
        *("put a", "put b", "b", "add a", "add b", "add c", "b"),
        *("put a", "put declined", "take a", "rejected"),
        *(5, "cancelled", "there is no run `nobody`"),
    ]
    database = sqlite3.connect(tmp_path / "runs.sqlite")
    count = "select count(*) from operation_outputs where workflow_uuid = ?"
    counts = [database.execute(count, [id]).fetchone()[0] for id in ("plain", "quick")]
    assert counts == [1, 0]
    for table in ("workflow_status", "operation_outputs"):
        formats = database.execute(f"select distinct serialization from {table}")
        assert formats.fetchall() == [("portable_json",)]
    database.close()


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path}/runs.sqlite"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("start", "call", "rerun"),
    [
        ("Plain.start(client, {'name': 'b'}", "put a", ["take a", "aborted"]),
        ("Quick.start(client, {}", "add b", ["add a", "add b", "add c", "completed"]),
    ],
    ids=["unkeyed", "fenced"],
)
def test_a_run_with_no_checkpoint_yet_survives_kill_9(project, url, start, call, rerun):
    first = f"    await (await {start}, id='x')).result()"
    find = f"{start.partition('.')[0]}.find(client, 'x')"
    second = f"""
    while (await {find}.status())["phase"] in ("running", "draining"):
        await asyncio.sleep(0.1)
    say((await {find}.outcome()).phase)"""

    assert play(project, url, first, DIE=call)[-1] == call
    assert play(project, url, second) == rerun


@pytest.mark.slow
def test_a_fence_must_remember_a_lost_run_until_another_worker_adopts_it(project, url):
    first = "    await (await Plain.start(client, {'name': 'b'}, id='x')).result()"
    second = """
    from sagas.runtime.dbos.retention import is_over
    run = Plain.find(client, "x")
    id = (await run.status())["run"]
    say(await is_over(client, "x", id))
    await client.worker.adopt("lost")
    try:
        await run.result()
    except Aborted:
        say(await is_over(client, "x", id))
    say(counted[0])"""

    play(project, url, first, DIE="put b", REVL_MACHINE="lost")

    assert play(project, url, second) == [
        *(False, "take b", "take a", True),
        ["revl_runs", 1, {"saga": "Plain", "outcome": "aborted"}],
    ]


def test_a_scoped_witnessed_call_is_refused_by_line():
    program = api.compile_source("""
      extern witnessed[fs] fn stage(path: Str) -> Result[Str, Str]
        undo unstage(result)
        = @py { return {"tag": "Ok", "value": path} }
      extern pure fn unstage(path: Str) = @py { pass }
      component Publish { effect stage("a") }
    """)
    target = api.load_target("dbos")

    refusals = target.refusals(program, target.options({}))

    assert refusals and all("any worker" in str(each) for each in refusals)


@pytest.mark.parametrize(
    ("url", "problem"),
    [("nonsense", "not a database's URL"), ("sqlite:///{}/no.db", "never run on")],
)
def test_a_command_names_a_wrong_database_and_creates_none(tmp_path, url, problem):
    call = revl("list", "--target", "dbos", "--database", url.format(tmp_path))

    assert (call.status, list(tmp_path.iterdir())) == (1, [])
    assert problem in call.err
