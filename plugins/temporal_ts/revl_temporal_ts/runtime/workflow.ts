/** A run as a Temporal workflow. */

import { ApplicationFailure, CancelledFailure, TemporalFailure } from "@temporalio/workflow";
import { defineWorkflowOptions, inWorkflowContext } from "@temporalio/workflow";
import { proxyActivities, workflowInfo } from "@temporalio/workflow";
import { REPLAY } from "./calls.js";
import type { Abort } from "./frame.js";
import { Execution, type Component, type End } from "./lifecycle.js";
import { failureBytes, RAW_ARGUMENTS, RAW_REPLY, read } from "./payloads.js";
import type { Run } from "./run.js";
import { skipPromiseTraces } from "./traces.js";
import type { Json } from "./wire.js";

const SHORTEST_TIMEOUT = 365 * 86_400_000;
const MAX_ERROR_BYTES = 100_000;

/** Its input and its result are in the wire format. */
export interface Workflow {
  (...args: unknown[]): Promise<Json>;
  /** Computes the declared `id` from a decoded config, for the client. */
  getId?: ((config: never) => string) | undefined;
}

export function workflow<C>(component: Component<C>): Workflow {
  const main: Workflow = (...args) => {
    const input = args.map(read);
    const request = Object(input[0])[REPLAY];
    if (Array.isArray(request)) return serveReplayRequest(request);
    skipPromiseTraces();
    return new Promise((resolve, reject) => {
      const execution = new Execution(component, (end) => {
        const failure = failureOf(component.name, end);
        if (failure) reject(failure);
        else resolve("result" in end ? end.result : null);
      });
      execution.start(input, refusalOf(execution.run));
    });
  };
  main.getId = component.getId;
  // A client that is given this function takes the workflow type from its name, and would want
  // raw arguments if it saw the type information.
  Object.defineProperty(main, "name", { value: component.name });
  if (inWorkflowContext()) {
    defineWorkflowOptions(main, { staticOptions: { typeInfo: RAW_ARGUMENTS } });
  }
  return main;
}

/** In the workflow that pinned.ts starts. */
async function serveReplayRequest(request: unknown[]): Promise<Json> {
  const options = { startToCloseTimeout: "2m", retry: { maximumAttempts: 1 } } as const;
  const activities = proxyActivities({ ...options, activityTypeInfo: { [REPLAY]: RAW_REPLY } });
  return read(await activities[REPLAY]?.(...request)) as Json;
}

/** When such a timeout passes, the server ends the run with no rollback. */
function refusalOf(run: Run): string | null {
  const { executionTimeoutMs, runTimeoutMs } = workflowInfo();
  const isShort = [executionTimeoutMs, runTimeoutMs].some((ms) => ms && ms < SHORTEST_TIMEOUT);
  if (!(isShort && run.finishes())) return null;
  return (
    `${run.name} was started with a workflow timeout, which would skip its rollback: ` +
    "start it without one, and declare a `deadline` in its source"
  );
}

function failureOf(saga: string, end: End): Error | null {
  if ("refusal" in end) return ApplicationFailure.nonRetryable(end.refusal, "InvalidInput");
  const { phase, cause, report } = end;
  if (!cause) return null;
  if (phase === "cancelled") return new CancelledFailure(cause.message, [report]);
  const where = (cause.call ? ` in ${cause.call}` : "") + (cause.at ? ` at ${cause.at}` : "");
  return ApplicationFailure.create({
    message: `${saga} aborted (${cause.kind}${where}); ${report?.worldRemaining} outstanding`,
    type: "SagaAbort",
    nonRetryable: true,
    details: [report],
    cause: originalError(cause),
  });
}

/** A host's error may be as large as a payload, and would crowd out the report. */
function originalError({ delivery, message, kind }: Abort): Error {
  const error = delivery?.failure?.error;
  const isLarge = error instanceof TemporalFailure && failureBytes(error.failure) > MAX_ERROR_BYTES;
  return !error || isLarge ? new ApplicationFailure(message, kind) : error;
}
