"""`revl lsp`"""

import gc
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from contextlib import redirect_stdout


def configure(parser: ArgumentParser) -> None:
    # Some clients pass this by habit. There is no other way to connect.
    parser.add_argument("--stdio", action="store_true", help=SUPPRESS)


def run(args: Namespace) -> int:
    from revl.lsp.server import server

    gc.freeze()  # else each full collection goes over all of the protocol's types
    messages = sys.stdout.buffer
    with redirect_stdout(sys.stderr):  # a plugin that prints must not garble them
        server.start_io(stdout=messages)
    return 0
