/** Loops and parallel groups. */

import { Scope } from "./scope.js";
import type { Fork, Stack } from "./stack.js";

export class Loops extends Scope {
  /** Loop so that each iteration's steps have ids of their own. */
  *each<T>(items: T[]): Generator<T> {
    const outer = this.path;
    try {
      for (const [index, item] of items.entries()) {
        this.path = `${outer}.${index}`;
        yield item;
      }
    } finally {
      this.path = outer; // Also after a `break`.
    }
  }

  async parallel(...branches: ((saga: this) => Promise<void>)[]): Promise<void> {
    const fork = this.fork(branches.length);
    const branchOf = () => this.newBranch(fork, this.path);
    await this.runBranches(branches, fork.limit, branchOf, (saga, branch) => branch(saga));
  }

  parallelFor<T, R>(
    items: T[],
    { limit }: { limit: number },
    body: (saga: this, item: T) => Promise<R>,
  ): Promise<R[]> {
    const fork = this.fork(limit);
    const branchOf = (index: number) => this.newBranch(fork, `${this.path}.${index}`);
    return this.runBranches(items, limit, branchOf, body);
  }

  protected fork(limit: number): Fork {
    const fork: Fork = { limit, branches: [] };
    this.stack.push(fork);
    return fork;
  }

  protected newBranch(fork: Fork, path: string): this {
    const stack: Stack = [];
    fork.branches.push(stack);
    const branch = this.another(this.frame, stack);
    branch.callerStep = this.callerStep;
    branch.callerAt = this.callerAt;
    branch.path = path;
    return branch;
  }

  /** After a failure no branch starts, and those that are running finish. */
  protected async runBranches<T, R>(
    items: T[],
    limit: number,
    branchOf: (index: number) => this,
    work: (saga: this, item: T) => Promise<R>,
  ): Promise<R[]> {
    const results = new Array<R>(items.length);
    const start = async (item: T, index: number) => {
      const branch = branchOf(index);
      try {
        branch.checkpoint();
        results[index] = await work(branch, item);
      } catch (error) {
        branch.stopFor(error);
      }
    };
    await this.shared.lanes.each(items, limit, start, () => this.frame.pendingStop() !== null);
    this.checkpoint();
    return results;
  }
}
