/** Starting a run, and never a second one under the same id. */

import {
  WorkflowExecutionAlreadyStartedError,
  type Client,
  type WorkflowHandle,
  type WorkflowOptions,
} from "@temporalio/client";
import { eagerClient } from "./connection.js";
import { SagaHandle, type SagaType } from "./handle.js";

type Harmless = "memo" | "typedSearchAttributes" | "startDelay" | "priority";

/**
 * There is no workflow timeout or retry policy among them: one would skip the rollback, and the
 * other repeat the calls.
 */
export interface StartOptions extends Pick<WorkflowOptions, Harmless> {
  id: string;
  taskQueue?: string;
  /** Allow the id of a closed run. */
  reuseId?: boolean;
}

/** The id has been used, so nothing was started. */
export class AlreadyStarted extends WorkflowExecutionAlreadyStartedError {
  /** The run that has it. */
  readonly run: SagaHandle<unknown>;

  constructor(error: WorkflowExecutionAlreadyStartedError, run: SagaHandle<unknown>) {
    const { workflowId, workflowType, runId } = error;
    const message = `the id ${JSON.stringify(workflowId)} has been used, by the run ${runId}`;
    super(message, workflowId, workflowType, runId);
    this.run = run;
  }
}

/** The `id` option of a saga that declares one may be left out. */
function chooseId(type: SagaType<unknown>, input: unknown, given: string | undefined): string {
  const declared = type.getId?.(type.config.decode(input) as never);
  const id = declared ?? given;
  if (id === undefined) throw new TypeError(`${type.saga} declares no \`id\`, so pass one`);
  if (given !== undefined && given !== id) {
    const [expected, actual] = [id, given].map((each) => JSON.stringify(each));
    throw new TypeError(`${type.saga} declares the id ${expected} for this config, got ${actual}`);
  }
  return id;
}

export async function startRun(
  client: Client,
  type: SagaType<unknown>,
  config: unknown,
  options: Partial<StartOptions>,
): Promise<WorkflowHandle> {
  const input = type.config.encode(config, { strict: true, omitAbsent: true });
  const id = chooseId(type, input, options.id);
  const { reuseId, memo, typedSearchAttributes, startDelay, priority } = options;
  const taskQueue = options.taskQueue ?? type.taskQueue;
  // A worker in this process then gets the first task at once.
  const eager = startDelay ? undefined : eagerClient(client, taskQueue);
  try {
    const started = await (eager ?? client).workflow.start(type.workflowType, {
      args: [input],
      workflowId: id,
      taskQueue,
      workflowIdReusePolicy: reuseId ? "ALLOW_DUPLICATE" : "REJECT_DUPLICATE",
      ...(memo && { memo }),
      ...(typedSearchAttributes && { typedSearchAttributes }),
      ...(startDelay ? { startDelay } : {}),
      ...(priority && { priority }),
      requestEagerStart: Boolean(eager),
    });
    const { firstExecutionRunId } = started;
    return client.workflow.getHandle(id, undefined, { firstExecutionRunId });
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    const existing = client.workflow.getHandle(id, error.runId);
    throw new AlreadyStarted(error, new SagaHandle(type, client, existing));
  }
}
