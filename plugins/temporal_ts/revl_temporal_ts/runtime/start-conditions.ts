/**
 * Keeps a queued forward from starting after a stop that its run has not seen yet.
 *
 * The run lists its conditions among the call's non-retryable error types, which a worker can read
 * and a replay does not compare.
 */

import { log, type Context } from "@temporalio/activity";
import { DEADLINE_CONDITION, MIN_UNCHECKED_MS, RUN_CANCELLED, UNCHECKED_SINCE } from "./calls.js";
import { getWorkflow } from "./history.js";

const MAX_CHECK_TIMEOUT = 2_000;

export async function hasRunStopped(context: Context): Promise<boolean> {
  const { retryPolicy, scheduledTimestampMs: scheduledAt } = context.info;
  const conditions = retryPolicy?.nonRetryableErrorTypes ?? [];
  if (!conditions.includes(RUN_CANCELLED)) return false;
  const getTime = (prefix: string) =>
    Number(conditions.find((each) => each.startsWith(prefix))?.slice(prefix.length));
  if (scheduledAt > (getTime(DEADLINE_CONDITION) || Infinity)) return true;
  const uncheckedMs = Date.now() - (getTime(UNCHECKED_SINCE) || scheduledAt);
  return uncheckedMs >= MIN_UNCHECKED_MS && isCancelRequested(context);
}

async function isCancelRequested(context: Context): Promise<boolean> {
  const deadline = Date.now() + Math.min(context.info.startToCloseTimeoutMs / 4, MAX_CHECK_TIMEOUT);
  try {
    const run = await context.client.withDeadline(deadline, () => getWorkflow(context).describe());
    return Boolean(run.raw.workflowExtendedInfo?.cancelRequested);
  } catch (error) {
    log.warn("cannot check the run for a cancel", { error });
    return false;
  }
}
