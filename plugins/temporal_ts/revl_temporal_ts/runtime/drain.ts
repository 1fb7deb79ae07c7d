/** Reversing what a run has done: one pass, newest first, and holds for what is left. */

import type { Declaration } from "./calls.js";
import { forever, NO_ROOM, type Delivery } from "./delivery.js";
import { FINALLY_ORDER } from "./engine.js";
import { Abort } from "./frame.js";
import { Hold, type Ending } from "./holds.js";
import { Latch } from "./latch.js";
import type { Held } from "./protocol.js";
import { Failure } from "./rounds.js";
import type { Run } from "./run.js";
import { BEHIND_PIVOT, Entry, type Problem, type Stack } from "./stack.js";

const OVER_BUDGET: Problem = {
  reason: "budget-expired",
  message: "the compensation budget ran out",
};
const ANY = "*";

export class Drain {
  /** The history holds a call of this drain, and so the decision to abort. */
  isRecorded = false;
  private readonly run: Run;
  private readonly finallyOnly: boolean;
  private readonly skipped: Set<Entry>;
  private readonly budgetEnds: number;
  private readonly wasAbandoned: boolean;

  constructor(run: Run, { finallyOnly = false, skipped = new Set<Entry>() } = {}) {
    this.run = run;
    this.finallyOnly = finallyOnly;
    this.skipped = skipped;
    this.wasAbandoned = run.isAbandoned;
    this.budgetEnds = Date.now() + (run.settings.compensationBudget ?? Infinity);
  }

  /** Give every inverse its first round, whatever fails. */
  async unwind(stack: Stack, retrying = new Retrying()): Promise<void> {
    for (const item of [...stack].reverse()) {
      if (!(item instanceof Entry)) {
        const branches = item.branches.map((each) => [each, new Retrying(retrying)] as const);
        await this.run.lanes.each(branches.reverse(), item.limit, (each) => this.unwind(...each));
        for (const [, found] of branches) retrying.include(found);
      } else if ((item.kind === "finally" || !this.finallyOnly) && !this.skipped.has(item)) {
        // The run's own drain has taken over this stack.
        if (this.run.isAbandoned && !this.wasAbandoned) await forever();
        this.run.doubtUnstarted(item);
        const isDue = item.inverseCrossing && item.is("registered", "applied", "failed");
        const newer = isDue ? retrying.blocking(item) : [];
        const blockers = newer.filter((hold) => isBlocking(this.run, hold, item));
        if (isDue) await this.firstPass(item, blockers);
        this.holdIfOwed(item, blockers);
        if (item.hold && !item.hold.ending) retrying.add(item, item.hold, blockers.length > 0);
      }
    }
  }

  private async firstPass(entry: Entry, [blocker]: Hold[]): Promise<void> {
    const { inverse } = entry;
    if (entry.problem) {
      entry.move("owed", entry.problem);
    } else if (!inverse) {
      return; // It needs a result that never came, so the step is in doubt.
    } else if (entry.isBehindDoubt) {
      entry.move("owed", BEHIND_PIVOT);
    } else if (this.isOverBudget(entry, inverse)) {
      entry.move("owed", OVER_BUDGET);
    } else if (blocker) {
      const message = `it waits for \`${blocker.name}\`, which is newer and not finished`;
      entry.move("waiting", { reason: "held", message });
    } else {
      // A local call leaves no record at first. If it came before any other, a rerun could
      // succeed over what had been reversed.
      const local = entry.group !== null && this.isRecorded;
      if (await reverse(this.run, entry, inverse, local)) this.isRecorded = true;
    }
  }

  private isOverBudget(entry: Entry, inverse: Delivery): boolean {
    if (entry.kind !== "compensate" || this.budgetEnds === Infinity) return false;
    inverse.notAfter = this.budgetEnds;
    return Date.now() >= this.budgetEnds;
  }

  private holdIfOwed(entry: Entry, blockers: Hold[]): void {
    const { run } = this;
    if (!entry.inverseCrossing || entry.hold || !entry.is("owed", "waiting")) return;
    const mayHold = run.finishes()
      ? entry.problem !== BEHIND_PIVOT // The pivot itself has been held.
      : run.settings.residue === "hold" && !this.finallyOnly;
    if (!mayHold) return;
    const hold = new InverseHold(run, entry, blockers);
    if (run.holds.add(hold)) entry.hold = hold;
  }
}

