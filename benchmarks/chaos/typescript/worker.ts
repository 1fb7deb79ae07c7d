/** The generated worker and the hand-written one, in one process to share its fate. */

import { existsSync, writeFileSync } from "node:fs";
import { bundleWorkflowCode, NativeConnection, Worker } from "@temporalio/worker";
import { hosts, request } from "./hosts.js";
import { bundleWorkflows, createWorker } from "./orders/worker.js";

/** Bundled once, so that a restart is as quick as a deployed worker's. */
async function bundled(codePath: string, bundle: () => Promise<{ code: string }>) {
  if (!existsSync(codePath)) writeFileSync(codePath, (await bundle()).code);
  return { codePath };
}

async function main(): Promise<void> {
  const workflowsPath = require.resolve("./by_hand");
  const workers = [
    await createWorker(hosts, { workflowBundle: await bundled("orders.bundle", bundleWorkflows) }),
    await Worker.create({
      connection: await NativeConnection.connect({ address: process.env["TEMPORAL_ADDRESS"] }),
      taskQueue: "by-hand",
      workflowBundle: await bundled("hand.bundle", () => bundleWorkflowCode({ workflowsPath })),
      activities: { request },
    }),
  ];
  console.log("@ready");
  await Promise.all(workers.map((worker) => worker.run()));
  process.exit(0);
}

main();
