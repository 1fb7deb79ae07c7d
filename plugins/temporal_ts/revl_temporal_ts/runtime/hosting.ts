/** Turning host functions into activities. */

import { CompleteAsyncError, Context, log, setActivityOptions } from "@temporalio/activity";
import type { Info } from "@temporalio/activity";
import { rawValueTypeInfo } from "@temporalio/common";
import { Attempt } from "./attempts.js";
import { BAD_REPLY, NOT_FOUND, TIMED_OUT, TOO_LARGE, WINDOW_CLOSED } from "./calls.js";
import { RUN_CANCELLED, type Declaration } from "./calls.js";
import { failure, restated } from "./failures.js";
import { hasRunStopped } from "./start-conditions.js";
import { attachCrossing, messageOf, stepOf, type Host, type Step } from "./hosts.js";
import { originalId, splitCallId } from "./ids.js";
import { read } from "./payloads.js";
import type { Report } from "./protocol.js";
import { MAX_PAYLOAD_BYTES, sizeOf, type Json } from "./wire.js";

export type Activity = (...args: never[]) => Promise<unknown>;

/** Past this, `setTimeout` fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;
/** How long before the server's timeout a host is told to stop, at most. */
const UNWIND = 500;
const BEATS_PER_TIMEOUT = 5;
const FINAL = { nonRetryable: true };

/** By step id, the forwards that are running in this process. */
const forwards = new Map<string, Set<AbortController>>();

export function hostActivity(crossing: Declaration, host: Host): Activity {
  const activity = async (...raw: unknown[]) => {
    const context = Context.current();
    // The SDK gives an activity named `default` every call that the worker has none for.
    if (context.info.activityType !== crossing.activity) return unknownActivity();
    const attempt = new Attempt(context);
    if (!crossing.retry && !attempt.isFirst) {
      const why = "an earlier attempt may have applied, and it is not safe to repeat";
      throw failure(TIMED_OUT, why, attempt.end(false), FINAL);
    }
    if (attempt.isPastWindow(crossing)) {
      throw failure(WINDOW_CLOSED, "its time for retries has passed", attempt.end(true), FINAL);
    }
    if (attempt.isFirst && (await hasRunStopped(context))) {
      const why = "the run stopped before the call started";
      throw failure(RUN_CANCELLED, why, attempt.end(true), FINAL);
    }
    const controller = new AbortController();
    const step = stepFor(crossing, attempt.info, raw, controller.signal);
    // A busy worker starts a call's clock late, so its inverse may come before its timeout.
    if (step.direction === "undo") forwards.get(step.id)?.forEach(giveUp);
    const running = forwards.get(step.id) ?? new Set();
    if (step.direction === "do") forwards.set(step.id, running.add(controller));
    try {
      const args = () => crossing.params.map((codec, at) => codec.decode(read(raw[at])));
      const reply = await watched(context, attempt, controller, () => host(...args(), step));
      return encode(crossing, reply, attempt);
    } finally {
      if (running.delete(controller) && running.size === 0) forwards.delete(step.id);
    }
  };
  const inputTypes = crossing.params.map(({ hasOpaque }) => (hasOpaque ? rawValueTypeInfo : {}));
  setActivityOptions({ typeInfo: { inputTypes } }, activity);
  return activity;
}

/** `sinks` has the sink of each saga. */
export function sinkActivity(sinks: ReadonlyMap<string, Host>): Activity {
  const activity = async (raw: unknown) => {
    const report = read(raw) as Report;
    const context = Context.current();
    const sink = sinks.get(report.saga);
    if (!sink) {
      logResidue(report);
      return missing(`the sink of ${report.saga}`);
    }
    await watched(context, new Attempt(context), new AbortController(), () => sink(report));
  };
  setActivityOptions({ typeInfo: { inputTypes: [rawValueTypeInfo] } }, activity);
  return activity;
}

/** Says that no attempt was made, so that the call is offered to another worker. */
export async function unknownActivity(): Promise<never> {
  return missing(`\`${Context.current().info.activityType}\``);
}

/** The default sink. Arguments and messages may hold secrets, so it omits both. */
export function logResidue(report: Report): void {
  const { saga, cause, outstanding } = report;
  const left = outstanding.map(({ call, at, reason }) =>
    `${[call, at].filter(Boolean).join(" at ")} (${reason})`.trim(),
  );
  const id = Context.current().info.workflowExecution?.workflowId;
  const state = `${stateOf(report)}${cause ? ` (${cause.kind})` : ""}`;
  const message = `${saga} ${id} ${state}; outstanding: ${left.join(", ") || "nothing"}`;
  log[left.length ? "error" : "info"](message);
}

