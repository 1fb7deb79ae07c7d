/** One call of one step, and all that the run knows about its attempts. */

import { Call, LONGEST_PAUSE, pauseAfter } from "./calls.js";
import type { Declaration, Purpose, Retry } from "./calls.js";
import { Latch } from "./latch.js";
import { Failure, NOT_STARTED } from "./rounds.js";
import type { Run } from "./run.js";
import { hurried, timeout } from "./settings.js";
import { TypeMismatch, type Codec, type Json } from "./wire.js";

const ONCE: Retry = { first: 1, attempts: 1 };
const USUAL_ATTEMPTS = 5;
/** A later round takes a timer, a call, and perhaps a request to stop. */
const CALLS_PER_ROUND = 3;

export const NO_ROOM = new Failure("failed", "the history has no room left to call it", {
  isFinal: true,
});

interface RoundOptions {
  local?: boolean;
  isLater?: boolean;
  isUrgent?: boolean;
  isForced?: boolean;
}

/** Its attempts come in rounds, and Temporal repeats those of one round. */
export class Delivery<R = unknown> {
  readonly call: Call<R>;
  readonly crossing: Declaration<R>;
  readonly step: string;
  readonly at: string;
  readonly purpose: Purpose;
  isOwed: boolean;
  stopsWhen: (() => unknown) | null = null;
  notAfter: number | null = null;
  /** It is a forward that must not start after a cancel or the deadline. */
  isInterruptible = false;

  failure: Failure | null = null;
  attempts = 0;
  firstAt: number | null = null;
  endedAt: number | null = null;
  mayHaveApplied = false;
  /** The host of every attempt is known to have ended. */
  isReported = true;
  /** Replies that did not fit their type, though each may have committed. */
  discarded = 0;

  /** When the round that is under way started. */
  startedAt: number | null = null;
  isStopped = false;
  private endEarly: (() => void) | null = null;
  private readonly run: Run;

  constructor(run: Run, call: Call<R>, step: string, at: string, purpose: Purpose) {
    this.run = run;
    this.call = call;
    this.crossing = call.crossing;
    this.step = step;
    this.at = at;
    this.purpose = purpose;
    this.isOwed = purpose !== "do" && purpose !== "read";
  }

  get retry(): Retry {
    return (this.isOwed && this.crossing.owedRetry) || this.crossing.retry || ONCE;
  }

  /** Infinity if the retries have no end in time. */
  get retriesUntil(): number {
    const { window } = this.retry;
    const closes = window && this.firstAt ? this.firstAt + this.hurried(window) : Infinity;
    return Math.min(this.notAfter ?? Infinity, closes);
  }

  get canRetry(): boolean {
    const { failure } = this;
    if (!failure || failure.isFinal) return false;
    const isUsedUp = this.attempts >= (this.retry.attempts ?? Infinity);
    if (isUsedUp && (failure.kind !== "missing" || this.mayApplyTwice)) return false;
    return Date.now() + this.nextPause() <= this.retriesUntil;
  }

  /** Whether one more attempt could repeat an effect. */
  get mayApplyTwice(): boolean {
    const { window } = this.retry;
    if (!this.mayHaveApplied || this.crossing.fenced) return false;
    if (!(this.crossing.keyed && window && this.firstAt)) return this.crossing.retry === null;
    return Date.now() - this.firstAt > this.hurried(window);
  }

  /** Of a call with no reply: its host rejected it, or no host has seen it. */
  get didNothing(): boolean {
    return !this.mayHaveApplied && (this.failure?.kind === "rejected" || !this.attempts);
  }

  /** Once `settle` has returned, no request of this call can still land. */
  get isSettled(): boolean {
    return this.crossing.settles !== undefined && this.isReported;
  }

