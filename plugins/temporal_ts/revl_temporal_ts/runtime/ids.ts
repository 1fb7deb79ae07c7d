/** The ids of a recovery and of its calls, which name the run that it rolls back. */

const RECOVERS = ":recover:";

export function recoveryId(workflowId: string, runId: string): string {
  return `${workflowId}${RECOVERS}${runId}`;
}

/** The two ids that it was made from. Null if it is not a recovery's. */
export function splitRecoveryId(id: string): [workflowId: string, runId: string] | null {
  const at = id.lastIndexOf(RECOVERS);
  return at < 0 ? null : [id.slice(0, at), id.slice(at + RECOVERS.length)];
}

/** An activity's id as its step, its purpose, and the original run if it names one. */
export function splitCallId(id: string): [string, string, string | undefined] {
  const [own = "", originalRun] = id.split("@");
  const [step = "", purpose = "do"] = own.split(":");
  return [step, purpose, originalRun];
}

/** The id of the workflow whose steps these are, also in a recovery's recovery. */
export function originalId(workflowId: string, originalRun: string | undefined): string {
  const [id = ""] = originalRun ? workflowId.split(RECOVERS + originalRun) : [workflowId];
  return id;
}
