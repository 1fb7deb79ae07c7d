"""The `finally` calls of callees, which are made while the caller continues."""

from revl.model.branch import Branch
from revl.model.drain import Drain
from revl.model.stack import UNDRAINED, Entry, Stack, State, entries


async def release_on_return(branch: Branch, stack: Stack) -> None:
    _mark_deferred(stack, has_newer_inverse=False)
    await _release(branch, stack, {e for e in entries(stack) if e.is_deferred})


async def release_after_commit(branch: Branch, stack: Stack) -> None:
    if any(e.is_deferred and e.state is State.APPLIED for e in entries(stack)):
        await _release(branch, stack, {e for e in entries(stack) if not e.is_deferred})


async def _release(branch: Branch, stack: Stack, skipped: set[Entry]) -> None:
    drain = Drain(branch, stack, has_aborted=False, skipped=skipped)
    await drain.one_pass()
    for entry in entries(stack):
        if entry.is_finally and entry.state is State.REVERSED and not entry.doubt:
            entry.become(State.DROPPED)
    # The caller does not wait for the retries, so they have their own clock.
    await drain.retry(Branch(branch.state, branch.now_ms))


def _mark_deferred(stack: Stack, *, has_newer_inverse: bool) -> bool:
    """Returns whether `stack`, or what is newer than it, has an inverse to run."""
    for item in reversed(stack):
        if not isinstance(item, Entry):
            is_blocked = has_newer_inverse
            for branch in item.branches:
                has_newer_inverse |= _mark_deferred(
                    branch, has_newer_inverse=is_blocked
                )
        elif item.is_finally:
            item.is_deferred = has_newer_inverse
        elif item.inverse and item.state in UNDRAINED:
            has_newer_inverse = True
    return has_newer_inverse
