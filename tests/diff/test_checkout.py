"""`revl diff --against` reads the old source wherever it was, or fails."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import revl

SERVICE = "service S { emission fn send() }\n"
OLD = SERVICE + "component Order requires s: S { emit s.send() }\n"
NEW = SERVICE + "component Order requires s: S { sleep 1s  emit s.send() }\n"
PROJECT = '[[source]]\nfile = "{}"\ntarget = "temporal-py"\nfolder = "out"\n'.format


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    (tmp_path / "app").mkdir()
    monkeypatch.chdir(tmp_path / "app")
    run_git("init")


def run_git(*arguments, directory=".", check=True):
    settings = [
        "user.name=ci",
        "user.email=ci@example.com",
        "protocol.file.allow=always",
    ]
    command = ["git", "-C", directory, *(w for s in settings for w in ("-c", s))]
    return subprocess.run(
        [*command, *arguments], check=check, capture_output=True, text=True
    )


def commit_all(directory="."):
    run_git("add", ".", directory=directory)
    run_git("commit", "-m", "deploy", directory=directory)


def write_file(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def assert_breaks_replay(*arguments):
    call = revl("diff", "--against", "HEAD", *arguments)
    assert (call.status, call.err) == (1, "")
    assert "Order: breaks replay" in call.out


def assert_unreadable(reason, *arguments):
    call = revl("diff", "--against", "HEAD", *arguments)
    assert (call.status, call.out) == (1, "")
    assert reason in call.err


def add_submodule():
    write_file("../library/order.revl", OLD)
    run_git("init", directory="../library")
    commit_all("../library")
    run_git("submodule", "add", os.path.abspath("../library"), "sagas")


@pytest.mark.parametrize("is_listed", [True, False], ids=["listed", "unlisted"])
@pytest.mark.parametrize(
    "layout", ["directory link", "file link", "absolute link", "submodule"]
)
def test_an_indirect_source_is_compared_with_its_old_text(layout, is_listed):
    if layout == "submodule":
        add_submodule()
    elif layout == "file link":
        write_file("shared/order.txt", OLD)
        Path("sagas").mkdir()
        Path("sagas/order.revl").symlink_to("../shared/order.txt")
    else:
        write_file("shared/order.revl", OLD)
        target = Path("shared")
        Path("sagas").symlink_to(target.absolute() if "absolute" in layout else target)
    if is_listed:
        write_file("revl.toml", PROJECT("sagas/order.revl"))
    commit_all()
    write_file("sagas/order.revl", NEW)

    assert_breaks_replay(*([] if is_listed else ["sagas/order.revl"]))


def test_a_renamed_source_is_not_new():
    write_file("order.revl", OLD)
    commit_all()
    Path("order.revl").unlink()
    write_file("sagas/orders.revl", NEW)

    assert_breaks_replay("sagas/orders.revl")


def test_a_source_that_the_ref_lacks_is_new():
    write_file("README.md", "")
    commit_all()
    write_file("order.revl", NEW)

    call = revl("diff", "--against", "HEAD", "order.revl")

    assert call.status == 0
    assert "Order: safe (new" in call.out


def test_a_pre_commit_hook_of_a_linked_worktree_stops_an_unsafe_edit():
    write_file("service/order.revl", OLD)
    write_file("service/revl.toml", PROJECT("order.revl"))
    commit_all()
    run_git("worktree", "add", "../linked")
    command = f"'{sys.executable}' -m revl diff --against HEAD"
    write_file(".git/hooks/pre-commit", f"#!/bin/sh\ncd service && {command}\n")
    Path(".git/hooks/pre-commit").chmod(0o755)
    write_file("../linked/service/order.revl", NEW)

    result = run_git("commit", "-am", "edit", directory="../linked", check=False)

    assert result.returncode == 1
    assert "Order: breaks replay" in result.stderr


def test_a_link_out_of_the_repository_is_an_error():
    write_file("../shared/order.revl", OLD)
    Path("sagas").symlink_to("../shared")
    commit_all()

    assert_unreadable("a link that leaves the repository", "sagas/order.revl")


def test_an_ignored_source_is_an_error():
    write_file("order.revl", OLD)
    write_file(".gitignore", "*.revl\n")
    commit_all()

    assert_unreadable("git ignores it", "order.revl")


def test_a_listed_source_that_was_never_committed_is_an_error():
    write_file("revl.toml", PROJECT("order.revl"))
    commit_all()
    write_file("order.revl", NEW)

    assert_unreadable("git does not have that file")


def test_a_submodule_that_lacks_the_old_commit_is_an_error():
    add_submodule()
    commit_all()
    run_git("update-index", "--cacheinfo", f"160000,{'1' * 40},sagas")
    run_git("commit", "-m", "move the submodule")

    assert_unreadable("its submodule lacks the commit", "sagas/order.revl")


MATCH = """
type Command = Pause | Terminate
service S { emission fn drop() }
component Handle requires s: S {
  config { command: Command? }
  match config.command { Some(Terminate) => { emit s.drop() }, _ => { } }
}
"""


def test_a_pattern_that_changed_meaning_is_reported_until_it_is_deployed():
    write_file("handle.revl", MATCH)
    write_file("revl.toml", PROJECT("handle.revl"))
    write_file("out/.revl-manifest.json", '{"options": {}, "generated": {}}')
    commit_all()

    before = revl("diff", "--against", "HEAD")
    assert revl("emit").status == 0
    commit_all()
    after = revl("diff", "--against", "HEAD")

    assert (before.status, after.status) == (1, 0)
    assert "revl 0.2 read `Terminate` in this pattern as a binding" in before.out


def test_with_no_manifest_a_pattern_whose_meaning_changed_needs_the_release():
    write_file("handle.revl", MATCH)
    commit_all()
    write_file("old.revl", MATCH)
    write_file("handle.revl", MATCH.replace("Some(Terminate)", "Some(_)"))

    assert_unreadable("pass `--old-revl 0.2` or", "handle.revl")
    for old in (["--against", "HEAD"], ["old.revl"]):
        command = ("diff", *old, "handle.revl", "--old-revl")
        assert [revl(*command, release).status for release in ("0.2", "0.3")] == [0, 1]


def test_a_component_that_moved_to_a_new_file_is_not_new():
    write_file("all.revl", OLD + "component Other { }")
    commit_all()
    write_file("all.revl", "component Other { }")
    write_file("order.revl", NEW)

    assert_breaks_replay("order.revl")
