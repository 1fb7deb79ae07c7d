/**
 * The fence, on `pg`: it stores each step's id in the same transaction as the host's write.
 *
 * A repeat then gets the first reply, a rejection is remembered, an inverse reverses only what
 * was applied, and a forward that comes after its inverse is turned away.
 */

import { isDeepStrictEqual } from "node:util";
import { deserialize, serialize } from "node:v8";
import { Guard } from "./fence-guard.js";
import { getCrossing, isRejection, messageOf, Rejected, type Step } from "./hosts.js";
import { parseJson } from "./json.js";
import { OPAQUE, type Json } from "./wire.js";

export const TABLE = `
CREATE TABLE IF NOT EXISTS revl_fence (
    step TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    workflow TEXT NOT NULL,
    state TEXT NOT NULL,
    reply TEXT,
    repeats INTEGER NOT NULL DEFAULT 0,
    created BIGINT NOT NULL,
    forward TEXT,
    namespace TEXT,
    native_reply TEXT
)`;
export const INDEX = "CREATE INDEX IF NOT EXISTS revl_fence_run ON revl_fence (run)";
/** For a table that revl 0.2 created. */
export const MIGRATION = `
ALTER TABLE revl_fence
    ADD COLUMN IF NOT EXISTS forward TEXT,
    ADD COLUMN IF NOT EXISTS namespace TEXT,
    ADD COLUMN IF NOT EXISTS native_reply TEXT`;

const LIMIT_LOCK_WAIT = "set_config('lock_timeout', '3s', true)";
// One statement both makes the row and locks it, so calls of one step take turns. It waits only
// briefly for a frozen worker, and restores the host's `lock_timeout`.
const CLAIM = `
WITH saved AS MATERIALIZED (SELECT current_setting('lock_timeout') AS timeout)
INSERT INTO revl_fence (step, run, workflow, state, reply, created, forward, namespace)
SELECT $1, $2, $3, $4, $5, $6, $7, $8 FROM (SELECT ${LIMIT_LOCK_WAIT} FROM saved) AS limited
ON CONFLICT (step) DO UPDATE SET repeats = revl_fence.repeats + 1
RETURNING state, reply, repeats, forward, native_reply,
set_config('lock_timeout', (SELECT timeout FROM saved), true)`;
const ADDED_COLUMNS = ["forward", "namespace", "native_reply"];
/** How V8's format starts, in base64. No JSON text does. */
const V8_PREFIX = "/";
const COLUMNS = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass('revl_fence')";
const RECORD = "UPDATE revl_fence SET state = $2, reply = $3, native_reply = $4 WHERE step = $1";
const OLD_RUNS = `
SELECT run, workflow FROM revl_fence WHERE run > $1
GROUP BY run, workflow HAVING max(created) <= $2 AND coalesce(max(namespace), '') = $3
ORDER BY run LIMIT 500`;
const FORGET = "DELETE FROM revl_fence WHERE run = $1";

/** What the fence uses of a `pg.PoolClient`. */
export interface Db {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[]; command: string }>;
  release(destroy?: boolean): void;
  on?(event: "error", listener: () => void): unknown;
  off?(event: "error", listener: () => void): unknown;
}

/** A `pg.Pool`. Its `connect` has two forms, and a client's type is inferred from the last. */
export interface Pool<D> {
  connect(): Promise<D>;
  connect(callback: never): void;
  on?(event: "error", listener: () => void): unknown;
}

interface Row {
  state: "applied" | "rejected" | "reversed";
  /** In the wire format: the latest call's reply, or the message of the rejection. */
  reply: string | null;
  repeats: number;
  /** The name of the step's forward, if it is known. */
  forward: string | null;
  /** The reply in its language's own format, if the declared type omits any of it. */
  native_reply: string | null;
}

export class Fence<D extends Db = Db> {
  readonly #pool: Pool<D>;
  #isMigrated = false;

  constructor(pool: Pool<D>) {
    this.#pool = pool;
    // The pool replaces an idle connection that is lost. With no listener, Node would exit.
    pool.on?.("error", () => {});
  }

  async createTable(): Promise<void> {
    await this.#transaction((db) => db.query(`${TABLE}; ${INDEX}`));
  }

  /**
   * A host that runs `write` in the fence's transaction, where its own is a savepoint. For an
   * inverse with a result, `nothing` is the reply when there is nothing to reverse.
   */
  host<A extends unknown[], R>(
    write: (db: D, ...args: A) => Promise<R>,
    nothing?: NoInfer<R>,
  ): (...args: A) => Promise<R> {
    return async (...args) => {
      const step = args.at(-1) as Step;
      let outcome: { reply: R } | { row: Row };
      try {
        outcome = await this.#transaction(async (db) => {
          if (step.direction === "read") return { reply: await write(db, ...args) };
          const row = await claim(db, step);
          if (!mustWrite(step, row)) return { row };
          const reply = await new Guard(db).run((guarded) => write(guarded, ...args));
          await record(db, step, reply);
          return { reply };
        });
      } catch (error) {
        if (step.direction !== "do" || !isRejection(error)) throw error;
        // The write is rolled back. Another attempt may have applied it since.
        const why = String(Object(error).message);
        outcome = { row: await this.#transaction((db) => claim(db, step, why)) };
      }
      return "row" in outcome ? (answer(step, outcome.row, nothing) as R) : outcome.reply;
    };
  }

  /**
   * Forget the old runs for which `isOver` holds, and count them. It considers the runs of
   * `namespace`. By default, those whose rows name none.
   */
  async prune(
    isOver: (workflowId: string, runId: string) => Promise<boolean>,
    olderThanMs: number,
    namespace = "",
  ): Promise<number> {
    const before = Math.floor((Date.now() - olderThanMs) / 1000);
    for (let count = 0, after = ""; ;) {
      const values = [after, before, namespace];
      const { rows } = await this.#transaction((db) => db.query(OLD_RUNS, values));
      if (!rows.length) return count;
      for (const { run, workflow } of rows as { run: string; workflow: string }[]) {
        after = run;
        if (!(await isOver(workflow, run))) continue;
        await this.#transaction((db) => db.query(FORGET, [run]));
        count++;
      }
    }
  }

  async #transaction<R>(work: (db: D) => Promise<R>): Promise<R> {
    if (!this.#isMigrated) await this.#begin(migrate);
    this.#isMigrated = true;
    return this.#begin(work);
  }

  async #begin<R>(work: (db: D) => Promise<R>): Promise<R> {
    const db = await this.#pool.connect();
    let isBroken = false;
    // A lost connection also fails its queries. With no listener, Node would exit.
    const markBroken = () => void (isBroken = true);
    db.on?.("error", markBroken);
    try {
      await db.query("BEGIN");
      const result = await work(db);
      // PostgreSQL answers COMMIT with ROLLBACK if a host has caught a statement's error.
      const { command } = await db.query("COMMIT");
      if (command !== "COMMIT") throw new Error("a statement failed, so nothing was written");
      return result;
    } catch (error) {
      await db.query("ROLLBACK").catch(markBroken);
      throw error;
    } finally {
      db.release(isBroken);
      if (!isBroken) db.off?.("error", markBroken);
    }
  }
}

