"""The shipped TypeScript fence on `pg`, with real concurrent transactions."""

import json
import shutil
import subprocess
from pathlib import Path

import psycopg
import pytest

import revl
from revl_temporal_ts.toolchain import link_packages
from tests.fence.support import PG_PACKAGES
from tests.support.node import NODE, typescript_complaints

pytestmark = pytest.mark.slow

RACES = 2_000
SOURCE = """
service Bank { fenced fn add()  fenced fn remove() }
component Pay requires bank: Bank { effect bank.add() undo bank.remove() }
"""


def test_racing_calls_of_one_step_never_lose_or_double_a_write(postgres_url, tmp_path):
    folder = tmp_path / "app"
    revl.emit(
        revl.compile_source(SOURCE),
        "temporal-ts",
        folder / "sagas",
        {"dispatch": "queue"},
    )
    script = Path(shutil.copy(Path(__file__).with_name("race.ts"), folder))
    link_packages(folder, PG_PACKAGES)
    shutil.copy(folder / "sagas" / "tsconfig.json", folder)
    assert typescript_complaints(folder) == ""

    command = [*NODE, script, postgres_url, str(RACES)]
    result = json.loads(subprocess.check_output(command, cwd=folder))
    with psycopg.connect(postgres_url) as db:
        sums = "SELECT id, array_agg(cents ORDER BY cents DESC) FROM moves GROUP BY id"
        moves = dict(db.execute(sums))
        [(rows,)] = db.execute("SELECT count(*) FROM revl_fence")

    for id, calls in result["told"].items():
        forwards = {told for name, told in calls if name != "reverse"}
        applied = {told for told in forwards if not told.startswith("Rejected: ")}
        assert all(told.endswith(f" {2**62 + 1}") for told in applied), calls
        if reverse := dict(calls).get("reverse"):
            assert len(applied) <= 1, calls
            assert reverse == ("reversed" if applied else "nothing"), calls
            assert moves.get(id) == ([1, -1] if applied else None), calls
        else:
            assert len(forwards) == 1, calls
            assert moves.get(id) == ([1] if applied else None), calls
    assert {len(moves.get(id, [])) for id in result["told"]} == {0, 1, 2}
    assert "nothing was written" in result["swallowed"][1]
    assert (result["pruned"], rows) == (700, RACES - 700)
