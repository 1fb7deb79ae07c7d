"""Importing what `--host` names: a file or a module, and perhaps an attribute of it."""

import sys
import traceback
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from itertools import count
from pathlib import Path
from types import ModuleType

from revl.diagnostics import Diagnostic, RevlError
from revl.foreign_hosts import HostError
from revl.ir import Program
from revl.targets.target import working_targets

_HELP = "give a file such as `hosts.py` or `hosts.ts`, or a module such as `shop.hosts`"
_serials = count(1)


def load_hosts(name: str, program: Program) -> object:
    where, _, attribute = name.rpartition(":")
    if not (where and attribute.isidentifier()):
        where, attribute = name, ""
    if not where.endswith(".py"):
        for target in working_targets():
            if hosts := target.hosts(Path(where), attribute, program):
                return hosts
    if not where.strip("."):
        raise host_error("`--host` names no file or module", help=_HELP)
    is_file = where.endswith(".py") or Path(where).name != where
    if is_file and not Path(where).exists():
        raise host_error(f"`--host {where}`: there is no such file", help=_HELP)
    if is_file and not (where.endswith(".py") and Path(where).is_file()):
        raise host_error(f"`--host {where}` is not a Python file", help=_HELP)
    try:
        module = _import_file(Path(where).resolve()) if is_file else _import(where)
    except (Exception, SystemExit) as error:  # noqa: BLE001
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if missing and not is_file and f"{where}.".startswith(f"{missing}."):
            raise host_error(f"there is no module `{where}`", help=_HELP) from None
        raise host_error(f"importing `{where}` failed", describe(error)) from None
    if attribute and not hasattr(module, attribute):
        raise host_error(f"`{where}` has no attribute `{attribute}`")
    return getattr(module, attribute) if attribute else module


def describe(error: BaseException) -> str:
    """One line: what was raised, and from which line of the user's code."""
    if isinstance(error, HostError):
        return f"{error.type}: {error}" + (f" ({error.place})" if error.place else "")
    ours = str(Path(__file__).parents[2])
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((ours, "<", sys.base_prefix + "/lib"))
    ]
    place = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    # A bare `assert` has no message, but its line says what was expected.
    text = str(error) or (
        frames[-1].line if frames and isinstance(error, AssertionError) else ""
    )
    return f"{type(error).__name__}{': ' * bool(text)}{text}{place}"


def _import(module: str) -> ModuleType:
    if "" not in sys.path:
        sys.path.insert(0, "")
    return import_module(module)


def _import_file(path: Path) -> ModuleType:
    """As part of its folder, since generated hosts import their neighbours with `.`."""
    spec = ModuleSpec(f"revl_hosts_{next(_serials)}", None, is_package=True)
    spec.submodule_search_locations = [str(path.parent)]
    sys.modules[spec.name] = module_from_spec(spec)
    # A script expects the modules beside it, and a package those beside the package.
    is_package = (path.parent / "__init__.py").exists()
    sys.path.append(str(path.parent.parent if is_package else path.parent))
    return import_module(f"{spec.name}.{path.stem}")


def host_error(message: str, *why: str, help: str | None = None) -> RevlError:
    return RevlError(Diagnostic(code="host", message=message, why=why, help=help))
