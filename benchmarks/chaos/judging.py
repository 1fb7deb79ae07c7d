"""Comparing what each run says with what the ledger holds."""

from typing import Any, NamedTuple

from .ledger import EFFECTS, Ledger


class Ending(NamedTuple):
    """What a run says of itself once it has closed, or waits for a person."""

    phase: str
    """`stuck` if it did neither in time."""
    is_committed: bool = False
    report: Any = None


class Verdict(NamedTuple):
    order: str
    variant: str
    ending: Ending
    wrong: list[str]
    """Effects that stand after a rollback, or are missing after a commit."""
    unreported: list[str]
    """Those of them that the run does not name."""
    doubled: list[str]
    needs_person: bool
    is_unannounced: bool
    """It needs a person, and the sink never heard of that."""

    @property
    def breaks_promise(self) -> bool:
        """Whatever the schedule, no revl saga may do this."""
        if self.variant == "fenced" and (self.wrong or self.needs_person):
            return True
        is_stuck = self.ending.phase == "stuck"
        is_bad = is_stuck or self.unreported or self.doubled or self.is_unannounced
        return self.variant != "hand" and bool(is_bad)


def judge(order: str, ending: Ending, ledger: Ledger) -> Verdict:
    outstanding = ending.report["outstanding"] if ending.report else []
    named = {entry["args"][1] for entry in outstanding if entry["args"]}
    wanted = int(ending.is_committed)
    wrong = [what for what in EFFECTS if ledger.standing[order, what] != wanted]
    needs_person = bool(outstanding) or ending.phase in ("holding", "stuck")
    is_announced = any(report["outstanding"] for report in ledger.alerts[order])
    return Verdict(
        order=order,
        variant=order.partition("-")[0],
        ending=ending,
        wrong=wrong,
        unreported=[what for what in wrong if what not in named],
        doubled=[what for what in EFFECTS if ledger.applied[order, what] > 1],
        needs_person=needs_person,
        is_unannounced=needs_person and not is_announced,
    )
