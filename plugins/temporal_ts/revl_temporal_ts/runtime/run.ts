/** The state of one run, which all of its branches and sub-sagas share. */

import { Attention } from "./attention.js";
import { LOCATE, type Purpose } from "./calls.js";
import { Capacity, Reserve } from "./capacity.js";
import { createInternalCall, Delivery } from "./delivery.js";
import { Dispatcher } from "./dispatch.js";
import { Engine, FINISHING, LATE_STOP, type Timer } from "./engine.js";
import { Abort, Frame } from "./frame.js";
import { Holds } from "./holds.js";
import { Keys } from "./keys.js";
import { Lanes } from "./lanes.js";
import { Latch } from "./latch.js";
import type { Phase, Wait } from "./protocol.js";
import { lookup } from "./pure.js";
import { Failure } from "./rounds.js";
import { timeout, type Settings } from "./settings.js";
import { Sink } from "./sink.js";
import { entries, LOST, retain, type Entry, type Problem, type Stack } from "./stack.js";
import { STR, type Json } from "./wire.js";

export const DEADLINE = "deadline";
const NO_ARGUMENTS: Problem = {
  reason: "inverse-failed",
  message: "its arguments were still being worked out",
};

export interface Decision {
  gate: string;
  approve: boolean;
  by: string;
  note: string | null;
}

export interface Gate {
  name: string;
  at: string;
  fields: Json;
  isClosing: () => unknown;
  expiresAt: number;
  decision?: Decision;
}

/** What `on compensated` sees, by the name of each step's binding. */
export class Kept {
  readonly results = new Map<string, unknown>();
  readonly inverseResults = new Map<string, unknown>();

  result<T>(name: string): T | null {
    return lookup(this.results, name) as T | null;
  }

  inverseResult<T>(name: string): T | null {
    return lookup(this.inverseResults, name) as T | null;
  }
}

/** A signal that no wait has taken yet. */
export interface Received {
  name: string;
  value: unknown;
  payload: Json;
  size: number;
  /** The number of earlier signals with its name, including malformed ones. */
  ordinal: number;
  deliveredAt: number;
  /** A wait has chosen it, and removes it unless the run stops first. */
  isClaimed?: boolean;
}

export class Run {
  readonly name: string;
  readonly settings: Settings;
  readonly engine = new Engine();
  readonly room: Capacity;
  readonly dispatcher: Dispatcher;
  readonly lanes: Lanes;
  /** The run whose id is in the step ids. A recovery keeps the original's. */
  stepsOf = this.engine.runId;
  /** What `run_id()` and `uuid()` come from. A reset must not change them. */
  seed = this.engine.originalRunId;
  phase: Phase = "running";

  readonly root = new Frame(this);
  readonly frames = new Set([this.root]);
  readonly keys = new Keys();
  readonly holds = new Holds(this);
  readonly sink = new Sink(this);
  readonly attention = new Attention(this);
  readonly calling = new Set<Delivery>();
  readonly machines = new Map<string, string>();

  committed: Entry[] = [];
  readonly unfinished = new Set<Abort>();
  /** The first failure that the run went on from, or may yet. */
  setback: Abort | null = null;
  readonly kept = new Kept();
  hasSucceeded = false;
  returned: Json = null;
  /** The value of `on compensated`. */
  result: Json = null;
  progress: Json = null;
  readonly recorded: Record<string, Json> = {};
  wasReset = this.engine.originalRunId !== this.engine.runId;
  hasFencedGroup = false;
  wasDrained = false;
  isAbandoned = false;

  gate: Gate | null = null;
  readonly waits = new Map<string, Wait>();
  /** By their number in order of arrival. */
  readonly signals = new Map<number, Received>();
  signalCount = 0;
  unreadBytes = 0;
  readonly signalCountsByName = new Map<string, number>();
  deadlineAt = Infinity;
  readonly expired = new Set<string>();
  readonly settling = new Map<string, Latch>();
  private readonly locating = new Map<string, Promise<string | Failure>>();

  constructor(name: string, settings: Settings) {
    this.name = name;
    this.settings = settings;
    this.room = new Capacity(this.engine, settings);
    this.dispatcher = new Dispatcher(this.engine, this.room);
    this.lanes = new Lanes(this.room);
  }

  /** False if the run got here before revl retried and held what is owed. */
  finishes(): boolean {
    return this.engine.follows(FINISHING);
  }

