/** The `finally` calls of callees, which are made while the caller continues. */

import { Drain, failedRelease } from "./drain.js";
import { FINALLY_ORDER } from "./engine.js";
import type { Run } from "./run.js";
import { entries, Entry, type Stack } from "./stack.js";

/** Make a callee's `finally` calls, deferring each that has a newer inverse. */
export function releaseOnReturn(run: Run, stack: Stack): Promise<void> {
  const deferred = new Set(findDeferredEntries(stack, false));
  if (deferred.size && !run.engine.follows(FINALLY_ORDER)) deferred.clear();
  for (const entry of entries(stack)) entry.isDeferred = deferred.has(entry);
  return release(run, stack, deferred);
}

/** The commit has dropped the inverses that the deferred calls waited for. */
export function releaseAfterCommit(run: Run, stack: Stack): Promise<void> {
  const own = entries(stack).filter((entry) => !(entry.isDeferred || entry.hold));
  return release(run, stack, new Set(own));
}

export function hasDeferredFinally(stack: Stack): boolean {
  return entries(stack).some((entry) => entry.isDeferred && entry.state === "applied");
}

/** A call that fails is retried while the caller continues. */
async function release(run: Run, stack: Stack, skipped: Set<Entry>): Promise<void> {
  const due = entries(stack).filter((entry) => entry.kind === "finally" && !skipped.has(entry));
  if (!due.length) return;
  await new Drain(run, { finallyOnly: true, skipped }).unwind(stack);
  run.drop(stack, (entry) => entry.state === "reversed" && !entry.doubt);
  const failed = failedRelease(due);
  if (!failed) return;
  run.setback ??= failed;
  await run.holds.announce();
}

/** The pending `finally` entries that are older than an inverse that can run. */
function* findDeferredEntries(stack: Stack, hasNewerInverse: boolean): Generator<Entry> {
  for (const item of [...stack].reverse()) {
    if (!(item instanceof Entry)) {
      for (const branch of item.branches) yield* findDeferredEntries(branch, hasNewerInverse);
    } else if (hasNewerInverse && item.kind === "finally" && item.state === "applied") {
      yield item;
    }
    hasNewerInverse ||= entries([item]).some(hasPendingInverse);
  }
}

function hasPendingInverse(entry: Entry): boolean {
  return !entry.is("rejected", "reversed") && entry.inverse !== null && entry.kind !== "finally";
}
