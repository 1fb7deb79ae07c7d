"""Grove's names and literals."""

import json
import re

from revl.ir import Expression, Literal, Some

KEYWORDS = frozenset(
    {
        *("workflow", "node", "edge", "on", "compensated", "return"),
        *("activity", "data", "invoke", "fetch", "apply"),
        *("input", "compensation", "true", "false"),
    }
)

PAIR_PREFIX = "compensate_"

_VERSION = re.compile(r"v[0-9]+")
_MAY_BE_SYNTAX = re.compile(r'["\\${}]')


def unlike_a_version(name: str) -> str:
    return f"{name}_" if _VERSION.fullmatch(name) else name


def unlike_a_pair(name: str) -> str:
    """An activity named `compensate_x` would reverse some other activity `x`."""
    return f"do_{name}" if name.startswith(PAIR_PREFIX) else name


def without_some(expression: Expression) -> Expression:
    """On the wire, `Some(x)` is `x`."""
    return expression.value if isinstance(expression, Some) else expression


def can_spell(literal: Literal) -> bool:
    """Grove documents no escapes, and a wrong guess at one would change text unseen."""
    text = literal.value
    return not isinstance(text, str) or (
        text.isprintable() and not _MAY_BE_SYNTAX.search(text)
    )


def spell(literal: Literal) -> str:
    value = literal.wire_value
    return f'"{value}"' if isinstance(value, str) else json.dumps(value)