  /** Have each call and hold that a stop would end look whether one is pending. */
  noticeStop(): void {
    for (const delivery of [...this.calling]) delivery.noticeStop();
    this.holds.noticeStop();
  }

  startTimer(name: string, delay: number): Timer {
    return this.engine.startTimer(delay, () => this.expire(name));
  }

  expire(name: string): void {
    this.expired.add(name);
    if (name === DEADLINE) this.noticeStop();
  }

  /**
   * After an outage, other events may be delivered before the deadline's timer. Call this only
   * after a recorded event: the time between local calls can differ on replay.
   */
  expireOverdueDeadline(): void {
    const isPending = this.phase === "running" && !this.expired.has(DEADLINE);
    const isOverdue = isPending && Date.now() >= this.deadlineAt;
    const canStop = !(this.root.cause || this.root.isPastCommit);
    if (isOverdue && canStop && this.engine.follows(LATE_STOP)) this.expire(DEADLINE);
  }

  /** A wait that no stop ends. */
  async sleep(step: string, delay: number): Promise<void> {
    const isOver = new Latch();
    this.settling.set(step, isOver);
    const timer = this.engine.startTimer(delay, () => isOver.set());
    await isOver.wait();
    timer.cancel();
    this.settling.delete(step);
  }

  interruption(): Abort | null {
    if (this.engine.isCancelled) return new Abort("cancelled", "the run was cancelled");
    if (this.expired.has(DEADLINE)) return new Abort("deadline", "the run passed its deadline");
    return null;
  }

  activityId(step: string, purpose: Purpose): string {
    return `${step}:${purpose}${this.stepsOf === this.engine.runId ? "" : `@${this.stepsOf}`}`;
  }

  /** The queue of the one worker that takes this run's calls in `scope`. */
  async machineOf(scope: string, step: string): Promise<string | Failure> {
    const known = this.machines.get(scope) ?? this.locating.get(scope);
    if (known) return known;
    const asking = this.locate(scope, step);
    this.locating.set(scope, asking);
    return asking;
  }

  private async locate(scope: string, step: string): Promise<string | Failure> {
    const call = createInternalCall(LOCATE + scope, [], STR);
    const asking = new Delivery(this, call, step, scope, "read");
    asking.isOwed = true; // So that it gives up, and the caller can stop.
    const found = await asking.firstRound();
    this.locating.delete(scope);
    if (found instanceof Failure) {
      return new Failure("missing", found.message, { error: found.error, attempts: 0 });
    }
    this.machines.set(scope, found);
    return found;
  }

  /** Keep as much room as an abort would now need for `entry`. */
  reserve(entry: Entry, needed = entry.neededRoom()): void {
    this.room.reserve.add(entry.reserved, -1);
    entry.reserved = needed;
    this.room.reserve.add(needed);
  }

  drop(stack: Stack, isUnwanted: (entry: Entry) => boolean): void {
    for (const entry of entries(stack).filter(isUnwanted)) this.reserve(entry, new Reserve());
    retain(stack, (entry) => !isUnwanted(entry));
  }

  /** Stop without waiting for the calls that are running, which stay in doubt. */
  abandon(cause: Abort, at: number): void {
    for (const frame of this.hasSucceeded ? [] : this.frames) {
      frame.stop(frame.isPastCommit ? new Abort(cause.kind, cause.message, frame) : cause);
    }
    for (const entry of entries(this.root.stack)) {
      if (entry.group) entry.group.isOpen = true;
      for (const each of [entry.forward, entry.inverse]) {
        each?.abandon(cause.message, at + timeout(this.settings, each.crossing.timeout));
      }
      if (entry.state === "calling") entry.move(entry.forward?.didNothing ? "rejected" : "failed");
      if (entry.state === "applied" && entry.inverseCrossing && !entry.inverse) {
        entry.problem ??= NO_ARGUMENTS;
      }
    }
  }

  /** Whether the run has stopped waiting for this call. */
  hasAbandoned({ purpose, call }: Delivery): boolean {
    const servesDrain = purpose === "undo" || purpose === "abort" || call.name.startsWith(LOCATE);
    return this.isAbandoned && !servesDrain;
  }

  /** A worker that was lost may have gone further through a group than we did. */
  doubtUnstarted(entry: Entry): void {
    if (entry.group?.isOpen && !entry.forward && !entry.isFenced) entry.unknown = LOST;
  }
}
