"""Boxes and arrows, and the means to add them to a diagram."""

from itertools import count
from typing import Literal, NamedTuple

Role = Literal[
    "end",
    "step",
    "read",
    "inverse",
    "choice",
    "group",
    "wait",
    "commit",
    "abort",
    "joint",
    "note",
]


class Box(NamedTuple):
    id: str
    role: Role
    lines: tuple[str, ...]


class Arrow(NamedTuple):
    tail: str
    head: str
    label: str
    is_rollback: bool


class Graph(NamedTuple):
    boxes: list[Box]
    arrows: list[Arrow]


class Front(NamedTuple):
    """Where the drawing goes on from."""

    tails: list[tuple[str, str]]
    """The boxes that lead to the next step, each with its arrow's label."""
    rollback: str
    """Where an abort here starts to reverse."""


class Canvas:
    def __init__(self) -> None:
        self._boxes: list[Box] = []
        self.arrows: list[Arrow] = []
        self._numbers = count(1)

    def finished(self) -> Graph:
        """Without the parts of a rollback that no abort can reach."""
        onward: dict[str, list[str]] = {}
        for arrow in self.arrows:
            onward.setdefault(arrow.tail, []).append(arrow.head)
        pending = [box.id for box in self._boxes if box.role == "end"]
        reached = set(pending)
        while pending:
            new = [
                head for head in onward.get(pending.pop(), ()) if head not in reached
            ]
            reached.update(new)
            pending += new
        return Graph(
            [box for box in self._boxes if box.id in reached],
            [arrow for arrow in self.arrows if arrow.tail in reached],
        )

    def fan_out(self, label: str, rollbacks: list[str]) -> str:
        first, *others = dict.fromkeys(rollbacks)
        if not others:
            return first
        joint = self.box("joint", label)
        for rollback in (first, *others):
            self.back(joint, rollback)
        return joint

    def box(self, role: Role, *lines: str) -> str:
        box = Box(f"n{next(self._numbers)}", role, lines)
        self._boxes.append(box)
        return box.id

    def follow(self, front: Front, role: Role, *lines: str) -> str:
        box = self.box(role, *lines)
        self.join(front.tails, box)
        return box

    def back(self, tail: str, head: str, label: str = "") -> None:
        self.arrows.append(Arrow(tail, head, label, True))

    def join(self, tails: list[tuple[str, str]], head: str) -> None:
        self.arrows += (Arrow(tail, head, label, False) for tail, label in tails)
