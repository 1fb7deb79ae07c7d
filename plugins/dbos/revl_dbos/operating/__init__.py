"""The operator commands on DBOS, through the generated client's own code."""

from argparse import ArgumentParser, Namespace
from contextlib import AbstractAsyncContextManager

from revl.operating import Operator, Runs

from ..errors import require_dbos


def _configure(parser: ArgumentParser) -> None:
    parser.add_argument_group("connection").add_argument(
        "--database",
        metavar="URL",
        help="DBOS's system database (default: DBOS_SYSTEM_DATABASE_URL, which is "
        "the place for a password, and then sqlite:///revl.sqlite)",
    )


def _connect(args: Namespace) -> AbstractAsyncContextManager[Runs]:
    require_dbos()
    from .runs import connect

    return connect(args)


OPERATOR = Operator(_configure, _connect, ("--database",))
