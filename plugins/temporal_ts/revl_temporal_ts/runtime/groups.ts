/**
 * Groups of steps that run inside this worker, with no record of each.
 *
 * If the worker is lost they run again, and that rerun may stop sooner than the lost run did. So
 * all of a group's inverses are registered, and on record, before it starts.
 */

import { Actions } from "./actions.js";
import type { Call, Declaration } from "./calls.js";
import type { Slot } from "./capacity.js";
import { Latch } from "./latch.js";
import { Loops } from "./loops.js";
import { include } from "./scope.js";
import type { Entry, Group } from "./stack.js";

/** An abort calls the inverses of a whole batch, so the batches start small. */
const FIRST_BATCH = 50;
const LARGEST_BATCH = 200;

export interface Groups extends Loops {}
export class Groups extends Actions {
  /** Unless nothing came before it, its first call puts the group on record. */
  group({ opensRun }: { opensRun: boolean }): void {
    this.currentGroup = { isOpen: opensRun && this.frame === this.shared.root };
  }

  register(
    forward: Declaration,
    reversal: { undo?: Call; compensate?: Call; keep?: string } = {},
  ): void {
    const entry = this.entry(forward, reversal);
    entry.group = this.currentGroup;
    this.push(entry);
    this.registered.set(entry.step, entry);
  }

  async callRegistered<R>(forward: Call<R>): Promise<R> {
    const run = this.shared;
    const entry = this.registered.get(this.step) as Entry;
    const group = entry.group as Group;
    this.registered.delete(this.step);
    if (group.firstEnded && !group.isOpen) await group.firstEnded.wait();
    else if (group.takesTurns) group.firstEnded ??= new Latch();
    let slot: Slot;
    try {
      slot = await this.admit(forward, entry);
    } catch (abort) {
      group.firstEnded?.set();
      throw abort;
    }
    const delivery = (entry.forward = this.delivery(forward, entry.step, "do"));
    run.reserve(entry);
    // A run that was lost with its worker may have made this call already.
    delivery.mayHaveApplied = true;
    delivery.isReported = false;
    if (forward.crossing.fenced) run.hasFencedGroup = true;
    const reply = await this.forward(entry, delivery, slot, { local: group.isOpen });
    return this.finish(this.orAbort(delivery, reply), entry.keep);
  }

  *eachGrouped<T>(
    items: T[],
    { opensRun }: { opensRun: boolean },
    register: (saga: this, item: T) => void,
  ): Generator<T> {
    const outer = this.path;
    const batches = batchesOf(items.length, 1);
    let index = 0;
    for (const item of this.each(items)) {
      const end = batches.get(index);
      if (end) {
        this.group({ opensRun: opensRun && index === 0 });
        for (let ahead = index; ahead < end; ahead++) {
          this.path = `${outer}.${ahead}`;
          register(this, items[ahead] as T);
        }
        this.path = `${outer}.${index}`;
      }
      index++;
      yield item;
    }
  }

  parallelForGrouped<T, R>(
    items: T[],
    { limit, opensRun }: { limit: number; opensRun: boolean },
    body: (saga: this, item: T) => Promise<R>,
    register: (saga: this, item: T) => void,
  ): Promise<R[]> {
    const fork = this.fork(limit);
    const batches = batchesOf(items.length, limit);
    const branches: this[] = [];

    const registerBatch = (start: number) => {
      this.group({ opensRun: opensRun && start === 0 });
      // A short loop should not wait for its first call. In a long one that wait costs less than
      // sending a call from each lane through the queue.
      (this.currentGroup as Group).takesTurns = start > 0;
      for (const item of items.slice(start, batches.get(start))) {
        const branch = this.newBranch(fork, `${this.path}.${branches.length}`);
        branch.currentGroup = this.currentGroup;
        branches.push(branch);
        try {
          register(branch, item);
        } catch (error) {
          branch.stopFor(error);
        }
      }
    };
    const branchOf = (index: number) => {
      if (index === branches.length) registerBatch(index);
      return branches[index] as this;
    };

    registerBatch(0); // Before any look at a cancel, which a lost run missed.
    return this.runBranches(items, limit, branchOf, body);
  }
}
include(Groups, Loops);

/** The iterations that are registered together: where each batch ends, by where it starts. */
function batchesOf(count: number, limit: number): Map<number, number> {
  const batches = new Map<number, number>();
  for (let start = 0, size = FIRST_BATCH; start < count; size = Math.min(2 * size, LARGEST_BATCH)) {
    const end = Math.min(start + Math.max(size, limit), count);
    batches.set(start, end);
    start = end;
  }
  return batches;
}
