"""The `finally` calls of callees, which are made while the caller continues."""

from collections.abc import Iterator

from .drain import Drain, failed_release
from .engine import FINALLY_ORDER
from .run import Run
from .stack import Entry, Stack, State, entries

_PENDING_FINALLY = ("finally", State.APPLIED)


async def release_on_return(run: Run, stack: Stack) -> None:
    """Make a callee's `finally` calls, deferring each that has a newer inverse."""
    deferred = set(_find_deferred_entries(stack, has_newer_inverse=False))
    if deferred and not run.engine.follows(FINALLY_ORDER):
        deferred.clear()
    for entry in entries(stack):
        entry.is_deferred = entry in deferred
    await _release(run, stack, skipped=deferred)


async def release_after_commit(run: Run, stack: Stack) -> None:
    """The commit has dropped the inverses that the deferred calls waited for."""
    if has_deferred_finally(stack):
        own = {e for e in entries(stack) if not (e.is_deferred or e.hold)}
        await _release(run, stack, skipped=own)


def has_deferred_finally(stack: Stack) -> bool:
    return any(e.is_deferred and e.state is State.APPLIED for e in entries(stack))


async def _release(run: Run, stack: Stack, *, skipped: set[Entry]) -> None:
    """A call that fails is retried while the caller continues."""
    due = [e for e in entries(stack) if e.kind == "finally" and e not in skipped]
    if not due:
        return
    await Drain(run, finally_only=True, skipped=skipped).unwind(stack)
    run.drop(stack, lambda e: e.state is State.REVERSED and not e.doubt)
    if failed := failed_release(due):
        run.setback = run.setback or failed
        await run.holds.announce()


def _find_deferred_entries(stack: Stack, *, has_newer_inverse: bool) -> Iterator[Entry]:
    """The pending `finally` entries that are older than an inverse that can run."""
    for item in reversed(stack):
        if not isinstance(item, Entry):
            for branch in item.branches:
                yield from _find_deferred_entries(
                    branch, has_newer_inverse=has_newer_inverse
                )
        elif has_newer_inverse and (item.kind, item.state) == _PENDING_FINALLY:
            yield item
        has_newer_inverse = has_newer_inverse or any(
            map(_has_pending_inverse, entries([item]))
        )


def _has_pending_inverse(entry: Entry) -> bool:
    is_pending = entry.state not in (State.REJECTED, State.REVERSED)
    return is_pending and entry.inverse is not None and entry.kind != "finally"
