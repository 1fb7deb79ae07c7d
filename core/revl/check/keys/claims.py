"""The keys and approvals that a run has used so far."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Literal

import attrs

from revl import ir
from revl.check.keys.paths import Path
from revl.check.keys.values import Value

_MOST_RIVALS = 8
"""A claim is compared with the first of its key and with this many of the latest."""

Role = Literal["forward", "inverse", "finally", "approval", "lock", "pending-inverse"]
"""A `lock` is the forward of a `finally`, with all of its arguments as its key."""


@attrs.frozen(eq=False, kw_only=True)
class Claim:
    """One call's use of a key, or of an approval."""

    role: Role
    call: ir.Call
    key: Value
    args: tuple[Value, ...]
    has_inverse: bool
    path: Path | None
    runs: tuple[ir.SubSaga, ...]
    """The `run` steps that lead to it, outermost first."""


class Claims:
    """Those that stand on some path to here, oldest first."""

    def __init__(self) -> None:
        self.standing: list[Claim] = []
        self._by_key: dict[tuple[ir.Crossing, Value], dict[Claim, None]] = {}

    def add(self, *claims: Claim) -> None:
        self.standing += claims
        for claim in claims:
            self._sharing(claim)[claim] = None

    def take(self, start: int) -> list[Claim]:
        """Remove those from position `start` on."""
        taken = self.standing[start:]
        del self.standing[start:]
        for claim in taken:
            del self._sharing(claim)[claim]
        return taken

    def rivals(self, claim: Claim) -> Iterator[Claim]:
        others = self._sharing(claim)
        return chain(islice(reversed(others), _MOST_RIVALS), islice(others, 1))

    def _sharing(self, claim: Claim) -> dict[Claim, None]:
        return self._by_key.setdefault((claim.call.crossing, claim.key), {})
