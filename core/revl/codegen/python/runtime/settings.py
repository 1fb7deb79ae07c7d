"""The options that the package was emitted with."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

TEST_CLOCK_SPEED = 50


@dataclass(frozen=True, kw_only=True)
class Settings:
    history_limit: int = 51_200
    residue: Literal["hold", "report"] | None = None
    """None holds too, except in a run that began before holding was the default."""
    compensation_budget: timedelta | None = None
    payload_limit: int = 1_000_000
    """Half of what a server takes, so that a codec may double a payload."""
    test_clock: timedelta | None = None
    """Only for tests: caps timeouts, hurries retries, and lets timers be skipped."""

    def timeout(self, declared: timedelta) -> timedelta:
        return min(declared, self.test_clock or declared)

    def hurried(self, declared: timedelta) -> timedelta:
        return declared / TEST_CLOCK_SPEED if self.test_clock else declared
