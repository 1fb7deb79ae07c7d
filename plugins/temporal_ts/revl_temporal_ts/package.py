"""Putting the generated package together."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from revl import ir
from revl.codegen.code import Code
from revl.codegen.naming import client_names
from revl.codegen.package import Package
from revl.plugin import Files, Starter
from revl_temporal.options import Settings

from .code import TYPESCRIPT, array, call, documentation, laid_out, object_of, options
from .hosts import bodies, declaration
from .manifest import PACKAGE, SDK, TSCONFIG, as_text
from .names import RESERVED
from .records import Records
from .statements import TypeScriptWriter

HERE = Path(__file__).parent

# Last comes records.ts, which declares the types that the others have mentioned.
MODULES = (
    "crossings",
    "workflows",
    "interfaces",
    "worker",
    "connection",
    "client",
    "main",
    "records",
)
CLIENT_IMPORTS = (
    "Aborted",
    "AlreadyStarted",
    "Listed",
    "NeedKind",
    "Outcome",
    "Refused",
    "Client",
    "Report",
    "SagaHandle",
    "StartOptions",
    "Status",
    "Partial",
    "workflows",
)

EXAMPLES = {ir.STR: '"..."', ir.INT: "1n", ir.FLOAT: "1.0", ir.BOOL: "true"}


class TypeScriptPackage(Package):
    comment, suffix = "//", ".ts"
    definition = re.compile(r"^(?:export function|function|const) (\w+)", re.MULTILINE)
    between_blocks = re.compile(r"(?<=\n)(?=\n\S|const )")

    def imported(self, path: str, code: str) -> Iterator[str]:
        for module in re.findall(r'"(\.\.?/[\w./-]+)\.js"', code):
            yield posixpath.normpath(f"{posixpath.dirname(path) or '.'}/{module}.ts")

    def saga_module(self, parts: list[str]) -> str:
        return self.environment.get_template("saga.ts.jinja").render(parts=parts)

    def taken_from_pure(self, code: str) -> Iterator[str]:
        yield from re.findall(r"\bpure\.(\w+)", code)
        for names in re.findall(r'\{([^{}]*)\} from "[./]*/pure\.js"', code):
            yield from re.findall(r"\w+", names)


def render_package(program: ir.Program, settings: Settings) -> Files:
    package = TypeScriptPackage(
        program,
        settings.policy,
        TYPESCRIPT,
        Records(TYPESCRIPT),
        TypeScriptWriter,
        HERE / "templates",
    )
    package.environment.filters.update(doc=documentation)
    package.environment.globals.update(
        signature=_signature,
        statement=lambda *parts: laid_out(Code(*parts, ";")),
        call=call,
        array=array,
        options=options,
        declaration=partial(declaration, package.hosts),
        bodies=(defaults := bodies(package.hosts)),
        settings=settings,
        sdk=" ".join(f"{name}@{version}" for name, version in SDK.items()),
        has_local_calls=settings.has_local_calls(program),
        limits=partial(settings.limits, TYPESCRIPT),
        clients=client_names(program, {*RESERVED, *CLIENT_IMPORTS}),
        example=laid_out(_example_config(program.newest[program.components[0].name])),
    )
    files = package.files
    for name in (*(["bodies"] if defaults else []), *MODULES):
        files[f"{name}.ts"] = package.module(f"{name}.ts")
    if any(crossing.evidence.fenced for crossing in program.crossings):
        files["fence.ts"] = package.module("fence.ts")
    files |= {
        "README.md": package.text("README.md"),
        "package.json": Starter(as_text(PACKAGE), unless_inside="package.json"),
        "tsconfig.json": Starter(as_text(TSCONFIG), unless_inside="package.json"),
        "codec.ts": Starter(package.text("codec.ts")),
        "hosts.ts": Starter(package.text("hosts.ts")),
    }
    runtime = (HERE / "runtime").glob("*.ts")
    package.add_runtime({f"runtime/{p.name}": p.read_text("utf-8") for p in runtime})
    return files


def _signature(before: str, params: list[str], after: str, depth: int) -> str:
    return laid_out(Code(call(before, *params), after), depth)


def _example_config(component: ir.Component) -> Code:
    required = (f for f in component.config_fields if not f.is_optional)
    return object_of((field.name, _example(field.type)) for field in required)


def _example(type_: ir.Type) -> Code:
    match type_:
        case ir.Scalar():
            return Code(EXAMPLES.get(type_, "undefined"))
        case ir.ListType():
            return Code("[]")
        case ir.MapType():
            return Code("new Map()")
        case ir.RecordType() | ir.VariantType() | ir.ResultType():
            return Code("{ /* ... */ }")
        case _:
            return Code("null")
