"""Durations as revl writes them, such as `30s`. Inside they are milliseconds."""

import re

UNITS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1_000, "ms": 1}


def parse_duration(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,9})(ms|s|m|h|d)", text)
    if not match:
        raise ValueError("give a duration such as 500ms, 5s, 2m, 1h or 7d")
    return int(match[1]) * UNITS[match[2]]


def format_duration(milliseconds: int) -> str:
    unit = next(unit for unit, size in UNITS.items() if milliseconds % size == 0)
    return f"{milliseconds // UNITS[unit]}{unit}"
