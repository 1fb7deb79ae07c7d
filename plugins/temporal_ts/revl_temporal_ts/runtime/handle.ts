/** A client's view of one run. */

import { setTimeout as pause } from "node:timers/promises";
import {
  ApplicationFailure,
  CancelledFailure,
  isGrpcServiceError,
  TerminatedFailure,
  WorkflowFailedError,
  type Client,
  type WorkflowHandle,
} from "@temporalio/client";
import { TimeoutFailure } from "@temporalio/common";
import { MEMO } from "./memo.js";
import { RAW_REPLY, read, readPayload } from "./payloads.js";
import { queryPinned } from "./pinned.js";
import type { OperatorAction, Report } from "./protocol.js";
import { queryStatus } from "./querying.js";
import { startRecovery, stoppedPhase, stoppedStatus, type RunStatus } from "./stopped.js";
import type { Codec, Json } from "./wire.js";

const FIRST_LOOK_MS = 100;
const LONGEST_LOOK_MS = 2_000;
const OPEN_PHASES = ["running", "waiting", "draining", "holding"];

/** The saga rolled back. `report` says what was reversed and what was not. */
export class Aborted extends Error {
  override readonly name = "Aborted";
  readonly report: Report;

  constructor(message: string, report: Report, options?: ErrorOptions) {
    super(message, options);
    this.report = report;
  }
}

/** What a caller needs to know. The run itself may still be open. */
export interface Outcome<R> {
  phase: RunStatus["phase"];
  /** It is past its `commit`, or has completed. */
  committed: boolean;
  report: Report | null;
  /** What the saga returned, if the phase is `completed`. */
  result?: R;
}

/** `by` is only the caller's claim. Access control is Temporal's. */
export interface Signed {
  by: string;
  note?: string;
}

/** `result` is what the call would have returned, in the wire format. */
export interface Resolution extends Signed {
  applied: boolean;
  result?: Json;
}

export interface SagaType<R> {
  /** The component's name, without its version. */
  saga: string;
  workflowType: string;
  taskQueue: string;
  config: Codec<unknown>;
  result: Codec<R>;
  getId?: ((config: never) => string) | undefined;
}

/** An order gives null if the run has used up its updates, and got it as a signal. */
export class SagaHandle<R> {
  readonly workflow: WorkflowHandle;
  private readonly type: SagaType<R>;
  private readonly client: Client;

  constructor(type: SagaType<R>, client: Client, workflow: WorkflowHandle) {
    this.type = type;
    this.client = client;
    this.workflow = workflow;
  }

  get id(): string {
    return this.workflow.workflowId;
  }

  /** Wait for the end. Throws `Aborted`, or the SDK's error after a cancel. */
  async result(): Promise<R> {
    try {
      return await this.readResult();
    } catch (error) {
      const cause = error instanceof WorkflowFailedError ? error.cause : null;
      if (!(cause instanceof ApplicationFailure && cause.type === "SagaAbort")) throw error;
      throw new Aborted(cause.message, readReport(cause), { cause: error });
    }
  }

  /** Wait until it has committed, ended, been through its drain, or holds. */
  async outcome(): Promise<Outcome<R>> {
    const done = new AbortController();
    try {
      return await this.client.withAbortSignal(done.signal, () =>
        Promise.race([this.ending(), this.decided(done.signal)]),
      );
    } finally {
      done.abort();
    }
  }

  /** The phase, the open gate, what is held, and the report so far. */
  async status(): Promise<RunStatus> {
    // A run that the server ended never learns of it, and would say that it is open.
    const run = await this.workflow.describe();
    if (stoppedPhase(run)) return stoppedStatus(this.client, run);
    const query = queryStatus(this.workflow);
    return run.closeTime ? queryPinned(this.client, run, query, "revl:status") : query;
  }

  /** Let the running call finish, then roll back, unless it has committed. */
  async cancel(): Promise<void> {
    await this.workflow.cancel();
  }

  async approve(gate: string, signed: Signed): Promise<void> {
    await this.request("decide", { gate, approve: true }, signed);
  }

  async deny(gate: string, signed: Signed): Promise<void> {
    await this.request("decide", { gate, approve: false }, signed);
  }

  /** Make a held call once more. See `mayApplyTwice` in the status first. */
  retry(step: string, signed: Signed): Promise<OperatorAction | null> {
    return this.request("retry", { step }, signed);
  }

  /** Retry every held step, or those of one `call`. */
  retryAll(order: Signed & { call?: string }): Promise<OperatorAction[] | null> {
    return this.request("retry", several(order.call), order);
  }

