/** Crossings, and the calls that a saga makes of them. Durations are in milliseconds. */

import { sizeOf, type Codec, type Json } from "./wire.js";

export const RESIDUE_SINK = "revl:recordResidue";
/** With a scope's name after it, asks a worker for the name of its own queue. */
export const LOCATE = "revl:locate:";
/** Given a signal name and a time, counts the run's signals received before it. */
export const COUNT_SIGNALS = "revl:countSignals";
/** The activity, signal and input key that answer a query from a history. See pinned.ts. */
export const REPLAY = "revl:replay";

// Failure types by which a worker tells the workflow what happened to a call.
export const REJECTED = "Rejected";
export const TIMED_OUT = "TimedOut";
export const BAD_REPLY = "BadReply";
export const TOO_LARGE = "PayloadsTooLarge";
export const WINDOW_CLOSED = "WindowClosed";
export const NOT_FOUND = "NotFoundError";
export const RUN_CANCELLED = "RunCancelled";
/** These two are followed by a time in milliseconds. See start-conditions.ts. */
export const DEADLINE_CONDITION = "revl:deadline:";
export const UNCHECKED_SINCE = "revl:since:";
/** If the run could have seen a cancel more recently, the server is not asked. */
export const MIN_UNCHECKED_MS = 1_000;

/** The detail that marks a rejection before which no attempt can have committed. */
export const FIRST_ATTEMPT = { revlFirstAttempt: true };

/** What a call is to its step. `abort` is the call of an `on abort`. */
export type Purpose = "do" | "undo" | "read" | "lookup" | "abort";

export const FIRST_PAUSE = 1_000;
export const LONGEST_PAUSE = 30_000;

export function stepId(runId: string, step: string): string {
  return `${runId}:${step}`;
}

/** A lookup gets its forward's key, and `on abort` counts as a forward. */
export function stepKey(runId: string, step: string, purpose: string): string {
  return `${stepId(runId, step)}:${purpose === "undo" || purpose === "read" ? purpose : "do"}`;
}

export interface Retry {
  /** The attempts of the first round, after which an owed call holds the run. */
  first: number;
  /** The attempts in all, if they are counted. */
  attempts?: number;
  /** No attempt starts later than this after the first. */
  window?: number;
  /** The pause between attempts. Without it, pauses double up to 30 s. */
  every?: number;
}

export function pauseAfter(retry: Retry, attemptsMade: number): number {
  return retry.every ?? Math.min(FIRST_PAUSE * 2 ** Math.max(attemptsMade - 1, 0), LONGEST_PAUSE);
}

/** A service method or an extern. */
export interface Declaration<R = unknown> {
  activity: string;
  /** The properties that lead from the hosts to its function. */
  host: string[];
  params: Codec<unknown>[];
  reply: Codec<R>;
  timeout: number;
  /** Null means at most once. */
  retry: Retry | null;
  /** Applies instead where the run cannot end well without the call. */
  owedRetry?: Retry | null;
  /** Further asks after a reply that does not fit its type. */
  reasks?: number;
  /** The position of the parameter on which the provider drops repeats. */
  key?: number;
  /** A key is what makes it safe to repeat, and providers forget keys in time. */
  keyed?: boolean;
  fenced?: boolean;
  /** Of a fenced inverse: the names of the forwards that it reverses. */
  reverses?: string[];
  /** No request lands later than this after its host gave it up. */
  settles?: number;
  /** All of a run's calls in one scope go to one machine. */
  scope?: string;
}

/** Calling it only builds a `Call`. */
export interface Crossing<P extends unknown[], R> extends Declaration<R> {
  (...args: P): Call<R>;
  fromResult<T>(args: (result: T) => P | Promise<P>): LateCall<T>;
}

export function crossing<P extends unknown[], R>(declaration: Declaration<R>): Crossing<P, R> {
  return Object.assign((...args: P) => Call.of(declaration, args), declaration, {
    fromResult: <T>(args: (result: T) => P | Promise<P>) => new LateCall(declaration, args),
  });
}

/** A crossing with its arguments, fixed and in the wire format. */
export class Call<R = unknown> {
  readonly crossing: Declaration<R>;
  readonly name: string;
  readonly args: Json[];
  readonly size: number;

  constructor(crossing: Declaration<R>, args: Json[]) {
    this.crossing = crossing;
    this.name = crossing.activity;
    this.args = args;
    this.size = sizeOf(args);
  }

  static of<R>(crossing: Declaration<R>, values: unknown[]): Call<R> {
    const args = crossing.params.map((codec, at) => codec.encode(values[at]));
    return new Call(crossing, args);
  }
}

/** An inverse whose arguments need its forward's result. */
export class LateCall<T> {
  readonly crossing: Declaration;
  readonly args: (result: T) => unknown[] | Promise<unknown[]>;

  constructor(crossing: Declaration, args: LateCall<T>["args"]) {
    this.crossing = crossing;
    this.args = args;
  }
}
