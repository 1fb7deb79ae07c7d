"""A plugin that misbehaves gets a clear error, and harms no other target."""

import os
import subprocess
import sys

import pytest

from tests.support.cli import EXAMPLES

WORKING = """
from revl.ir import Construct
from revl.plugin import Description, hookimpl

@hookimpl
def revl_describe():
    return Description("a test")

@hookimpl
def revl_allowlist():
    return frozenset(Construct)

@hookimpl
def revl_render(program):
    return {"out.txt": program.source.name}
"""


def install(site, distribution, code):
    (site / f"{distribution}.py").write_text(code)
    info = site / f"{distribution}-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Name: {distribution}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[revl.targets]\nodd = {distribution}\n")


def revl(site, *argv):
    return subprocess.run(
        [sys.executable, "-m", "revl", *argv],
        cwd=site,
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
        check=False,
    )


def emit(site, target):
    return revl(site, "emit", "--target", target, EXAMPLES / "trip.revl", "-o", "out")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("from revl.ir", "from nowhere", "No module named 'nowhere'"),
        ("def revl_render", "def revl_rendr", "revl_rendr"),
        ("@hookimpl\ndef revl_render", "def revl_render", "does not implement"),
        ("frozenset(Construct)", "{'spawn'}", "`spawn`, which is no construct"),
        ("program.source.name", "1 / 0", "ZeroDivisionError"),
        ("program.source.name", "1", "is not text"),
        ('"out.txt"', '"../out.txt"', "outside the output folder"),
        ('"out.txt"', 'str(__file__) + ".txt"', "outside the output folder"),
    ],
)
def test_a_broken_plugin_is_named_and_writes_nothing(old, new, cause, tmp_path):
    install(tmp_path, "first", WORKING.replace(old, new))

    done = emit(tmp_path, "odd")

    assert done.returncode == 1
    assert "the target `odd` is broken" in done.stderr
    assert cause in done.stderr
    assert not [*tmp_path.glob("out*"), *tmp_path.glob("*.txt")]


def test_two_plugins_of_one_name_harm_no_other_target(tmp_path):
    install(tmp_path, "first", WORKING)
    assert emit(tmp_path, "odd").returncode == 0
    install(tmp_path, "second", WORKING)

    listing = revl(tmp_path, "targets")

    assert "first and second each register that name" in listing.stderr
    assert "temporal-py" in listing.stdout
    assert emit(tmp_path, "odd").returncode == 1
    assert emit(tmp_path, "grove").returncode == 0


COMMAND = """
from revl.plugin import Command

@hookimpl
def revl_commands():
    return [Command(NAME, "a test", lambda parser: None, lambda args: 7)]
"""
ENGINE = """
from contextlib import nullcontext
from datetime import UTC, datetime
from revl.operating import Listed, Need, Operator

class Runs:
    def __init__(self, shelf):
        self.shelf = shelf

    async def list(self, kinds, saga):
        now = datetime.now(UTC)
        gate = Need(kind="gate", name="review", reason=None, step="1", since=now)
        for id in (self.shelf, "-a b; c"):
            yield Listed(id=id, run="1", saga="Odd", is_open=True, needs=[gate])

    def explaining(self, id):
        return nullcontext()

@hookimpl
def revl_operator():
    return Operator(
        lambda parser: parser.add_argument("--shelf"),
        lambda args: nullcontext(Runs(args.shelf)),
        ("--shelf",),
    )
"""
SOURCE = '[[source]]\nfile = "a.revl"\ntarget = "{}"\n'


def test_a_plugin_adds_a_command(tmp_path):
    install(tmp_path, "first", WORKING + COMMAND.replace("NAME", "'odd'"))

    assert revl(tmp_path, "odd").returncode == 7


def test_a_plugin_cannot_replace_an_operator_command(tmp_path):
    install(tmp_path, "first", WORKING + COMMAND.replace("NAME", "'status'"))
    clash = "revl and the target `odd` each have a command `status`"

    done = revl(tmp_path, "status", "--help")

    assert (done.returncode, clash in done.stderr) == (1, True)
    assert clash in revl(tmp_path, "--help").stderr


def test_a_target_or_the_project_chooses_the_engine_and_its_flags(tmp_path):
    install(tmp_path, "first", WORKING + ENGINE)
    assert "--namespace" in revl(tmp_path, "list", "--help").stdout

    named = revl(tmp_path, "list", "--target", "odd", "--shelf", "top").stdout
    (tmp_path / "revl.toml").write_text(SOURCE.format("odd") + SOURCE.format("grove"))
    listed = revl(tmp_path, "list", "--shelf", "top").stdout

    assert "revl approve top review --target odd --shelf top  #" in named
    assert "revl approve --shelf top -- '-a b; c' review  #" in listed


def test_a_project_with_two_engines_needs_a_target(tmp_path):
    install(tmp_path, "first", WORKING + ENGINE)
    both = SOURCE.format("temporal-py") + SOURCE.format("temporal-ts")
    project = tmp_path / "revl.toml"

    project.write_text(both)
    assert revl(tmp_path, "list", "--help").returncode == 0
    project.write_text(both + SOURCE.format("odd"))
    assert "or `--target odd`" in revl(tmp_path, "list", "--help").stderr
