"""Values that differ from run to run, and are the same whenever one run repeats."""

import hashlib
from datetime import UTC, datetime, timedelta
from typing import TypeVar
from uuid import UUID

from .scope import Scope

T = TypeVar("T")

EPOCH = datetime.fromtimestamp(0, UTC)


class Recorded(Scope):
    def run_id(self) -> str:
        return self._run.seed

    def uuid(self, site: int) -> str:
        """It depends on where it is asked for, never on the order of branches."""
        name = f"{self._run.seed}:{self._step_id(site)}"
        digest = hashlib.sha256(name.encode()).digest()
        return self._record(site, str(UUID(bytes=digest[:16], version=4)))

    def now(self, site: int) -> int:
        elapsed = self._run.engine.now() - EPOCH
        return self._record(site, elapsed // timedelta(milliseconds=1))

    def _record(self, site: int, value: T) -> T:
        if self._run.settings.test_clock:
            self._run.recorded[self._step_id(site)] = value
        return value
