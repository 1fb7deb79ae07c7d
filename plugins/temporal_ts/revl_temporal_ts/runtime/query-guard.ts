/**
 * Refusing a query that has run ahead of the run's workflow tasks.
 *
 * A query can bring events that no finished task has taken. The SDK handles them as a replay and
 * keeps what comes of it. In a replay, a marker that is not on record is absent, so a new run would
 * go on by the first release's rules, and close without holding. An activation that fails makes the
 * SDK forget the run, and only the query fails with it.
 */

import { defaultPayloadConverter, type Payload } from "@temporalio/common";
import { workflowInfo, type ActivateInput, type WorkflowInterceptors } from "@temporalio/workflow";

const OUTSIDE_A_TASK = "legacy_query";
const REFUSAL =
  "the query ran ahead of the run's workflow task: ask again, and if the run has no pending " +
  "task, give `revl:status` the length of its history";

export class QueryGuard {
  private size = workflowInfo().historySize;
  private length = workflowInfo().historyLength;
  private isReplaying = workflowInfo().unsafe.isReplaying;
  private mayBeAhead = false;

  constructor() {
    // The public way to add an interceptor is an option of the worker, which may not be ours.
    const installed: Required<WorkflowInterceptors> =
      Object(globalThis).__TEMPORAL_ACTIVATOR__.interceptors;
    installed.internals.push({
      activate: (input, next) => {
        this.check(input);
        next(input);
      },
    });
  }

  /** The task is the first release's, or has not finished. Both look the same. */
  noticeAbsent({ changesRules }: { changesRules: boolean }): void {
    const { taskTimeoutMs, unsafe } = workflowInfo();
    // A run of the first release can wait for days where the other markers would be, so they count
    // only while the task may still be open.
    this.mayBeAhead ||= changesRules || unsafe.now() - Date.now() < 2 * taskTimeoutMs;
  }

  private check({ activation }: ActivateInput): void {
    const query = activation.jobs?.[0]?.queryWorkflow;
    const { historySize: size, historyLength: length, unsafe } = workflowInfo();
    if (query) {
      // Only a closed run is asked for its snapshot.
      if (query.queryId !== OUTSIDE_A_TASK || query.queryType === "revl:snapshot") return;
      const isAhead = this.mayBeAhead && activation.historyLength === this.length;
      if (isAhead && !this.isSettled(query.arguments?.[0])) throw new Error(REFUSAL);
    } else if (length !== this.length || unsafe.isReplaying !== this.isReplaying) {
      this.length = length;
      this.isReplaying = unsafe.isReplaying;
      // The size is that at the last task's start, so no task has these events.
      this.mayBeAhead = this.isReplaying && size > 0 && size === this.size;
      this.size = size;
    }
  }

  private isSettled(argument: Payload | undefined): boolean {
    return Number(argument && defaultPayloadConverter.fromPayload(argument)) >= this.length;
  }
}
