/** What a run asks of Temporal besides calls: timers, markers, and ways to be seen. */

import { ApplicationFailure, CancellationScope, inWorkflowContext } from "@temporalio/workflow";
import { metricMeter, patched, sleep, upsertMemo, workflowInfo } from "@temporalio/workflow";
import { MEMO } from "./memo.js";
import { QueryGuard } from "./query-guard.js";

// Changes to the rules that add or drop calls. See `Engine.follows`.
export const FINISHING = "revl-finishing";
export const LIMITS = "revl-limits";
export const LATE_STOP = "revl-late-stop";
export const LATE_MESSAGE = "revl-late-message";
export const FINALLY_ORDER = "revl-finally-order";
export const CALLEE_ROLLBACK = "revl-callee-rollback";
export const DECLARED_ID = "revl-declared-id";

export interface Timer {
  cancel(): void;
}

/** An operator's request is turned away, and has changed nothing. */
export function refusal(message: string): ApplicationFailure {
  return ApplicationFailure.nonRetryable(message, "Refused");
}

/**
 * A scope that a cancel never reaches. The SDK's own passes it on to the scopes inside, when it
 * replays a run that was cancelled before it had any.
 */
class Shield extends CancellationScope {
  protected override readonly reject = () => {};
}

// Each run loads this module anew, before it can hear of a cancel.
const shield = inWorkflowContext() ? new Shield({ cancellable: false }) : null;

/** One run's view of Temporal. */
export class Engine {
  readonly workflowId = workflowInfo().workflowId;
  readonly runId = workflowInfo().runId;
  /** Differs from `runId` if an operator restarted the run from an earlier point. */
  readonly originalRunId = workflowInfo().originalExecutionRunId || this.runId;
  /** How many calls, timers and messages have given the run something to do. */
  wakeUps = 0;

  /** A cancel lands on this scope. The saga sees it only between steps. */
  private readonly root = CancellationScope.current();
  private readonly markers = new Map<string, boolean>();
  private readonly guard = new QueryGuard();
  private isFlagged = false;

  get isCancelled(): boolean {
    return this.root.consideredCancelled;
  }

  onCancel(notice: () => void): void {
    this.root.cancelRequested.catch(notice);
  }

  /** Start work that a cancel does not reach. An error in it fails the workflow task. */
  spawn<T>(work: () => Promise<T>): Promise<T> {
    return (shield as Shield).run(work);
  }

  /** Call this only in work that `spawn` started. */
  startTimer(delay: number, fire: () => void): Timer {
    const scope = new CancellationScope();
    const onTime = () => {
      this.wakeUps++;
      fire();
    };
    scope.run(() => sleep(delay)).then(onTime, () => {});
    return scope;
  }

  /** False only in a run that passed this point before the rules had `change`. */
  follows(change: string): boolean {
    // The SDK would change its answer once a replay has caught up. A run keeps to one set of rules.
    const earlier = this.markers.get(change);
    if (earlier !== undefined) return earlier;
    const answer = patched(change);
    this.markers.set(change, answer);
    if (!answer) this.guard.noticeAbsent({ changesRules: [FINISHING, LIMITS].includes(change) });
    return answer;
  }

  /** Make the run findable by what it needs from a person. Empty: nothing. */
  flag(saga: string, needs: { kind: string }[]): void {
    // A marker can be searched for with nothing registered, but never cleared.
    for (const { kind } of needs) {
      if (this.follows(kind === "gate" ? "revl-gate" : "revl-attention")) this.isFlagged = true;
    }
    if (this.isFlagged) upsertMemo({ [MEMO]: { saga, needs } });
  }

  count(metric: string, amount: number, labels: Record<string, string>): void {
    metricMeter.createCounter(metric).add(amount, labels);
  }
}
