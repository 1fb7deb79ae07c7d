"""What may be on a run's stack at some point, in a size that does not grow."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Literal, NamedTuple

from revl.ir import Action, Call, Construct, OnAbort, SubSaga

MAX_LISTED = 8

Times = Literal["once", "if-it-ran", "per-iteration"]


class Mention(NamedTuple):
    """A step's forward or inverse, as one entry of a list."""

    path: tuple[int, ...]
    """The step's ordinal, after those of the `run` steps that lead to it."""
    call: str
    times: Times = "once"
    in_parallel: bool = False

    @property
    def step(self) -> int | str:
        """Its ordinal, or in a callee a label such as `2/1`."""
        return "/".join(map(str, self.path)) if self.path[1:] else self.path[0]


class Listing(NamedTuple):
    """Calls, newest first. A long list names its head and refers to the rest."""

    named: tuple[Mention, ...] = ()
    more: int = 0
    more_among: tuple[int, int] | None = None
    """The first and the last step that the rest belong to."""

    @classmethod
    def of(cls, step: Action | OnAbort, call: Call) -> Listing:
        return cls((Mention((step.ordinal,), call.crossing.name),))

    def then(self, newer: Listing) -> Listing:
        if not (self.named and newer.named):
            return newer if newer.named else self
        named = newer.named + self.named
        cut = named[MAX_LISTED:]
        steps = [mention.path[0] for mention in cut]
        steps += (*(self.more_among or ()), *(newer.more_among or ()))
        among = (min(steps), max(steps)) if steps else None
        return Listing(named[:MAX_LISTED], self.more + newer.more + len(cut), among)

    def without(self, path: tuple[int, ...]) -> Listing:
        """For a step that is in it once."""
        named = tuple(mention for mention in self.named if mention.path != path)
        more = self.more - (named == self.named)
        return Listing(named, more, self.more_among if more else None)


class Stack(NamedTuple):
    inverses: Listing = Listing()
    finals: Listing = Listing()
    """The `finally` ones among `inverses`."""
    own_finals: Listing = Listing()
    """Those of `finals` that no returned callee has deferred."""
    undos: Listing = Listing()
    """The other inverses."""
    irreversible: Listing = Listing()
    forwards: Listing = Listing()
    """What a `commit` would make final."""
    lasting: Listing = Listing()
    """Those of `forwards` that are not marked as needing no inverse."""

    @classmethod
    def of(cls, action: Action | OnAbort) -> Stack:
        """What `action` adds once it has succeeded."""
        if isinstance(action, OnAbort):
            call = Listing.of(action, action.call)
            return cls(inverses=call, undos=call)
        forward = Listing.of(action, action.forward)
        if action.no_inverse:
            return cls(forwards=forward)
        if action.inverse is None:
            return cls(irreversible=forward, forwards=forward, lasting=forward)
        inverse = Listing.of(action, action.inverse.call)
        if action.inverse.kind is Construct.FINALLY:
            return cls(inverses=inverse, finals=inverse, own_finals=inverse)
        return cls(inverses=inverse, undos=inverse, forwards=forward, lasting=forward)

    def then(self, newer: Stack) -> Stack:
        return Stack._make(map(Listing.then, self, newer))

    def committed(self) -> Stack:
        own = self.own_finals
        return Stack(inverses=own, finals=own, own_finals=own)

    def committed_in_callee(self) -> Stack:
        """The caller can still abort, and then reports these steps as irreversible."""
        return self.committed()._replace(
            irreversible=self.lasting, forwards=self.forwards, lasting=self.lasting
        )

    def get_released_on_return(self) -> Listing:
        """The `finally` calls that have no newer inverse."""
        if not self.undos.named:
            return self.finals
        newest = self.undos.named[0]
        released = tuple(
            final
            for final in self.finals.named
            if final.path > newest.path
            and not final.times == newest.times == "per-iteration"
        )
        return self.finals if released == self.finals.named else Listing(released)

    def returned(self) -> Stack:
        """As a callee leaves it: a `finally` with a newer inverse is deferred."""
        released, stack = self.get_released_on_return(), self
        if released == self.finals:
            stack = self._replace(inverses=self.undos, finals=Listing())
        else:
            for final in released.named:
                stack = stack._replace(
                    inverses=stack.inverses.without(final.path),
                    finals=stack.finals.without(final.path),
                )
            stack = stack._each(self._qualify_deferred)
        return stack._replace(own_finals=Listing())

    def _qualify_deferred(self, mention: Mention) -> Mention:
        """A `finally` is certain to be deferred only if a newer inverse is certain."""
        if mention.times != "once" or mention not in self.finals.named:
            return mention
        is_certain = not mention.in_parallel and any(
            undo.times == "once" and undo.path > mention.path
            for undo in self.undos.named
        )
        return mention if is_certain else mention._replace(times="if-it-ran")

    def inside(self, *callers: SubSaga) -> Stack:
        """As the outermost of `callers` sees the stack of their callee."""
        if not callers:
            return self
        prefix = tuple(run.ordinal for run in callers)
        moved = self._each(lambda m: m._replace(path=prefix + m.path))
        among = (prefix[0], prefix[0])
        return Stack._make(
            listing._replace(more_among=listing.more_among and among)
            for listing in moved
        )

    def uncertain(self) -> Stack:
        return self._each(
            lambda m: m._replace(times="if-it-ran") if m.times == "once" else m
        )

    def repeated(self) -> Stack:
        return self._each(lambda mention: mention._replace(times="per-iteration"))

    def concurrent(self) -> Stack:
        return self._each(lambda mention: mention._replace(in_parallel=True))

    def _each(self, change: Callable[[Mention], Mention]) -> Stack:
        return Stack._make(
            listing._replace(named=tuple(map(change, listing.named)))
            for listing in self
        )


def stacked(oldest_first: Iterable[Stack]) -> Stack:
    return reduce(Stack.then, oldest_first, Stack())
