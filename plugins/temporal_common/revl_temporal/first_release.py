"""The options of a folder from revl's first release, whose manifest has none.

They are read from the settings that it wrote into the generated code.
"""

import re
from pathlib import Path

_DURATION = r"time(?:delta\(|\.)(\w+)[=(]([\d_]+)\)"
_UNITS = {
    "days": "d",
    "hours": "h",
    "minutes": "m",
    "seconds": "s",
    "milliseconds": "ms",
}


def options_in(folder: Path) -> dict[str, str]:
    """Its task queue, and each other option that was not left at its default."""
    workflows, client = _code(folder, "workflows"), _code(folder, "client")
    block = re.search(
        r"^(const )?SETTINGS\b.*?\n\n", workflows, re.MULTILINE | re.DOTALL
    )
    if not block:
        return {}
    options = {"task-queue": "revl"}

    def setting(name: str, value: str) -> re.Match[str] | None:
        return re.search(
            rf"{name.replace('-', '_?')}(?:=|: ){value}", block[0], re.IGNORECASE
        )

    if setting("hold-residue", "true"):
        options["residue"] = "hold"
    if limit := setting("history-limit", r"([\d_]+)"):
        options["history-limit"] = str(int(limit[1]))
    for name in ("compensation-budget", "test-clock"):
        if found := setting(name, _DURATION):
            options[name] = f"{int(found[2])}{_UNITS[found[1]]}"
    if re.search(
        r"^ +(_starts_eagerly = True|startsEagerly: true,)$", client, re.MULTILINE
    ):
        options["dispatch"] = "local"
    return options


def _code(folder: Path, module: str) -> str:
    files = (folder / f"{module}{suffix}" for suffix in (".py", ".ts"))
    return "".join(f.read_text("utf-8", "replace") for f in files if f.is_file())
