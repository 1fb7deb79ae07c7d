"""Spells a graph in Mermaid and in DOT."""

import re
from typing import NamedTuple

from revl.diagnostics import printable
from revl.explain.boxes import Box, Graph, Role

_RED = "#b3261e"


class _Look(NamedTuple):
    fill: str
    dot_shape: str
    mermaid_shape: str


_LOOKS: dict[Role, _Look] = {
    "end": _Look("#d7f0dc", "oval", "([{}])"),
    "step": _Look("#dce9fb", "box", "[{}]"),
    "read": _Look("#f3f3f3", "box", "({})"),
    "inverse": _Look("#fde3df", "box", "[{}]"),
    "choice": _Look("#f3f3f3", "hexagon", "{{{{{}}}}}"),
    "group": _Look("#e8e0f7", "box3d", "[[{}]]"),
    "wait": _Look("#fff1c2", "parallelogram", "[/{}/]"),
    "commit": _Look("#a9dcb4", "doubleoctagon", "[({})]"),
    "abort": _Look("#f6b9b0", "oval", "([{}])"),
    "note": _Look("#ffffff", "note", "[{}]"),
    "joint": _Look("#fff7f5", "plaintext", "({})"),
}

# All that Mermaid could read as syntax, HTML, Markdown, maths or an icon.
_MERMAID_SPECIAL = re.compile(r"[^\w .,()=/?'+-]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])")
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def mermaid(graph: Graph) -> str:
    lines = []
    members: dict[Role, list[str]] = {}
    for box in graph.boxes:
        label = _mermaid_text(*box.lines)
        lines.append(box.id + _LOOKS[box.role].mermaid_shape.format(label))
        members.setdefault(box.role, []).append(box.id)
    for tail, head, text, is_rollback in graph.arrows:
        label = f"|{_mermaid_text(text)}|" if text else ""
        lines.append(f"{tail} {'-.->' if is_rollback else '-->'}{label} {head}")
    for role, ids in members.items():
        # The prefix is there because `end` is a keyword.
        lines.append(f"classDef is_{role} fill:{_LOOKS[role].fill},color:#000")
        lines.append(f"class {','.join(ids)} is_{role}")
    return "\n  ".join(["flowchart TD", *lines])


def _mermaid_text(*lines: str) -> str:
    escaped = (
        _MERMAID_SPECIAL.sub(lambda found: f"#{ord(found[0])};", printable(line))
        for line in lines
    )
    return f'"{"<br>".join(escaped)}"'


def dot(graph: Graph) -> str:
    lines = [
        'node [fontname="Helvetica", fontsize=11, style=filled]',
        'edge [fontname="Helvetica", fontsize=10]',
        *map(_dot_box, graph.boxes),
    ]
    for tail, head, text, is_rollback in graph.arrows:
        label = f"label={_dot_text(text)}"
        if is_rollback:
            # Declared from head to tail, so that the rollback climbs beside the steps.
            look = f'dir=back, style=dashed, color="{_RED}", fontcolor="{_RED}"'
            lines.append(f"{head} -> {tail} [{label}, {look}]")
        else:
            lines.append(f"{tail} -> {head} [{label}, weight=8]")
    return "\n  ".join(["digraph sagas {", *lines]) + "\n}"


def _dot_box(box: Box) -> str:
    look = _LOOKS[box.role]
    label = _dot_text(*box.lines)
    return f'{box.id} [label={label}, shape={look.dot_shape}, fillcolor="{look.fill}"]'


def _dot_text(*lines: str) -> str:
    text = "\\n".join(printable(line).translate(_DOT_ESCAPES) for line in lines)
    return f'"{text}"'
