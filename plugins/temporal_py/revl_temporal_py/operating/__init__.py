"""The operator commands on Temporal, for a workflow in either language.

They use the generated Python client's own code. The SDK is imported only once one runs.
"""

from argparse import ArgumentParser, Namespace
from contextlib import AbstractAsyncContextManager

from revl.operating import Operator, Runs


def _configure(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "connection", "These win over Temporal's TEMPORAL_* variables and config file."
    )
    group.add_argument("--address", metavar="HOST:PORT")
    group.add_argument("--namespace")
    group.add_argument("--profile", help="a profile in Temporal's config file")
    group.add_argument(
        "--codec-endpoint",
        metavar="URL",
        help="your codec server, if the workers encode payloads",
    )


def _connect(args: Namespace) -> AbstractAsyncContextManager[Runs]:
    from .runs import connect

    return connect(args)


OPERATOR = Operator(
    _configure, _connect, ("--address", "--namespace", "--profile", "--codec-endpoint")
)
