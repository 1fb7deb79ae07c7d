/**
 * The steps that call hosts.
 *
 * The number of awaits on the way to a call and back decides which parallel branch goes first.
 * A recorded history replays only while that stays the same.
 */

import { log } from "@temporalio/workflow";
import { Call, LateCall, type Declaration, type Purpose } from "./calls.js";
import type { Slot } from "./capacity.js";
import { Delivery } from "./delivery.js";
import { FailedCall } from "./failed.js";
import { Abort } from "./frame.js";
import { err, ok, type Result } from "./pure.js";
import { hasDeferredFinally, releaseAfterCommit } from "./release.js";
import { Failure } from "./rounds.js";
import { describe, Scope } from "./scope.js";
import { entries, Entry } from "./stack.js";

type Inverse<R> = Call | LateCall<R> | "none";

/** How a step is reversed or looked up, and the name under which `on compensated` sees it. */
export interface Reversal<R> {
  undo?: Inverse<R>;
  compensate?: Inverse<R>;
  finally?: Inverse<R>;
  lookup?: Call;
  keep?: string;
}

interface Manner {
  isOptional?: boolean;
  isWitnessed?: boolean;
  local?: boolean;
  lookup?: Call | undefined;
}

export class Actions extends Scope {
  /** Register the inverse, and only then start the forward. */
  async call<R>(forward: Call<R>, reversal: Reversal<NoInfer<R>> = {}): Promise<R> {
    const entry = this.entry(forward.crossing, reversal);
    const reply = await this.act(entry, forward, reversal);
    return this.finish(this.orAbort(entry.forward, reply), reversal.keep);
  }

  /** Only a rejection gives `Err`: any other failure may have committed. */
  async attempt<R>(
    forward: Call<R>,
    reversal: Reversal<NoInfer<R>> = {},
  ): Promise<Result<R, string>> {
    const entry = this.entry(forward.crossing, reversal);
    const reply = await this.act(entry, forward, reversal, { isOptional: true });
    const isRejected = reply instanceof Failure && reply.kind === "rejected";
    const result: Result<R, string> = isRejected
      ? err(reply.message)
      : ok(this.orAbort(entry.forward, reply));
    return this.finish(result, reversal.keep);
  }

  async bestEffort<R>(forward: Call<R>, reversal: Reversal<NoInfer<R>> = {}): Promise<void> {
    const entry = this.entry(forward.crossing, reversal);
    if ((await this.act(entry, forward, reversal, { isOptional: true })) instanceof Failure) {
      log.warn(`${forward.name} failed at ${this.place}`);
      if (entry.forward && entry.doubt) this.shared.setback ??= Abort.of(entry.forward);
    }
    this.checkpoint();
  }

  async pivot<R>(forward: Call<R>, options: { lookup?: Call; keep?: string } = {}): Promise<R> {
    const entry = this.entry(forward.crossing, {});
    entry.isOpenPivot = true;
    for (const earlier of entries(this.frame.stack)) {
      if (earlier.kind !== "finally") earlier.pivot = entry;
    }
    const reply = await this.act(entry, forward, options);
    entry.isOpenPivot = false;
    if (!(reply instanceof Failure)) {
      this.frame.commit();
      if (hasDeferredFinally(this.frame.stack)) await this.releaseDeferred();
    }
    return this.finish(this.orAbort(entry.forward, reply), options.keep);
  }

  /** An `Err` says that nothing was done, so it leaves nothing to reverse. */
  async witnessed<T, E>(
    forward: Call<Result<T, E>>,
    reversal: { undo: Call | LateCall<NoInfer<T>>; keep?: string },
  ): Promise<Result<T, E>> {
    const entry = this.entry(forward.crossing, reversal);
    const reply = await this.act(entry, forward, {}, { isWitnessed: true });
    const result = this.orAbort(entry.forward, reply);
    if (reversal.undo instanceof LateCall && result.tag === "Ok") {
      await this.prepareInverse(entry, reversal.undo, result.value);
    }
    return this.finish(result, reversal.keep);
  }

  onAbort(call: Call): void {
    this.push(this.entry(null, { compensate: call }));
  }

  /** Returns whether `releaseDeferred` has any call to make. */
  commit(): boolean {
    this.checkpoint();
    this.frame.commit();
    return hasDeferredFinally(this.frame.stack);
  }

  /** After a commit, make the `finally` calls that returned callees have left. */
  releaseDeferred(): Promise<void> {
    return releaseAfterCommit(this.shared, this.frame.stack);
  }

  async read<R>(call: Call<R>, { at, step }: { at: string; step: number }): Promise<R> {
    const ownPlace = this.place;
    this.place = this.callerAt + at;
    const delivery = this.delivery(call, this.stepId(step), "read");
    if (this.isPreparingInverse) delivery.stopsWhen = null;
    const slot = await this.admit(call);
    let reply = await delivery.firstRound();
    this.shared.room.release(slot);
    if (reply instanceof Failure) {
      const failed = new FailedCall(this.shared, this.frame, delivery);
      if (failed.hasRemedy) reply = await failed.seeThrough();
    }
    const value = this.orAbort(delivery, reply);
    this.place = ownPlace;
    this.checkpoint();
    return value;
  }

