"""Choosing stand-in values that get a run past its guards and into its branches."""

from revl import ir
from revl.ir import Json
from revl.model import Interpreter
from revl.verify.cases.sites import Sites, label_of
from revl.verify.hosts.provider import StandInHosts
from revl.verify.hosts.stand_ins import StandIns
from revl.verify.running.world import FailingWorld

MAX_RUNS = 400
MAX_CALLS = 20_000


async def tuned(sites: Sites, config: Json = None) -> StandIns:
    """Change one value at a time, and keep each change that takes the run further."""
    best = StandIns(sites.component)
    best_score, calls = await _score(sites, best, config)
    runs = min(MAX_RUNS, MAX_CALLS // (calls + 1))
    nodes = [site.node for site in sites.by_label.values()]
    perfect = (sum(not isinstance(node, ir.OnAbort) for node in nodes), True, 0)
    # An empty list gets past any guard in its loop, so lengths are the last resort.
    tries_lengths = False
    while True:
        before = best
        for place, count in list(best.places.items()):
            if place.endswith(" length") != tries_lengths:
                continue
            for candidate in range(count):
                if best_score == perfect or runs == 0:
                    return best
                if candidate != best.choices.get(place, 0):
                    runs -= 1
                    other = best.choosing(place, candidate)
                    score, _ = await _score(sites, other, config)
                    if score > best_score:
                        best, best_score = other, score
        if best is before and tries_lengths:
            return best
        tries_lengths = best is before


async def _score(
    sites: Sites, stand_ins: StandIns, config: Json
) -> tuple[tuple[int, bool, int], int]:
    """Steps reached, then whether the run completed, then the line that stopped it."""
    world = FailingWorld(sites, StandInHosts(stand_ins), ())
    config = stand_ins.config() if config is None else config
    outcome = await Interpreter().run(sites.component, config, world)
    steps = [a.request.step for a in world.attempts if not a.is_inverse]
    steps += [wait.step for wait, _ in world.waits]
    stopped_at = outcome.report and outcome.report["cause"]["at"]
    line = int(stopped_at.rpartition(":")[2]) if stopped_at else 0
    reached = len(set(map(label_of, steps)))
    return (reached, outcome.status == "completed", line), len(steps)
