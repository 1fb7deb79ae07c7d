"""The retry table: what the author declares of a call, and the attempts it earns."""

from typing import NamedTuple

from revl.durations import format_duration

FIRST_ATTEMPTS = 5
FIRST_ROUND_MS = 15_000
"""The pauses between five attempts. A fixed pause must fit the first round in it."""
KEY_WINDOW_MS = 20 * 60_000
"""How long every provider is trusted to remember a key."""
FIRST_PAUSE_MS, MAX_PAUSE_MS = 1_000, 30_000


class Evidence(NamedTuple):
    """What is declared of a method or extern. The default claims nothing."""

    key: str | None = None
    """The parameter named by `idempotent(key: …)`, also if the call is `validated`."""
    step_key: bool = False
    """`idempotent(key: step)`: the host passes `step.key` to its provider."""
    claims_idempotent: bool = False
    fenced: bool = False
    settles_ms: int | None = None
    validated: bool = False
    only_read: bool = False
    """No step in the file uses it as a forward or an inverse."""
    attempts: int | None = None
    window_ms: int | None = None
    every_ms: int | None = None

    @property
    def keyed(self) -> bool:
        """Whether a key makes it safe to repeat."""
        return (self.key is not None or self.step_key) and not self.validated

    @property
    def repeatable(self) -> bool:
        return self.keyed or self.fenced or self.only_read

    @property
    def declares_policy(self) -> bool:
        return self.attempts is not None or self.window_ms is not None


class Retry(NamedTuple):
    """How often an engine may deliver a call, and why."""

    repeatable: bool
    """If not, it has one attempt, and not even an operator may repeat it safely."""
    first: int
    """The attempts of the first round."""
    attempts: int | None
    """The attempts in all. None means no bound."""
    window_ms: int | None
    """No attempt starts later than this after the first. None means no window."""
    every_ms: int | None
    """A fixed pause. With None, pauses double from 1 s up to 30 s."""
    because: str
    """A clause that reads on from "because": "it is keyed on `order`"."""

    def pause_ms(self, attempt: int) -> int:
        """The pause that follows attempt number `attempt`, counted from 1."""
        return self.every_ms or min(FIRST_PAUSE_MS << min(attempt - 1, 5), MAX_PAUSE_MS)

    @property
    def summary(self) -> str:
        """The policy in words: "up to 5 attempts", "retried for 20m"."""
        if self.attempts == 1:
            return "one attempt"
        window = self.window_ms and format_duration(self.window_ms)
        if self.attempts is None:
            text = f"retried for {window}" if window else "retried without end"
        elif window and self.window_ms != KEY_WINDOW_MS:
            text = f"up to {self.attempts} attempts within {window}"
        else:
            text = f"up to {self.attempts} attempts"
        every = self.every_ms and format_duration(self.every_ms)
        return f"{text}, {every} apart" if every else text


def derive_retry(evidence: Evidence, *, owed: bool) -> Retry:
    """Judge a call by its own declaration, never by its forward's or inverse's."""
    because = _because(evidence)
    if not evidence.repeatable:
        return Retry(False, 1, 1, None, None, because)

    key_window = KEY_WINDOW_MS if evidence.keyed and not evidence.fenced else None
    if evidence.declares_policy:
        attempts, window = evidence.attempts, evidence.window_ms or key_window
        because += " and declares that policy"
    elif owed:
        attempts, window = None, None if evidence.fenced else KEY_WINDOW_MS
        because += ", and the call is owed"
    else:
        attempts, window = FIRST_ATTEMPTS, key_window

    every = evidence.every_ms
    if attempts and not evidence.window_ms and not owed:
        first = attempts
    else:
        fitting = 1 + FIRST_ROUND_MS // every if every else FIRST_ATTEMPTS
        first = min(FIRST_ATTEMPTS, attempts or FIRST_ATTEMPTS, fitting)
    return Retry(True, first, attempts, window, every, because)


def _because(evidence: Evidence) -> str:
    if evidence.fenced:
        return "it is fenced"
    if evidence.keyed:
        key = f"`{evidence.key}`" if evidence.key else "its step"
        return f"it is keyed on {key}"
    if evidence.only_read:
        return "it only reads"
    if evidence.key or evidence.step_key:
        return "it is `validated`, so its key earns no retry"
    if evidence.claims_idempotent:
        return "`idempotent` without a key is only a claim"
    return "it has no key"
