"""What goes wrong with DBOS or its database, as revl's own errors."""

from importlib.util import find_spec

from revl.plugin import Diagnostic, RevlError


def dbos_error(message: str, *why: str, help: str | None = None) -> RevlError:
    return RevlError(Diagnostic(code="dbos", message=message, why=why, help=help))


def require_dbos() -> None:
    if not find_spec("dbos"):
        help = "install it with `pip install 'revl-saga[dbos]'`"
        raise dbos_error("this needs DBOS, which is not installed", help=help)
