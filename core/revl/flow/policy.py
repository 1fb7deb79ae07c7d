"""The options that change what a run does, on every engine and in the interpreter."""

from typing import Any, Literal, NamedTuple, cast

from revl.durations import parse_duration
from revl.options import Option, Options, choice, whole_number

Dispatch = Literal["auto", "queue", "local"]
Residue = Literal["hold", "report"]

MAX_PAYLOAD_BYTES = 2_000_000


def _byte_count(text: str) -> int:
    if not 1_000 <= (whole_number(text) or 0) <= MAX_PAYLOAD_BYTES:
        raise ValueError(f"give a number of bytes from 1000 to {MAX_PAYLOAD_BYTES}")
    return int(text)


COMPENSATION_BUDGET = Option[int | None](
    name="compensation-budget",
    values="DURATION",
    help="skip and report the `compensate` calls that would start later than this "
    "into a drain (default: no budget)",
    default=None,
    parse=lambda text: None if text == "0" else parse_duration(text) or None,
)
RESIDUE = choice(
    "residue",
    "hold",
    "report",
    help="`hold` keeps a run open until each call that it owes has succeeded or an "
    "operator has settled it; `report` closes the run when the retries end",
    naming_counts=True,
)
DISPATCH = choice(
    "dispatch",
    "auto",
    "queue",
    "local",
    help="which steps run inside the workflow's worker: `auto` the fenced ones, "
    "`queue` none, `local` keyed ones too",
)
PAYLOAD_LIMIT = Option[int](
    name="payload-limit",
    values="BYTES",
    help="abort with `limit` when a call's arguments or the result are larger; the "
    "default leaves room for a codec that doubles them (default: 1000000)",
    default=1_000_000,
    parse=_byte_count,
)
POLICY_OPTIONS: tuple[Option[Any], ...] = (COMPENSATION_BUDGET, RESIDUE, DISPATCH)


class Policy(NamedTuple):
    budget_ms: int | None = None
    residue: Residue | None = None
    """None if it was not named. A run then holds, unless the first release began it."""
    dispatch: Dispatch = "auto"
    payload_limit: int = PAYLOAD_LIMIT.default

    @classmethod
    def of(cls, options: Options) -> "Policy":
        is_named = RESIDUE.name in options.given
        return cls(
            budget_ms=options[COMPENSATION_BUDGET],
            residue=cast(Residue, options[RESIDUE]) if is_named else None,
            dispatch=cast(Dispatch, options[DISPATCH]),
            payload_limit=options[PAYLOAD_LIMIT],
        )

    @property
    def hold(self) -> bool:
        return self.residue != "report"
