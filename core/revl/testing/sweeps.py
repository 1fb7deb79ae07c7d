"""The fault sweep as a function call."""

import os
from collections.abc import Mapping, Sequence
from typing import TypedDict, Unpack

from revl import ir
from revl.compiler import compile_file
from revl.diagnostics import UsageError
from revl.ir import Json
from revl.targets.target import Target, load_target
from revl.verify.hosts.loading import load_hosts
from revl.verify.judging.results import Sweep
from revl.verify.output.table import as_text
from revl.verify.running.backend import Backend
from revl.verify.running.event_loop import run_to_end
from revl.verify.running.subject import Subject
from revl.verify.sweep import sweep as sweep_all

Saga = str | os.PathLike[str] | ir.Program


class Setting(TypedDict, total=False):
    """As the flags of `revl verify`."""

    component: str
    input: Json
    hosts: object
    """A module, an object, a class to make for each case, or what `--host` takes."""
    target: object
    """An installed target's name, or a plugin."""
    options: Mapping[str, str]
    address: str


def sweep(saga: Saga, **setting: Unpack[Setting]) -> Sweep:
    """Put one component through every fault. It runs its own event loop."""
    backend, hosts = prepare(saga, setting)
    (result,) = sweep_program(backend, setting.get("input"), hosts)
    return result


def assert_verified(saga: Saga, **setting: Unpack[Setting]) -> Sweep:
    """As `sweep`, but a failed case raises `AssertionError` with the table."""
    __tracebackhide__ = True
    result = sweep(saga, **setting)
    require_ok([result])
    return result


def prepare(saga: Saga, setting: Setting) -> tuple[Backend, object | None]:
    """Where one component runs, and the user's hosts if there are any."""
    if unknown := setting.keys() - Setting.__optional_keys__:
        raise TypeError(f"there is no setting `{min(unknown)}`")
    program = _one_component(saga, setting.get("component"))
    backend = Backend(
        program,
        target_of(setting["target"]) if setting.get("target") else None,
        setting.get("options", {}),
        setting.get("address"),
    )
    hosts = setting.get("hosts")
    if isinstance(hosts, str | os.PathLike):
        hosts = load_hosts(os.fspath(hosts), program)
    return backend, hosts


def sweep_program(backend: Backend, config: Json, hosts: object | None) -> list[Sweep]:
    async def work() -> list[Sweep]:
        components = backend.program.components
        subjects = [await Subject.of(saga, config, hosts) for saga in components]
        return await sweep_all(backend, subjects)

    return run_to_end(work)


def require_ok(sweeps: Sequence[Sweep]) -> None:
    __tracebackhide__ = True
    if failed := [as_text(each) for each in sweeps if not each.ok]:
        raise AssertionError("\n\n".join(failed))


def target_of(target: object) -> Target:
    if isinstance(target, str):
        return load_target(target)
    return Target(getattr(target, "__name__", type(target).__name__), target)


def _one_component(saga: Saga, name: str | None) -> ir.Program:
    if not isinstance(saga, ir.Program):
        saga = compile_file(os.fspath(saga), components=[name] if name else [])
    chosen = [c for c in saga.components if name in (None, c.full_name)]
    if len(chosen) != 1:
        names = ", ".join(c.full_name for c in saga.components)
        raise UsageError(
            "the file has several components, or none of that name",
            f"give `component=`: {names}",
        )
    return ir.Program(source=saga.source, components=tuple(chosen))
