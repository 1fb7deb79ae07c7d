"""revl's wheel and a third-party target, as a stranger would install and use them."""

import shutil
import subprocess
import sys
import venv

import pytest

from tests.support.cli import ROOT

TRIP_INPUT = '{"trip": "t-1", "route": "LIS-OSL"}'

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder outside the checkout, with the examples and a clean environment."""
    home = tmp_path_factory.mktemp("stranger")
    examples = shutil.copytree(ROOT / "examples", home / "examples")
    for project in (ROOT, examples / "runbook"):
        # `build` makes the wheel from the sdist, so a file missing from either shows.
        build = [sys.executable, "-m", "build", "--outdir", home / "wheels"]
        subprocess.run(build, cwd=project, check=True)
    venv.create(home / "venv", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "venv" / "bin" / "python"]
    wheels = (home / "wheels").glob("*.whl")
    subprocess.run([*pip, "install", "--quiet", "--no-compile", *wheels], check=True)
    return home


@pytest.fixture
def revl(home):
    def run(*args, status=0):
        done = subprocess.run(
            [home / "venv" / "bin" / "revl", *args],
            cwd=home,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


def test_an_installed_plugin_is_listed_beside_the_built_in_targets(revl):
    listing = revl("targets")

    assert "runbook: a Markdown runbook for each saga" in listing
    assert all(
        f"{name}: " in listing for name in ("grove", "temporal-py", "temporal-ts")
    )


def test_the_plugin_emits_each_inverse_ahead_of_its_forward(revl, home):
    revl("emit", "--target", "runbook", "examples/trip.revl")

    runbook = (home / "build" / "runbook" / "runbook.md").read_text(encoding="utf-8")
    calls = [line.split("(")[0].strip() for line in runbook.split("\n") if "(" in line]
    assert calls == [
        *("flights.cancel", "flights.reserve", "payments.refund", "payments.charge"),
        *("settle", "notify.send"),
    ]
    assert "up to 5 times, because it is keyed on `trip`" in runbook


def test_the_plugin_refuses_by_line_with_its_reason_and_writes_nothing(revl, home):
    refusal = revl(
        "emit", "--target", "runbook", "examples/tenant.revl", "-o", "refused", status=1
    )

    assert "runbook cannot map `parallel`\n  --> examples/tenant.revl:24:3" in refusal
    assert "why: a runbook is followed by one person" in refusal
    assert "emit it for dbos or grove or temporal-py or temporal-ts" in refusal
    assert not (home / "refused").exists()


@pytest.mark.parametrize("target", ["dbos", "grove", "temporal-py", "temporal-ts"])
def test_the_wheel_emits_what_the_checkout_does(revl, home, target):
    revl("emit", "--target", target, "examples/trip.revl")

    check = ["emit", "--check", "--target", target, "examples/trip.revl"]
    subprocess.run([sys.executable, "-m", "revl", *check], cwd=home, check=True)


@pytest.mark.parametrize(
    "target", [(), ("--target", "grove"), ("--target", "temporal-py")]
)
def test_the_wheel_runs_and_verifies_a_saga(revl, target):
    saga = ("examples/trip.revl", "--input", TRIP_INPUT, *target)

    assert "notify.send" in revl("run", *saga)
    revl("verify", *saga)
