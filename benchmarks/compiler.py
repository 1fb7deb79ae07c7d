"""The compiler's CPU time, against starting Python and importing its libraries."""

import os
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.rounds import interleaved, print_table
from benchmarks.sources import generated

EXAMPLES = Path(__file__).parent.parent / "examples"
TARGETS = ("temporal-py", "temporal-ts", "dbos", "grove")
FLOOR = ("-c", "import argparse, attrs, importlib.metadata, jinja2, lark, pluggy")
API = "import revl, sys; revl.render(revl.compile_file(sys.argv[1]), 'temporal-py')"
NEEDS_BLACK = (
    f"if ({' && '.join(['config.cents > 100'] * 6)}) fail 'too much'\n  emit settle"
)

Command = tuple[str, ...]


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        trip = (EXAMPLES / "trip.revl").read_text()
        sources = {
            "trip": trip,
            "long-line": trip.replace("emit settle", NEEDS_BLACK),
            "30": generated(1, 30),
            "100": generated(1, 100),
            "1000": generated(10, 100),
            "10000": generated(100, 100),
            "10000-rich": generated(100, 100, rich=True),
        }
        for name, text in sources.items():
            (folder / f"{name}.revl").write_text(text)
        small = {f"emit {t}, trip.revl": _emit(t, "trip") for t in TARGETS}
        small |= {f"emit {t}, 30 generated steps": _emit(t, "30") for t in TARGETS}
        small["emit temporal-py, with black"] = _emit("temporal-py", "long-line")
        _report("Small sagas", small, folder, rounds=11)

        sizes = ("1000", "10000")
        large = {f"emit {t}, {n} steps": _emit(t, n) for t in TARGETS for n in sizes}
        large |= {
            f"emit {t}, 10000 steps that compute": _emit(t, "10000-rich")
            for t in TARGETS[:3]
        }
        for n in sizes:
            large[f"check, {n} steps"] = _revl("check", f"{n}.revl")
            large[f"explain, {n} steps"] = _revl("explain", f"{n}.revl")
            large[f"diff, {n} steps"] = _revl("diff", f"{n}.revl", f"{n}.revl")
            large[f"Python API, {n} steps"] = ("-c", API, f"{n}.revl")
        for n in ("trip", "30", "100"):
            large[f"verify, {n}"] = _revl("verify", f"{n}.revl")
        _report("Large sagas", large, folder, rounds=3)


def _revl(*args: str) -> Command:
    return ("-m", "revl", *args)


def _emit(target: str, source: str) -> Command:
    return _revl("emit", "--target", target, f"{source}.revl")


def _report(
    title: str, commands: dict[str, Command], folder: Path, rounds: int
) -> None:
    commands = {"floor": FLOOR, **commands}
    seconds: dict[str, list[float]] = defaultdict(list)
    megabytes: dict[str, float] = {}
    for name in interleaved(commands, rounds):
        cpu, megabytes[name] = _measure(commands[name], folder)
        seconds[name].append(cpu)
    floor = median(seconds["floor"])
    rows = (
        [name, f"{cpu:.2f}", f"{cpu / floor:.1f}x", f"{megabytes[name]:.0f}"]
        for name in commands
        for cpu in [median(seconds[name])]
    )
    print_table(title, ["Command", "CPU s", "Against the floor", "MB"], rows)


def _measure(command: Command, folder: Path) -> tuple[float, float]:
    shutil.rmtree(folder / "build", ignore_errors=True)
    quiet = subprocess.DEVNULL
    # An installed package has its bytecode, so a checkout is given it too.
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "pyc")}
    process = subprocess.Popen(
        [sys.executable, *command],
        cwd=folder,
        env=os.environ | cached,
        stdout=quiet,
        stderr=quiet,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
