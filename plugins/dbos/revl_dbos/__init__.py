"""The `dbos` target: a saga as a Python package for DBOS Transact."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from revl.codegen.mapped import CONSTRUCTS, clashing_hosts
from revl.codegen.options import TASK_QUEUE, TEST_CLOCK
from revl.codegen.python import bodies
from revl.codegen.python.operations import SPELLINGS
from revl.flow import PAYLOAD_LIMIT
from revl.ir import Construct, Program
from revl.plugin import POLICY_OPTIONS, Description, Files, Options, Refusal, hookimpl

from .errors import require_dbos
from .package import render_package

if TYPE_CHECKING:
    from contextlib import AbstractAsyncContextManager

    from revl.engine import Engine, Session
    from revl.operating import Operator

OPTIONS = (*POLICY_OPTIONS, TASK_QUEUE, PAYLOAD_LIMIT, TEST_CLOCK)
REASONS: dict[str, str] = {
    Construct.HOST_SCOPE: "its inverse must run on the machine of its forward, and "
    "DBOS may recover a run on any worker"
}


@hookimpl
def revl_describe() -> Description:
    return Description("a Python package for DBOS, with no server", OPTIONS, REASONS)


@hookimpl
def revl_allowlist() -> frozenset[str]:
    return frozenset({*CONSTRUCTS, *SPELLINGS}) - {Construct.HOST_SCOPE}


@hookimpl
def revl_refusals(program: Program) -> Iterable[Refusal]:
    return [*clashing_hosts(program), *bodies.refusals(program)]


@hookimpl
def revl_render(program: Program, options: Options) -> Files:
    return render_package(program, options)


@hookimpl
def revl_engine(session: Session) -> AbstractAsyncContextManager[Engine]:
    require_dbos()
    from .engine import dbos_engine

    return dbos_engine(session)


@hookimpl
def revl_operator() -> Operator:
    from .operating import OPERATOR

    return OPERATOR