function stateOf(report: { phase?: string; outstanding: { reason: string }[] }): string {
  const { phase, outstanding } = report;
  if (phase === "holding") return "is holding";
  if (phase === "completed") return "completed";
  if (outstanding.some(({ reason }) => reason === "unfinished")) return "stopped after its commit";
  return outstanding.length ? "aborted" : "rolled back";
}

function missing(what: string): never {
  const attempt = new Attempt(Context.current());
  const note = attempt.end(true, { missing: true, tried: !attempt.isFirst });
  throw failure(NOT_FOUND, `this worker does not have ${what}`, note);
}

/**
 * A local activity has its id after its arguments. A recovery names the run that it rolls back,
 * whose step ids the hosts know.
 */
function stepFor(crossing: Declaration, info: Info, raw: unknown[], signal: AbortSignal): Step {
  const id = info.isLocal ? String(raw.at(-1)) : info.activityId;
  const [step, purpose, originalRun] = splitCallId(id);
  const runId = originalRun ?? info.workflowExecution?.runId ?? "";
  const workflowId = originalId(info.workflowExecution?.workflowId ?? "", originalRun);
  const { attempt, namespace } = info;
  const rest = { runId, workflowId, attempt, signal, namespace, call: crossing.activity };
  return attachCrossing(stepOf(`${runId}:${step}`, purpose, rest), crossing);
}

function giveUp(controller: AbortController): void {
  controller.abort(new DOMException("it did not answer in time", "TimeoutError"));
}

/** Gives up just before the server does, so that the host hears before the inverse starts. */
async function watched(
  context: Context,
  attempt: Attempt,
  controller: AbortController,
  work: () => unknown,
): Promise<unknown> {
  const { startToCloseTimeoutMs: limit, heartbeatTimeoutMs } = attempt.info;
  const margin = Math.min(limit / 10, UNWIND);
  const stop = () => giveUp(controller);
  const remaining = limit - margin - (performance.now() - attempt.startedAt);
  const timer = limit > 0 && limit <= LONGEST_TIMER ? setTimeout(stop, remaining) : undefined;
  const beats = heartbeatTimeoutMs
    ? setInterval(() => attempt.beat(), heartbeatTimeoutMs / BEATS_PER_TIMEOUT)
    : undefined;
  context.cancellationSignal.addEventListener("abort", () => mayFinish(context) || stop());
  const givenUp = new Promise<null>((resolve) =>
    controller.signal.addEventListener("abort", () => setTimeout(resolve, margin / 2, null)),
  );
  const outcome = await Promise.race([
    givenUp,
    (async () => work())().then(
      (reply) => ({ reply }),
      (error: unknown) => ({ error }),
    ),
  ]);
  clearTimeout(timer);
  clearInterval(beats);
  // Whatever the host made of being given up, its request may yet land.
  if (!outcome || controller.signal.aborted) {
    throw failure(TIMED_OUT, "it did not answer in time", attempt.end(outcome !== null));
  }
  if ("reply" in outcome) return outcome.reply;
  if (outcome.error instanceof CompleteAsyncError) throw outcome.error;
  const short = restated(outcome.error, attempt.close(true), attempt.isFirst);
  if (!short.nonRetryable) attempt.end(true);
  throw short;
}

/** A cancel from the workflow, a pause and a reset are about later attempts. */
function mayFinish({ cancellationDetails: why }: Context): boolean {
  const isAboutRetries = why?.cancelRequested || why?.paused || why?.reset;
  return Boolean(isAboutRetries && !(why.workerShutdown || why.timedOut || why.notFound));
}

function encode(crossing: Declaration, reply: unknown, attempt: Attempt): Json {
  let encoded: Json;
  try {
    encoded = crossing.reply.encode(reply);
  } catch (error) {
    const why = `the reply does not fit its type: ${messageOf(error)}`;
    throw failure(BAD_REPLY, why, attempt.end(true), FINAL);
  }
  if (sizeOf(encoded) <= MAX_PAYLOAD_BYTES) return encoded;
  const why = `the reply is over ${MAX_PAYLOAD_BYTES} bytes`;
  throw failure(TOO_LARGE, why, attempt.end(true), FINAL);
}
