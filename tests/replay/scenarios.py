"""The run that each recorded history holds."""

from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent
ORDER_SOURCE, PAYOUT_SOURCE = FOLDER / "order.revl", FOLDER / "payout.revl"
BRANCHES_SOURCE = FOLDER / "branches.revl"
SHORT = {"history-limit": "150"}
QUEUE, LOCAL, HOLD = {}, {"dispatch": "local"}, {"residue": "hold"}

ITEMS = [{"sku": "tea", "cents": 400}, {"sku": "cup", "cents": 900}]
ORDER = {"order": "o-1", "items": ITEMS, "note": None}
RESTOCK = {"first": "tea", "second": "cup", "rest": ["pot", "jam", "rye"]}
PAYOUT = {"order": "o-1", "first": "tea", "second": "cup"}


class Scenario(NamedTuple):
    """Calls are named by activity id, and the sink is `residue`."""

    end: str | None
    """How the run closed, if it has."""
    landmark: str
    """Something that such a history must hold."""
    component: str = "Order"
    config: dict = ORDER
    options: dict = QUEUE
    risk: float = 0.1
    fails: tuple[str, ...] = ()
    rejects: tuple[str, ...] = ()
    cancels: str | None = None
    open_at: str | None = None
    """The history is taken while this call, or the run in this phase, waits."""
    orders: tuple[tuple[str, str], ...] = ()
    """What an operator does once the run holds: `retry`, `mend` or `dismiss` a step."""
    start: dict | None = None
    """Options of `start_workflow`."""

    @property
    def source(self):
        if self.component == "Staged":
            return FOLDER / "staged.revl"
        if self.component in ("Branches", "Long"):
            return BRANCHES_SOURCE
        return ORDER_SOURCE if self.component in ("Order", "Restock") else PAYOUT_SOURCE


def payout(end, landmark, config=PAYOUT, **more):
    return Scenario(end, landmark, "Payout", config, **more)


def closed_and_open(name, scenario, open_at):
    """The whole run, and the same run while it waits for `open_at`."""
    is_sink = open_at == "residue"
    landmark = "revl:recordResidue" if is_sink else open_at
    left_open = scenario._replace(end=None, landmark=landmark, open_at=open_at)
    return {name: scenario, f"{name}-open": left_open}


SINK = "revl:recordResidue"
DAY = timedelta(days=1)
STUCK_UNDO = {"rejects": ("7:do",), "fails": ("3:undo",)}
STUCK_REFUND = {"rejects": ("7:do",), "fails": ("4:undo",)}

