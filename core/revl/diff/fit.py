"""Whether every value that was recorded under one type still decodes under another."""

from functools import cache

from revl.diff.terms import Term
from revl.ir import Construct


def fits(old: Term, new: Term, *, strict: bool) -> bool:
    """Both are shapes. `strict` refuses unknown fields, as a run's input does."""

    @cache
    def holds(old: Term, new: Term) -> bool:
        if old.number == new.number or new.head == Construct.OPAQUE:
            return True
        if new.head == Construct.OPT and old.head != Construct.OPT:
            return holds(old, new.parts[0])
        if old.head != new.head:
            return False
        if old.head not in (Construct.RECORD, Construct.VARIANT):
            return holds(old.parts[0], new.parts[0])

        before, after = ({m.head: m.parts[0] for m in t.parts} for t in (old, new))
        if not all(holds(before[name], after[name]) for name in before.keys() & after):
            return False
        lost, gained = before.keys() - after, after.keys() - before
        if old.head == Construct.VARIANT:
            return not lost
        optional = all(after[name].head == Construct.OPT for name in gained)
        return optional and not (strict and lost)

    return holds(old, new)