/** Give an inverse its first round. False if there was no room to call it. */
async function reverse(run: Run, entry: Entry, inverse: Delivery, local = false): Promise<boolean> {
  entry.move("reversing");
  const settling = entry.forward?.failure && entry.forward.settle();
  if (settling) await settling;
  const slot = run.room.request(inverse.call);
  await slot.decided.wait();
  // Without room Temporal would end the run, and nobody would get its report.
  const hasRoom = run.room.admitsInverse(inverse.call);
  const outcome = hasRoom ? await inverse.firstRound({ local }) : NO_ROOM;
  run.room.release(slot);
  note(run, entry, outcome);
  return hasRoom;
}

/** The newest `finally` call that has failed after its component succeeded. */
export function failedRelease(released: Entry[]): Abort | null {
  for (const { isUnreversed, problem, inverseCrossing, at } of [...released].reverse()) {
    if (isUnreversed && problem && inverseCrossing) {
      return new Abort("step-failed", problem.message, { at, call: inverseCrossing.activity });
    }
  }
  return null;
}

function note(run: Run, entry: Entry, outcome: unknown): void {
  if (entry.inverse?.discarded) entry.unknown ??= "its inverse was asked again after a bad reply";
  if (outcome instanceof Failure) {
    entry.move("owed", { reason: "inverse-failed", message: outcome.message });
    return;
  }
  entry.move("reversed");
  run.reserve(entry);
  if (entry.keep) run.kept.inverseResults.set(entry.keep, outcome);
}

/** An inverse that has failed, was skipped, or must wait for newer ones. */
class InverseHold extends Hold {
  private readonly entry: Entry;
  private readonly blockers: Hold[];

  constructor(run: Run, entry: Entry, blockers: Hold[]) {
    super(run, "inverse", (entry.inverseCrossing as Declaration).activity, entry, entry.inverse);
    this.entry = entry;
    this.blockers = blockers;
    if (entry.state === "waiting") this.retriesOver = new Latch();
  }

  override get reason(): Held["reason"] {
    return this.entry.problem?.reason ?? "held";
  }

  override get message(): string {
    return this.entry.problem?.message ?? "";
  }

  override start(): void {
    if (this.entry.state === "waiting") void this.run.engine.spawn(() => this.takeTurn());
    else super.start();
  }

  override take(outcome: unknown): void {
    note(this.run, this.entry, outcome);
    super.take(outcome);
  }

  override end(ending: Ending): void {
    if (ending.kind === "dismissed") this.entry.move("dismissed", this.entry.problem);
    super.end(ending);
  }

  private async takeTurn(): Promise<void> {
    const delivery = this.delivery as Delivery;
    for (const blocker of this.blockers) {
      await blocker.retriesOver.wait();
      if (isBlocking(this.run, blocker, this.entry)) await blocker.ended.wait();
    }
    if (this.run.holds.mustEnd) return this.end({ kind: "given-up" });
    await reverse(this.run, this.entry, delivery);
    if (this.entry.state === "reversed") return this.end({ kind: "succeeded" });
    if (!delivery.canRetry) this.retriesOver.set();
    super.start();
  }
}

/** A `finally` also waits while an operator could still retry `newer`. */
function isBlocking(run: Run, newer: Hold, entry: Entry): boolean {
  if (newer.isRetrying) return true;
  return entry.kind === "finally" && !newer.ending && run.engine.follows(FINALLY_ORDER);
}

/** The newer inverses that are held, as one branch of a drain sees them. */
class Retrying {
  private readonly outer: Retrying | undefined;
  private readonly holds = new Map<string, Hold[]>();

  constructor(outer?: Retrying) {
    this.outer = outer;
  }

  /** An `undo` waits for those of its service, and a `finally` for all. */
  blocking(entry: Entry): Hold[] {
    const own = this.holds.get(waitsOn(entry) ?? "") ?? [];
    return own.filter((hold) => !hold.ending).concat(this.outer?.blocking(entry) ?? []);
  }

  add(entry: Entry, hold: Hold, replaces: boolean): void {
    const key = waitsOn(entry);
    if (key && replaces) this.holds.delete(key); // Whoever waits for this one waits for those.
    for (const each of new Set([key ?? ANY, ANY])) this.under(each).push(hold);
  }

  include(branch: Retrying): void {
    for (const [key, holds] of branch.holds) this.under(key).push(...holds);
  }

  private under(key: string): Hold[] {
    const holds = this.holds.get(key) ?? [];
    this.holds.set(key, holds);
    return holds;
  }
}

function waitsOn({ kind, inverseCrossing }: Entry): string | null {
  if (kind !== "undo" || !inverseCrossing) return kind === "finally" ? ANY : null;
  const dot = inverseCrossing.activity.lastIndexOf(".");
  return dot < 0 ? "(externs)" : inverseCrossing.activity.slice(0, dot);
}
