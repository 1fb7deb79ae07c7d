/**
 * A client, the generated worker and the hand-written one, in one process. It answers each `Batch`
 * of runners.py, a line of JSON, with what it took.
 */

import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { ApplicationFailure } from "@temporalio/activity";
import { Client, WorkflowFailedError } from "@temporalio/client";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import * as sagas from "./bench/client.js";
import { createWorker } from "./bench/worker.js";

interface Batch {
  saga: string;
  config: object;
  by_hand: boolean;
  runs: number;
  lanes: number;
  id: string | null;
}

async function nothing(): Promise<void> {}

const API: any = {
  ...Object.fromEntries(
    ["do", "undo"].flatMap((way) => [1, 2, 3, 4, 5].map((n) => [way + n, nothing])),
  ),
  async do3() {
    if (process.env["HANGS"]) await new Promise(() => console.log("@hanging"));
  },
  async do5(id: string) {
    if (id === "abort") throw ApplicationFailure.nonRetryable("declined");
  },
};

async function time(batch: Batch, runOne: (batch: Batch, id: string) => Promise<unknown>) {
  const ids = Array.from({ length: batch.runs }, () => batch.id ?? randomUUID());
  const remaining = ids.values();
  let completed = 0;

  async function lane(): Promise<void> {
    for (const id of remaining) {
      try {
        await runOne(batch, id);
        completed++;
      } catch (error) {
        if (!(error instanceof WorkflowFailedError || error instanceof sagas.Aborted)) throw error;
      }
    }
  }

  const [started, before] = [performance.now(), process.cpuUsage()];
  await Promise.all(Array.from({ length: batch.lanes }, lane));
  const { user, system } = process.cpuUsage(before);
  const seconds = (performance.now() - started) / 1_000;
  return { seconds, cpu: (user + system) / 1e6, completed, id: ids[0] };
}

async function main(): Promise<void> {
  Runtime.install({ logger: new DefaultLogger("ERROR") });
  const connection = await NativeConnection.connect({ address: process.env["TEMPORAL_ADDRESS"] });
  const [client, eager] = [await sagas.connect(), new Client({ connection })];

  async function runOne({ saga, config, by_hand }: Batch, id: string): Promise<unknown> {
    if (!by_hand) return (await Object(sagas)[saga].start(client, config, { id })).result();
    const requestEagerStart = saga === "Empty";
    const options = { args: [config], workflowId: id, taskQueue: "by-hand", requestEagerStart };
    return (requestEagerStart ? eager : client).workflow.execute(saga, options);
  }

  const workers = [
    await createWorker({ keyed: API, fenced: API, recordResidue: nothing }),
    await Worker.create({
      connection,
      taskQueue: "by-hand",
      workflowsPath: require.resolve("./by_hand"),
      activities: { ...API, report: nothing },
    }),
  ];
  for (const worker of workers) void worker.run();
  console.log("@ready");
  for await (const line of createInterface({ input: process.stdin })) {
    void time(JSON.parse(line), runOne).then((found) => console.log(`@${JSON.stringify(found)}`));
  }
  process.exit(0);
}

main();