  private async act<R>(
    entry: Entry,
    forward: Call<R>,
    reversal: Reversal<R>,
    manner: Manner = {},
  ): Promise<R | Failure> {
    const { lookup } = reversal;
    if (lookup) this.sized(lookup);
    const delivery = (entry.forward = this.delivery(forward, entry.step, "do"));
    if (manner.isOptional) delivery.isOwed = false;
    const slot = await this.admit(forward, entry);
    this.stack.push(entry);
    const reply = await this.forward(entry, delivery, slot, { ...manner, lookup });
    const inverse = inverseOf(reversal);
    if (inverse instanceof LateCall && !(reply instanceof Failure)) {
      await this.prepareInverse(entry, inverse, reply);
    }
    return reply;
  }

  /** Make the call, and note how it ended. */
  protected async forward<R>(
    entry: Entry,
    delivery: Delivery<R>,
    slot: Slot,
    { local = false, lookup, isWitnessed }: Manner,
  ): Promise<R | Failure> {
    const run = this.shared;
    entry.move("calling");
    let reply = await delivery.firstRound({ local });
    if (entry.group) entry.group.isOpen = true;
    entry.group?.firstEnded?.set();
    run.room.release(slot);
    if (reply instanceof Failure) {
      const failed = new FailedCall(run, this.frame, delivery, lookup, entry.isOpenPivot);
      if (failed.hasRemedy) reply = await failed.seeThrough();
    }
    const didNothing =
      reply instanceof Failure ? delivery.didNothing : isWitnessed && Object(reply).tag === "Err";
    entry.move(didNothing ? "rejected" : reply instanceof Failure ? "failed" : "applied");
    if (didNothing) {
      run.reserve(entry);
      for (const each of [delivery, entry.inverse]) if (each) run.keys.free(each.call);
    }
    return reply;
  }

  protected entry<R>(forward: Declaration | null, reversal: Reversal<R>): Entry {
    const entry = new Entry(this.step, this.place);
    const inverse = inverseOf(reversal);
    entry.forwardCrossing = forward;
    entry.keep = reversal.keep;
    if (inverse === "none") {
      entry.kind = inverse;
    } else if (inverse) {
      entry.kind = reversal.finally ? "finally" : reversal.undo ? "undo" : "compensate";
      entry.inverseCrossing = inverse.crossing;
    }
    if (inverse instanceof Call) {
      entry.inverse = this.delivery(this.sized(inverse), entry.step, forward ? "undo" : "abort");
    }
    return entry;
  }

  /** Register an inverse whose forward, if it has one, comes later. */
  protected push(entry: Entry): void {
    if (entry.inverse) this.claimKey(entry.inverse.call, entry);
    this.shared.reserve(entry);
    this.stack.push(entry);
  }

  protected delivery<R>(call: Call<R>, step: string, purpose: Purpose): Delivery<R> {
    const delivery = new Delivery(this.shared, call, step, this.place, purpose);
    if (!delivery.isOwed) {
      delivery.isOwed = this.frame.isOwed;
      delivery.stopsWhen = this.frame.pendingStop;
    }
    delivery.isInterruptible = purpose === "do" && this.frame.isInterruptible;
    return delivery;
  }

  /** Wait for a slot, and make sure that the run could still roll back after. */
  protected async admit(call: Call, entry?: Entry): Promise<Slot> {
    const run = this.shared;
    const slot = run.room.request(this.sized(call));
    await slot.decided.wait();
    const reserved = entry?.reserved;
    try {
      this.checkpoint();
      if (entry) {
        this.claimKey(call, entry);
        if (entry.inverse) this.claimKey(entry.inverse.call, entry);
        run.reserve(entry);
      }
      if (!run.room.hasRoom(call.crossing.reasks)) throw this.historyIsFull(call.name);
    } catch (abort) {
      run.room.release(slot);
      if (entry) run.reserve(entry, reserved);
      throw abort;
    }
    return slot;
  }

  private claimKey(call: Call, entry: Entry): void {
    const clash = this.shared.keys.claim(call, entry);
    if (clash && this.shared.finishes()) {
      throw new Abort("fault", clash, { at: this.place, call: call.name });
    }
  }

  private async prepareInverse<T>(entry: Entry, late: LateCall<T>, result: T): Promise<void> {
    this.isPreparingInverse = true;
    try {
      const args = await late.args(result);
      this.place = entry.at;
      const call = this.sized(Call.of(late.crossing, args));
      this.claimKey(call, entry);
      entry.inverse = this.delivery(call, entry.step, "undo");
    } catch (error) {
      entry.problem = { reason: "inverse-failed", message: describe(error) };
    }
    this.isPreparingInverse = false;
    this.place = entry.at;
    this.shared.reserve(entry);
  }

  private sized<R>(call: Call<R>): Call<R> {
    this.checkSize(call.size, `the arguments of \`${call.name}\``, call.name);
    return call;
  }

  protected orAbort<R>(delivery: Delivery | null, reply: R | Failure): R {
    if (!(reply instanceof Failure)) return reply;
    if (delivery?.isStopped) this.checkpoint(); // The stop is what ended its retries.
    throw Abort.of(delivery as Delivery);
  }

  protected finish<T>(value: T, keep: string | undefined): T {
    if (keep) this.keep(keep, value);
    this.checkpoint();
    return value;
  }
}

function inverseOf<R>(reversal: Reversal<R>): Inverse<R> | undefined {
  return reversal.finally ?? reversal.undo ?? reversal.compensate;
}
