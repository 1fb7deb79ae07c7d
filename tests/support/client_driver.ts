/** Calls the generated client as the lines on standard input say. See clients.py. */

import { createInterface } from "node:readline";
import * as generated from "./client.js";

const sagas: any = generated;

async function call(client: any, { saga, method, id, args, options }: any): Promise<unknown> {
  if (method === "start") {
    return (await sagas[saga].start(client, args[0], { id: id ?? undefined, ...options })).id;
  }
  if (method === "list") {
    const runs = [];
    for await (const run of sagas[saga].list(client, ...args)) runs.push(run);
    return runs;
  }
  const value = await sagas[saga].find(client, id)[method](...args, options);
  return method === "recover" ? value.id : value;
}

async function main(): Promise<void> {
  const client = await generated.connect();
  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    call(client, request)
      .then((value) => ({ value: value ?? null }))
      .catch(async (error) => ({
        error: error.constructor.name,
        message: `${error.message} ${error.cause?.message ?? ""}`,
        run: (await error.run?.workflow.describe())?.runId ?? null,
      }))
      .then((answer) => {
        const numbers = (_: string, v: unknown) => (typeof v === "bigint" ? Number(v) : v);
        console.log(JSON.stringify({ n: request.n, ...answer }, numbers));
      });
  }
  process.exit(0);
}

void main();
