/**
 * Querying a closed run that is pinned to a build with no worker.
 *
 * The server sends such a query only to that build. So a short workflow on the current build asks
 * an activity to replay the run's history, and returns the answer.
 */

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, WorkflowExecutionDescription } from "@temporalio/client";
import { REPLAY } from "./calls.js";
import { RAW_REPLY, read } from "./payloads.js";

/** How long the run's own build has to answer before the current one is asked too. */
const PINNED_BUILD_TIMEOUT = 3_000;
const REPLAY_TIMEOUT = 120_000;
/** `VERSIONING_BEHAVIOR_PINNED` */
const PINNED = 1;

/** Await `query`, or replay `run` for `request`: a query's name and arguments. */
export async function queryPinned<T>(
  client: Client,
  run: WorkflowExecutionDescription,
  query: Promise<T>,
  ...request: unknown[]
): Promise<T> {
  const version = getPinnedVersion(run);
  if (!version) return query;
  const answered = new AbortController();
  const replay = async () => {
    await sleep(PINNED_BUILD_TIMEOUT, undefined, { signal: answered.signal });
    const workflowId = `${REPLAY}:${randomUUID()}`;
    await client.workflow.start(run.type, {
      args: [{ [REPLAY]: [run.workflowId, run.runId, ...request] }],
      workflowId,
      taskQueue: run.taskQueue,
      workflowExecutionTimeout: REPLAY_TIMEOUT,
    });
    return read(await client.workflow.result(workflowId, undefined, { typeInfo: RAW_REPLY })) as T;
  };
  try {
    return await Promise.any([query, replay()]);
  } catch (cause) {
    const problem = `it is pinned to the build ${version}, which has no worker`;
    const message = `${problem}, and the current build cannot replay it: start a worker of that build`;
    throw new Error(message, { cause });
  } finally {
    answered.abort();
  }
}

function getPinnedVersion({ raw }: WorkflowExecutionDescription): string | null {
  const info = raw.workflowExecutionInfo?.versioningInfo;
  const own = info?.behavior === PINNED ? info.deploymentVersion : null;
  const version = info?.versioningOverride?.pinned?.version ?? own;
  return version ? `${version.deploymentName}.${version.buildId}` : null;
}
