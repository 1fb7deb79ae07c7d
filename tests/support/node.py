"""Checking and running generated TypeScript, with the packages in revl's cache."""

import json
import subprocess
import tempfile
from pathlib import Path

from revl_temporal_ts.toolchain import link_packages

NODE = ("node", "--require", "tsx/cjs")


def typescript_complaints(*packages):
    """What one `tsc` says of packages that share a parent folder."""
    parent = packages[0].parent
    link_packages(parent)
    settings = {
        "extends": str(packages[0] / "tsconfig.json"),
        "include": [str(package) for package in packages],
    }
    with tempfile.NamedTemporaryFile("w", suffix=".json", dir=parent) as project:
        Path(project.name).write_text(json.dumps(settings))
        run = subprocess.run(
            [parent / "node_modules/.bin/tsc", "--strict", "--project", project.name],
            cwd=parent,
            capture_output=True,
            text=True,
            check=False,
        )
    return run.stdout + run.stderr if run.returncode else ""
