"""Recording what a generated file uses, so that it imports only that."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_USED: ContextVar[set[str]] = ContextVar("used")

_OPTIONAL_PYTHON = re.compile(r"^(from \S+ import )(.*)  # if used\n", re.MULTILINE)
_OPTIONAL_SCRIPT = re.compile(
    r"^(import .*?(\w+)(?: \})? from .*) // if used\n", re.MULTILINE
)


def use(name: str) -> str:
    """Note that the file being written mentions `name`, such as `pure.trim`."""
    _USED.get(set()).add(name)
    return name


@contextmanager
def recording(used: set[str]) -> Iterator[None]:
    token = _USED.set(used)
    try:
        yield
    finally:
        _USED.reset(token)


def members(used: set[str], module: str) -> set[str]:
    """What is used of `module`."""
    prefix = f"{module}."
    return {name.removeprefix(prefix) for name in used if name.startswith(prefix)}


def without_unused_imports(text: str, used: set[str]) -> str:
    """Of the imports that end in the comment `if used`, keep the names that are."""
    wanted = {name.partition(".")[0] for name in used}

    def python(line: re.Match[str]) -> str:
        names = [name for name in line[2].split(", ") if name in wanted]
        return f"{line[1]}{', '.join(names)}\n" if names else ""

    end = text.rfind(" if used\n") + len(" if used\n")
    head = _OPTIONAL_PYTHON.sub(python, text[:end])
    head = _OPTIONAL_SCRIPT.sub(lambda m: f"{m[1]}\n" if m[2] in wanted else "", head)
    # A section of imports that is now empty leaves no second blank line.
    head, rest = re.sub("\n{3,}", "\n\n", head), text[end:]
    return (
        head.removesuffix("\n") + rest
        if (head + rest[:1]).endswith("\n" * 3)
        else head + rest
    )
