"""What a world writes down about a run."""

from typing import Literal, NamedTuple

import attrs

from revl import ir
from revl.engine import Hold, Rejected, Request, Wait
from revl.ir import Json
from revl.verify.cases.failures import Failure


@attrs.define(eq=False)
class Attempt:
    request: Request
    crossing: ir.Crossing
    number: int = 1
    """From 1, over all the rounds since the call last succeeded or was held."""
    after_ms: int = 0
    """The pauses that the call's policy puts before it, in all."""
    failure: Failure | None = None
    ending: Literal["ok", "rejected", "failed", "silent", "bad-reply"] = "silent"
    """As the engine saw it."""
    reached_host: bool = False
    landed: bool = False
    """The host was reached, and did its work."""
    reply: Json = None
    error: Exception | None = None
    """What the host itself raised."""
    is_late: bool = False
    follows_hold: bool = False
    ended_retries: bool = False
    """The world skipped the rest of the call's retries."""

    @property
    def is_inverse(self) -> bool:
        return self.request.direction in ("undo", "abort")

    @property
    def is_past_first_round(self) -> bool:
        crossing = self.crossing
        return self.number > max(crossing.retry.first, crossing.owed_retry.first)

    @property
    def may_have_applied(self) -> bool:
        return self.reached_host and not isinstance(self.error, Rejected)


class Waited(NamedTuple):
    wait: Wait
    ending: str


class Held(NamedTuple):
    hold: Hold
    ending: Literal["retried", "dismissed", "applied", "not-applied"]
    """What the stand-in operator did about it."""


Event = Attempt | Waited | Held
