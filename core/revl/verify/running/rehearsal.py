"""Learning from the interpreter which signal a `where` waits for.

Other engines do not say, and a stand-in could not guess an order's id.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs

from revl.engine import Wait
from revl.ir import Json
from revl.verify.running.events import Attempt, Waited

Calls = Mapping[tuple[str, str], Sequence[Attempt]]


class Rehearsal(NamedTuple):
    """What the interpreter did in the same scenario, with stand-in hosts."""

    calls: Calls
    waits: Sequence[Waited]

    def with_wanted(self, wait: Wait, calls: Calls) -> Wait:
        """The ids and replies in `calls` take the place of the rehearsal's."""
        same: dict[Json, Json] = {}
        for call, theirs in self.calls.items():
            if ours := calls.get(call):
                _pair_up(theirs[-1].request.args, ours[-1].request.args, same)
                _pair_up(theirs[-1].reply, ours[-1].reply, same)
        wanted = (
            (path, same.get(value, value) if isinstance(value, str | int) else value)
            for rehearsed, _ in self.waits
            if rehearsed.step == wait.step
            for path, value in rehearsed.wanted
        )
        return attrs.evolve(wait, wanted=tuple(wanted))


def _pair_up(theirs: Json, ours: Json, same: dict[Json, Json]) -> None:
    if isinstance(theirs, Mapping) and isinstance(ours, Mapping):
        for key in theirs.keys() & ours.keys():
            _pair_up(theirs[key], ours[key], same)
    elif isinstance(theirs, list) and isinstance(ours, list):
        for pair in zip(theirs, ours, strict=False):
            _pair_up(*pair, same)
    elif isinstance(theirs, str | int) and theirs != ours and ours is not None:
        same[theirs] = ours
