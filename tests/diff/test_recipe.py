"""The CI recipe in docs/deploying.md, run as it is written there."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.cli import ROOT

PAGE = (ROOT / "docs" / "deploying.md").read_text("utf-8")
FILES = dict(
    re.findall(r"^```\w+ file=(\S+)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)
)

DEPLOY = """
git init --quiet && git add .
git -c user.name=ci -c user.email=ci@example.com commit --quiet -m deploy
git tag deployed
"""


def test_the_recipe_stops_stale_code_and_an_unsafe_edit_but_not_a_version(tmp_path):
    source = tmp_path / "order.revl"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}

    def shell(script):
        return subprocess.run(
            ["sh", "-c", script],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )

    def check(name, *, emit):
        source.write_text(FILES[name])
        if emit:
            assert shell("revl emit").returncode == 0
        done = shell(FILES["check.sh"])
        return done.returncode, done.stdout + done.stderr

    source.write_text(FILES["order.revl"])
    (tmp_path / "revl.toml").write_text(FILES["revl.toml"])
    assert shell(DEPLOY).returncode == 0

    status, output = check("edited.revl", emit=True)
    assert status == 1 and "Order: breaks replay" in output
    status, output = check("both.revl", emit=False)
    assert status == 1 and "sagas is out of date" in output
    status, output = check("both.revl", emit=True)
    assert status == 0 and "Order: safe" in output
