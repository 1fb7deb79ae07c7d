"""How large a program may be. Within these, generated code loads on every target."""

from revl.diagnostics import Diagnostic, RevlError
from revl.source import Span

FILE_BYTES = 2 * 1024 * 1024
TOKENS = 400_000
FILES = 200
EXPRESSION_DEPTH = 64
BLOCK_DEPTH = 16
TYPE_DEPTH = 32
TYPE_PARTS = 20_000
CALL_DEPTH = 128
"""Levels of expressions and blocks, summed along a chain of function calls."""
REPEATED_PARTS = 200_000
"""Defaults, declared compensations and converted fields, summed over their uses."""
RUN_DEPTH = 8
EXPANDED_PARTS = 200_000
"""The parts of each component that is run, summed over every `run` that reaches it."""
DURATION_DAYS = 36_500


class Repeats:
    """Counts what is written once but spelled out at each use, which can multiply."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, parts: int, span: Span) -> None:
        self._count += parts
        if self._count > REPEATED_PARTS:
            raise exceeded(
                "defaults, declared compensations and record conversions "
                f"come to more than {REPEATED_PARTS:,} parts when written out",
                span,
                "do it once, in a `fn` or a loop",
            )


def exceeded(message: str, span: Span | None, help: str) -> RevlError:
    return RevlError(
        Diagnostic(code="too-large", message=message, span=span, help=help)
    )


def too_deep(span: Span) -> RevlError:
    return exceeded(
        f"this is nested or chained more than {EXPRESSION_DEPTH} levels deep",
        span,
        "name a part of it with `let`, or move a part into a `fn`",
    )


def type_too_large(span: Span | None) -> RevlError:
    return exceeded(
        f"this type is more than {TYPE_DEPTH} levels deep, "
        f"or has more than {TYPE_PARTS:,} parts when written out",
        span,
        "use an undeclared type name for the parts that the saga only passes on",
    )
