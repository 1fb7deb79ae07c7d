/** A round of attempts at one call, and how it can fail. Times are in milliseconds. */

import type { Call } from "./calls.js";

/** Some attempts of one call, which Temporal makes until one of them succeeds. */
export interface Round {
  call: Call;
  /** `<step>:<purpose>`, and then `@<run id>` if the step is another run's. */
  id: string;
  at?: string;
  /** Of each attempt. */
  timeout: number;
  attempts: number | null;
  firstPause: number;
  /** Pauses between attempts double up to this. */
  longestPause: number;
  /** No attempt starts later than this from now. */
  window: number | null;
  /** It is safe to run again, so it need not be on record before the run goes on. */
  local: boolean;
  /** The one machine that may take it, by the name that `LOCATE` gave. */
  queue?: string | undefined;
  /** A worker without the host does not end the round. */
  waitsForHost?: boolean;
  /** If the run is cancelled before the first attempt, it ends with `NOT_STARTED`. */
  isCancellable?: boolean;
  /** If the first attempt has not started by this time, it ends with `NOT_STARTED`. */
  startDeadline?: number;
}

/**
 * `missing`: no worker has the host. `closed`: the window ended. `stopped`: the run asked for no
 * more attempts.
 */
export type FailureKind =
  "rejected" | "failed" | "bad-reply" | "too-large" | "missing" | "closed" | "stopped";

/** How a round ended without a reply. */
export class Failure {
  readonly kind: FailureKind;
  readonly message: string;
  readonly error: Error | null = null;
  /** The host said that another attempt is of no use. */
  readonly isFinal: boolean = false;
  /** How many attempts may have reached a host, at least. */
  readonly attempts: number = 1;
  /** When the first of them started, if its worker said. */
  readonly firstAt: number | null = null;
  /** Each attempt's host is known to have ended, or to have given its request up. */
  readonly isReported: boolean = false;
  /** No attempt of this round can have come before the one that failed. */
  readonly isFirst: boolean = false;

  constructor(kind: FailureKind, message: string, more: Partial<Failure> = {}) {
    Object.assign(this, more);
    this.kind = kind;
    this.message = message;
  }
}

export const NOT_STARTED = new Failure("stopped", "the run stopped before the call started", {
  isFinal: true,
  attempts: 0,
});