async function migrate(db: Db): Promise<void> {
  const columns = (await db.query(COLUMNS)).rows.map((row) => Object(row).attname);
  if (!columns.length || ADDED_COLUMNS.every((name) => columns.includes(name))) return;
  await db.query(`SELECT ${LIMIT_LOCK_WAIT}; ${MIGRATION}`).catch((cause: unknown) => {
    const remedy = "run `MIGRATION` from fence.ts as the table's owner";
    throw new Error(`cannot add columns to revl_fence (${messageOf(cause)}): ${remedy}`, { cause });
  });
}

/** An inverse leaves its mark even when it finds nothing to reverse. */
async function claim(db: Db, step: Step, rejection?: string): Promise<Row> {
  const isInverse = step.direction === "undo";
  const { rows } = await db.query(CLAIM, [
    step.id,
    step.runId,
    step.workflowId,
    isInverse ? "reversed" : rejection === undefined ? "applied" : "rejected",
    rejection === undefined ? null : JSON.stringify(rejection),
    Math.floor(Date.now() / 1000),
    (!isInverse && step.call) || null,
    step.namespace || null,
  ]);
  return rows[0] as Row;
}

/** Throws if the row is another call's. */
function mustWrite(step: Step, { state, repeats, forward }: Row): boolean {
  const isInverse = step.direction === "undo";
  if (isInverse && state !== "applied") return false;
  const expected = isInverse ? getCrossing(step)?.reverses : step.call && [step.call];
  if (forward && expected && !expected.includes(forward)) {
    throw new Error(
      `\`${step.call}\` did not run: the fence has step ${step.id} as a call of ` +
        `\`${forward}\`, so the saga was edited while this run was open`,
    );
  }
  return isInverse || !repeats;
}

async function record(db: Db, step: Step, reply: unknown): Promise<void> {
  if (step.direction === "do" && reply === undefined) return; // The claim has said it all.
  const state = step.direction === "undo" ? "reversed" : "applied";
  await db.query(RECORD, [step.id, state, ...encodeReply(step, reply)]);
}

/** The reply of a call that must not write. */
function answer(step: Step, row: Row, nothing: unknown): unknown {
  const { state, reply } = row;
  if (step.direction === "undo") {
    return state === "reversed" && reply ? decodeReply(step, row) : nothing;
  }
  if (state === "applied") return reply === null ? undefined : decodeReply(step, row);
  if (state === "reversed") throw new Rejected("the step has been reversed already");
  throw new Rejected(String(parseStored(reply ?? "null")));
}

/**
 * The columns `reply` and `native_reply`. A host that wraps the fenced function may use more than
 * the declared type has.
 */
function encodeReply(step: Step, reply: unknown): [string, string | null] {
  const codec = getCrossing(step)?.reply;
  const encoded = getOrNull(() => (codec ?? OPAQUE).encode(reply as Json));
  const isExact = getOrNull(() => isDeepStrictEqual(codec?.decode(encoded), reply));
  const bytes = isExact ? null : getOrNull(() => serialize(reply));
  // V8 drops the class of a value such as a decimal, and its copy would then be a bad reply.
  const isFaithful = (copy: unknown) =>
    isDeepStrictEqual(
      getOrNull(() => (codec ?? OPAQUE).encode(copy as Json)),
      encoded,
    );
  const native = bytes && isFaithful(deserialize(bytes)) ? bytes.toString("base64") : null;
  return [JSON.stringify(encoded), native];
}

function decodeReply(step: Step, { reply, native_reply: native }: Row): unknown {
  const text = native?.startsWith(V8_PREFIX) ? native : (reply ?? "null");
  const [stored, codec] = [parseStored(text), getCrossing(step)?.reply];
  if (text.startsWith(V8_PREFIX) || !codec) return stored;
  return codec.isIgnored ? undefined : (getOrNull(() => codec.decode(stored)) ?? stored);
}

/** revl 0.2 stored V8's format in the column `reply`. */
function parseStored(text: string): unknown {
  if (!text.startsWith(V8_PREFIX)) return parseJson(text, BigInt);
  return deserialize(Buffer.from(text, "base64"));
}

function getOrNull<T>(compute: () => T): T | null {
  try {
    return compute();
  } catch {
    return null;
  }
}
