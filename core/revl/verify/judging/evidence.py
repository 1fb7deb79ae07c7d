"""Whether the user's hosts keep what `fenced` and `lookup` say of them."""

from collections import defaultdict
from collections.abc import Iterator

from revl import ir
from revl.engine import Rejected
from revl.verify.judging.promise import canonical, was_found
from revl.verify.output.wording import value_text
from revl.verify.running.events import Attempt
from revl.verify.running.world import FailingWorld


def false_evidence(world: FailingWorld) -> Iterator[str]:
    by_step: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in world.attempts:
        earlier = by_step[attempt.request.step]
        if attempt.request.direction == "lookup" and attempt.landed:
            yield from _of_lookup(attempt, earlier)
        elif attempt.crossing.evidence.fenced and attempt.request.direction != "read":
            for lie in _of_fence(attempt, earlier):
                yield f"`{attempt.request.call}` is `fenced`, but it {lie}"
        if attempt.reached_host:
            earlier.append(attempt)


def _of_fence(attempt: Attempt, earlier: list[Attempt]) -> Iterator[str]:
    direction = attempt.request.direction
    same = [each for each in earlier if each.request.direction == direction]
    first = next((each for each in same if each.landed), None)
    is_fenced_off = direction == "do" and any(
        each.is_inverse and each.landed and each.crossing.evidence.fenced
        for each in earlier
    )
    if not attempt.landed:
        if first and isinstance(attempt.error, Rejected) and not is_fenced_off:
            yield "rejected a repeat of a call that it had applied"
    elif first:
        if canonical(first.reply) != canonical(attempt.reply):
            replies = f"{value_text(attempt.reply)} after {value_text(first.reply)}"
            yield f"answered a repeat with another reply: {replies}"
    elif direction == "do" and any(isinstance(each.error, Rejected) for each in same):
        yield "accepted a repeat of a call that it had rejected"
    elif is_fenced_off:
        yield "did not turn away a forward that came after its inverse"


def _of_lookup(lookup: Attempt, earlier: list[Attempt]) -> Iterator[str]:
    forwards = [each for each in earlier if each.request.direction == "do"]
    applied = next((each for each in forwards if each.landed), None)
    name = f"the lookup `{lookup.request.call}`"
    if lookup.error or any(each.error for each in forwards):
        return  # Nobody knows what a host that failed has done.
    if applied and not was_found(lookup):
        yield f"{name} did not find a call that had landed"
    elif not applied and was_found(lookup):
        yield (
            f"{name} found a call that never reached its host; "
            "it must look for this step's call alone, by `step.key`"
        )
    elif (
        applied
        and applied.crossing.result != ir.UNIT
        and canonical(applied.reply) != canonical(lookup.reply)
    ):
        yield (
            f"{name} gave {value_text(lookup.reply)}, "
            f"but the call had returned {value_text(applied.reply)}"
        )
