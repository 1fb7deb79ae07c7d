"""What the hosts saw of each action, taking each declaration at its word."""

import attrs

from revl import ir
from revl.engine import Request
from revl.ir import Construct, Json
from revl.verify.hosts.provider import provider_key
from revl.verify.running.events import Attempt
from revl.verify.running.world import FailingWorld


@attrs.define
class Effect:
    action: ir.Action
    request: Request
    times: int = 0
    """How often its forward may have been applied, leaving out dropped repeats."""
    is_repeat: bool = False
    """Its provider dropped it, having applied an equal request of another step."""
    lost_to: str | None = None
    """The step whose key made its provider drop a different request."""
    was_reversed: bool = False
    remains: bool = False

    @property
    def step(self) -> str:
        return self.request.step

    @property
    def was_applied(self) -> bool:
        return self.times > 0 or self.is_repeat


def effects(world: FailingWorld) -> list[Effect]:
    """One for each action whose forward was asked for."""
    found: dict[str, Effect] = {}
    first_by_key: dict[tuple[str, Json], Request] = {}
    for attempt in world.attempts:
        request = attempt.request
        node = world.sites.node(request.step)
        if request.direction == "do" and isinstance(node, ir.Action):
            found.setdefault(request.step, Effect(node, request))
        effect = found.get(request.step)
        if not (effect and _changes_the_world(attempt, effect.action)):
            continue
        key = provider_key(attempt.crossing, request)
        if key and (first := first_by_key.get(key)):
            if request.direction == "do" and first.step != request.step:
                effect.is_repeat = True
                effect.lost_to = first.step if first.args != request.args else None
            continue
        if key:
            first_by_key[key] = request
        if request.direction == "do":
            effect.times += 1
            effect.remains = True
        else:
            # With no key to drop a repeat, one inverse does not reverse them all.
            effect.was_reversed, effect.remains = True, effect.times > 1
    return list(found.values())


def _changes_the_world(attempt: Attempt, action: ir.Action) -> bool:
    if attempt.request.direction != "do":
        return attempt.request.direction == "undo" and attempt.landed
    is_witnessed = action.kind is Construct.WITNESSED and isinstance(
        attempt.reply, dict
    )
    return attempt.may_have_applied and not (
        is_witnessed and attempt.reply["tag"] == "Err"
    )