  /** The caller holds a slot. */
  async firstRound({ local = false } = {}): Promise<R | Failure> {
    const ready = local && this.run.dispatcher.readyForLocal(this.call);
    if (ready) await ready;
    for (let offers = 0; ;) {
      // The other attempts of a declared policy would wait in this worker's memory.
      const attempts = local && this.isDeclared() ? 1 : this.retry.first - this.attempts;
      const outcome = await this.round(Math.max(attempts, 1), { local });
      if (!(outcome instanceof Failure)) return outcome;
      if (outcome.kind === "bad-reply" && this.discarded < (this.crossing.reasks ?? 0)) {
        this.discarded++;
        continue;
      }
      if (outcome.kind !== "missing") return outcome;
      if (!this.run.finishes()) {
        const { message, error } = outcome;
        return this.note(new Failure("failed", message, { error }), Date.now());
      }
      offers++;
      local = false;
      if ((this.isOwed && offers === USUAL_ATTEMPTS) || this.mayApplyTwice) return outcome;
      if (!(await this.pause(this.hurried(pauseAfter(ONCE, offers))))) return outcome;
    }
  }

  /** After a failure, make the further attempts that the policy allows. */
  async keepTrying(): Promise<R | Failure> {
    let outcome: R | Failure = this.failure as Failure;
    while (this.canRetry && (await this.pause(this.nextPause()))) {
      const most = this.retry.attempts;
      const left = most === undefined ? null : Math.max(most - this.attempts, 1);
      outcome = await this.roundInSlot(left, { isLater: true });
    }
    return outcome;
  }

  /** One attempt on an operator's word, whatever the policy says. */
  onceMore({ isUrgent }: { isUrgent: boolean }): Promise<R | Failure> {
    this.isStopped = false;
    return this.roundInSlot(1, { isUrgent, isForced: true });
  }

  /** What to await, if anything, until a request that a host has given up can no longer land. */
  settle(): Promise<void> | undefined {
    const { settles } = this.crossing;
    if (!(settles && this.mayHaveApplied && this.endedAt)) return undefined;
    const left = this.endedAt + this.hurried(settles) - Date.now();
    return left > 0 ? this.run.sleep(this.step, left) : undefined;
  }

  /** Start no further attempt, and let one that is running end. */
  stop(): void {
    const { endEarly } = this;
    this.isStopped = true;
    this.endEarly = null;
    endEarly?.();
  }

  /** A stop of the run ends a declared policy, and a wait for a worker. */
  noticeStop(): void {
    const isLong = this.startedAt === null || this.isDeclared();
    if (isLong && this.stopsWhen?.()) this.stop();
  }

  /** A lookup or an operator says that none of its attempts so far has applied. */
  noteNotApplied(): void {
    this.mayHaveApplied = false;
    this.discarded = 0;
  }

  /** The run will never hear how the round that is under way ends. */
  abandon(why: string, endsBy: number): void {
    if (this.startedAt === null) return;
    this.note(new Failure("failed", why), this.startedAt);
    this.startedAt = null;
    this.endedAt = endsBy;
  }

  private hurried(declared: number): number {
    return hurried(this.run.settings, declared);
  }

  private isDeclared(): boolean {
    const { retry } = this;
    const isUsual = retry.first === USUAL_ATTEMPTS && !retry.every;
    const usualAttempts = this.isOwed ? undefined : USUAL_ATTEMPTS;
    return retry !== ONCE && !(isUsual && retry.attempts === usualAttempts);
  }

  private nextPause(): number {
    const isMissing = this.failure?.kind === "missing";
    return this.hurried(isMissing ? LONGEST_PAUSE : pauseAfter(this.retry, this.attempts));
  }

  /** Wait before another round. False if there is to be none. */
  private async pause(delay: number): Promise<boolean> {
    const { run } = this;
    this.noticeStop();
    if (this.isStopped || !run.room.hasRoom(CALLS_PER_ROUND)) return false;
    const isOver = new Latch();
    this.endEarly = () => isOver.set();
    const timer = run.engine.startTimer(delay, this.endEarly);
    run.calling.add(this);
    await isOver.wait();
    run.expireOverdueDeadline();
    run.calling.delete(this);
    timer.cancel();
    this.endEarly = null;
    if (run.hasAbandoned(this)) await forever();
    return !this.isStopped;
  }

