"""Node.js, and the packages that generated code needs, installed once for each user."""

import fcntl
import hashlib
import shutil
import subprocess
from pathlib import Path

from revl.bridge.child import last_lines
from revl.plugin import cache_folder
from revl_temporal.connection import temporal_error

from .manifest import PACKAGE, as_text


def program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise temporal_error(
        f"running TypeScript needs `{name}`, which is not on PATH",
        help="install Node.js 26 or later, or use `--target temporal-py`",
    )


def link_packages(folder: Path, package: object = PACKAGE) -> None:
    """Stand in for `npm install` in a scratch folder."""
    link = folder / "node_modules"
    if not link.exists():
        link.symlink_to(installed_packages(package), target_is_directory=True)


def prepare_scratch(folder: Path) -> None:
    """Make an emitted folder ready to run, whatever project lies above it."""
    link_packages(folder)
    (folder / "package.json").write_text(as_text(PACKAGE), encoding="utf-8")


def installed_packages(package: object) -> Path:
    """The `node_modules` of that package.json, in revl's cache."""
    manifest = as_text(package)
    folder = cache_folder(f"node-{hashlib.sha256(manifest.encode()).hexdigest()[:12]}")
    if folder is None:
        raise temporal_error(
            "there is no cache folder to install Temporal's TypeScript SDK in",
            help="set XDG_CACHE_HOME to a folder that you can write to",
        )
    packages = folder / "node_modules"
    finished = packages / "revl-finished"  # Inside, so that it goes when they do.
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            shutil.rmtree(packages, ignore_errors=True)
            (folder / "package.json").write_text(manifest, encoding="utf-8")
            _npm_install(folder)
            finished.touch()
    return packages


def _npm_install(folder: Path) -> None:
    flags = ["--include=dev", "--no-package-lock", "--no-audit", "--no-fund"]
    done = subprocess.run(
        [program("npm"), "install", *flags],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        log = last_lines(done.stderr)
        raise temporal_error("npm could not install Temporal's TypeScript SDK", *log)
