/** Running another component inside this run. */

import { condition } from "@temporalio/workflow";
import { forever } from "./delivery.js";
import { Drain } from "./drain.js";
import { CALLEE_ROLLBACK } from "./engine.js";
import { Frame, type Abort } from "./frame.js";
import type { Hold } from "./holds.js";
import { err, ok, type Result } from "./pure.js";
import { releaseOnReturn } from "./release.js";
import { Scope } from "./scope.js";
import { entries, type Stack } from "./stack.js";

export class SubSagas extends Scope {
  async run<C, R>(callee: (saga: this, config: C) => Promise<R>, config: NoInfer<C>): Promise<R> {
    const frame = new Frame(this.shared, this.frame);
    const result = await this.enter(frame, callee, config);
    if (frame.cause) throw frame.cause;
    this.checkpoint();
    return result as R;
  }

  /** If the callee aborts, it alone is rolled back, so long as nothing is left. */
  async attemptRun<C, R>(
    callee: (saga: this, config: C) => Promise<R>,
    config: NoInfer<C>,
  ): Promise<Result<R, string>> {
    const run = this.shared;
    const frame = new Frame(run, this.frame, { isAttempt: true });
    const result = await this.enter(frame, callee, config);
    const { cause, stack } = frame;
    if (cause) {
      if (cause.kind === "limit" || this.frame.pendingStop()) throw cause;
      await new Drain(run).unwind(stack);
      const mustAbort = run.unfinished.has(cause) || this.frame.pendingStop();
      const holds = mustAbort ? [] : findPendingHolds(stack);
      if (holds.length && run.engine.follows(CALLEE_ROLLBACK)) {
        await this.waitForRollback(holds, cause);
      }
      if (run.unfinished.has(cause) || entries(stack).some((entry) => entry.isLeft)) throw cause;
      run.drop(stack, () => true);
    }
    this.checkpoint();
    return cause ? err(cause.message) : ok(result as R);
  }

  private async enter<C, R>(
    frame: Frame,
    body: (saga: this, config: C) => Promise<R>,
    config: C,
  ): Promise<R | undefined> {
    this.checkpoint();
    this.stack.push({ limit: 1, branches: [frame.stack] });
    const callee = this.another(frame, frame.stack);
    callee.callerStep = `${this.step}/`;
    callee.callerAt = `${this.place} > `;
    let result: R | undefined;
    this.shared.frames.add(frame);
    try {
      result = await body(callee, config);
      callee.checkpoint();
    } catch (error) {
      callee.stopFor(error);
    }
    this.shared.frames.delete(frame);
    if (!frame.cause) await releaseOnReturn(this.shared, frame.stack);
    return result;
  }

  /** Wait for the callee's inverses that are retried or held. */
  private async waitForRollback(holds: Hold[], cause: Abort): Promise<void> {
    const run = this.shared;
    run.setback ??= cause;
    await run.holds.announce();
    for (const hold of holds) {
      await condition(() => hold.ending !== null || this.frame.pendingStop() !== null);
    }
    // The run's own rollback has taken over this stack.
    if (run.isAbandoned) await forever();
    this.checkpoint();
  }
}

/** The open holds in `stack`, or none if it has other outstanding entries. */
function findPendingHolds(stack: Stack): Hold[] {
  const holds: Hold[] = [];
  for (const entry of entries(stack)) {
    const hold = entry.hold?.ending ? null : entry.hold;
    if (hold ? entry.getDoubt(true) : entry.isLeft) return [];
    if (hold) holds.push(hold);
  }
  return holds;
}
