/** What a run tells the outside: its report, and its answer to the query `revl:status`. */

import type { Json } from "./wire.js";

export type CauseKind =
  | "step-failed"
  | "rejected"
  | "fail"
  | "fault"
  | "limit"
  | "cancelled"
  | "deadline"
  | "denied"
  | "expired"
  | "reset"
  | "terminated"
  | "timed-out";

/** Why an inverse has not done its work. */
export type Setback = "inverse-failed" | "budget-expired" | "held";

export type Phase =
  | "running"
  | "waiting"
  | "draining"
  | "holding"
  | "completed"
  | "aborted"
  | "cancelled"
  | "invalid-input";

/** What has become of a step. */
export type State =
  | "registered" // Its forward has not started, or it has none.
  | "calling"
  | "applied"
  | "failed"
  | "rejected" // Its forward applied nothing, so there is nothing to reverse.
  | "waiting" // Its inverse must wait for a newer one.
  | "reversing"
  | "owed" // Its inverse has failed, or was not called.
  | "reversed"
  | "dismissed"; // An operator has dealt with it, so its inverse must never be called again.

interface StepCall {
  step: string;
  call: string;
  at: string;
}

/** One call, with the `step.id` and `step.key` that its host saw. */
export interface Place extends StepCall {
  stepId: string;
  key: string;
}

/** The parts of its place are null where a run stopped outside any call, and for `reset`. */
export interface Outstanding extends Record<keyof Place, string | null> {
  reason: Setback | "in-doubt" | "irreversible" | "unfinished" | "reset";
  args: Json[];
  message: string;
  /** For `in-doubt`: whether its inverse succeeded. */
  reversed?: boolean;
  /** While it is being retried: an ISO time, or "never" if the retries have no end. */
  retryingUntil?: string;
}

export interface OperatorAction extends StepCall {
  action: "retry" | "dismiss" | "resolve";
  by: string;
  note: string;
  outcome:
    "reversed" | "succeeded" | "failed" | "dismissed" | "applied" | "not-applied" | "refused";
  /** The host's error, or why the order was refused. */
  message: string;
  mayApplyTwice: boolean;
}

export interface Report {
  saga: string;
  id: string;
  run: string;
  phase: Phase;
  cause: { kind: CauseKind; call: string | null; at: string | null; message: string };
  compensated: Place[];
  outstanding: Outstanding[];
  worldRemaining: number;
  committed: Place[];
  /** The signals that no wait took. */
  unread: { name: string; payload: Json }[];
  /** The value of `on compensated`. */
  result: Json;
  operator?: OperatorAction[];
  /** How many entries of each list were left out to make it fit. The sink gets them all. */
  cut?: Record<string, number>;
  page?: number;
  pages?: number;
}

export interface Wait {
  kind: "sleep" | "signal" | "approval";
  step: string;
  at: string;
  name: string | null;
}

export interface Held extends StepCall {
  kind: "inverse" | "call" | "pivot" | "lookup";
  reason: Setback | "in-doubt" | "unfinished";
  message: string;
  retryingUntil: string | null;
  canRetry: boolean;
  canResolve: boolean;
  mayApplyTwice: boolean;
}

export interface Retrying extends StepCall {
  until: string;
  message: string;
  /** No worker has its host. */
  missing: boolean;
}

export interface Standing extends StepCall {
  state: State;
}

export interface Status {
  saga: string;
  id: string;
  run: string;
  phase: Phase;
  committed: boolean;
  /** It has been once through its drain. */
  drained: boolean;
  progress: Json;
  gate: { gate: string; at: string; fields: Json } | null;
  waits: Wait[];
  held: Held[];
  retrying: Retrying[];
  /** What would be left in the world if the run ended now, newest first. */
  standing: Standing[];
  stopping: CauseKind | null;
  report: Report | null;
  /** With the test clock: what each `uuid()` and `now()` gave. */
  recorded?: Record<string, Json>;
}
