import errno
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from revl import RevlError
from revl.plugin import Starter
from revl.targets.manifest import MANIFEST
from revl.targets.output import compare, write
from tests.support.cli import tree

OLD = {"a.txt": "head\nold", "sub/b.txt": "head\nold", "mine.txt": Starter("start")}
NEW = {"a.txt": "head\nnew", "c.txt": "head\nnew", "mine.txt": Starter("other")}


def test_stale_files_go_and_the_users_stay(tmp_path):
    write(OLD, tmp_path)
    (tmp_path / "mine.txt").write_text("edited")
    (tmp_path / "notes.txt").write_text("notes")

    written = write(NEW, tmp_path)

    assert (written.changed, written.removed) == (("a.txt", "c.txt"), ("sub/b.txt",))
    assert (tmp_path / "mine.txt").read_text() == "edited"
    assert set(os.listdir(tmp_path)) == {MANIFEST, "notes.txt", *NEW}


def test_a_stale_file_that_was_edited_is_kept(tmp_path):
    write(OLD, tmp_path)
    (tmp_path / "sub/b.txt").write_text("head\nworth keeping")

    write(NEW, tmp_path)

    assert (tmp_path / "sub/b.txt").read_text() == "head\nworth keeping"


@pytest.mark.parametrize("path", ["c.txt", "a.txt"], ids=["never ours", "replaced"])
def test_a_file_of_the_users_is_not_overwritten(path, tmp_path):
    write(OLD, tmp_path)
    (tmp_path / path).write_text("the user's")
    before = tree(tmp_path)

    with pytest.raises(RevlError, match=f"will not overwrite .*{path}"):
        write(NEW, tmp_path)

    assert tree(tmp_path) == before


def test_nothing_is_written_through_a_link_out_of_the_folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "out/sub").symlink_to(tmp_path / "elsewhere")

    with pytest.raises(RevlError, match="behind a link"):
        write(OLD, tmp_path / "out")

    assert tree(tmp_path) == {}


def test_a_manifest_cannot_have_files_outside_the_folder_removed(tmp_path):
    write(OLD, tmp_path / "out")
    (tmp_path / "b.txt").write_text(OLD["sub/b.txt"])
    manifest = tmp_path / "out" / MANIFEST
    manifest.write_text(manifest.read_text().replace("sub/b.txt", "../b.txt"))

    write(NEW, tmp_path / "out")

    assert (tmp_path / "b.txt").exists()


def test_a_checkout_with_crlf_is_up_to_date(tmp_path):
    write(OLD, tmp_path)
    for path, content in tree(tmp_path).items():
        (tmp_path / path).write_bytes(content.replace(b"\n", b"\r\n"))

    assert compare(OLD, tmp_path).changed == ()


@pytest.mark.parametrize("failing", range(6))
def test_an_error_at_any_point_leaves_the_old_output_whole(
    failing, tmp_path, monkeypatch
):
    write(OLD, tmp_path)
    before, replace, turns = tree(tmp_path), os.replace, iter(range(100))

    def flaky(source, destination):
        if next(turns) == failing:
            raise OSError(errno.EROFS, "Read-only file system")
        replace(source, destination)

    monkeypatch.setattr(os, "replace", flaky)
    with pytest.raises(RevlError, match="Read-only file system"):
        write(NEW, tmp_path)

    assert tree(tmp_path) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_waits_until_the_output_is_whole(number, tmp_path):
    write(OLD, tmp_path / "interrupted")
    write(OLD, tmp_path / "whole")
    write(NEW, tmp_path / "whole")
    script = f"""
import os, pathlib
from revl.plugin import Starter
from revl.targets.output import write
replace = os.replace
os.replace = lambda *paths: (replace(*paths), os.kill(os.getpid(), {number}))
write({NEW!r}, pathlib.Path("interrupted"))
"""

    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)

    assert done.returncode == -number
    assert tree(tmp_path / "interrupted") == tree(tmp_path / "whole")


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "out").write_text("mine")

    with pytest.raises(RevlError, match="Not a directory"):
        write(NEW, tmp_path / "out")


def test_concurrent_writers_leave_one_complete_output(tmp_path):
    versions = [{f"{v}/{n}.txt": "head\ntext" for n in range(20)} for v in "abc"]

    def write_repeatedly(files):
        for _ in range(20):
            write(files, tmp_path / "out")

    with ThreadPoolExecutor(len(versions)) as threads:
        list(threads.map(write_repeatedly, versions))

    assert tree(tmp_path / "out").keys() - {MANIFEST} in [v.keys() for v in versions]
