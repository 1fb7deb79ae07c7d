"""`revl run` and `revl verify` for a test suite, and a target's conformance kit."""

from revl.engine import Rejected
from revl.testing.conformance import Conformance, assert_conforms
from revl.testing.runs import Call, Ran, run
from revl.testing.sweeps import assert_verified, sweep
from revl.verify.judging.host_checks import Ending
from revl.verify.judging.results import Case, Sweep

__all__ = [
    "Call",
    "Case",
    "Conformance",
    "Ending",
    "Ran",
    "Rejected",
    "Sweep",
    "assert_conforms",
    "assert_verified",
    "run",
    "sweep",
]
