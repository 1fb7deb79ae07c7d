/** Taking over the stack of a run that Temporal ended, so that it can be drained. */

import type { Delivery } from "./delivery.js";
import { Abort } from "./frame.js";
import { Hold } from "./holds.js";
import type { Run } from "./run.js";
import { restore, type Saved } from "./snapshot.js";
import { entries, type Entry } from "./stack.js";
import * as wire from "./wire.js";

const RECOVER = "revl:recover";

/** The input of a recovery, which takes the place of the config. */
export interface Recovery {
  runId: string;
  cause: Abort;
  closedAt: number;
  pages: number;
}

export function recoveryOf(argument: unknown): Recovery | null {
  if (!Object.hasOwn(Object(argument), RECOVER)) return null;
  const fields = { run: wire.STR, status: wire.STR, closedAt: wire.INT, pages: wire.INT };
  const { run, status, closedAt, pages } = wire
    .record<{ run: string; status: string; closedAt: bigint; pages: bigint }>(fields)
    .decode(Object(argument)[RECOVER], { strict: true });
  const cause =
    status === "timed-out"
      ? new Abort("timed-out", "the run timed out")
      : new Abort("terminated", "the run was terminated");
  return { runId: run, cause, closedAt: Number(closedAt), pages: Number(pages) };
}

export async function takeOver(run: Run, recovery: Recovery, saved: Saved): Promise<void> {
  restore(run, saved);
  run.abandon(recovery.cause, recovery.closedAt);
  run.setback = recovery.cause;
  const steps = entries(run.root.stack);
  steps.forEach(reopen);
  for (const entry of steps) {
    if (entry.isOpenPivot && entry.doubt) await holdPivot(run, recovery.cause, entry, steps);
  }
}

/** The rest of the saga is gone, so a pivot that applied leaves it unfinished. */
async function holdPivot(run: Run, cause: Abort, pivot: Entry, steps: Entry[]): Promise<void> {
  const forward = pivot.forward as Delivery;
  const hold = new Hold(run, "pivot", forward.call.name, pivot, forward);
  hold.result = wire.IGNORED;
  hold.retriesOver.set(); // Whoever ended the run did not want it to go on.
  const { kind } = await run.holds.waitFor(hold);
  pivot.isOpenPivot = false;
  if (kind === "absent" || kind === "not-applied") forward.noteNotApplied();
  if (kind !== "succeeded" && kind !== "applied") return;
  forward.failure = null;
  for (const entry of steps.filter((each) => each === pivot || each.pivot === pivot)) {
    entry.inverse = entry.inverseCrossing = null;
    if (entry.forward && !entry.forward.failure) {
      entry.isCommitted = true;
      run.committed.push(entry);
    }
  }
  run.unfinished.add(new Abort(cause.kind, cause.message, { at: pivot.at }));
}

/** An inverse that never started is still to do, and one that did has failed. */
function reopen(entry: Entry): void {
  if (!entry.inverse || !entry.is("waiting", "reversing")) return;
  const { failure } = entry.inverse;
  if (failure) entry.move("owed", { reason: "inverse-failed", message: failure.message });
  else entry.move("registered");
}
