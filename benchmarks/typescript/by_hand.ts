/** The baselines: the sagas of bench.revl as a careful engineer writes them. */

import { CancellationScope, scheduleActivity } from "@temporalio/workflow";

type Step = (number: number, id: string) => Promise<void>;

const LIMIT = 20;

export async function Empty(): Promise<void> {}

export function Five({ id, reports }: { id: string; reports?: boolean }): Promise<void> {
  return saga(async (step) => {
    for (let number = 1; number <= 5; number++) await step(number, id);
  }, reports);
}

export function Loop({ ids }: { ids: string[] }): Promise<void> {
  return saga(async (step) => {
    for (const id of ids) await step(1, id);
  });
}

export function FanOut({ ids }: { ids: string[] }): Promise<void> {
  const remaining = ids.values();
  return saga(async (step) => {
    const lanes = Array.from({ length: LIMIT }, async () => {
      for (const id of remaining) await step(1, id);
    });
    await Promise.allSettled(lanes);
    await Promise.all(lanes);
  });
}

async function saga(body: (step: Step) => Promise<void>, reports = false): Promise<void> {
  const inverses: [string, string][] = [];
  try {
    await body((number, id) => {
      inverses.push([`undo${number}`, id]);
      return call(`do${number}`, id);
    });
  } catch (error) {
    await CancellationScope.nonCancellable(async () => {
      const failed: unknown[] = [];
      for (const inverse of inverses.reverse()) {
        await call(...inverse).catch(() => failed.push(inverse));
      }
      if (reports) await call("report", { cause: String(error), failed });
    });
    throw error;
  }
}

function call(name: string, argument: unknown): Promise<void> {
  const retry = { maximumAttempts: 5 };
  return scheduleActivity(name, [argument], { startToCloseTimeout: "1m", retry });
}
