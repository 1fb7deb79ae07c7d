/** A run's stack as JSON, so that another run can roll back one that was terminated. */

import { condition } from "@temporalio/workflow";
import { Call, type Declaration } from "./calls.js";
import { Delivery } from "./delivery.js";
import { refusal } from "./engine.js";
import { Abort, Frame } from "./frame.js";
import { parseJson } from "./json.js";
import { Failure } from "./rounds.js";
import type { Run } from "./run.js";
import { entries, Entry, type Stack } from "./stack.js";
import * as wire from "./wire.js";

/** In characters, each of which may take several bytes. */
const PAGE_LENGTH = 150_000;
const PAGE = wire.record<{ page: bigint; text: string }>({ page: wire.INT, text: wire.STR });

const POLICY = ["activity", "timeout", "retry", "owedRetry"] as const;
const EVIDENCE = ["keyed", "fenced", "settles", "scope"] as const;
const ATTEMPTS = ["isOwed", "attempts", "mayHaveApplied", "isReported", "discarded"] as const;
const TIMES = ["firstAt", "startedAt", "endedAt"] as const;
const ENTRY = ["kind", "unknown", "isCommitted", "isOpenPivot", "state", "problem"] as const;

export type Saved = ReturnType<typeof saved>;
type SavedEntry = ReturnType<typeof savedEntry>;
type SavedStack = (SavedEntry | { limit: number; branches: SavedStack[] })[];

/** A snapshot may be larger than a payload, so it travels in pages. */
export class Snapshots {
  private readonly run: Run;
  private readonly received = new Map<number, string>();

  constructor(run: Run) {
    this.run = run;
  }

  page(number: unknown = 0): { pages: number; text: string } {
    if (typeof number !== "number") throw refusal("give the number of a page, from 0");
    // A page must not end inside a character.
    const escape = (half: string) => `\\u${half.charCodeAt(0).toString(16)}`;
    const text = JSON.stringify(saved(this.run)).replace(/[\ud800-\udfff]/g, escape);
    const start = number * PAGE_LENGTH;
    const pages = Math.ceil(text.length / PAGE_LENGTH);
    return { pages, text: text.slice(start, start + PAGE_LENGTH) };
  }

  receive(given: unknown): void {
    const { page, text } = PAGE.decode(given);
    this.received.set(Number(page), text);
  }

  async whole(pages: number): Promise<Saved | { input: unknown }> {
    const numbers = Array.from({ length: pages }, (_, number) => number);
    await condition(() => numbers.every((number) => this.received.has(number)));
    return parseJson(numbers.map((number) => this.received.get(number)).join(""));
  }
}

export function restore(run: Run, from: Saved): void {
  run.stepsOf = from.run;
  run.wasReset = from.wasReset;
  run.hasSucceeded = from.hasSucceeded;
  run.returned = from.returned;
  run.holds.log = from.operator;
  for (const [scope, queue] of from.machines) run.machines.set(scope, queue);
  for (const item of loadedStack(run, from.stack)) run.root.stack.push(item);
  run.committed = from.committed.map((entry) => loadedEntry(run, entry));
  run.root.cause = from.cause && new Abort(from.cause.kind, from.cause.message, from.cause);
  for (const stop of from.unfinished) run.unfinished.add(new Abort(stop.kind, stop.message, stop));
  for (const at of from.pastCommit) {
    run.frames.add(Object.assign(new Frame(run, run.root), { at, isPastCommit: true }));
  }
  const byStep = new Map(entries(run.root.stack).map((entry) => [entry.step, entry]));
  for (const [step, entry] of byStep) entry.pivot = byStep.get(from.pivots[step] ?? "") ?? null;
}

function saved(run: Run) {
  const steps = entries(run.root.stack);
  const live = [...run.frames].filter(({ isPastCommit, cause }) => isPastCommit && !cause);
  const pivots = steps.flatMap(({ step, pivot }) => (pivot ? [[step, pivot.step] as const] : []));
  return {
    run: run.stepsOf,
    machines: [...run.machines],
    wasReset: run.wasReset,
    hasSucceeded: run.hasSucceeded,
    returned: run.returned,
    operator: run.holds.log,
    stack: savedStack(run.root.stack),
    committed: run.committed.map(savedEntry),
    cause: run.root.cause && savedAbort(run.root.cause),
    unfinished: [...run.unfinished].map(savedAbort),
    pastCommit: run.phase === "running" ? live.map(({ at }) => at) : [],
    pivots: Object.fromEntries(pivots),
  };
}

function savedAbort(abort: Abort) {
  return pick(abort, ["kind", "message", "at", "call"]);
}

function savedStack(stack: Stack): SavedStack {
  return stack.map((item) =>
    item instanceof Entry ? savedEntry(item) : { ...item, branches: item.branches.map(savedStack) },
  );
}

function savedEntry(entry: Entry) {
  const policy = (of: Declaration | null) => of && pick(of, [...POLICY, ...EVIDENCE]);
  return {
    ...pick(entry, ["step", "at", ...ENTRY]),
    isGrouped: entry.group !== null,
    forwardCrossing: policy(entry.forwardCrossing),
    inverseCrossing: policy(entry.inverseCrossing),
    forward: entry.forward && savedDelivery(entry.forward),
    inverse: entry.inverse && savedDelivery(entry.inverse),
  };
}

function savedDelivery(delivery: Delivery) {
  return {
    ...pick(delivery, ["purpose", ...ATTEMPTS, ...TIMES]),
    args: delivery.call.args,
    failure: delivery.failure && pick(delivery.failure, ["kind", "message", "isFinal"]),
  };
}

function loadedStack(run: Run, stack: SavedStack): Stack {
  return stack.map((item) =>
    "branches" in item
      ? { ...item, branches: item.branches.map((branch) => loadedStack(run, branch)) }
      : loadedEntry(run, item),
  );
}

function loadedEntry(run: Run, from: SavedEntry): Entry {
  const entry: Entry = Object.assign(new Entry(from.step, from.at), pick(from, ENTRY));
  entry.group = from.isGrouped ? { isOpen: true } : null;
  for (const side of ["forward", "inverse"] as const) {
    const [policy, known] = [from[`${side}Crossing`], from[side]];
    if (!policy) continue;
    // It has no types: its arguments are fixed, and nothing will read its reply.
    const crossing = { ...policy, host: [], params: [], reply: wire.IGNORED };
    entry[`${side}Crossing`] = crossing;
    if (!known) continue;
    const { args, purpose, failure } = known;
    const delivery = new Delivery(run, new Call(crossing, args), from.step, from.at, purpose);
    delivery.failure = failure && new Failure(failure.kind, failure.message, failure);
    entry[side] = Object.assign(delivery, pick(known, [...ATTEMPTS, ...TIMES]));
  }
  run.reserve(entry);
  return entry;
}

function pick<T, K extends keyof T>(from: T, names: readonly K[]): Pick<T, K> {
  return Object.fromEntries(names.map((name) => [name, from[name]])) as Pick<T, K>;
}