  /** Stop retrying and waiting for a held call. It stays in the report. */
  dismiss(step: string, signed: Signed): Promise<OperatorAction | null> {
    return this.request("dismiss", { step }, signed);
  }

  /** Dismiss every held step, or those of one `call`. */
  dismissAll(order: Signed & { call?: string }): Promise<OperatorAction[] | null> {
    return this.request("dismiss", several(order.call), order);
  }

  /** Say what became of a held pivot, or of a held call after `commit`. */
  resolve(step: string, resolution: Resolution): Promise<OperatorAction | null> {
    const { applied, result } = resolution;
    return this.request("resolve", { step, applied, result }, resolution);
  }

  /**
   * Roll back a run that was terminated or timed out. It is safe to repeat.
   * Gives the run that does so, whose `outcome` has the report.
   */
  async recover(): Promise<SagaHandle<R>> {
    const recovery = await startRecovery(this.client, await this.workflow.describe());
    return new SagaHandle(this.type, this.client, recovery);
  }

  private async request<T>(action: string, fields: object, signed: Signed): Promise<T | null> {
    const name = `revl:${action}`;
    const request = { ...fields, by: signed.by, note: signed.note ?? "" };
    try {
      return await this.workflow.executeUpdate<T, [object]>(name, { args: [request] });
    } catch (error) {
      if (action === "decide" || !hasNoUpdatesLeft(error)) throw error;
    }
    await this.workflow.signal(name, request);
    return null;
  }

  private async readResult(): Promise<R> {
    const { result: codec } = this.type;
    const result = await this.workflow.result();
    if (!codec.hasOpaque) return codec.decode(result);
    // `workflow` is public, so it decodes as the SDK does, which rounds large integers.
    const { runId } = await this.workflow.describe();
    const raw = await this.client.workflow.result(this.id, runId, { typeInfo: RAW_REPLY });
    return codec.decode(read(raw));
  }

  private async ending(): Promise<Outcome<R>> {
    let result: R;
    try {
      result = await this.readResult();
    } catch (error) {
      const cause = error instanceof WorkflowFailedError ? error.cause : null;
      if (cause instanceof TerminatedFailure) return ended("terminated", null);
      if (cause instanceof TimeoutFailure) return ended("timed-out", null);
      if (cause instanceof CancelledFailure) {
        const report = cause.details[0] as Report | undefined;
        return ended("cancelled", report ?? (await this.status()).report);
      }
      if (!(cause instanceof ApplicationFailure)) throw error;
      if (cause.type === "SagaAbort") return ended("aborted", readReport(cause));
      if (cause.type === "InvalidInput") return ended("invalid-input", null);
      throw error;
    }
    // Only a run with a memo can have a report, and a query costs a replay.
    const { memo } = await this.workflow.describe();
    const report = memo?.[MEMO] ? (await this.status()).report : null;
    return { phase: "completed", committed: true, report, result };
  }

  /** Polls, because a run that had to announce this would be slower for all. */
  private async decided(signal: AbortSignal): Promise<Outcome<R>> {
    for (let ms = FIRST_LOOK_MS; ; ms = Math.min(ms * 1.5, LONGEST_LOOK_MS)) {
      await pause(ms, undefined, { signal });
      // No worker may be up. An error that lasts comes from the ending too.
      const status = await queryStatus(this.workflow).catch(() => null);
      if (!status || !OPEN_PHASES.includes(status.phase)) continue;
      const { phase, committed = false, drained, report } = status;
      if (!(committed || drained || phase === "holding")) continue;
      // A run that the server has just ended still answers as if it were open.
      if (!(await this.workflow.describe()).closeTime) return { phase, committed, report };
    }
  }
}

function readReport({ failure }: ApplicationFailure): Report {
  const [payload = {}] = failure?.applicationFailureInfo?.details?.payloads ?? [];
  return readPayload(payload) as Report;
}

function several(call: string | undefined): object {
  return call === undefined ? { all: true } : { call };
}

function ended<R>(phase: RunStatus["phase"], report: Report | null): Outcome<R> {
  const reasons = report?.outstanding.map((entry) => entry.reason) ?? [];
  return { phase, committed: reasons.includes("unfinished"), report };
}

function hasNoUpdatesLeft(error: unknown): boolean {
  const cause = error instanceof Error ? error.cause : null;
  return isGrpcServiceError(cause) && cause.details.includes("number of distinct updates");
}
