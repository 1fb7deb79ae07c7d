/** What a run has done to the world, and what has become of each of those steps. */

import type { Declaration } from "./calls.js";
import { Reserve } from "./capacity.js";
import type { Delivery } from "./delivery.js";
import type { Hold } from "./holds.js";
import type { Latch } from "./latch.js";
import type { Setback, State } from "./protocol.js";

export type InverseKind = "undo" | "compensate" | "finally" | "none";

const ENTRY_BYTES = 500;
export const LOST = "a worker that was lost may have begun it";

const DRAINED: State[] = ["waiting", "reversing", "owed"];
const MOVES: Record<State, State[]> = {
  registered: ["calling", ...DRAINED],
  calling: ["applied", "failed", "rejected"],
  applied: DRAINED,
  failed: DRAINED,
  rejected: [],
  // A recovery puts back an inverse that had not started.
  waiting: ["reversing", "registered"],
  reversing: ["reversed", "owed", "registered"],
  owed: ["reversed", "owed", "dismissed"],
  reversed: [],
  dismissed: [],
};

export interface Problem {
  reason: Setback;
  message: string;
}

export const BEHIND_PIVOT: Problem = {
  reason: "held",
  message: "nobody knows whether the pivot went through",
};

/** Steps whose inverses are all registered before the first of them starts. */
export interface Group {
  /** Its calls may run locally, so a lost worker may have made any of them. */
  isOpen: boolean;
  /** Its other calls wait for the first, so that they can be local. */
  takesTurns?: boolean;
  firstEnded?: Latch;
}

/** One step. It is on the stack from before its forward starts. */
export class Entry {
  readonly step: string;
  readonly at: string;
  kind: InverseKind | null = null;
  forwardCrossing: Declaration | null = null;
  inverseCrossing: Declaration | null = null;
  forward: Delivery | null = null;
  /** Null until, or unless, the result that its arguments need arrives. */
  inverse: Delivery | null = null;
  keep: string | undefined;
  group: Group | null = null;
  /** It is a pivot, and the run has yet to decide which way to go from it. */
  isOpenPivot = false;
  /** The pivot that commits it, once that has started. */
  pivot: Entry | null = null;

  isCommitted = false;
  /** It is a `finally` whose callee has returned, leaving a newer inverse. */
  isDeferred = false;
  state: State = "registered";
  problem: Problem | null = null;
  /** A reason for doubt that its forward's attempts do not show. */
  unknown: string | null = null;
  hold: Hold | null = null;
  reserved = new Reserve();

  constructor(step: string, at: string) {
    this.step = step;
    this.at = at;
  }

  move(state: State, problem: Problem | null = null): void {
    if (!MOVES[this.state].includes(state)) {
      throw new Error(`step ${this.step} cannot go from ${this.state} to ${state}`);
    }
    this.state = state;
    this.problem = problem;
  }

  is(...states: State[]): boolean {
    return states.includes(this.state);
  }

  /** The drain has reached it, and its inverse has not succeeded. */
  get isUnreversed(): boolean {
    return this.is("waiting", "owed", "dismissed");
  }

  get isFenced(): boolean {
    return Boolean(this.forwardCrossing?.fenced && this.inverseCrossing?.fenced);
  }

  /** Nobody knows whether the pivot that would commit it went through. */
  get isBehindDoubt(): boolean {
    return Boolean(this.inverseCrossing && this.pivot?.doubt);
  }

  /** Why the world may hold an effect of it that the run has not reversed. */
  get doubt(): string | null {
    return this.getDoubt(this.state === "reversed");
  }

  getDoubt(isReversed: boolean): string | null {
    const { forward } = this;
    if (this.kind === "none" || this.state === "rejected") return null;
    if (this.unknown || !forward) return this.unknown;
    if (forward.discarded && !forward.crossing.fenced) {
      return "a reply that did not fit its type was discarded";
    }
    if (!(forward.failure && forward.mayHaveApplied)) return null;
    if (isReversed && (this.isFenced || forward.isSettled)) return null;
    return forward.failure.message || "it failed";
  }

  get isIrreversible(): boolean {
    const stands = this.state === "applied" && !this.isCommitted;
    return stands && !this.inverseCrossing && this.kind !== "none";
  }

  /** After a drain, whether a report would have to name it. */
  get isLeft(): boolean {
    return Boolean(this.problem || this.doubt || this.isIrreversible);
  }

  neededRoom(): Reserve {
    if (this.state === "rejected") return new Reserve();
    if (this.state === "reversed" && !this.doubt) return new Reserve(0, 0, ENTRY_BYTES);
    const size = this.inverse?.call.size ?? 0;
    const asks = this.inverseCrossing ? 1 + (this.inverse?.crossing.reasks ?? 0) : 0;
    const reported = Math.max(size, this.forward?.call.size ?? 0);
    return new Reserve(asks, asks * size, reported + ENTRY_BYTES);
  }
}

/** A parallel group, with a stack for each branch. Or a sub-saga, with one. */
export interface Fork {
  limit: number;
  branches: Stack[];
}

export type Stack = (Entry | Fork)[];

/** Oldest first, and branch by branch. */
export function entries(stack: Stack): Entry[] {
  return stack.flatMap((item) => (item instanceof Entry ? item : item.branches.flatMap(entries)));
}

export function retain(stack: Stack, wanted: (entry: Entry) => boolean): void {
  for (const item of stack.splice(0)) {
    if (item instanceof Entry) {
      if (!wanted(item)) continue;
    } else {
      for (const branch of item.branches) retain(branch, wanted);
    }
    stack.push(item);
  }
}
