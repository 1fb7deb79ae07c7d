/** Races a forward, its retry and a third call of one step. Prints what each was told. */

import { randomUUID } from "node:crypto";
import pg from "pg";
import { Fence } from "./sagas/fence.js";
import { Rejected, type Step } from "./sagas/interfaces.js";

const LANES = 4;
const [url, races] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString: url, max: 3 * LANES });
const fence = new Fence(pool);

async function move(db: pg.PoolClient, step: Step, cents: number): Promise<void> {
  await db.query("INSERT INTO moves VALUES ($1, $2)", [step.id, cents]);
}

const hosts = {
  apply: fence.host(async (db, step: Step) => {
    await move(db, step, 1);
    return { id: randomUUID(), cents: 2n ** 62n };
  }),
  decline: fence.host(async (db, step: Step) => {
    await move(db, step, 1);
    throw new Rejected("no funds");
  }),
  reverse: fence.host(async (db, step: Step) => (await move(db, step, -1), "reversed"), "nothing"),
  swallow: fence.host(async (db, _: Step) => void (await db.query("SELECT 1 / 0").catch(String))),
};

async function call(name: keyof typeof hosts, id: string): Promise<[string, string]> {
  const direction = name === "reverse" ? "undo" : "do";
  try {
    const reply = await hosts[name]({ id, direction, runId: id, workflowId: "w" } as Step);
    return [name, typeof reply === "object" ? `${reply.id} ${reply.cents + 1n}` : `${reply}`];
  } catch (error) {
    return [name, `${(error as Error).name}: ${(error as Error).message}`];
  }
}

async function main(): Promise<void> {
  await fence.createTable();
  await pool.query("CREATE TABLE moves (id TEXT, cents INTEGER)");
  const told: Record<string, [string, string][]> = {};
  let next = 0;
  const lane = async () => {
    for (let number; (number = next++) < Number(races); ) {
      const names: (keyof typeof hosts)[] = ["apply", "apply"];
      names.splice(number % 3, 0, number % 4 ? "reverse" : "decline");
      told[number] = await Promise.all(names.map((name) => call(name, `${number}`)));
    }
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  const swallowed = await call("swallow", "swallowed");
  const pruned = await fence.prune(async (_, run) => Number(run) < 700, 0);
  console.log(JSON.stringify({ told, swallowed, pruned }));
  await pool.end();
}

void main();
