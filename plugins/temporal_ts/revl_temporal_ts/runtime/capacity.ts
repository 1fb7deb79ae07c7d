/** Keeping a run inside Temporal's limits. Past them it hangs, or is terminated. */

import { workflowInfo } from "@temporalio/workflow";
import type { Call } from "./calls.js";
import { LIMITS, type Engine } from "./engine.js";
import { Latch } from "./latch.js";
import { PAGE_BYTES } from "./report.js";
import type { Settings } from "./settings.js";

const MAX_LOCAL_REPLY_BYTES = 100_000;
const LARGEST_REPLY_BYTES = 2 * 2 ** 20;
const SERVER_HISTORY_BYTES = 50 * 2 ** 20;
// Room for one reply of the largest size on the way forward, and one on the way back.
const MAX_HISTORY_BYTES = SERVER_HISTORY_BYTES - 2 * LARGEST_REPLY_BYTES;
/** So many pending replies may all be of the largest size, whatever came before. */
const WORST_CASE_REPLIES = 20;

const EVENTS_PER_CALL = 6;
const COMMAND_BYTES = 500;
/** What a call adds to the history besides its payloads, with a failure. */
const EVENT_BYTES = 4_000;

interface Limits {
  /** Each that is retried keeps its last failure in a record of at most 8 MB. */
  pendingCalls: number;
  /** A task's commands share 4 MB with up to 2 MB of replies that came meanwhile. */
  taskBytes: number;
  /** By how much a codec may multiply a payload. */
  growth: number;
  /** Events for a cancel, a deadline, markers, a hold and the end of the run. */
  spareCalls: number;
  /** Those of them that may still come after the last inverse. */
  lastCalls: number;
}

const FIRST_RELEASE: Limits = {
  pendingCalls: 2_000,
  taskBytes: 3_000_000,
  growth: 1,
  spareCalls: 3,
  lastCalls: 1,
};

/** What an abort would still add to the history. */
export class Reserve {
  calls: number;
  callBytes: number;
  reportBytes: number;

  constructor(calls = 0, callBytes = 0, reportBytes = 0) {
    this.calls = calls;
    this.callBytes = callBytes;
    this.reportBytes = reportBytes;
  }

  add(other: Reserve, sign = 1): void {
    this.calls += sign * other.calls;
    this.callBytes += sign * other.callBytes;
    this.reportBytes += sign * other.reportBytes;
  }
}

/** One pending call's share of the room. */
export interface Slot {
  sentBytes: number;
  replyBytes: number;
  isGranted: boolean;
  /** Set when it is granted, or given up before that. */
  decided: Latch;
}

export class Capacity {
  readonly reserve = new Reserve();
  openTimers = 0;
  private readonly engine: Engine;
  private readonly limits: Limits;
  private readonly historyLimit: number;
  private calls = 0;
  private sentBytes = 0;
  private replyBytes = 0;
  private localBytes = 0;
  private unboundedReplies = 0;
  private readonly queue = new Set<Slot>();
  /** The granted slots that may still come back. */
  private readonly awaited = new Set<Slot>();
  private readonly largestReply = new Map<string, number>();
  private taskAt = 0;
  /** The inverses started in this workflow task, which the history lacks. */
  private unrecorded = new Reserve();

  constructor(engine: Engine, { historyLimit, payloadLimit: taskBytes }: Settings) {
    this.engine = engine;
    this.limits = { pendingCalls: 1_000, taskBytes, growth: 2, spareCalls: 9, lastCalls: 5 };
    this.historyLimit = historyLimit;
  }

  get isSaturated(): boolean {
    return !this.allows(({ pendingCalls }) => this.awaited.size < pendingCalls);
  }

  /** Local replies all travel in one workflow task, which has a size limit. */
  get canRunLocally(): boolean {
    return this.localBytes <= MAX_LOCAL_REPLY_BYTES;
  }

  /** Whether `hasRoom` may be false. Asking this records no marker. */
  get isTight(): boolean {
    return !this.fitsDrain(0, this.limits);
  }

  noteReply(name: string, size: number, local: boolean): void {
    this.largestReply.set(name, Math.max(size, this.largestReply.get(name) ?? 0));
    this.localBytes = local ? this.localBytes + size + COMMAND_BYTES : 0;
  }

  /** Slots are granted in order of arrival, as calls may be pending together. */
  request(call: Call, { isUrgent = false } = {}): Slot {
    const sizes = { sentBytes: call.size + COMMAND_BYTES, replyBytes: this.expectedReply(call) };
    const slot = { ...sizes, isGranted: false, decided: new Latch() };
    if (isUrgent) {
      this.grant(slot);
    } else {
      this.queue.add(slot);
      this.grantNext();
    }
    return slot;
  }

  /** Give back a slot, or stop waiting for it. */
  release(slot: Slot): void {
    if (slot.isGranted) this.count(slot, -1);
    else this.queue.delete(slot);
    this.awaited.delete(slot);
    this.grantNext();
  }

  /** The slots asked for so far may never come back, so none waits for them. */
  abandon(): void {
    this.queue.clear();
    this.awaited.clear();
  }

