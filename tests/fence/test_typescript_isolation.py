"""No host, outage or other run can defeat the TypeScript fence unnoticed."""

import json
import shutil
import subprocess
from pathlib import Path

import psycopg
import pytest

import revl
from revl_temporal_ts.toolchain import link_packages
from tests.fence.support import PG_PACKAGES, TABLE_0_2
from tests.support.node import NODE

pytestmark = pytest.mark.slow

SOURCE = """
service Bank { fenced fn add() -> Int  fenced fn remove() -> Str }
component Pay requires bank: Bank { effect bank.add() undo bank.remove() }
"""
REFUSED = "error: the host would end the fence's transaction"
OTHER_CALL = "did not run: the fence has step another call as a call of `bank.other`"
# By case in isolation.ts: a part of each reply, and the committed writes.
EXPECTED = {
    "rows from 0.2": ([str(2**62), "reversed"], [-1]),
    "drizzle commits": (["7", "reversed"], [1, 5, -1]),
    "drizzle rolls back": (["7", "reversed"], [1, -1]),
    "begin, rollback": (["7", "reversed"], [1, -1]),
    "bare commit": ([REFUSED, "nothing"], []),
    "bare rollback": ([REFUSED, "nothing"], []),
    "hidden commit": ([REFUSED, "nothing"], []),
    "nested comment": ([REFUSED, "nothing"], []),
    "undeclared result": (["true"], []),
    "left open": ([REFUSED, "nothing"], []),
    "lost connection": (["error: ", "nothing"], []),
    "frozen worker": (["lock timeout"], []),
    "another call": ([OTHER_CALL, OTHER_CALL], []),
    "wire format": ([f'"{2**62}"', str(2**62)], []),
    "namespaces": (["namespaces ours"], []),
}


@pytest.fixture(scope="module")
def results(postgres, tmp_path_factory):
    directory, url = tmp_path_factory.mktemp("fence") / "app", postgres.new_database()
    revl.emit(revl.compile_source(SOURCE), "temporal-ts", directory / "sagas")
    script = shutil.copy(Path(__file__).with_name("isolation.ts"), directory)
    link_packages(directory.parent)
    link_packages(directory, PG_PACKAGES)
    with psycopg.connect(url) as db:
        db.execute(f"{TABLE_0_2}; CREATE TABLE moves (id TEXT, cents INTEGER)")
    output = subprocess.check_output([*NODE, script, url], cwd=directory, timeout=120)
    return json.loads(output)


@pytest.mark.parametrize("case", EXPECTED)
def test_a_call_is_applied_whole_or_fails(results, case):
    (replies, writes), (expected_parts, expected_writes) = results[case], EXPECTED[case]

    assert writes == expected_writes
    for reply, part in zip(replies, expected_parts, strict=True):
        assert part in reply