SCENARIOS = {
    "succeeded": Scenario("COMPLETED", "UPDATE_COMPLETED", risk=0.9),
    "refused": Scenario("FAILED", SINK, config=ORDER | {"items": []}),
    "aborted": Scenario("FAILED", "11:undo", fails=("11:do",)),
    "cancelled": Scenario("CANCELED", "7:undo", cancels="7:do"),
    "committed": Scenario(
        "COMPLETED", "CANCEL_REQUESTED", cancels="12:do", fails=("12:do",)
    ),
    "mid-step": Scenario(None, "7:do", open_at="7:do"),
    "mid-drain": Scenario(None, "2.1:undo", fails=("7:do",), open_at="2.1:undo"),
    "at-a-gate": Scenario(None, "172800s", risk=0.9, open_at="waiting"),
    "parallel": Scenario("FAILED", "3.1:undo", "Restock", RESTOCK, rejects=("3.2:do",)),
    "local": Scenario(
        "FAILED", "core_local_activity", "Restock", RESTOCK, LOCAL, rejects=("3.0:do",)
    ),
    "local-succeeded": Scenario(
        "COMPLETED", "core_local_activity", "Restock", RESTOCK, LOCAL
    ),
    "held": Scenario(
        None, SINK, options=HOLD, fails=("4:do", "3:undo"), open_at="holding"
    ),
    # Each of these takes a path on which a later run does more.
    **closed_and_open(
        "failed-undo", payout("FAILED", "1:undo", **STUCK_UNDO), "2:undo"
    ),
    **closed_and_open(
        "failed-refund", payout("FAILED", "1:undo", **STUCK_REFUND), "residue"
    ),
    "failed-refund-cancelled": payout(
        "FAILED", "CANCEL_REQUESTED", cancels="4:do", fails=("4:undo",)
    ),
    "failed-undo-local": payout(
        "FAILED", "core_local_activity", options=LOCAL, rejects=("4:do", "2:undo")
    ),
    "held-undo-open": payout(None, SINK, options=HOLD, open_at="holding", **STUCK_UNDO),
    "held-retried": payout(
        "FAILED",
        "revl:retry",
        options=HOLD,
        orders=(("retry", "4"), ("mend", "4")),
        **STUCK_REFUND,
    ),
    "held-retried-open": payout(
        None,
        "revl:retry",
        options=HOLD,
        orders=(("retry", "4"),),
        open_at="holding",
        **STUCK_REFUND,
    ),
    "held-dismissed": payout(
        "FAILED", "revl:dismiss", options=HOLD, orders=(("dismiss", "3"),), **STUCK_UNDO
    ),
    "held-pivot": payout(
        "FAILED",
        "revl:dismiss",
        options=HOLD,
        fails=("7:do",),
        orders=(("mend", "4"), ("dismiss", "3"), ("mend", "2")),
    ),
    "held-pivot-open": payout(
        None, SINK, options=HOLD, fails=("7:do",), open_at="holding"
    ),
    "held-after-commit": payout("FAILED", "9:do", options=HOLD, fails=("9:do",)),
    "held-finally": payout("COMPLETED", SINK, options=HOLD, rejects=("1:undo",)),
    **closed_and_open(
        "after-commit", payout("FAILED", "8:do", fails=("8:do",)), "1:undo"
    ),
    "after-commit-rejected": payout("FAILED", "9:do", rejects=("9:do",)),
    "after-commit-fail": payout("FAILED", "9:do", PAYOUT | {"regret": True}),
    **closed_and_open("pivot", payout("FAILED", "7:do", fails=("7:do",)), "residue"),
    "failed-sink": payout("FAILED", SINK, rejects=("4:do",), fails=("residue",)),
    "failed-sink-in-doubt": payout("FAILED", SINK, fails=("4:do", "residue")),
    **closed_and_open(
        "failed-finally", payout("COMPLETED", SINK, fails=("1:undo",)), "residue"
    ),
    **closed_and_open(
        "best-effort", payout("COMPLETED", "9:do", fails=("5:do",)), "7:do"
    ),
    "failed-read": payout("FAILED", "6:read", fails=("6:read",)),
    **closed_and_open(
        "timeout",
        payout("COMPLETED", "86400s", start={"execution_timeout": DAY}),
        "2:do",
    ),
    "timeout-of-run": payout("COMPLETED", "86400s", start={"run_timeout": DAY}),
    **closed_and_open(
        "missing", Scenario("FAILED", "NotFoundError", "Audited", PAYOUT), "1:undo"
    ),
    **closed_and_open(
        "key-twice", payout("COMPLETED", "3:do", PAYOUT | {"second": "tea"}), "3:do"
    ),
    # Recorded on 0.2, with the run's machine down from its `sleep` on.
    "machine-down-open": Scenario(None, "SCHEDULE_TO_START", "Staged", {}),
    "history-full": Scenario("FAILED", "1.7:undo", "Long", {}, SHORT),
    "branches": Scenario(
        "FAILED", "EXECUTION_SIGNALED", "Branches", {}, fails=("9:do",)
    ),
    "key-twice-aborted": payout(
        "FAILED", "2:undo", PAYOUT | {"second": "tea"}, rejects=("4:do",)
    ),
}