  /** Whether the history can take what is pending, and then a whole drain. */
  hasRoom(moreCalls = 0): boolean {
    return this.allows((limits) => this.fitsDrain(moreCalls, limits));
  }

  /**
   * Whether the history can take `call`, which has its slot, and the report. Signals and large
   * replies can use up the room that was kept for the drain.
   */
  admitsInverse(call: Call): boolean {
    const { historyLength, historySize } = workflowInfo();
    if (historyLength !== this.taskAt) {
      this.taskAt = historyLength;
      this.unrecorded = new Reserve();
    }
    const own = new Reserve(1, call.size);
    this.unrecorded.add(own);
    // A pending call has the first of its events once it is recorded.
    let events = historyLength + (EVENTS_PER_CALL - 1) * this.calls + this.unrecorded.calls;
    events += EVENTS_PER_CALL * ((call.crossing.reasks ?? 0) + this.sinkCalls());
    const largest = call.crossing.reply.isSmall ? 0 : LARGEST_REPLY_BYTES;
    let size = historySize + this.localBytes;
    size += Math.max(this.replyBytes, largest) + EVENT_BYTES * this.calls;
    size += this.unrecorded.callBytes + this.reserve.reportBytes;
    // A report that a codec would make too large is shortened, and stops no inverse.
    const growing = this.unrecorded.callBytes + LARGEST_REPLY_BYTES;

    const isAdmitted = this.allows(({ growth, spareCalls, lastCalls }) => {
      const more = (growth - 1) * growing + EVENT_BYTES * spareCalls;
      return (
        events + EVENTS_PER_CALL * lastCalls <= this.historyLimit &&
        size + more <= SERVER_HISTORY_BYTES
      );
    });
    if (!isAdmitted) this.unrecorded.add(own, -1);
    return isAdmitted;
  }

  /** How large a report may be: half of what is left, since the run may have to send another. */
  reportBytes(): number {
    const { historyLength, historySize } = workflowInfo();
    const used = historySize + EVENT_BYTES * this.calls + LARGEST_REPLY_BYTES;
    const calls = Math.floor((this.historyLimit - historyLength) / EVENTS_PER_CALL);
    const left = (SERVER_HISTORY_BYTES - used) / this.limits.growth;
    return Math.min(left / 2, Math.max(calls - 2, 1) * PAGE_BYTES);
  }

  /** A run that went past today's limits before they were set must replay. */
  private allows(fits: (limits: Limits) => boolean): boolean {
    return fits(this.limits) || (fits(FIRST_RELEASE) && !this.engine.follows(LIMITS));
  }

  private fitsDrain(moreCalls: number, limits: Limits): boolean {
    const calls = this.calls + this.openTimers + this.reserve.calls + this.sinkCalls();
    const events = EVENTS_PER_CALL * (calls + moreCalls + limits.spareCalls);
    const isShort = workflowInfo().historyLength + events <= this.historyLimit;
    return isShort && this.spareBytes(limits) >= 0;
  }

  private sinkCalls(): number {
    return 1 + Math.floor((2 * this.reserve.reportBytes) / PAGE_BYTES);
  }

  /** The worst, until this run has seen a reply of the same crossing. */
  private expectedReply(call: Call): number {
    if (call.crossing.reply.isSmall) return 0;
    const seen = this.largestReply.get(call.name) ?? LARGEST_REPLY_BYTES;
    return Math.min(2 * seen + 1, LARGEST_REPLY_BYTES);
  }

  private grantNext(): void {
    for (const slot of this.queue) {
      if (this.awaited.size && !this.allows((limits) => this.fits(slot, limits))) return;
      this.queue.delete(slot);
      this.grant(slot);
    }
  }

  private grant(slot: Slot): void {
    this.count(slot, +1);
    this.awaited.add(slot);
    slot.isGranted = true;
    slot.decided.set();
  }

  private fits(slot: Slot, limits: Limits): boolean {
    const unbounded = this.unboundedReplies + (slot.replyBytes ? 1 : 0);
    const replies = Math.max(
      this.replyBytes + slot.replyBytes,
      Math.min(unbounded, WORST_CASE_REPLIES) * LARGEST_REPLY_BYTES,
    );
    return (
      this.calls < limits.pendingCalls &&
      this.localBytes + this.sentBytes + slot.sentBytes <= limits.taskBytes &&
      replies <= Math.max(0, this.spareBytes(limits))
    );
  }

  private count(slot: Slot, sign: number): void {
    this.calls += sign;
    this.sentBytes += sign * slot.sentBytes;
    this.replyBytes += sign * slot.replyBytes;
    this.unboundedReplies += slot.replyBytes ? sign : 0;
  }

  private spareBytes({ growth }: Limits): number {
    const used = workflowInfo().historySize + this.localBytes;
    const owed = this.sentBytes + this.reserve.callBytes + this.reserve.reportBytes;
    const overhead = EVENT_BYTES * (this.calls + this.reserve.calls);
    return MAX_HISTORY_BYTES - used - growth * owed - overhead;
  }
}