  private async roundInSlot(attempts: number | null, options: RoundOptions): Promise<R | Failure> {
    const { room } = this.run;
    const slot = room.request(this.call, options);
    this.endEarly = () => slot.decided.set();
    await slot.decided.wait();
    this.endEarly = null;
    this.noticeStop();
    const isTooLate = options.isLater && Date.now() >= this.retriesUntil;
    let outcome: R | Failure;
    if (this.failure && (this.isStopped || isTooLate)) outcome = this.failure;
    else if (room.admitsInverse(this.call)) outcome = await this.round(attempts, options);
    else outcome = this.failure = NO_ROOM;
    room.release(slot);
    return outcome;
  }

  private async round(attempts: number | null, options: RoundOptions): Promise<R | Failure> {
    const { run, retry, crossing } = this;
    const { local = false, isLater = false, isForced } = options;
    const queue = crossing.scope && (await run.machineOf(crossing.scope, this.step));
    if (queue instanceof Failure) return this.note(queue, Date.now());
    if (run.hasAbandoned(this)) await forever();
    const startedAt = Date.now();
    let end = isLater ? this.retriesUntil : Infinity;
    if (retry.window && this.firstAt && !(isLater || isForced)) end = this.firstAt + retry.window;
    const isCancellable = this.isInterruptible && !this.attempts;
    const activity = run.dispatcher.start({
      call: this.call,
      id: run.activityId(this.step, this.purpose),
      at: this.at,
      timeout: timeout(run.settings, crossing.timeout),
      attempts,
      firstPause: this.hurried(pauseAfter(retry, this.attempts + 1)),
      longestPause: this.hurried(retry.every ?? LONGEST_PAUSE),
      window: end === Infinity ? null : Math.max(end - startedAt, 0),
      local,
      queue,
      waitsForHost: isLater,
      isCancellable,
      startDeadline: isCancellable ? run.deadlineAt : Infinity,
    });
    this.startedAt = startedAt;
    this.endEarly = () => activity.stop();
    run.calling.add(this);
    this.noticeStop();
    if (this.isStopped) this.stop();
    let reply: unknown;
    try {
      reply = activity.replied(await activity.reply);
    } catch (error) {
      reply = activity.failed(error);
      if (!(reply instanceof Failure)) await reply;
    }
    run.calling.delete(this);
    if (run.hasAbandoned(this)) await forever();
    this.startedAt = this.endEarly = null;
    if (reply === NOT_STARTED) this.isStopped = true;
    if (!local || reply === NOT_STARTED) run.expireOverdueDeadline();
    if (reply instanceof Failure) return this.note(reply, startedAt);
    try {
      const value = crossing.reply.decode(reply);
      this.failure = null;
      return value;
    } catch (error) {
      if (!(error instanceof TypeMismatch)) throw error;
      const why = `the reply does not fit its type: ${error.message}`;
      return this.note(new Failure("bad-reply", why, { isFinal: true }), startedAt);
    }
  }

  private note(failure: Failure, startedAt: number): Failure {
    const isRead = this.purpose === "read" || this.purpose === "lookup";
    const isFenced = this.crossing.fenced && !this.discarded;
    const isTrusted =
      failure.kind === "rejected" &&
      (isRead || isFenced || (failure.isFirst && !this.mayHaveApplied));
    if (failure.attempts) {
      this.attempts += failure.attempts;
      this.firstAt ??= failure.firstAt ?? startedAt;
      this.endedAt = Date.now();
      this.isReported &&= failure.isReported;
      this.mayHaveApplied = !(isTrusted || isRead);
    }
    if (failure.kind === "rejected" && !isTrusted) {
      return (this.failure = new Failure("failed", failure.message, failure));
    }
    // The host's last error says more than that its retries ended.
    if (failure.kind === "closed" || failure.kind === "stopped") return (this.failure ??= failure);
    return (this.failure = failure);
  }
}

/** For a step that the run has stopped waiting for, and that must not go on. */
export function forever(): Promise<never> {
  return new Promise(() => {});
}

/** A read that the generated worker serves itself, with no host. */
export function createInternalCall<R>(activity: string, args: Json[], reply: Codec<R>): Call<R> {
  const retry = { first: USUAL_ATTEMPTS, attempts: USUAL_ATTEMPTS };
  return new Call({ activity, host: [], params: [], reply, timeout: LONGEST_PAUSE, retry }, args);
}
