/**
 * Finding the runs that need a person, with no worker and nothing registered.
 *
 * Such a run sets a marker that the server can search for, and says in its memo what it needs.
 * A run that the server ended could do neither, so it is found by its status.
 */

import { WorkflowNotFoundError, type Client, type WorkflowExecutionInfo } from "@temporalio/client";
import { MEMO } from "./memo.js";
import { findRecovery, resetTo, stoppedPhase } from "./stopped.js";

const OPEN = "ExecutionStatus = 'Running'";
const CONDITIONS = {
  held: `TemporalChangeVersion = 'revl-attention' AND ${OPEN}`,
  gate: `TemporalChangeVersion = 'revl-gate' AND ${OPEN}`,
  residue: "TemporalChangeVersion = 'revl-attention'",
  terminated: "ExecutionStatus IN ('Terminated', 'TimedOut')",
};

export type NeedKind = keyof typeof CONDITIONS;

/** Something that a run needs from a person. */
export interface Need {
  kind: NeedKind;
  /** The gate, or the call. */
  name: string | null;
  reason: string | null;
  /** Null if it stands for several steps. */
  step: string | null;
  since: Date;
  retrying: boolean;
  canResolve: boolean;
}

/** A run that needs a person. */
export interface Listed {
  id: string;
  run: string;
  saga: string;
  isOpen: boolean;
  needs: Need[];
}

/** No `kinds` means all of them. `saga` is a component's name, and stands for each version. */
export async function* listRuns(
  client: Client,
  kinds: NeedKind[],
  saga: string,
): AsyncGenerator<Listed> {
  const wanted = kinds.length ? kinds : (Object.keys(CONDITIONS) as NeedKind[]);
  const conditions = wanted.map((kind) => `(${CONDITIONS[kind]})`).join(" OR ");
  const versions = `WorkflowType = '${saga}' OR WorkflowType STARTS_WITH '${saga}_v'`;
  for await (const run of client.workflow.list({ query: `(${conditions}) AND (${versions})` })) {
    if (run.type !== saga && run.type.replace(/_v\d+$/, "") !== saga) continue;
    const all = stoppedPhase(run) ? await needsOfStopped(client, run) : needsInMemo(run);
    const needs = all.filter((need) => wanted.includes(need.kind));
    if (!needs.length) continue;
    yield { id: run.workflowId, run: run.runId, saga: run.type, isOpen: !run.closeTime, needs };
  }
}

function needsInMemo(run: WorkflowExecutionInfo): Need[] {
  const memo = run.memo?.[MEMO] as { needs: Need[] } | undefined;
  return (memo?.needs ?? [])
    .filter((need) => need.kind === "residue" || !run.closeTime)
    .map((need) => ({ ...need, since: new Date(need.since) }));
}

async function needsOfStopped(client: Client, run: WorkflowExecutionInfo): Promise<Need[]> {
  const workflow = client.workflow.getHandle(run.workflowId, run.runId);
  try {
    if ((await findRecovery(client, run)) || resetTo(await workflow.describe())) return [];
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return []; // Retention has just removed it.
    throw error;
  }
  const [reason, since] = [stoppedPhase(run), run.closeTime ?? run.startTime];
  const nothing = { name: null, step: null, retrying: false, canResolve: false };
  return [{ kind: "terminated", reason, since, ...nothing }];
}
