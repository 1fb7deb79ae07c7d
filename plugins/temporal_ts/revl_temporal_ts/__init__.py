"""The `temporal-ts` target: a saga as a TypeScript package for Temporal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from revl.codegen.mapped import CONSTRUCTS
from revl.ir import Program
from revl.plugin import Description, Files, Options, Refusal, hookimpl
from revl_temporal import first_release, mapping
from revl_temporal.options import OPTIONS, Settings

from .operations import SPELLINGS
from .package import render_package

if TYPE_CHECKING:
    from contextlib import AbstractAsyncContextManager

    from revl.engine import Engine, Session
    from revl.plugin import ForeignHosts


@hookimpl
def revl_describe() -> Description:
    return Description("a TypeScript package for Temporal", OPTIONS)


@hookimpl
def revl_allowlist() -> frozenset[str]:
    return frozenset({*CONSTRUCTS, *SPELLINGS})


@hookimpl
def revl_refusals(program: Program, options: Options) -> Iterable[Refusal]:
    return mapping.refusals(program, options)


@hookimpl
def revl_render(program: Program, options: Options) -> Files:
    return render_package(program, Settings.of(options))


@hookimpl
def revl_unrecorded_options(folder: Path) -> Mapping[str, str]:
    return first_release.options_in(folder)


@hookimpl
def revl_engine(session: Session) -> AbstractAsyncContextManager[Engine]:
    from revl_temporal.engine import temporal_engine

    from .driver import command

    return temporal_engine(session, command)


@hookimpl
def revl_hosts(
    path: Path, name: str, emit: Callable[[Path], object]
) -> ForeignHosts | None:
    if path.suffix not in (".ts", ".mts", ".cts", ".js", ".mjs", ".cjs"):
        return None
    from .node_hosts import NodeHosts

    return NodeHosts(path, name, emit)


@hookimpl
def revl_operator() -> str:
    return "temporal-py"  # Its client reaches a workflow in either language.
