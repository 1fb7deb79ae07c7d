/** One component at work, as the whole run or as a sub-saga, and why it stops. */

import type { Delivery } from "./delivery.js";
import type { CauseKind } from "./protocol.js";
import { cutText } from "./report.js";
import type { Failure } from "./rounds.js";
import type { Run } from "./run.js";
import { entries, type Stack } from "./stack.js";

/** Why a run, or a sub-saga, goes no further. It is thrown, and has no use for a stack trace. */
export class Abort {
  readonly kind: CauseKind;
  readonly message: string;
  readonly at: string | null;
  readonly call: string | null;
  readonly delivery: Delivery | null;

  constructor(
    kind: CauseKind,
    message: string,
    more: { at?: string | null; call?: string | null | undefined; delivery?: Delivery } = {},
  ) {
    this.kind = kind;
    this.message = cutText(message);
    this.at = more.at || null;
    this.call = more.call ?? null;
    this.delivery = more.delivery ?? null;
  }

  static of(delivery: Delivery): Abort {
    const { kind, message } = delivery.failure as Failure;
    const cause = kind === "rejected" ? kind : kind === "too-large" ? "limit" : "step-failed";
    return new Abort(cause, message, { at: delivery.at, call: delivery.call.name, delivery });
  }
}

export class Frame {
  readonly stack: Stack = [];
  /** The line that it reached last. */
  at: string | null = null;
  cause: Abort | null = null;
  isPastCommit = false;
  private readonly run: Run;
  private readonly caller: Frame | null;
  private readonly isAttempt: boolean;

  constructor(run: Run, caller: Frame | null = null, { isAttempt = false } = {}) {
    this.run = run;
    this.caller = caller;
    this.isAttempt = isAttempt;
  }

  /** Whether the run has no way to end well without this component's calls. */
  get isOwed(): boolean {
    return this.isPastCommit || (!this.isAttempt && Boolean(this.caller?.isOwed));
  }

  /** Whether a cancel or the deadline would stop it. */
  get isInterruptible(): boolean {
    return !this.isPastCommit && (this.caller?.isInterruptible ?? true);
  }

  readonly pendingStop = (): Abort | null => {
    if (this.cause || this.isPastCommit) return this.cause;
    return this.caller ? this.caller.pendingStop() : this.run.interruption();
  };

  stop(cause: Abort): void {
    if (!this.cause) {
      this.cause = cause;
      if (this.isPastCommit) this.run.unfinished.add(cause);
    }
    this.run.noticeStop();
  }

  /** Forget every inverse but the `finally` ones. Doubts are not forgotten. */
  commit(): void {
    const { run, stack } = this;
    for (const entry of entries(stack)) {
      if (entry.kind === "finally") continue;
      if (entry.inverse) run.keys.free(entry.inverse.call);
      entry.inverse = entry.inverseCrossing = null;
      entry.keep = undefined;
      if (!this.caller && entry.state === "applied") {
        run.committed.push(entry);
        entry.isCommitted = true;
      }
      run.reserve(entry);
    }
    if (this.caller) run.drop(stack, (entry) => entry.forward === null);
    else run.drop(stack, (entry) => entry.kind !== "finally" && !entry.doubt);
    this.isPastCommit = true;
  }
}
