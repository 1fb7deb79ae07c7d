/** What a run does when a forward or a read fails: retry, look it up, or hold. */

import type { Call } from "./calls.js";
import { Delivery, forever } from "./delivery.js";
import { Abort, type Frame } from "./frame.js";
import { Hold, type Ending } from "./holds.js";
import { Failure } from "./rounds.js";
import type { Run } from "./run.js";
import { IGNORED } from "./wire.js";

export class FailedCall<R> {
  private readonly run: Run;
  private readonly frame: Frame;
  private readonly delivery: Delivery<R>;
  private readonly lookup: Call | undefined;
  private readonly isPivot: boolean;
  private readonly isPastCommit: boolean;

  constructor(run: Run, frame: Frame, delivery: Delivery<R>, lookup?: Call, isPivot = false) {
    this.run = run;
    this.frame = frame;
    this.delivery = delivery;
    this.lookup = lookup;
    this.isPivot = isPivot;
    this.isPastCommit = delivery.isOwed;
  }

  /** False if `seeThrough` would only give the failure back. */
  get hasRemedy(): boolean {
    const { delivery } = this;
    const isUnknown = delivery.mayHaveApplied;
    if (this.lookup && isUnknown) return true;
    const isWanted = this.isPastCommit ? !this.frame.pendingStop() : delivery.canRetry;
    return (isWanted || (this.isPivot && isUnknown)) && this.run.finishes();
  }

  /** Gives the call's result, if it comes to have one after all. */
  async seeThrough(): Promise<R | Failure> {
    const { delivery } = this;
    if (!this.isPastCommit && delivery.canRetry && this.run.finishes()) {
      const outcome = await delivery.keepTrying();
      if (!(outcome instanceof Failure)) return outcome;
    }
    for (;;) {
      let ending = await this.lookUp({ mayHold: true });
      if (!isVerdict(ending)) {
        this.learn(ending);
        ending = await this.hold();
      }
      this.learn(ending);
      if (ending.kind === "succeeded" || ending.kind === "applied") return ending.value as R;
      if (!(ending.kind === "not-applied" && this.isPastCommit)) return delivery.failure as Failure;
      const outcome = await delivery.onceMore({ isUrgent: false });
      if (!(outcome instanceof Failure)) return outcome;
    }
  }

  private learn(ending: Ending | null): void {
    const kind = ending?.kind;
    if (kind === "applied") this.delivery.failure = null;
    else if (kind === "absent" || kind === "not-applied") this.delivery.noteNotApplied();
  }

  private async hold(): Promise<Ending> {
    const { run, frame, delivery } = this;
    const isInDoubt = this.isPivot && delivery.mayHaveApplied;
    const isWanted = this.isPastCommit && !frame.pendingStop();
    if (!((isInDoubt || isWanted) && run.finishes())) return { kind: "given-up" };
    delivery.isOwed = true;
    delivery.stopsWhen = null;
    const hold = this.held(this.isPastCommit ? "call" : "pivot", delivery);
    hold.lastResort = () => this.lookAgain();
    if (!isInDoubt) hold.stopsWhen = frame.pendingStop;
    return run.holds.waitFor(hold);
  }

  private held(kind: Hold["kind"], delivery: Delivery): Hold {
    const { run } = this;
    run.setback ??= Abort.of(this.delivery);
    const hold = new Hold(run, kind, delivery.call.name, delivery, delivery);
    hold.result = this.delivery.crossing.reply;
    return hold;
  }

  private async lookAgain(): Promise<Ending | null> {
    const ending = await this.lookUp({ mayHold: false });
    if (!(ending?.kind === "absent" && this.isPastCommit)) return ending;
    this.learn(ending);
    return null; // It is owed all the same.
  }

  /** Null if the outcome stays unknown. */
  private async lookUp({ mayHold }: { mayHold: boolean }): Promise<Ending | null> {
    const { run, delivery: forward } = this;
    if (!(this.lookup && forward.mayHaveApplied)) return null;
    // The lookup's reply would be too large as well.
    if (forward.failure?.kind === "too-large") return null;
    await forward.settle();
    if (run.hasAbandoned(forward)) await forever();
    const lookup = new Delivery(run, this.lookup, forward.step, forward.at, "lookup");
    if (!run.room.hasRoom(1)) return null;
    const slot = run.room.request(lookup.call);
    await slot.decided.wait();
    let found = await lookup.firstRound();
    run.room.release(slot);
    if (lookup.failure) {
      if (!mayHold) return null;
      const ending = await run.holds.waitFor(this.held("lookup", lookup));
      if (ending.kind !== "succeeded") return isVerdict(ending) ? ending : null;
      found = ending.value;
    }
    if (forward.crossing.reply === IGNORED) found = found ? undefined : null;
    if (found !== null) return { kind: "applied", value: found };
    return forward.isSettled ? { kind: "absent" } : null;
  }
}

function isVerdict(ending: Ending | null): ending is Ending & { kind: "applied" | "not-applied" } {
  return ending?.kind === "applied" || ending?.kind === "not-applied";
}
