/**
 * Running the branches of parallel groups, in either direction.
 *
 * The SDK tracks every promise, and fails a workflow task that computes for 5 s. So only so
 * many branches start in one task, and none starts only to queue.
 */

import { condition, sleep, workflowInfo } from "@temporalio/workflow";
import type { Capacity } from "./capacity.js";

const BRANCHES_PER_TASK = 400;

export class Lanes {
  private readonly capacity: Capacity;
  private taskAt = 0;
  private startedInTask = 0;
  private nextTask: Promise<void> | null = null;

  constructor(capacity: Capacity) {
    this.capacity = capacity;
  }

  /** Do `work` for each item, starting them in order and `limit` at a time, until `isOver`. */
  async each<T>(
    items: T[],
    limit: number,
    work: (item: T, index: number) => Promise<void>,
    isOver = () => false,
  ): Promise<void> {
    let next = 0;
    const hasMore = () => next < items.length && !isOver();

    const lane = async () => {
      while (hasMore()) {
        const obstacle = this.obstacle();
        if (obstacle) {
          await obstacle;
        } else {
          this.startedInTask++;
          await work(items[next] as T, next++);
        }
      }
    };

    const lanes: Promise<void>[] = [];
    while (lanes.length < limit && hasMore()) {
      const obstacle = this.obstacle();
      if (obstacle) await obstacle;
      else lanes.push(lane());
    }
    await Promise.all(lanes);
  }

  /** What must end before another branch starts, if anything. */
  private obstacle(): Promise<void> | null {
    if (this.capacity.isSaturated) return condition(() => !this.capacity.isSaturated);
    const { historyLength } = workflowInfo();
    if (historyLength !== this.taskAt) {
      this.taskAt = historyLength;
      this.startedInTask = 0;
    }
    if (this.startedInTask < BRANCHES_PER_TASK) return null;
    return (this.nextTask ??= sleep(1).then(() => void (this.nextTask = null)));
  }
}
