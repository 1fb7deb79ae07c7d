/** Owed calls that have failed. Each is retried if it can be, then waits for a person. */

import { forever, type Delivery } from "./delivery.js";
import { Latch } from "./latch.js";
import type { Held, OperatorAction } from "./protocol.js";
import { Failure } from "./rounds.js";
import type { Run } from "./run.js";
import type { Codec } from "./wire.js";

/** `applied` and `not-applied` are an operator's word. `absent` is a lookup's. */
export interface Ending {
  kind: "succeeded" | "applied" | "not-applied" | "absent" | "dismissed" | "given-up";
  value?: unknown;
}

/** One owed call, from its first failures until it ends one way or another. */
export class Hold {
  readonly kind: Held["kind"];
  readonly name: string;
  readonly step: string;
  readonly at: string;
  readonly delivery: Delivery | null;
  readonly since = Date.now();
  /** The type of the result that an operator may resolve it with. */
  result: Codec<unknown> | null = null;
  /** What to try once the retries have run out. */
  lastResort: (() => Promise<Ending | null>) | null = null;
  stopsWhen: (() => unknown) | null = null;

  /** An operator can see it, and give orders about it. */
  isListed = false;
  hasOrder = false;
  ending: Ending | null = null;
  retriesOver = new Latch();
  readonly ended = new Latch();
  protected readonly run: Run;
  private task: Promise<void> | null = null;

  constructor(
    run: Run,
    kind: Held["kind"],
    name: string,
    { step, at }: { step: string; at: string },
    delivery: Delivery | null,
  ) {
    this.run = run;
    this.kind = kind;
    this.name = name;
    this.step = step;
    this.at = at;
    this.delivery = delivery;
    if (!(delivery?.canRetry && run.finishes())) this.retriesOver.set();
  }

  get isRetrying(): boolean {
    return !this.retriesOver.isSet;
  }

  get reason(): Held["reason"] {
    return this.kind === "call" ? "unfinished" : "in-doubt";
  }

  get message(): string {
    return this.delivery?.failure?.message ?? "";
  }

  start(): void {
    this.isListed = true;
    this.run.engine.count("revl_holds", 1, { saga: this.run.name });
    this.resume();
  }

  /** Go on with the retries, if any are left. */
  resume(): void {
    const { run, delivery } = this;
    if (this.ending) return;
    if (delivery && this.isRetrying && !this.isGivenUp()) {
      delivery.isStopped = false;
      this.task = run.engine.spawn(() => this.retry(delivery));
    } else if (this.isGivenUp() || !run.holds.waitForPeople) {
      this.end({ kind: "given-up" });
    }
    run.attention.note(this);
  }

  /** Stop the retries. Gives what to await, if an attempt may be running. */
  pause(): Promise<void> | null {
    if (this.task) this.delivery?.stop();
    return this.task;
  }

  noticeStop(): void {
    if (!(this.isListed && this.isGivenUp()) || this.hasOrder) return;
    if (!this.pause()) this.resume();
  }

  /** Note how an attempt ended. */
  take(outcome: unknown): void {
    if (!(outcome instanceof Failure)) this.end({ kind: "succeeded", value: outcome });
    else if (outcome.kind === "rejected" && this.kind === "pivot") this.end({ kind: "absent" });
    else if (outcome.isFinal) this.retriesOver.set();
  }

  end(ending: Ending): void {
    this.ending = ending;
    this.isListed = false;
    this.retriesOver.set();
    this.ended.set();
    this.run.holds.open.delete(this.step);
    this.run.attention.note(this);
  }

  private isGivenUp(): boolean {
    return Boolean(this.stopsWhen?.()) || this.run.holds.mustEnd;
  }

  private async retry(delivery: Delivery): Promise<void> {
    this.take(await delivery.keepTrying());
    if (!(this.ending || this.hasOrder)) {
      const ending = await this.lastResort?.();
      this.retriesOver.set();
      if (ending) this.end(ending);
    }
    this.task = null;
    if (!this.hasOrder) this.resume();
  }
}

export class Holds {
  readonly open = new Map<string, Hold>();
  /** What operators have done. */
  log: OperatorAction[] = [];
  /** The run must report and close now, or Temporal will end it. */
  mustEnd = false;
  wereNeeded = false;
  private readonly run: Run;
  private readonly unstarted: Hold[] = [];

  constructor(run: Run) {
    this.run = run;
  }

  get waitForPeople(): boolean {
    return this.run.settings.residue !== "report";
  }

  get listed(): Hold[] {
    return [...this.open.values()].filter((hold) => hold.isListed);
  }

  /** False if neither a retry nor a person will ever end it. */
  add(hold: Hold): boolean {
    if (this.mustEnd || !(hold.isRetrying || this.waitForPeople)) return false;
    this.open.set(hold.step, hold);
    this.unstarted.push(hold);
    this.wereNeeded = true;
    return true;
  }

  /** Tell the sink of the holds that were added, and then start them. */
  async announce(): Promise<void> {
    const added = this.unstarted.splice(0);
    if (added.length) await this.run.sink.tell("holding");
    for (const hold of added) if (!hold.ending) hold.start();
  }

  async waitFor(hold: Hold): Promise<Ending> {
    if (!this.add(hold)) return { kind: "given-up" };
    await this.announce();
    await hold.ended.wait();
    if (hold.delivery && this.run.hasAbandoned(hold.delivery)) await forever();
    this.run.expireOverdueDeadline();
    return hold.ending as Ending;
  }

  /** End them all, without waiting for the attempts that are running. */
  giveUp(): void {
    this.unstarted.length = 0;
    for (const hold of [...this.open.values()]) hold.end({ kind: "given-up" });
  }

  noticeStop(): void {
    for (const hold of [...this.open.values()]) hold.noticeStop();
  }
}
