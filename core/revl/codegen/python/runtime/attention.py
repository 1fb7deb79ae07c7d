"""What a run needs from a person, kept where a list of runs can show it."""

from __future__ import annotations

import asyncio
import json
from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from .report import cut_value
from .wire import Json

if TYPE_CHECKING:
    from .holds import Hold
    from .run import Run

MAX_NEEDS = 20


class Need(NamedTuple):
    kind: str
    name: str | None
    reason: str | None = None
    is_retrying: bool = False
    can_resolve: bool = False


class Attention:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._steps: dict[Need, dict[str | None, None]] = {}
        self._since: dict[Need, str] = {}
        self._need_of: dict[object, Need] = {}
        self._flagged: list[Json] = []
        self._is_due = False

    def note(self, hold: Hold) -> None:
        can_resolve = hold.result is not None
        need = Need("held", hold.name, hold.reason, hold.is_retrying, can_resolve)
        self._set(hold, hold.step, need if hold.is_listed else None)
        if hold.is_listed:
            self._since[need] = min(self._since[need], hold.since.isoformat())

    def note_gate(self, step: str, name: str | None) -> None:
        self._set(step, step, Need("gate", name) if name else None)

    def note_end(self, report: Json) -> None:
        """A step that an operator has dismissed needs nobody any more."""
        run = self._run
        left = report["outstanding"] if report else []
        dismissed = {r["step"] for r in run.holds.log if r["outcome"] == "dismissed"}
        for item in left:
            if item["step"] not in dismissed or item["reason"] == "unfinished":
                need = Need("residue", item["call"], item["reason"])
                self._set(object(), item["step"], need)
        self._publish()
        run.engine.count("revl_runs", 1, {"saga": run.name, "outcome": run.phase})
        for reason, count in Counter(item["reason"] for item in left).items():
            labels = {"saga": run.name, "reason": reason}
            run.engine.count("revl_outstanding", count, labels)

    def show(self) -> None:
        run = self._run
        is_held = any(need.kind == "held" for need in self._steps)
        parts = [
            f"Phase: {'holding' if is_held else 'waiting' if run.waits else run.phase}"
        ]
        if run.gate:
            parts.append(f"Gate: `{run.gate.name}` at `{run.gate.at}`")
        if run.progress is not None:
            # An indented line is code to Markdown, so the value stays text.
            parts.append(f"Progress:\n\n    {json.dumps(cut_value(run.progress))}")
        run.engine.show("\n\n".join(parts))

    def _set(self, source: object, step: str | None, need: Need | None) -> None:
        if earlier := self._need_of.pop(source, None):
            del self._steps[earlier][step]
            if not self._steps[earlier]:
                del self._steps[earlier], self._since[earlier]
        if need:
            self._need_of[source] = need
            self._steps.setdefault(need, {})[step] = None
            self._since.setdefault(need, self._run.engine.now().isoformat())
        # Each change costs an event, so changes that come together go as one.
        if not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_soon(self._publish)

    def _publish(self) -> None:
        self._is_due = False
        needs = [
            {
                "kind": need.kind,
                "name": need.name,
                "reason": need.reason,
                "step": next(iter(steps)) if len(steps) == 1 else None,
                "since": self._since[need],
                "retrying": need.is_retrying,
                "canResolve": need.can_resolve,
            }
            for need, steps in list(self._steps.items())[:MAX_NEEDS]
        ]
        if needs != self._flagged:
            self._flagged = needs
            self._run.engine.flag(needs)
        self.show()
