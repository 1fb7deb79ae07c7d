"""An installed target: found by its entry point, and trusted no further than needed."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

from revl.collector import collector_paused
from revl.diagnostics import (
    Diagnostic,
    RevlError,
    UsageError,
    did_you_mean,
    in_source_order,
)
from revl.ir import Program
from revl.options import Options
from revl.targets import gate, output
from revl.targets.hooks import Command, Description, Files, Hooks, Limit, Starter
from revl.targets.manifest import is_inside

if TYPE_CHECKING:
    from contextlib import AbstractAsyncContextManager

    from revl.engine import Engine, Session
    from revl.foreign_hosts import ForeignHosts
    from revl.operating import Operator

ENTRY_POINT_GROUP = "revl.targets"
REQUIRED_HOOKS = ("revl_describe", "revl_allowlist", "revl_render")


class Target:
    """One plugin. Each has a plugin manager of its own, so none can harm another."""

    def __init__(self, name: str, plugin: object) -> None:
        self.name = name
        manager = pluggy.PluginManager("revl")
        manager.add_hookspecs(Hooks)
        self._hooks = manager.hook
        with _blaming(name):
            manager.register(plugin, name)
            manager.check_pending()
            for hook in REQUIRED_HOOKS:
                if not getattr(self._hooks, hook).get_hookimpls():
                    raise TypeError(f"it does not implement `{hook}`")
            self.description = Description(*self._hooks.revl_describe())
            self.allowlist: frozenset[str] = frozenset(self._hooks.revl_allowlist())
            if unknown := self.allowlist - gate.MODELLED:
                raise ValueError(f"it allows `{min(unknown)}`, which is no construct")

    def options(self, given: Mapping[str, str]) -> Options:
        return Options(self.description.options, given)

    def refusals(self, program: Program, options: Options) -> tuple[Diagnostic, ...]:
        subject = f"{self.name} cannot"
        found = [
            use.refusal(subject, *self._reason(use), help=self._help(use))
            for use in gate.uses_outside(program, self.allowlist)
        ]
        with _blaming(self.name):
            found += [
                gate.Use(own.construct, own.span, (own.why,)).refusal(
                    subject, help=own.help
                )
                for own in self._hooks.revl_refusals(program=program, options=options)
                or ()
            ]
        return in_source_order(found)

    def limits(self, program: Program, options: Options) -> tuple[Limit, ...]:
        with _blaming(self.name):
            return tuple(
                self._hooks.revl_limits(program=program, options=options) or ()
            )

    @collector_paused()
    def render(self, program: Program, options: Options) -> Files:
        if refusals := self.refusals(program, options):
            raise RevlError(*refusals)
        with _blaming(self.name):
            options = options.for_program(program)
            files = dict(self._hooks.revl_render(program=program, options=options))
            for path, content in files.items():
                _check_file(path, content)
        return files

    def unrecorded_options(self, folder: Path) -> Mapping[str, str]:
        with _blaming(self.name):
            return dict(self._hooks.revl_unrecorded_options(folder=folder) or {})

    def engine(self, session: Session) -> AbstractAsyncContextManager[Engine]:
        with _blaming(self.name):
            engine: AbstractAsyncContextManager[Engine] | None = (
                self._hooks.revl_engine(session=session)
            )
        if engine is None:
            help = "leave out `--target` to use revl's interpreter"
            raise UsageError(f"{self.name} has no engine to run its output on", help)
        return engine

    def hosts(self, path: Path, name: str, program: Program) -> ForeignHosts | None:
        def emit(folder: Path) -> None:
            output.write(self.render(program, self.options({})), folder)

        with _blaming(self.name):
            hosts: ForeignHosts | None = self._hooks.revl_hosts(
                path=path, name=name, emit=emit
            )
        return hosts

    @cached_property
    def operator(self) -> Operator | None:
        with _blaming(self.name):
            found: Operator | str | None = self._hooks.revl_operator()
            return load_target(found).operator if isinstance(found, str) else found

    @cached_property
    def commands(self) -> tuple[Command, ...]:
        with _blaming(self.name):
            return tuple(self._hooks.revl_commands() or ())

    def _reason(self, use: gate.Use) -> list[str]:
        reason = self.description.reasons.get(use.construct)
        return [reason] if reason else []

    def _help(self, use: gate.Use) -> str:
        if use.construct not in gate.MODELLED:
            return use.help or "write the saga without it; no target maps it"
        others = [t.name for t in working_targets() if use.construct in t.allowlist]
        if not others:
            return "write the saga without it; no installed target maps it"
        return f"write the saga without it, or emit it for {' or '.join(others)}"


def target_names() -> list[str]:
    return sorted(_entry_points())


@cache
def load_target(name: str) -> Target:
    """Import the plugin of that name, and no other."""
    found = _entry_points().get(name)
    if not found:
        listing = f"the installed targets are: {', '.join(target_names())}"
        hint = did_you_mean(name, target_names())
        raise UsageError(
            f"unknown target `{name}`", f"{hint} {listing}" if hint else listing
        )
    with _blaming(name):
        if len(found) > 1:
            owners = sorted(
                each.dist.name if each.dist else each.value for each in found
            )
            raise LookupError(f"{' and '.join(owners)} each register that name")
        return Target(name, found[0].load())


def working_targets() -> list[Target]:
    """Every installed target that loads."""
    targets = []
    for name in target_names():
        try:
            targets.append(load_target(name))
        except RevlError:
            continue
    return targets


@cache
def _entry_points() -> dict[str, list[EntryPoint]]:
    by_name: dict[str, list[EntryPoint]] = {}
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        by_name.setdefault(entry_point.name, []).append(entry_point)
    return by_name


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except RevlError:
        raise
    except (Exception, SystemExit) as error:
        problem = Diagnostic(
            code="plugin",
            message=f"the target `{name}` is broken",
            why=(f"{type(error).__name__}: {error}",),
            help="update or uninstall its package; other targets still work",
        )
        raise RevlError(problem) from error


def _check_file(path: str, content: object) -> None:
    if not is_inside(path):
        raise ValueError(f"it names `{path}`, which is outside the output folder")
    if not isinstance(content, str | Starter):
        raise TypeError(f"what it gives for `{path}` is not text")
