"""What the tests of tests/live/finishing.revl share."""

from tests.support.lab import SAGAS

FINISHING = SAGAS.with_name("finishing.revl")
QUICK_CLOCK = "test-clock=1m"
"""A window of 20 minutes takes 24 s, and the five first attempts 0.3 s."""


async def served(lab, options=QUICK_CLOCK):
    return await lab.served(FINISHING, options)


class Outage:
    """A behaviour that fails until the test ends the outage."""

    def __init__(self):
        self.is_over = False

    async def __call__(self, apply):
        if not self.is_over:
            raise RuntimeError("the host is down")
        return apply()


def held(status):
    return [f"{item['kind']} {item['call']}" for item in status["held"]]


def left(report):
    return [f"{item['reason']} {item['call']}" for item in report["outstanding"]]
