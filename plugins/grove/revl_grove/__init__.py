"""The Grove target: workflows as nodes and edges, reversed by paired activities."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import TYPE_CHECKING

from revl.ir import Program
from revl.plugin import Description, Files, Limit, Refusal, UsageError, hookimpl
from revl_grove.allowlist import ALLOWLIST, REASONS
from revl_grove.limits import limits
from revl_grove.refusals import refusals
from revl_grove.render import render

if TYPE_CHECKING:
    from revl.engine import Engine, Session


@hookimpl
def revl_describe() -> Description:
    return Description(
        "Grove workflows, which have run only on revl's model of Grove", reasons=REASONS
    )


@hookimpl
def revl_allowlist() -> frozenset[str]:
    return ALLOWLIST


@hookimpl
def revl_refusals(program: Program) -> Iterable[Refusal]:
    return refusals(program)


@hookimpl
def revl_limits(program: Program) -> Iterable[Limit]:
    return limits(program)


@hookimpl
def revl_render(program: Program) -> Files:
    return render(program)


@hookimpl
def revl_engine(session: Session) -> AbstractAsyncContextManager[Engine]:
    from revl_grove.engine import ModelEngine  # `emit` must not pay for asyncio

    if session.address:
        raise UsageError(
            "`--address` does not apply to grove", "its model runs in this process"
        )
    return nullcontext(ModelEngine(session.emit({})))
