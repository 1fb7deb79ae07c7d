"""Finding the end of a host body, such as `@py { … }`."""

import re

_DOUBLE = r'"(?:\\.|[^"\\\n])*+"?'
_SINGLE = r"'(?:\\.|[^'\\\n])*+'?"
_TRIPLE = r'""".*?(?:"""|\Z)|' + r"'''.*?(?:'''|\Z)"
_BACKTICKS_OR_COMMENT = r"`(?:\\.|[^`\\])*+`?|/\*.*?(?:\*/|\Z)"
_CHARACTER = r"'(?:\\.|[^'\\\n])'"

BACKENDS = {"python": "py", "typescript": "ts", "js": "ts", "node": "ts"}
"""Other spellings of `py` and `ts`."""

_HIDES_BRACES = {
    "py": f"{_TRIPLE}|{_DOUBLE}|{_SINGLE}",
    "ts": f"{_DOUBLE}|{_SINGLE}|{_BACKTICKS_OR_COMMENT}",
    "wasm": rf"{_DOUBLE}|\(;.*?(?:;\)|\Z)",
}
_ELSEWHERE = f"{_DOUBLE}|{_CHARACTER}|{_BACKTICKS_OR_COMMENT}"


def body_end(text: str, opening_brace: int, backend: str) -> int | None:
    """The place after the balancing brace, or None if there is none."""
    hidden = _HIDES_BRACES.get(BACKENDS.get(backend, backend), _ELSEWHERE)
    depth = 0
    pattern = re.compile(f"[{{}}]|{hidden}", re.DOTALL)
    for found in pattern.finditer(text, opening_brace):
        depth += (found[0] == "{") - (found[0] == "}")
        if depth == 0:
            return found.end()
    return None
