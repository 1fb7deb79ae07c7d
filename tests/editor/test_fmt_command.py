"""`revl fmt` as a command: which files it takes, and how it writes them."""

import codecs
import os
import subprocess
import sys

import pytest

from tests.support.cli import revl, tree

UNTIDY, TIDY = "type  A={n:Int}", "type A = { n: Int }\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def piped(data, *argv):
    command = [sys.executable, "-m", "revl", "fmt", "-", *argv]
    return subprocess.run(command, input=data, capture_output=True, check=False)


def test_a_folder_is_searched_but_not_its_hidden_or_installed_parts(folder):
    write(
        folder, dict.fromkeys(["a/b.revl", ".x/c.revl", "node_modules/d.revl"], UNTIDY)
    )

    assert revl("fmt", ".") == (0, "formatted a/b.revl\n", "")
    assert (folder / "a/b.revl").read_text() == TIDY


def test_check_names_the_files_and_writes_nothing(folder):
    write(folder, {"a.revl": UNTIDY, "b.revl": TIDY})
    before = tree(folder)

    assert revl("fmt", "--check", ".") == (1, "would format a.revl\n", "")
    assert revl("fmt", "--check", "b.revl").status == 0
    assert tree(folder) == before


def test_a_file_that_does_not_parse_is_left_and_the_others_are_done(folder):
    write(folder, {"a.revl": "type  A = {", "b.revl": UNTIDY})

    call = revl("fmt", "a.revl", "missing.revl", "b.revl")

    assert call.status == 1
    assert "a.revl:1:11" in call.err and "cannot read missing.revl" in call.err
    assert tree(folder) == {"a.revl": b"type  A = {", "b.revl": TIDY.encode()}


def test_with_no_path_it_takes_the_project_and_what_that_uses(folder):
    project = '[[source]]\nfile = "a.revl"\ntarget = "grove"'
    uses = 'use "./lib/b.revl" { A }\n'
    files = {"a.revl": uses, "lib/b.revl": UNTIDY, "other.revl": UNTIDY}
    write(folder, {"revl.toml": project, **files})

    assert revl("fmt") == (0, "formatted lib/b.revl\n", "")


def test_a_file_keeps_its_line_ends_mark_mode_and_links(folder):
    path = folder / "a.revl"
    path.write_bytes(codecs.BOM_UTF8 + "// é😀\r\ntype  A=Int\r\n".encode())
    path.chmod(0o640)
    (folder / "link.revl").symlink_to("a.revl")

    revl("fmt", "link.revl")

    assert path.read_bytes() == codecs.BOM_UTF8 + "// é😀\r\ntype A = Int\r\n".encode()
    assert path.stat().st_mode & 0o777 == 0o640
    assert revl("fmt", "--check", "a.revl").status == 0


def test_a_failed_write_leaves_the_file_whole(folder, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    write(folder, {"a.revl": UNTIDY})
    monkeypatch.setattr(os, "replace", full_disk)

    call = revl("fmt", "a.revl")

    assert call.status == 1 and "no space left" in call.err
    assert tree(folder) == {"a.revl": UNTIDY.encode()}


def test_standard_input_goes_to_standard_output():
    tidy, broken = piped(UNTIDY.encode()), piped(b"type =")

    assert (tidy.returncode, tidy.stdout) == (0, TIDY.encode())
    assert (broken.returncode, broken.stdout) == (1, b"")
    assert piped(UNTIDY.encode(), "--check").returncode == 1


@pytest.mark.parametrize(
    "value", ["!" * 700 + "a", "a" + ".b" * 5000, " + ".join("1" * 4000)], ids=len
)
def test_a_very_long_expression_is_formatted_or_refused(folder, value):
    write(folder, {"a.revl": f"fn f() {{ return {value} }}"})

    call = revl("fmt", "a.revl")

    assert call.status == 0 or "levels deep" in call.err
