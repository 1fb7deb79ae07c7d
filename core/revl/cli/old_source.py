"""Compiles the old side of `revl diff` as the release that deployed it did."""

from collections.abc import Sequence
from pathlib import Path

from revl.compiler import compile_deployed
from revl.diagnostics import Diagnostic, RevlError
from revl.diff.declarations import find_case_bindings
from revl.ir import Program

FLAT_RELEASE, NESTED_RELEASE = RELEASES = ("0.2", "0.3")
"""Before 0.3, a name inside a pattern was a binding even if it named a case."""


def compile_old_source(
    file: Path, components: Sequence[str], release: str | None
) -> Program:
    """Raises `RevlError` if `release` is None and the meaning depends on it."""
    if release != NESTED_RELEASE:
        flat = _compile_or_none(file, components, has_flat_patterns=True)
        doubtful = flat.components if flat and release is None else ()
        binding = next((b for c in doubtful for b in find_case_bindings(c)), None)
        if binding and _compile_or_none(file, components, has_flat_patterns=False):
            raise RevlError(
                Diagnostic(
                    code="old-revl",
                    span=binding.span,
                    message=f"`{binding.name}` matches only that case since revl 0.3, "
                    "and matched every value before",
                    why=(
                        "no committed output says which release deployed this source",
                    ),
                    help="pass `--old-revl 0.2` or `--old-revl 0.3`",
                )
            )
        if flat:
            return flat
    return compile_deployed(file, components)


def _compile_or_none(
    file: Path, components: Sequence[str], *, has_flat_patterns: bool
) -> Program | None:
    try:
        return compile_deployed(file, components, has_flat_patterns=has_flat_patterns)
    except RevlError:
        return None
