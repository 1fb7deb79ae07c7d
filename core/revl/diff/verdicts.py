"""The result of a comparison, as data, as JSON and as text."""

import re
from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from hashlib import sha256
from typing import Literal, NamedTuple

from revl.diagnostics import EXCERPT_WIDTH, excerpt_start, printable
from revl.ir import Json, Span


class Verdict(StrEnum):
    """From best to worst."""

    SAFE = "safe"
    SILENT = "silently-changes"
    BREAKS = "breaks-replay"

    @property
    def words(self) -> str:
        return self.replace("-", " ")


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(Verdict).index, default=Verdict.SAFE)


class Change(NamedTuple):
    """One difference that a run under way would notice."""

    verdict: Verdict
    message: str
    old: Span
    new: Span | None
    """None only when the whole component is gone."""
    remedy: str | None = None
    """What would do instead of a new version, if anything would."""
    is_accepted: bool = False


class DeployOrder(NamedTuple):
    """Which side must have the new code first, or some starts will be refused."""

    first: Literal["workers", "callers"]
    reason: str


def name_change(subject: str, description: str) -> str:
    """The name that `--accept` takes. Another edit to `subject` has another name."""
    return f"{subject}:{sha256(description.encode()).hexdigest()[:8]}"


class Judgement(NamedTuple):
    """What becomes of the runs of one component."""

    component: str
    changes: tuple[Change, ...] = ()
    remedy: str | None = None
    is_new: bool = False
    note: str | None = None
    """How it would be worse under an option that may or may not be in force."""
    deploy_orders: tuple[DeployOrder, ...] = ()
    fingerprint: str = ""
    """A hash of both versions of the component, and of all that they reach."""

    @property
    def verdict(self) -> Verdict:
        """That of the changes that have not been accepted."""
        return worst(each.verdict for each in self.changes if not each.is_accepted)

    def get_name(self, change: Change) -> str:
        """It does not depend on line numbers or layout."""
        lines = (_source_line(span) for span in (change.old, change.new) if span)
        text = re.sub(r":\d+|\s", "", "".join((change.message, *lines)))
        return name_change(self.component, text + self.fingerprint)

    def accept(self, names: Collection[str]) -> "Judgement":
        changes = (
            c._replace(is_accepted=self.get_name(c) in names) for c in self.changes
        )
        return self._replace(changes=tuple(changes))


class Diff(NamedTuple):
    components: tuple[Judgement, ...]

    @property
    def verdict(self) -> Verdict:
        return worst(judgement.verdict for judgement in self.components)

    def accept(self, names: Collection[str]) -> "Diff":
        return Diff(tuple(each.accept(names) for each in self.components))

    def as_json(self) -> Json:
        return {
            "verdict": self.verdict.value,
            "components": [_judgement_json(each) for each in self.components],
        }

    def as_text(self) -> str:
        return "\n".join(line for each in self.components for line in _lines(each))


def _judgement_json(judgement: Judgement) -> Json:
    return {
        "name": judgement.component,
        "verdict": judgement.verdict.value,
        "new": judgement.is_new,
        "note": judgement.note,
        "deployOrder": [order._asdict() for order in judgement.deploy_orders],
        "changes": [
            {
                "verdict": change.verdict.value,
                "message": change.message,
                "old": _place_json(change.old),
                "new": _place_json(change.new) if change.new else None,
                "remedy": change.remedy or judgement.remedy,
                "accept": judgement.get_name(change),
                "accepted": change.is_accepted,
            }
            for change in judgement.changes
        ],
    }


def _place_json(span: Span) -> Json:
    return {"file": span.source.path, "line": span.line, "text": _source_line(span)}


def _lines(judgement: Judgement) -> Iterator[str]:
    aside = " (new, so it has no runs yet)" if judgement.is_new else ""
    pending = [change for change in judgement.changes if not change.is_accepted]
    is_accepted = judgement.changes and not pending
    verdict = "accepted" if is_accepted else judgement.verdict.words
    yield f"{judgement.component}: {verdict}{aside}"
    for change in judgement.changes:
        yield f"  {change.verdict.words}: {printable(change.message)}"
        for side, span in (("old", change.old), ("new", change.new)):
            if span:
                place = f"{span.source.path}:{span.line}"
                yield printable(f"    {side} {place} | {_source_line(span)}")
        if change.is_accepted:
            yield f"    accepted: {judgement.get_name(change)}"
            continue
        if change.remedy:
            yield f"    remedy: {change.remedy}"
        yield f"    to deploy it anyway: --accept {judgement.get_name(change)}"
    for first, reason in judgement.deploy_orders:
        yield f"  deploy the {first} first: {reason}"
    if judgement.note:
        yield f"  note: {judgement.note}"
    if any(change.remedy is None for change in pending):
        yield f"  remedy: {judgement.remedy}"


def _source_line(span: Span) -> str:
    """The line where `span` starts, or the part of a long line around that."""
    line, first = span.source.lines[span.line - 1], excerpt_start(span)
    return line[first : first + EXCERPT_WIDTH].strip()
