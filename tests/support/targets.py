"""Checking and running a program's output, the same way for every target."""

import pytest

import revl
from revl.verify.running.backend import Backend
from revl_grove.companion import GROVE_FILE
from revl_grove.model import read
from tests.support.cli import EXAMPLES
from tests.support.node import typescript_complaints
from tests.support.python import python_complaints

TARGETS = ("grove", "temporal-py", "temporal-ts", "dbos")

ON_TEMPORAL = ("temporal-py", "temporal-ts")

each_target = pytest.mark.parametrize("target", TARGETS)
each_temporal = pytest.mark.parametrize("target", ON_TEMPORAL)


def complaints(target, folder, **programs):
    """Emit each program under its name, and give what the target's checkers say."""
    packages = [folder / name for name in programs]
    for package, program in zip(packages, programs.values(), strict=True):
        revl.emit(program, target, package)
    if target in ("temporal-py", "dbos"):
        return python_complaints(*packages)
    if target == "temporal-ts":
        return typescript_complaints(*packages)
    for package in packages:
        read((package / GROVE_FILE).read_text(encoding="utf-8"))
    return ""


def engine_for(target, program, server):
    """With no target, the interpreter."""
    address = None if target in (None, "grove", "dbos") else server.address
    backend = Backend(program, target and revl.load_target(target), {}, address)
    return backend.engine(program, short_timeouts=False)


def refusals(target, program):
    chosen = revl.load_target(target)
    return chosen.refusals(program, chosen.options({}))


def example(name):
    return revl.compile_file(EXAMPLES / f"{name}.revl")
