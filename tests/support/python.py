"""The checkers that generated Python must pass, with no settings of ours."""

import subprocess
import sys

CHECKERS = (
    ("mypy", "--strict", "--config-file=", "--cache-dir=.mypy_cache"),
    ("ruff", "check", "--isolated", "--target-version=py311", "--no-cache"),
    ("black", "--check", "--diff", "--target-version=py311"),
)


def python_complaints(*packages):
    """What mypy, ruff and black say of packages that share a parent folder."""
    names = [package.name for package in packages]
    runs = [
        subprocess.run(
            [sys.executable, "-m", *checker, *names],
            cwd=packages[0].parent,
            capture_output=True,
            text=True,
            check=False,
        )
        for checker in CHECKERS
    ]
    return "".join(run.stdout + run.stderr for run in runs if run.returncode)
