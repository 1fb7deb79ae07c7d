/** Replays histories.json against workflows.ts, and writes failures.json. */

import { readFileSync, writeFileSync } from "node:fs";
import { DefaultLogger, Runtime, Worker } from "@temporalio/worker";

async function main(): Promise<void> {
  Runtime.install({ logger: new DefaultLogger("ERROR") });
  const recorded: Record<string, unknown> = JSON.parse(readFileSync("histories.json", "utf8"));
  const histories = Object.entries(recorded).map(([workflowId, history]) => ({
    workflowId,
    history,
  }));
  const options = { workflowsPath: require.resolve("./workflows") };
  const failures: Record<string, string | null> = {};
  for await (const { workflowId, error } of Worker.runReplayHistories(options, histories)) {
    failures[workflowId] = error ? String(error) : null;
  }
  writeFileSync("failures.json", JSON.stringify(failures));
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
