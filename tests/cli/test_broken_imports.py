"""`emit` keeps an earlier release's starter files, and names each line it breaks."""

import subprocess
import sys
import tarfile

import pytest

from tests.replay.scenarios import FOLDER, PAYOUT_SOURCE
from tests.support.cli import revl

RELEASES = {
    "0.1": ("payout-0.1.tar.xz", PAYOUT_SOURCE, "task-queue=revl"),
    "0.2": ("outages-0.2.tar.xz", "outages.revl", "task-queue=outages"),
}


@pytest.fixture
def emit_over(tmp_path):
    def emit(release, target, **user_files):
        archive_name, source, option = RELEASES[release]
        with tarfile.open(FOLDER / archive_name) as archive:
            archive.extractall(tmp_path, filter="data")
        package = tmp_path / target / "sagas"
        for name, text in user_files.items():
            (package / name.replace("_", ".")).write_text(text)
        flags = ("--target", target, "-o", package, "--option", option)
        call = revl("emit", tmp_path / source, *flags)
        assert call.status == 0
        return [e for e in call.err.split("\n\n") if "[broken-import]" in e]

    return emit


def test_the_hosts_file_of_0_1_gets_the_line_to_change(emit_over):
    [warning] = emit_over("0.1", "temporal-py")

    assert "sagas/hosts.py:7:1" in warning
    assert "import `Step` from `.interfaces`" in warning


@pytest.mark.parametrize(
    ("release", "target"),
    [
        ("0.1", "temporal-ts"),
        *(("0.2", t) for t in ("temporal-ts", "temporal-py", "dbos")),
    ],
)
def test_other_starter_files_need_no_change(emit_over, release, target, tmp_path):
    assert emit_over(release, target) == []
    if target != "temporal-ts":
        command = [sys.executable, "-c", "import sagas.hosts, sagas.worker"]
        subprocess.run(command, cwd=tmp_path / target, check=True)


@pytest.mark.parametrize(
    ("target", "files", "message"),
    [
        (
            "temporal-py",
            {"own_py": "from .records import Gone"},
            "no longer has `Gone`",
        ),
        ("temporal-py", {"own_py": "from sagas.runtime.gone import A"}, "gone.py"),
        ("temporal-py", {"runtime/own_py": "from ..gone import A"}, "gone.py"),
        ("temporal-py", {"own_py": "from . import records\nrecords.Gone"}, "own.py:2"),
        (
            "temporal-ts",
            {"own_ts": 'import { a } from "./runtime/gone.js";'},
            "gone.ts",
        ),
    ],
)
def test_any_file_of_the_users_is_checked(emit_over, target, files, message):
    [warning] = emit_over("0.2", target, **files)

    assert message in warning


def test_text_and_other_statements_are_not_imports(emit_over):
    text = 'from . import records; size = 1\n"""See records.md."""\nfrom os import path'

    assert emit_over("0.2", "temporal-py", own_py=text) == []
