"""Finds the lines in a user's files that import what an output directory lacks."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from revl.diagnostics import Diagnostic
from revl.source import Source, Span
from revl.targets.hooks import Files

_TYPESCRIPT_IMPORT = re.compile(
    r"""^(?:import|export)\s+(?:type\s+)?(?P<names>\{[^}]*\}|\* as \w+)"""
    r"""\s*from\s*["'](?P<module>\.[\w./-]+?)(?:\.[jt]s)?["']""",
    re.MULTILINE,
)
_TYPESCRIPT_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
_IMPORTED_NAME = re.compile(r"(?:type\s+)?(\w+)(?:\s+as\s+\w+)?")


class _Use(NamedTuple):
    span: Span
    module: str
    """Its path from the output directory, without a suffix."""
    names: list[str]


def find_broken_imports(files: Files, directory: Path) -> Iterator[Diagnostic]:
    """It reads the user's files in `directory` and in its direct subdirectories."""
    generated = {path: text for path, text in files.items() if isinstance(text, str)}
    suffixes = {posixpath.splitext(path)[1] for path in generated} & {".py", ".ts"}
    for path in sorted([*directory.glob("*"), *directory.glob("*/*")]):
        relative = path.relative_to(directory).as_posix()
        if path.suffix in suffixes and relative not in generated and path.is_file():
            text = path.read_text("utf-8-sig", errors="replace")
            source = Source(name=path.name, path=str(path), text=text)
            parent = posixpath.dirname(relative)
            uses = (
                _find_python_uses(source, parent, directory.resolve().name)
                if path.suffix == ".py"
                else _find_typescript_uses(source, parent)
            )
            for use in uses:
                is_inside = not use.module.startswith("..")
                if is_inside and (
                    problem := _check_use(use, directory, path.suffix, generated)
                ):
                    yield problem


def _find_python_uses(source: Source, parent: str, package: str) -> Iterator[_Use]:
    """`parent` is the file's directory in the package that is named `package`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source.text)))
    except (SyntaxError, ValueError, RecursionError):
        return
    line_starts = [0, *(found.end() for found in re.finditer("\n", source.text))]

    def get_span(node: ast.stmt | ast.expr) -> Span:
        start = line_starts[node.lineno - 1] + node.col_offset
        end = line_starts[(node.end_lineno or node.lineno) - 1]
        return Span(source, start, end + (node.end_col_offset or 0))

    modules_by_alias = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            parts = (node.module or "").split(".")
            if node.level:
                parts[:0] = [parent, *[".."] * (node.level - 1)]
            elif package in parts:
                del parts[: parts.index(package) + 1]
            else:
                continue
            module = posixpath.normpath(posixpath.join("", *parts))
            names = [each for each in node.names if each.name != "*"]
            if module != ".":
                yield _Use(get_span(node), module, [each.name for each in names])
                continue
            for each in names:
                modules_by_alias[each.asname or each.name] = each.name
                yield _Use(get_span(node), each.name, [])
    for node in nodes:
        match node:
            case ast.Attribute(ast.Name(alias), name) if alias in modules_by_alias:
                yield _Use(get_span(node), modules_by_alias[alias], [name])


def _find_typescript_uses(source: Source, parent: str) -> Iterator[_Use]:
    code = _TYPESCRIPT_COMMENT.sub(lambda found: " " * len(found[0]), source.text)
    for found in _TYPESCRIPT_IMPORT.finditer(code):
        span, names = Span(source, found.start(), found.end()), found["names"]
        module = posixpath.normpath(posixpath.join(parent, found["module"]))
        is_namespace = names.startswith("* as ")
        yield _Use(span, module, [] if is_namespace else _IMPORTED_NAME.findall(names))
        if is_namespace:
            for use in re.finditer(rf"""(?<![\w./"']){names[5:]}\.(\w+)""", code):
                yield _Use(Span(source, use.start(), use.end()), module, [use[1]])


def _check_use(
    use: _Use, directory: Path, suffix: str, generated: Mapping[str, str]
) -> Diagnostic | None:
    module = use.module + suffix
    if module in generated:
        missing = [
            name for name in use.names if not _contains_name(generated[module], name)
        ]
        if not missing:
            return None
        message = f"{module} no longer has `{missing[0]}`"
    elif _has_module(directory / use.module):
        return None
    else:
        missing, message = use.names, f"{module} is no longer generated"
    help = "change this line, or the file will fail when it is loaded"
    interfaces = generated.get(f"interfaces{suffix}", "")
    if missing and all(_contains_name(interfaces, name) for name in missing):
        new_module = ".interfaces" if suffix == ".py" else "./interfaces.js"
        help = (
            f"import {', '.join(f'`{name}`' for name in missing)} from `{new_module}`"
        )
    return Diagnostic(
        code="broken-import",
        severity="warning",
        message=message,
        span=use.span,
        help=help,
    )


def _contains_name(code: str, name: str) -> bool:
    return bool(re.search(rf"\b{name}\b", code))


def _has_module(module: Path) -> bool:
    """As a directory, or as a file with any suffix."""
    if module.is_dir():
        return any(each.name != "__pycache__" for each in module.iterdir())
    return module.exists() or any(module.parent.glob(f"{module.name}.*"))
