"""Runs that an earlier revl started go on under the code that this one emits.

If a history stops replaying, upgrading revl would strand users' runs: fix the code.
"""

import base64
import json
import re

import pytest

from tests.replay.histories import (
    LOCAL,
    QUEUE,
    SOURCE,
    TARGETS,
    events_of,
    recorded,
    recorded_with,
)
from tests.replay.record import SCRUBBED
from tests.replay.replayers import Trial, replay_python, replay_typescript
from tests.replay.scenarios import SCENARIOS

each_target = pytest.mark.parametrize("target", TARGETS)


def trials(target):
    """One for each set of options, and last, local histories without their option."""
    kinds = {(each.source, str(each.options)): each for each in SCENARIOS.values()}
    same = [(each.source, each.options, each.options) for each in kinds.values()]
    return [
        Trial(source.read_text("utf-8"), now, recorded_with(target, then, source))
        for source, now, then in [*same, (SOURCE, QUEUE, LOCAL)]
    ]


async def failures(target, folder):
    if target == "temporal-ts":
        return replay_typescript(trials(target), folder)
    found = []
    for number, trial in enumerate(trials(target)):
        replays = await replay_python(trial, folder / str(number))
        found.append({name: replay.failure for name, replay in replays.items()})
    return found


@each_target
async def test_every_history_replays_but_not_under_another_dispatch(target, tmp_path):
    *as_recorded, other_dispatch = await failures(target, tmp_path)

    merged = {name: failure for each in as_recorded for name, failure in each.items()}
    assert merged == dict.fromkeys(SCENARIOS)
    assert ["TMPRL1100" in each for each in other_dispatch.values()] == [True, True]


@each_target
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_history_holds_what_its_name_says(target, name):
    events, scenario = events_of(target, name), SCENARIOS[name]
    ended = re.search(r"EXECUTION_(COMPLETED|FAILED|CANCELED)", events[-1]["eventType"])

    assert (ended and ended[1]) == scenario.end
    assert scenario.landmark in json.dumps(events)


@each_target
def test_no_history_tells_of_the_machine_that_recorded_it(target):
    text = json.dumps([events_of(target, name) for name in recorded(target)])
    payloads = map(base64.b64decode, re.findall(r'"data": "([^"]*)"', text))
    readable = re.sub(r'"data": "[^"]*"', "", text) + b"".join(payloads).decode()

    assert not {key for key in SCRUBBED - {"taskQueue"} if f'"{key}"' in readable}
    assert re.findall(r"\w+@[\w.-]+|/\w+/\w+|\d+\.\d+\.\d+\.\d+", readable) == []
