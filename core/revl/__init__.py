"""A saga compiler: steps and their inverses in, a workflow that rolls back out."""

from revl.api import emit, render
from revl.compiler import compile_file, compile_source
from revl.diagnostics import Diagnostic, RevlError, UsageError
from revl.targets.output import Written
from revl.targets.target import Target, load_target, target_names
from revl.version import __version__

__all__ = [
    "Diagnostic",
    "RevlError",
    "Target",
    "UsageError",
    "Written",
    "__version__",
    "compile_file",
    "compile_source",
    "emit",
    "load_target",
    "render",
    "target_names",
]
