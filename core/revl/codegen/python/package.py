"""The files of a generated Python package that are the same on every engine."""

import posixpath
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from revl import flow, ir
from revl.codegen.code import Code
from revl.codegen.package import Package
from revl.codegen.uses import members, use
from revl.targets.hooks import Starter

from . import bodies
from .code import PYTHON, call, dictionary, keywords, signature, string
from .layout import finished, laid_out
from .lints import exemptions
from .records import Records
from .statements import PythonWriter

_HERE = Path(__file__).parent
_RULES = "revl.codegen.python.runtime"
_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


class PythonPackage(Package):
    """An engine's plugin has `templates/` and `runtime/` in its `folder`.

    Its `workflows.py.jinja` extends `steps.py.jinja`. Its runtime is copied to
    `runtime/<engine>/`, beside the rules that it imports from revl.
    """

    comment, suffix = "#", ".py"
    definition = re.compile(r"^def (\w+)", re.MULTILINE)
    between_blocks = re.compile(r"(?<=\n)(?=\n\n\S)")

    def __init__(
        self, program: ir.Program, policy: flow.Policy, engine: str, folder: Path
    ) -> None:
        folders = folder / "templates", _HERE / "templates"
        super().__init__(program, policy, PYTHON, Records(), PythonWriter, *folders)
        self._engine, self._folder = engine, folder
        self.environment.filters.update(export_order=_export_order)
        self.environment.globals.update(
            statement=_statement,
            structure=PYTHON.structure,
            signature=_signature,
            declaration=self._declaration,
            example=_example_config(program),
            bodies=bodies.defaults(self.hosts),
        )

    def add(self, *names: str) -> None:
        """Generate these modules from their templates."""
        for name in names:
            self.files[name] = finished(self.module(name))

    def finish(self, *modules: str) -> dict[str, str | Starter]:
        """Add the engine's own `modules`, and those that every engine has."""
        self.files["crossings.py"] = self.module("crossings.py")
        self.files["workflows.py"] = self._workflows()
        self.add("interfaces.py", *modules)
        if any(crossing.evidence.fenced for crossing in self.program.crossings):
            self.add("fence.py")
        self.files["hosts.py"] = Starter(finished(self.text("hosts.py")))
        if self.environment.globals["bodies"]:
            self.files["bodies.py"] = self.module("bodies.py")
        self.files["records.py"] = self.module("records.py")

        runtime = _sources(_HERE / "runtime", "runtime")
        own = _sources(self._folder / "runtime", f"runtime/{self._engine}")
        self.add_runtime(runtime | {path: _relocated(own[path]) for path in own})
        return self.files

    def imported(self, path: str, code: str) -> Iterator[str]:
        here = posixpath.dirname(path)
        yield posixpath.join(here, "__init__.py")
        for dots, module, names in _IMPORT.findall(code):
            steps = [".."] * (len(dots) - 1) + module.split(".")
            base = posixpath.normpath(posixpath.join(here, *steps))
            yield f"{base}.py"
            yield from (f"{base}/{name}.py" for name in re.findall(r"\w+", names))

    def saga_module(self, parts: list[str]) -> str:
        bases = parts or ["Scope"]
        imports = "".join(f"from .{name.lower()} import {name}\n" for name in bases)
        about = '"""The steps that this package is written in."""'
        return f"{about}\n\n{imports}\n\nclass Saga({', '.join(bases)}):\n    pass\n"

    def taken_from_pure(self, code: str) -> Iterator[str]:
        yield from re.findall(r"\bpure\.(\w+)", code)
        for _, module, names in _IMPORT.findall(code):
            yield from re.findall(r"\w+", names) if module == "pure" else ()

    def _workflows(self) -> str:
        text = self.module("workflows.py")
        nodes = chain(
            *(each.nodes for each in self.workflows.components),
            ir.walk(*self.program.functions),
        )
        lines = exemptions(nodes, members(self.used, "lint"))
        head, _, rest = text.partition("\n# exemptions\n")
        return f"{head}\n{lines}{rest.lstrip()}"

    def _declaration(self, crossing: ir.Crossing, name: str) -> str:
        annotation = self.records.annotation
        params = ", ".join(annotation(param.type) for param in crossing.params)
        type_ = f"{use('Crossing')}[[{params}], {annotation(crossing.result)}]"
        arguments = string(crossing.name), *keywords(self.hosts.fields(crossing))
        return laid_out(call(f"{name}: {type_} = Crossing", *arguments))


def _statement(*parts: Code | str, depth: int = 0) -> str:
    return laid_out(Code(*parts), depth)


def _signature(name: str, params: list[str], result: str, depth: int) -> str:
    return laid_out(signature(name, params, result), depth)


def _export_order(names: list[str]) -> list[str]:
    """As isort has `__all__`: constants, then classes, with numbers by their value."""

    def number(digits: re.Match[str]) -> str:
        return f"0{digits[0]}" if digits[0][0] == "0" else f"1{digits[0]:0>30}"

    def key(name: str) -> tuple[bool, str]:
        return not (name.isupper() and len(name) > 1), re.sub("[0-9]+", number, name)

    return sorted(set(names), key=key)


def _example_config(program: ir.Program) -> Code:
    fields = program.newest[program.components[0].name].config_fields
    required = (field for field in fields if not field.default)
    return dictionary(
        (f.name, '"..."' if f.type == ir.STR else "...") for f in required
    )


def _sources(folder: Path, destination: str) -> dict[str, str]:
    return {
        f"{destination}/{path.relative_to(folder).as_posix()}": path.read_text("utf-8")
        for path in folder.rglob("*.py")
    }


def _relocated(code: str) -> str:
    """An engine's module, importing the rules from the folder above it."""
    if _RULES not in code:
        return code
    code = re.sub(rf"from {_RULES}\.?", "from ..", code)
    return code.replace("\n\nfrom .", "\nfrom .").replace("\nfrom ..", "\n\nfrom ..", 1)
