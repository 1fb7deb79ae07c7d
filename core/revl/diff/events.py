"""Compares two lists of events, in one pass from each end."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from operator import attrgetter

from revl.diff import paths
from revl.diff.paths import Aspect, Event
from revl.diff.terms import Terms
from revl.diff.verdicts import Change, Verdict

Events = list[Event]

# Where the first of a pair is reported, the second would only repeat it.
_COVERED_BY = {
    paths.INVERSE_ARGUMENTS: paths.INVERSE,
    paths.DURATION: paths.TIMER,
    paths.TIMES: paths.TIMER,
}


def compare_events(old: Events, new: Events, terms: Terms) -> list[Change]:
    # Untouched events go first, so that an added guard is not taken for its neighbour.
    start, end = _shared_ends(
        old, new, lambda a, b: a.key == b.key and not _unequal(a, b)
    )
    next_old, next_new = old[-end or -1], new[-end or -1]
    old, new = old[start : len(old) - end], new[start : len(new) - end]

    start, end = _shared_ends(old, new, lambda a, b: a.key == b.key)
    old_end, new_end = len(old) - end, len(new) - end
    changes: list[Change] = []
    overflows: list[Change] = []
    for a, b in zip(
        old[:start] + old[old_end:], new[:start] + new[new_end:], strict=True
    ):
        for aspect in _unequal(a, b):
            change = _change(aspect, a, b, terms)
            (overflows if aspect is paths.OVERFLOWS else changes).append(change)
    if end:
        next_old, next_new = old[old_end], new[new_end]
    changes += _rearranged(old[start:old_end], new[start:new_end], next_old, next_new)
    # Changed arithmetic nearly always shows as a changed value too, which says more.
    return changes or overflows


def _shared_ends(
    old: Events, new: Events, same: Callable[[Event, Event], bool]
) -> tuple[int, int]:
    """How many events they share at the start, and how many more at the end."""
    most = min(len(old), len(new))
    start = next((i for i in range(most) if not same(old[i], new[i])), most)
    rest = most - start
    return start, next((i for i in range(rest) if not same(old[~i], new[~i])), rest)


def _unequal(old: Event, new: Event) -> list[Aspect]:
    found = [
        aspect
        for aspect, term in old.aspects.items()
        if term.number != new.aspects[aspect].number
    ]
    return [aspect for aspect in found if _COVERED_BY.get(aspect) not in found]


def _change(aspect: Aspect, old: Event, new: Event, terms: Terms) -> Change:
    before, after = old.span, new.span
    name = new.name
    if origin := terms.origin(old.aspects[aspect], new.aspects[aspect]):
        before, after = origin
    if after.at != new.span.at:
        name += f" ({new.span.at})"
    return Change(aspect.verdict, aspect.message.format(name), before, after)


def _rearranged(
    old: Events, new: Events, next_old: Event, next_new: Event
) -> Iterator[Change]:
    """Describe two stretches that neither start nor end alike."""
    if not old and not new:
        return
    here, there = (old or [next_old])[0], (new or [next_new])[0]
    removed, added = _surplus(old, new), _surplus(new, old)
    if len(removed) == len(added) == 1:
        message = f"{removed[0].name} became {added[0].name}"
        yield Change(Verdict.BREAKS, message, removed[0].span, added[0].span)
    elif removed or added:
        for event in removed:
            yield Change(
                Verdict.BREAKS, f"{event.name} is gone", event.span, there.span
            )
        for event in added:
            yield Change(Verdict.BREAKS, f"{event.name} is new", here.span, event.span)
    else:
        message = f"the order changed: {there.name} comes where {here.name} did"
        yield Change(Verdict.BREAKS, message, here.span, there.span)


def _surplus(events: Events, others: Events) -> Events:
    """Those with no counterpart. Of several with one key, the most alike pair off."""
    for likeness in (_content, attrgetter("key", "name"), attrgetter("key")):
        events, others = (
            _unpaired(events, others, likeness),
            _unpaired(others, events, likeness),
        )
    return [event for event in events if not event.closes]


def _content(event: Event) -> Hashable:
    return event.key, *(term.number for term in event.aspects.values())


def _unpaired(
    events: Events, others: Events, likeness: Callable[[Event], Hashable]
) -> Events:
    unclaimed = Counter(map(likeness, others))
    found = []
    for event in events:
        unclaimed[likeness(event)] -= 1
        if unclaimed[likeness(event)] < 0:
            found.append(event)
    return found
