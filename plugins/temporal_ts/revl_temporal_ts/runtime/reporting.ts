/** The report: what stopped a run, what it reversed, and what is outstanding. */

import { stepId, stepKey } from "./calls.js";
import type { Delivery } from "./delivery.js";
import { Abort } from "./frame.js";
import type { Hold } from "./holds.js";
import type { Outstanding, Phase, Place, Report } from "./protocol.js";
import type { Run } from "./run.js";
import { BEHIND_PIVOT, entries, type Entry } from "./stack.js";

export const RESET = "the run was reset, so steps of the earlier run may stand";
const OTHER_ID = "the run was reset, so its inverse may have had another step id";

type Whereabouts = Pick<Outstanding, keyof Place>;

/** Null while nothing has gone wrong. */
export function reportOf(run: Run, phase: Phase): Report | null {
  const cause = run.root.cause ?? run.setback;
  if (!cause) return null;
  const newestFirst = entries(run.root.stack).reverse();
  const left = outstanding(run, newestFirst);
  const report = {
    saga: run.name,
    id: run.engine.workflowId,
    run: run.engine.runId,
    phase,
    cause: { kind: cause.kind, call: cause.call, at: cause.at, message: cause.message },
    compensated: newestFirst.flatMap(({ state, inverse }) =>
      state === "reversed" && inverse ? named(run, inverse) : [],
    ),
    outstanding: left,
    worldRemaining: left.length,
    committed: run.committed.flatMap(({ forward }) => (forward ? named(run, forward) : [])),
    unread: [...run.signals.values()]
      .map(({ name, payload }) => ({ name, payload }))
      .sort((one, other) => Number(one.name > other.name) - Number(one.name < other.name)),
    result: run.result,
  };
  return run.holds.log.length ? { ...report, operator: run.holds.log } : report;
}

export function retryingUntil(hold: Hold | undefined): string | null {
  return hold?.isRetrying && hold.delivery ? endOfRetries(hold.delivery) : null;
}

export function endOfRetries({ retriesUntil }: Delivery): string {
  return retriesUntil === Infinity ? "never" : new Date(retriesUntil).toISOString();
}

function outstanding(run: Run, newestFirst: Entry[]): Outstanding[] {
  const held = [...run.holds.open.values()].flatMap(({ kind, delivery }) =>
    kind === "call" && delivery?.failure ? Abort.of(delivery) : [],
  );
  const stops = [...run.unfinished, ...held];
  const stopped = new Set<Delivery | null>(stops.flatMap(({ delivery }) => delivery ?? []));
  const items = stops.map((stop) => unfinished(run, stop));
  for (const entry of newestFirst) {
    const left = leftBy(run, entry);
    if (left && !(left.reason === "in-doubt" && stopped.has(entry.forward))) items.push(left);
  }
  if (run.wasReset) items.push(item(run, "reset", stepless(null, null), null, RESET));
  return items;
}

function leftBy(run: Run, entry: Entry): Outstanding | null {
  const { forward, inverse, forwardCrossing, inverseCrossing } = entry;
  let problem = entry.isUnreversed ? entry.problem : null;
  if (entry.isBehindDoubt) problem ??= BEHIND_PIVOT;
  if (problem && inverseCrossing) {
    const place = placeOf(run, inverseCrossing.activity, entry, inverse?.purpose ?? "undo");
    return item(run, problem.reason, place, inverse, problem.message);
  }
  if (!forwardCrossing) return null;
  const place = placeOf(run, forwardCrossing.activity, entry, "do");
  // Only a report may depend on a reset: the run must repeat what came before it.
  const reversed = entry.is("reversed");
  const doubt = entry.doubt ?? (run.wasReset && reversed && OTHER_ID);
  if (doubt) return { ...item(run, "in-doubt", place, forward, doubt), reversed };
  if (!(run.root.cause && entry.isIrreversible)) return null;
  return item(run, "irreversible", place, forward, "it has no inverse");
}

function unfinished(run: Run, { delivery, call, at, message }: Abort): Outstanding {
  const place = delivery ? named(run, delivery) : stepless(call, at);
  return item(run, "unfinished", place, delivery, message);
}

function item(
  run: Run,
  reason: Outstanding["reason"],
  place: Whereabouts,
  delivery: Delivery | null,
  message: string,
): Outstanding {
  const plain = { reason, ...place, args: delivery?.call.args ?? [], message };
  const until = retryingUntil(run.holds.open.get(place.step ?? ""));
  return until ? { ...plain, retryingUntil: until } : plain;
}

function named(run: Run, delivery: Delivery): Place {
  return placeOf(run, delivery.call.name, delivery, delivery.purpose);
}

function placeOf(run: Run, call: string, { at, step }: Entry | Delivery, purpose: string): Place {
  const { stepsOf } = run;
  return { call, at, step, stepId: stepId(stepsOf, step), key: stepKey(stepsOf, step, purpose) };
}

function stepless(call: string | null, at: string | null): Whereabouts {
  return { call, at, step: null, stepId: null, key: null };
}
