/** The answer to the query `revl:status`. */

import type { Delivery } from "./delivery.js";
import type { Hold } from "./holds.js";
import type { Held, Retrying, Standing, Status } from "./protocol.js";
import { CUT_LIST_BYTES, cutList, cutValue, fitted } from "./report.js";
import { endOfRetries, reportOf, retryingUntil } from "./reporting.js";
import type { Run } from "./run.js";
import { entries, type Entry } from "./stack.js";

export function statusOf(run: Run): Status {
  const { gate, holds } = run;
  const { listed } = holds;
  const stop = run.phase === "running" ? run.root.pendingStop() : null;
  // An inverse that had to wait for another is not listed, and is owed all the same.
  const isHolding = listed.length || (run.wasDrained && holds.open.size);
  const phase = isHolding ? "holding" : run.waits.size ? "waiting" : run.phase;
  const report = reportOf(run, phase);
  const status: Status = {
    saga: run.name,
    id: run.engine.workflowId,
    run: run.engine.runId,
    phase,
    committed: run.root.isPastCommit,
    drained: run.wasDrained,
    progress: run.progress,
    gate: gate && { gate: gate.name, at: gate.at, fields: cutValue(gate.fields, CUT_LIST_BYTES) },
    waits: cutList([...run.waits.values()]),
    held: cutList(listed.map(held)),
    retrying: cutList([...run.calling].flatMap(retrying)),
    standing: cutList(entries(run.root.stack).reverse().flatMap(standing)),
    stopping: stop && stop.kind,
    report: report && fitted(report),
  };
  return run.settings.testClock ? { ...status, recorded: run.recorded } : status;
}

function held(hold: Hold): Held {
  return {
    step: hold.step,
    call: hold.name,
    at: hold.at,
    kind: hold.kind,
    reason: hold.reason,
    message: hold.message,
    retryingUntil: retryingUntil(hold),
    canRetry: hold.delivery !== null,
    canResolve: hold.result !== null,
    mayApplyTwice: hold.delivery?.mayApplyTwice ?? false,
  };
}

function retrying(delivery: Delivery): Retrying[] {
  const { step, call, at, failure } = delivery;
  if (!failure) return [];
  const why = { message: failure.message, missing: failure.kind === "missing" };
  return [{ step, call: call.name, at, until: endOfRetries(delivery), ...why }];
}

/** A step that would be left in the world if the run ended now. */
function standing(entry: Entry): Standing[] {
  const { step, forwardCrossing, at, state, kind } = entry;
  if (!forwardCrossing || entry.is("rejected", "reversed") || kind === "none") return [];
  return [{ step, call: forwardCrossing.activity, at, state }];
}
