/** A run that the server terminated or timed out: what it left, and its recovery. */

import {
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
  type Client,
  type WorkflowExecutionDescription,
  type WorkflowExecutionInfo,
  type WorkflowHandle,
} from "@temporalio/client";
import { recoveryId, splitRecoveryId } from "./ids.js";
import { readPayload } from "./payloads.js";
import { queryPinned } from "./pinned.js";
import type { Phase, Status } from "./protocol.js";
import { queryStatus } from "./querying.js";

type Events = NonNullable<Awaited<ReturnType<WorkflowHandle["fetchHistory"]>>["events"]>;

const PAGE_LENGTH = 400_000;

type Run = Pick<WorkflowExecutionInfo, "workflowId" | "runId" | "status">;
type Stopped = "terminated" | "timed-out";

export interface RunStatus extends Omit<Status, "phase"> {
  phase: Phase | Stopped;
  /** The id of the run that recovers one that the server ended, once there is one. */
  recovery?: string | null;
}

/** The run cannot be recovered, and nothing changed. */
export class Refused extends Error {
  override readonly name = "Refused";
}

export function stoppedPhase({ status }: Run): Stopped | null {
  if (status.name === "TERMINATED") return "terminated";
  return status.name === "TIMED_OUT" ? "timed-out" : null;
}

/** The run that took this one's steps over, if a reset is what terminated it. */
export function resetTo(run: WorkflowExecutionDescription): string | null {
  return run.raw.workflowExtendedInfo?.resetRunId || null;
}

export async function findRecovery(
  client: Client,
  run: Run,
): Promise<WorkflowExecutionDescription | null> {
  try {
    return await client.workflow.getHandle(recoveryId(run.workflowId, run.runId)).describe();
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return null;
    throw error;
  }
}

/** The start of its history, which may be far longer. */
export async function firstEvents(client: Client, { workflowId, runId }: Run): Promise<Events> {
  const { history } = await client.workflowService.getWorkflowExecutionHistory({
    namespace: client.options.namespace,
    execution: { workflowId, runId },
    maximumPageSize: 100,
  });
  return history?.events ?? [];
}

export async function stoppedStatus(
  client: Client,
  run: WorkflowExecutionDescription,
): Promise<RunStatus> {
  const workflow = client.workflow.getHandle(run.workflowId, run.runId);
  const recovery = await findRecovery(client, run);
  const empty = {
    saga: run.type,
    id: run.workflowId,
    run: run.runId,
    progress: null,
    committed: false,
    drained: false,
    standing: [],
    report: null,
  };
  const idle = { gate: null, waits: [], held: [], retrying: [], stopping: null };
  return {
    ...empty,
    ...((await finishedATask(client, run))
      ? await queryPinned(client, run, queryStatus(workflow), "revl:status")
      : {}),
    ...idle,
    phase: stoppedPhase(run) ?? "terminated",
    recovery: recovery?.workflowId ?? null,
  };
}

export async function startRecovery(
  client: Client,
  run: WorkflowExecutionDescription,
): Promise<WorkflowHandle> {
  const [status, later] = [stoppedPhase(run), resetTo(run)];
  if (!status || !run.closeTime) {
    const state = run.closeTime ? "ended by itself" : "is still open";
    throw new Refused(`it ${state}; only a terminated or timed-out run is recovered`);
  }
  if (later) throw new Refused(`it was reset, and its steps belong to the run ${later}`);
  const recovery = client.workflow.getHandle(recoveryId(run.workflowId, run.runId));
  if ((await findRecovery(client, run))?.closeTime) return recovery;
  const [last, texts] = await lastToAct(client, run);
  const closedAt = run.closeTime.getTime();
  const order = { run: last.runId, status, closedAt, pages: texts.length };
  // Each page starts the recovery or joins it, so an interrupted call can be repeated.
  try {
    for (const [page, text] of texts.entries()) {
      await client.workflow.signalWithStart(run.type, {
        args: [{ "revl:recover": order }],
        workflowId: recovery.workflowId,
        taskQueue: run.taskQueue,
        workflowIdReusePolicy: "REJECT_DUPLICATE",
        signal: "revl:page",
        signalArgs: [{ page, text }],
      });
    }
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  }
  return recovery;
}

/** With its snapshot. A recovery that never got a stack has changed nothing. */
async function lastToAct(
  client: Client,
  run: WorkflowExecutionDescription,
): Promise<[Run, string[]]> {
  const [id, runId] = splitRecoveryId(run.workflowId) ?? [];
  const texts = await snapshot(client, run);
  if (!id || (JSON.parse(texts.join("")).run ?? run.runId) !== run.runId) return [run, texts];
  return lastToAct(client, await client.workflow.getHandle(id, runId).describe());
}

async function snapshot(client: Client, run: WorkflowExecutionDescription): Promise<string[]> {
  const workflow = client.workflow.getHandle(run.workflowId, run.runId);
  const texts: string[] = [];
  if (await finishedATask(client, run)) {
    for (let pages = 1; texts.length < pages;) {
      type Page = { pages: number; text: string };
      const query = workflow.query<Page, [number]>("revl:snapshot", texts.length);
      const page = await queryPinned(client, run, query, "revl:snapshot", texts.length);
      pages = page.pages;
      texts.push(page.text);
    }
    return texts;
  }
  // The server takes no query for it, but its first local steps may have begun.
  const text = JSON.stringify({ input: await inputOf(client, run) }).replace(
    /[^\0-\x7f]/g, // so that no page ends in half of a surrogate pair
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  for (let at = 0; at < text.length; at += PAGE_LENGTH) {
    texts.push(text.slice(at, at + PAGE_LENGTH));
  }
  return texts;
}

async function inputOf(client: Client, run: Run): Promise<unknown> {
  const { namespace, loadedDataConverter } = client.options;
  const context = { type: "workflow", namespace, workflowId: run.workflowId } as const;
  const [started] = await firstEvents(client, run);
  let payloads = started?.workflowExecutionStartedEventAttributes?.input?.payloads ?? [];
  for (const codec of [...loadedDataConverter.payloadCodecs].reverse()) {
    payloads = await codec.decode(payloads, context);
  }
  const [payload] = payloads;
  return payload ? readPayload(payload) : {};
}

async function finishedATask(client: Client, run: Run): Promise<boolean> {
  const workflow = client.workflow.getHandle(run.workflowId, run.runId);
  const hasOne = (events: Awaited<ReturnType<typeof firstEvents>>) =>
    events.some((event) => event.workflowTaskCompletedEventAttributes);
  // Many signals may have come before its first task.
  return (
    hasOne(await firstEvents(client, run)) || hasOne((await workflow.fetchHistory()).events ?? [])
  );
}
