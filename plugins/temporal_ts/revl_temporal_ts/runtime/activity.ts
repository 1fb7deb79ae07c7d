/** A round that is under way, and making sense of how it ended. */

import { ActivityFailure, ApplicationFailure, CancelledFailure } from "@temporalio/workflow";
import { TemporalFailure, TimeoutFailure, type CancellationScope } from "@temporalio/workflow";
import { BAD_REPLY, NOT_FOUND, REJECTED, RESIDUE_SINK } from "./calls.js";
import { RUN_CANCELLED, TOO_LARGE, WINDOW_CLOSED } from "./calls.js";
import type { Capacity } from "./capacity.js";
import { LATE_STOP, type Engine } from "./engine.js";
import { failureBytes, payloadBytes, read } from "./payloads.js";
import { cutText } from "./report.js";
import { Failure, NOT_STARTED, type FailureKind, type Round } from "./rounds.js";
import { IGNORED } from "./wire.js";

const KINDS = new Map<unknown, FailureKind>([
  [REJECTED, "rejected"],
  [BAD_REPLY, "bad-reply"],
  [TOO_LARGE, "too-large"],
  [WINDOW_CLOSED, "closed"],
]);

/** What a generated worker adds to a failure. */
type Note = Partial<Record<"attempt" | "first" | "reported" | "missing" | "tried", number>>;

export class Activity {
  /** Await it, and pass what it gives to `replied`, or what it throws to `failed`. */
  readonly reply: Promise<unknown>;
  private readonly engine: Engine;
  private readonly capacity: Capacity;
  private readonly round: Round;
  /** Null if it runs locally. */
  private readonly scope: CancellationScope | null;
  private readonly startedAt = Date.now();

  constructor(
    engine: Engine,
    capacity: Capacity,
    round: Round,
    reply: Promise<unknown>,
    scope: CancellationScope | null,
  ) {
    this.engine = engine;
    this.capacity = capacity;
    this.round = round;
    this.reply = reply;
    this.scope = scope;
  }

  /** Start no further attempt. One that is running still ends by itself. */
  stop(): void {
    this.scope?.cancel();
  }

  /** The reply in the wire format. */
  replied(raw: unknown): unknown {
    const { name, crossing } = this.round.call;
    this.engine.wakeUps++;
    if (name !== RESIDUE_SINK) this.capacity.noteReply(name, payloadBytes(raw), !this.scope);
    return crossing.reply === IGNORED ? null : read(raw);
  }

  /** For an error of this worker's own it never ends: the run goes on elsewhere. */
  failed(error: unknown): Failure | Promise<never> {
    if (!(error instanceof TemporalFailure)) return failWorkflowTask(error);
    const { call, attempts, queue } = this.round;
    this.engine.wakeUps++;
    if (!this.scope) this.capacity.noteReply(call.name, failureBytes(error.failure), true);
    // A local activity's failure comes without the wrapper.
    const cause = error instanceof ActivityFailure ? error.cause : error;
    if (cause instanceof ApplicationFailure) return this.hostFailure(cause, error);
    if (cause instanceof CancelledFailure && this.scope?.consideredCancelled) {
      return new Failure("stopped", "its retries were stopped", { error });
    }
    if (cause instanceof TimeoutFailure && this.hasMissedDeadline(cause)) return NOT_STARTED;
    if (cause instanceof TimeoutFailure && cause.timeoutType === "SCHEDULE_TO_START" && queue) {
      return this.missing("its machine's worker is not running", error, {});
    }
    // The server or the SDK ended it, so the host may be running still.
    const isLate = !cause || cause instanceof TimeoutFailure;
    const message = isLate ? "it did not answer in time" : cutText(cause.message);
    return new Failure("failed", message, { error, attempts: attempts ?? 1 });
  }

  /** The timeout of a retry has the previous attempt's failure, or its heartbeat details. */
  private hasMissedDeadline(timeout: TimeoutFailure): boolean {
    const wasAttempted = timeout.failure?.cause || timeout.lastHeartbeatDetails !== undefined;
    const wasQueued = timeout.timeoutType === "SCHEDULE_TO_START" && !wasAttempted;
    const isOverdue = Date.now() >= (this.round.startDeadline ?? Infinity);
    return wasQueued && isOverdue && this.engine.follows(LATE_STOP);
  }

  /** A generated worker says what it knows. Of a plain activity, assume the worst. */
  private hostFailure(cause: ApplicationFailure, error: Error): Failure {
    const said = noteOf(cause);
    if (cause.type === RUN_CANCELLED && said) return NOT_STARTED;
    const isMissing = said ? said.missing : cause.message.includes("is not registered");
    if (cause.type === NOT_FOUND && isMissing) {
      return this.missing("no worker has its host", error, said ?? {});
    }
    const kind = KINDS.get(cause.type) ?? "failed";
    const isMarked = cause.details?.some((detail) => Object(detail).revlFirstAttempt === true);
    const isFirst = isMarked || (this.round.call.crossing.retry === null && !said);
    return new Failure(kind, cutText(cause.message), {
      error,
      isFinal: kind !== "closed" && (kind !== "failed" || Boolean(cause.nonRetryable)),
      attempts: said?.attempt || this.round.attempts || 1,
      firstAt: said?.first || null,
      isReported: Boolean(said?.reported),
      isFirst: isFirst && this.scope !== null,
    });
  }

  /** An earlier attempt of the round may have reached a worker with the host. */
  private missing(message: string, error: Error, { tried }: Note): Failure {
    const hadTime = Date.now() - this.startedAt >= this.round.firstPause;
    const attempts = tried ?? Number(hadTime && this.round.attempts !== 1);
    return new Failure("missing", message, { error, attempts });
  }
}

/** The history holds no trace of such an error, so a run that acted on it could not be replayed. */
function failWorkflowTask(error: unknown): Promise<never> {
  void Promise.reject(error);
  return new Promise(() => {});
}

/** Anyone's activity can fail with any details, so only what fits is kept. */
function noteOf(error: ApplicationFailure): Note | null {
  const facts = Object.entries(Object(Object(error.details?.at(-1)).revl))
    .map(([name, value]) => [name, typeof value === "boolean" ? Number(value) : value] as const)
    .filter(([, value]) => Number.isInteger(value) && Number(value) >= 0 && Number(value) < 1e14);
  return facts.length ? Object.fromEntries(facts) : null;
}
