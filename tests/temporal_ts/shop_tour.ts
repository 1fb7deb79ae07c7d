/** Uses the package emitted from shop.revl as an application would, and notes what it saw. */

import { writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { ApplicationFailure } from "@temporalio/activity";
import { NativeConnection } from "@temporalio/worker";
import { Aborted, Bodies, Buy, connect, Restock, Review, Stall, Wide } from "./client";
import { Rejected, type Hosts, type ShopHost, type Step } from "./interfaces";
import type { Stock } from "./records";
import { connectionSettings } from "./runtime/connection";
import { createWorker } from "./worker";
import * as workflows from "./workflows";

const seen: Record<string, unknown> = {};

class Shop implements ShopHost {
  private stalled?: Step;
  private readonly failedOnce = new Set<string>();

  hold(name: string, cents: bigint): bigint {
    if (name === "declined") throw new Rejected("no funds");
    if (name === "odd") throw ApplicationFailure.create({ message: "odd", details: [cents] });
    if (name === "stuck") throw new Error("lost");
    return cents + 1n;
  }

  release(name: string, step: Step): void {
    if (name === "stalled") {
      seen.stalled = [this.stalled?.signal.aborted, this.stalled?.id === step.id];
    }
    if (name === "stuck" && !this.failedOnce.has(step.id)) {
      this.failedOnce.add(step.id);
      throw new Error("down");
    }
  }

  restock({ counts }: Stock): Stock {
    return { counts: new Map([...counts].map(([key, n]) => [key, n * 2n])), note: null };
  }

  stall(_name: string, step: Step): Promise<void> {
    this.stalled = step;
    return new Promise(() => {});
  }
}

const hosts: Hosts = { shop: new Shop(), replaced: () => "the host" };

async function main(taskQueue: string, output: string): Promise<void> {
  const client = await connect();
  const connection = await NativeConnection.connect(connectionSettings().connectionOptions);
  const workflowsPath = require.resolve("./shop_workflows");
  const worker = await createWorker(hosts, { connection, taskQueue, workflowsPath });
  const as = (name: string) => ({ id: `${taskQueue}-${name}`, taskQueue });

  async function until(run: Review | Buy, phase: string) {
    for (;;) {
      const status = await run.status();
      if (status.phase === phase) return status;
      await setTimeout(50);
    }
  }

  async function abortOf(run: Buy | Stall) {
    const error = await run.result().catch((error: unknown) => error);
    if (!(error instanceof Aborted)) throw error;
    const { cause, compensated, outstanding } = error.report;
    return [cause.kind, cause.message, compensated.length, outstanding.map((each) => each.reason)];
  }

  const tours: Record<string, () => Promise<unknown>> = {
    async largest() {
      await Buy.start(client, { name: "a" }, as("largest"));
      const held = await Buy.find(client, as("largest").id).result();
      return [typeof held, String(held)];
    },
    async plain() {
      const { id: workflowId } = as("plain");
      const args = [{ name: "a", cents: 1 }];
      return client.workflow.execute(workflows.Buy, { args, workflowId, taskQueue });
    },
    async mismatch() {
      const config = { name: "a", cents: 2n ** 63n };
      return Buy.start(client, config, as("mismatch")).catch((error: Error) => error.message);
    },
    async maps() {
      const counts = new Map([
        ["__proto__", 1n],
        ["10", 2n],
        ["constructor", 3n],
      ]);
      const run = await Restock.start(client, { stock: { counts, note: null } }, as("maps"));
      return [...(await run.result()).counts].map(([key, n]) => `${key}=${n}`).sort();
    },
    async wide() {
      const numbers = Array.from({ length: 1_000 }, (_, n) => BigInt(n));
      return (await (await Wide.start(client, { numbers }, as("wide"))).result()).map(Number);
    },
    bodies: async () => (await Bodies.start(client, {}, as("bodies"))).result(),
    declined: async () => abortOf(await Buy.start(client, { name: "declined" }, as("declined"))),
    odd: async () => abortOf(await Buy.start(client, { name: "odd" }, as("odd"))),
    stall: async () => abortOf(await Stall.start(client, {}, as("stall"))),
    async review() {
      const run = await Review.start(client, {}, as("review"));
      await run.sendPaid(2n ** 60n);
      const { gate } = await until(run, "waiting");
      await run.approve(String(gate?.gate), { by: "ops" });
      return run.result();
    },
    async traces() {
      const saga = await Review.start(client, {}, as("traces"));
      await until(saga, "waiting");
      const { id: workflowId } = as("own");
      const own = await client.workflow.start("ownWorkflow", { workflowId, taskQueue });
      return Promise.all([saga.workflow, own].map((each) => each.query("__stack_trace")));
    },
    async held() {
      const run = await Buy.start(client, { name: "stuck" }, as("held"));
      const { held } = await until(run, "holding");
      const record = await run.retry(held[0].step, { by: "ops" });
      return [record?.outcome, ...(await abortOf(run))];
    },
  };

  await worker.runUntil(
    Promise.all(Object.entries(tours).map(async ([name, tour]) => (seen[name] = await tour()))),
  );
  seen.missing = await createWorker({ shop: {} } as Hosts, { connection }).catch(String);
  writeFileSync(output, JSON.stringify(seen));
}

main(process.argv[2], process.argv[3]).then(() => process.exit(0));
