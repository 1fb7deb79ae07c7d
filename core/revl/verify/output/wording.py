"""Phrases that the timeline and the table share."""

import json

from revl.diagnostics import printable
from revl.ir import Json

VALUE_WIDTH = 80


def clipped(text: str, width: int = VALUE_WIDTH) -> str:
    return printable(text if len(text) <= width else f"{text[: width - 3]}...")


def value_text(value: Json, width: int = VALUE_WIDTH) -> str:
    return clipped(json.dumps(value, ensure_ascii=False), width)


def call_text(call: str, args: list[Json]) -> str:
    return f"{printable(call)}({', '.join(map(value_text, args))})"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
