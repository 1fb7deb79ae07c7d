import os
import signal
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# Where the set-up script puts the Temporal CLI when the machine has none.
os.environ["PATH"] += os.pathsep + str(ROOT / ".tools" / "temporal" / "bin")

pytest_plugins = [
    "tests.support.postgres",
    "tests.support.scenarios",
    "tests.support.temporal",
]

SERVERS = {"postgres", "temporal_server"}


def pytest_configure():
    # A shell starts a background job with SIGINT ignored, and children inherit that.
    # The tests that press Ctrl-C need children that hear it.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        is_live = item.path.is_relative_to(ROOT / "tests" / "live")
        if is_live or SERVERS.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
