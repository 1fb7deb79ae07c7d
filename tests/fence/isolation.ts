/** Runs hosts that could defeat the fence. Prints each one's replies and writes. */

import { serialize } from "node:v8";
import { sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import pg from "pg";
import { bankAdd, bankRemove } from "./sagas/crossings.js";
import { Fence } from "./sagas/fence.js";
import type { Step } from "./sagas/interfaces.js";

const pool = new pg.Pool({ connectionString: process.argv[2] });
const fence = new Fence(pool);
const DECLARATIONS = { do: bankAdd, undo: bankRemove };

type Write = (db: pg.PoolClient) => Promise<unknown>;

function insert(id: string, cents: number): string {
  return `INSERT INTO moves VALUES ('${id}', ${cents})`;
}

/** The reply as text, or the error's message. */
async function call(id: string, direction: "do" | "undo", write: Write, fields = {}) {
  const declaration = DECLARATIONS[direction];
  const step = { id, direction, runId: id, workflowId: "w", call: declaration.activity };
  const host = fence.host((db, _: Step) => write(db), "nothing");
  const given = { ...step, [Symbol.for("revl.crossing")]: declaration, ...fields };
  return host(given as unknown as Step).then(String, (error) => `error: ${error.message}`);
}

/** A forward that writes 1 and then runs `write`, and its inverse, which writes -1. */
async function applyAndReverse(id: string, write: Write): Promise<string[]> {
  return [
    await call(id, "do", async (db) => (await db.query(insert(id, 1)), await write(db), 7n)),
    await call(id, "undo", async (db) => (await db.query(insert(id, -1)), "reversed")),
  ];
}

function send(...statements: string[]): Write {
  return async (db) => {
    for (const statement of statements) await db.query(statement).catch(String);
  };
}

const CASES: Record<string, (id: string) => Promise<unknown>> = {
  // It is first, so it meets the table as revl 0.2 created it.
  async "rows from 0.2"(id) {
    const reply = serialize(2n ** 62n).toString("base64");
    await pool.query("INSERT INTO revl_fence VALUES ($1, $1, 'w', 'applied', $2, 0, 0)", [
      id,
      reply,
    ]);
    return applyAndReverse(id, send());
  },
  "drizzle commits": (id) =>
    applyAndReverse(id, (db) => drizzle(db).transaction((tx) => tx.execute(insert(id, 5)))),
  "drizzle rolls back": (id) =>
    applyAndReverse(id, (db) =>
      drizzle(db)
        .transaction(async (tx) => (await tx.execute(sql.raw(insert(id, 5))), tx.rollback()))
        .catch(String),
    ),
  "begin, rollback": (id) => applyAndReverse(id, send("BEGIN", insert(id, 5), "ROLLBACK")),
  "bare commit": (id) => applyAndReverse(id, send("COMMIT")),
  "bare rollback": (id) => applyAndReverse(id, send("ROLLBACK", insert(id, 5))),
  "hidden commit": (id) => applyAndReverse(id, send("SELECT 1; COMMIT")),
  "nested comment": (id) => applyAndReverse(id, send("/* a /* b */ */ ROLLBACK")),
  async "undeclared result"(id) {
    await call(id, "do", async () => new Set([5n]));
    const crossing = { [Symbol.for("revl.crossing")]: bankAdd };
    const step = { id, direction: "do", runId: id, workflowId: "w", ...crossing };
    const reply = await fence.host(async (_db, _: unknown) => new Set<bigint>())(step);
    return [String(reply.has(5n))];
  },
  "left open": (id) => applyAndReverse(id, send("BEGIN")),
  "lost connection": (id) =>
    applyAndReverse(id, async (db) => {
      const { rows } = await db.query("SELECT pg_backend_pid() AS pid");
      const isClosed = new Promise((resolve) => db.once("end", resolve));
      await pool.query("SELECT pg_terminate_backend($1)", [rows[0].pid]);
      await isClosed;
    }),
  async "frozen worker"(id) {
    let retry;
    await call(id, "do", async () => ((retry = await call(id, "do", send())), 7n));
    return [retry];
  },
  async "another call"(id) {
    await call(id, "do", async () => 7n, { call: "bank.other" });
    return applyAndReverse(id, send());
  },
  async "wire format"(id) {
    await call(id, "do", async () => 2n ** 62n);
    const { rows } = await pool.query("SELECT reply FROM revl_fence WHERE step = $1", [id]);
    return [rows[0].reply, await call(id, "do", send())];
  },
  async namespaces(id) {
    for (const namespace of ["ours", "theirs"]) {
      await call(`${id} ${namespace}`, "do", async () => 7n, { namespace });
    }
    const pruned: string[] = [];
    await fence.prune(async (_, run) => Boolean(pruned.push(run)), 0, "ours");
    return pruned;
  },
};

async function main(): Promise<void> {
  const results: Record<string, unknown> = {};
  for (const [id, run] of Object.entries(CASES)) {
    const replies = await run(id);
    const { rows } = await pool.query("SELECT cents FROM moves WHERE id = $1", [id]);
    results[id] = [replies, rows.map((row) => row.cents)];
  }
  console.log(JSON.stringify(results));
  await pool.end();
}

void main();
