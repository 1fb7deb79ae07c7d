/** Asking a run for its status. */

import { QueryNotRegisteredError, type WorkflowHandle } from "@temporalio/client";
import type { QueryDefinition } from "@temporalio/common";
import { RAW_REPLY, read } from "./payloads.js";
import type { Status } from "./protocol.js";

const DEFINITION = { type: "query", name: "revl:status", typeInfo: RAW_REPLY };
const STATUS = DEFINITION as QueryDefinition<unknown, number[]>;
const ATTEMPTS = 5;

/** A run refuses a query that may be ahead of a task, unless told what is settled. */
export async function queryStatus(workflow: WorkflowHandle): Promise<Status> {
  let args: number[] = [];
  for (let attempt = 1; ; attempt++) {
    try {
      return read(await workflow.query(STATUS, ...args)) as Status;
    } catch (error) {
      // The SDK gives every failed query this name.
      if (!(error instanceof QueryNotRegisteredError) || attempt === ATTEMPTS) throw error;
      const run = await workflow.describe();
      args = run.closeTime || !run.raw.pendingWorkflowTask ? [run.historyLength] : [];
    }
  }
}
