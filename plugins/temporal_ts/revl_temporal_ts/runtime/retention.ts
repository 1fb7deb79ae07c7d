/** Whether any call of a run can still come. */

import { WorkflowNotFoundError, type Client } from "@temporalio/client";
import { recoveryId } from "./ids.js";

const FINISHED = ["COMPLETED", "FAILED", "CANCELLED"];

/**
 * A terminated run is over only once it is recovered, or the server forgets it. With `mustExist`,
 * a run that the namespace does not have is not over.
 */
export async function isOver(
  client: Client,
  workflowId: string,
  runId: string,
  { mustExist = false } = {},
): Promise<boolean> {
  let isForgotten = false;
  try {
    const { status } = await client.workflow.getHandle(workflowId, runId).describe();
    if (FINISHED.includes(status.name)) return true;
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
    isForgotten = !mustExist;
  }
  // A recovery can outlive the run's record, and can itself be terminated.
  const query = `WorkflowId STARTS_WITH ${JSON.stringify(recoveryId(workflowId, runId))}`;
  const recoveries: string[] = [];
  for await (const { status } of client.workflow.list({ query })) recoveries.push(status.name);
  if (recoveries.includes("RUNNING")) return false;
  return recoveries.length ? recoveries.some((each) => FINISHED.includes(each)) : isForgotten;
}
