/** One line of work: a component's body, a parallel branch, or an iteration. */

import { LIMITS } from "./engine.js";
import { Abort, type Frame } from "./frame.js";
import { Fault } from "./pure.js";
import { CUT_LIST_BYTES, cutValue } from "./report.js";
import type { Run } from "./run.js";
import type { Entry, Group, Stack } from "./stack.js";
import { MAX_PAYLOAD_BYTES, type Json } from "./wire.js";
import { Exhausted } from "./work.js";

export class Scope {
  protected readonly shared: Run;
  protected readonly frame: Frame;
  protected readonly stack: Stack;
  /** In a sub-saga, where it was run from, such as `2.0/` and `a.revl:38 > `. */
  protected callerStep = "";
  protected callerAt = "";
  /** The index in each loop around it, such as `.0.2`. */
  protected path = "";
  protected place = "";
  protected step = "";
  protected currentGroup: Group | null = null;
  protected readonly registered = new Map<string, Entry>();
  protected isPreparingInverse = false;

  constructor(run: Run, frame: Frame, stack: Stack) {
    this.shared = run;
    this.frame = frame;
    this.stack = stack;
  }

  /** Say which line of the source comes next, and its ordinal if it has one. */
  at(place: string, { step = 0 } = {}): void {
    this.frame.at = this.place = this.callerAt + place;
    this.step = this.stepId(step);
  }

  /** `at`, for the condition of an `else if`. */
  reached(place: string): boolean {
    this.at(place);
    return true;
  }

  /** Remember a binding for `on compensated`. */
  keep(name: string, value: unknown): void {
    this.shared.kept.results.set(name, value);
  }

  progress(value: Json): void {
    this.shared.progress = cutValue(value, CUT_LIST_BYTES);
    this.shared.attention.show();
  }

  fail(message: string): Abort {
    return new Abort("fail", message, { at: this.place });
  }

  /** Go no further after a cancel, the deadline, or another branch's failure. */
  checkpoint(): void {
    // What an inverse reads is needed most when the run is about to stop.
    const stop = !this.isPreparingInverse && this.frame.pendingStop();
    if (stop) throw stop;
  }

  checkSize(size: number, what: string, call?: string): void {
    const { engine, settings } = this.shared;
    if (size > MAX_PAYLOAD_BYTES || (size > settings.payloadLimit && engine.follows(LIMITS))) {
      const message = `${what} would be ${size} bytes; the limit is ${settings.payloadLimit}`;
      throw new Abort("limit", message, { at: this.place, call });
    }
  }

  /** Make any error the cause of a stop. One that escaped would hang the run. */
  stopFor(error: unknown): void {
    const kind = error instanceof Exhausted ? "limit" : "fault";
    const at = this.place;
    this.frame.stop(error instanceof Abort ? error : new Abort(kind, describe(error), { at }));
  }

  protected stepId(ordinal: number): string {
    return `${this.callerStep}${ordinal}${this.path}`;
  }

  protected another(frame: Frame, stack: Stack): this {
    const kind = this.constructor as new (run: Run, frame: Frame, stack: Stack) => this;
    return new kind(this.shared, frame, stack);
  }

  protected historyIsFull(call?: string): Abort {
    const message = "the history has only enough room left to roll back";
    return new Abort("limit", message, { at: this.place, call });
  }
}

/** Give a class the methods of other kinds of scope, since it can extend only one. */
export function include(whole: typeof Scope, ...parts: (typeof Scope)[]): void {
  for (const part of parts.filter((each) => each !== Scope)) {
    include(whole, Object.getPrototypeOf(part));
    const { constructor: _, ...methods } = Object.getOwnPropertyDescriptors(part.prototype);
    Object.defineProperties(whole.prototype, methods);
  }
}

/** Only our own messages are known to hold no argument values. */
export function describe(error: unknown): string {
  const isOurs = error instanceof Fault || error instanceof Abort || error instanceof Exhausted;
  if (isOurs) return error.message;
  return error instanceof Error ? error.name : "Error";
}
