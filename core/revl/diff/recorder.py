"""Collects the events and possible faults of a saga along its branches and loops."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence

from revl.diff import paths
from revl.diff.paths import Aspect, Event, Faults, Path
from revl.diff.terms import NOTHING, Term, Terms
from revl.ir import Span

Run = Callable[[], Term]


class Recorder:
    def __init__(self, terms: Terms) -> None:
        self.path = Path()
        self.latest = NOTHING
        """Stands for the latest event, and for the value that it brings."""
        self.within = ""
        """In a callee, what follows each event's name to say who runs it."""
        self._terms = terms
        self._seen: Counter[Hashable] = Counter()

    def event(
        self,
        key: Hashable,
        name: str,
        span: Span,
        aspects: Mapping[Aspect, Term] = {},
        *,
        closes: bool = False,
    ) -> Term:
        faults, self.path.faults = self.path.faults, Faults()
        before = {paths.FAULTS: faults.likely, paths.OVERFLOWS: faults.all}
        self.path.events.append(
            Event(key, name + self.within, span, {**aspects, **before}, closes)
        )
        # Counted by key, so that one added step leaves the later ones looking alike.
        self._seen[key] += 1
        self.latest = self._terms.of(("event", key, self._seen[key]))
        return self.latest

    def may_fault(self, faults: Faults) -> None:
        """Add to the path's faults. The store says whether they are reached."""
        self.path.faults = Faults._make(
            so_far
            if more is NOTHING
            else self._terms.of("then", more, so_far, self.path.store)
            for so_far, more in zip(self.path.faults, faults, strict=True)
        )

    def may_fault_within(
        self, head: Hashable, given: Sequence[Term], inner: Sequence[Faults]
    ) -> None:
        """Add faults that arise in arms, a loop or a function, which `given` steer."""
        self.may_fault(
            Faults._make(
                NOTHING
                if all(term is NOTHING for term in terms)
                else self._terms.of(head, *given, *terms)
                for terms in zip(*inner, strict=True)
            )
        )

    def store(self, head: str, *parts: Term, span: Span | None = None) -> Term:
        self.path.store = self._terms.of(head, *parts, self.path.store, span=span)
        return self.path.store

    def aside(self, run: Run, store: Term | None = None) -> Path:
        """Record `run` on a path of its own."""
        outer = self.path
        inner = self.path = Path(store or outer.store)
        inner.value = run()
        self.path = outer
        return inner

    def splice(self, inner: Path, name: str, span: Span) -> None:
        """Go through `inner`, straight after the event that opens it."""
        self.path.events += inner.events
        self.path.faults = inner.faults
        self.event("end", f"the end of {name}", span, closes=True)

    def fork(
        self, name: str, span: Span, subject: Term, arms: Mapping[Hashable, Run]
    ) -> Term:
        """Take the one of `arms` that `subject` picks, and give its value."""
        head = ("fork", *arms)
        taken = [self.aside(run) for run in arms.values()]
        if any(arm.events for arm in taken):
            self.event(head, name, span, {paths.CONDITION: subject})
            for arm in taken:
                self.splice(arm, name, span)
        else:
            self.may_fault_within(head, [subject], [arm.faults for arm in taken])
        if any(arm.store is not self.path.store for arm in taken):
            stores = (arm.store for arm in taken)
            self.path.store = self._terms.of(head, subject, *stores)
        return self._terms.of(head, subject, *(arm.value for arm in taken))

    def loop(self, span: Span, items: Term, limit: int | None, body: Run) -> Term:
        """Run `body` for each of `items`, and give the list of its values."""
        entry = self._terms.of("iteration", self.path.store)
        inner = self.aside(body, entry)
        # What an iteration stores reaches the start of the next, so it steers them all.
        carried = NOTHING if inner.store is entry else inner.store
        course = self._terms.of("loop", items, carried)
        if inner.events or limit:
            name = "the `parallel for`" if limit else "the `for`"
            aspects = {
                paths.ITEMS: items,
                paths.STATE: carried,
                paths.LIMIT: self._terms.of(limit),
            }
            self.event(("for", bool(limit)), name, span, aspects)
            self.splice(inner, name, span)
        else:
            self.may_fault_within("loop", [course], [inner.faults])
        if carried is not NOTHING:
            self.path.store = course
        return self._terms.of("collect", course, inner.value)
