"""Where the recorded histories are, and how they were emitted."""

import json

from tests.replay.scenarios import FOLDER, HOLD, LOCAL, QUEUE, SCENARIOS
from tests.replay.scenarios import ORDER_SOURCE as SOURCE

__all__ = ["FOLDER", "HOLD", "LOCAL", "QUEUE", "SOURCE", "TARGETS"]

TARGETS = ("temporal-py", "temporal-ts")


def path_of(target, name):
    return FOLDER / target / f"{name}.json"


def recorded(target):
    return sorted(path.stem for path in (FOLDER / target).glob("*.json"))


def events_of(target, name):
    return json.loads(path_of(target, name).read_bytes())["events"]


def recorded_with(target, options, source=SOURCE):
    return [
        name
        for name in recorded(target)
        if (SCENARIOS[name].options, SCENARIOS[name].source) == (options, source)
    ]
