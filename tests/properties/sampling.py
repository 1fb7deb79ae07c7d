"""Draws a batch of cases up front, so that one worker can run them all."""

import os

from hypothesis import HealthCheck, Phase, given, seed, settings

SEED = os.environ.get("REVL_PROPERTY_SEED", "0")


def sample(strategy, count, salt=0):
    """`count` distinct cases, the same ones for the same seed."""
    found = {}

    @seed(f"{SEED}/{salt}")
    @settings(
        max_examples=2 * count + 4,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(case):
        found[repr(case)] = case

    collect()
    # Hypothesis starts with the simplest cases, which say the least.
    return list(found.values())[-count:]
