/** The order as a careful engineer writes it. See ../python/by_hand.py. */

import { CancellationScope, CancelledFailure, scheduleActivity } from "@temporalio/workflow";

export function Order(order: string): Promise<void> {
  const root = CancellationScope.current();
  return CancellationScope.nonCancellable(async () => {
    const begun: string[] = [];
    try {
      for (const group of [["stock"], ["card"], ["window", "aisle"]]) {
        begun.push(...group);
        const calls = group.map((what) => call("apply", order, what, 5));
        await Promise.allSettled(calls);
        await Promise.all(calls);
        if (root.consideredCancelled) throw new CancelledFailure("cancelled");
      }
      await call("apply", order, "capture");
    } catch (error) {
      for (const what of begun.reverse()) await call("reverse", order, what);
      throw error;
    }
    await call("apply", order, "parcel");
  });
}

function call(method: string, order: string, what: string, attempts = Infinity): Promise<void> {
  return scheduleActivity("request", [method, order, what], {
    startToCloseTimeout: "3s",
    retry: {
      maximumAttempts: attempts,
      maximumInterval: "30s",
      nonRetryableErrorTypes: ["Rejected"],
    },
  });
}
