/** Finding and calling host functions. It needs no SDK, so your hosts load without one. */

import { REJECTED, RESIDUE_SINK, type Declaration } from "./calls.js";

export type Host = (...args: unknown[]) => unknown;

/** Throw this to say "I applied nothing". The step's inverse is then not called. */
export class Rejected extends Error {
  override name = REJECTED;

  constructor(message = "rejected") {
    super(message);
  }
}

/** The last argument of every host function. */
export interface Step {
  /** Equal in all attempts of a forward, its lookup and its inverse, and no others. */
  readonly id: string;
  /** An idempotency key for a provider. A forward and its inverse have their own. */
  readonly key: string;
  readonly direction: "do" | "undo" | "read";
  readonly runId: string;
  readonly workflowId: string;
  readonly attempt: number;
  /** Aborted when the saga has stopped waiting. Apply nothing after that. */
  readonly signal: AbortSignal;
  /** The name of the method or extern, such as `stock.reserve`. A worker always sets it. */
  readonly call?: string;
  /** The Temporal namespace of the run. A worker always sets it. */
  readonly namespace?: string;
}

// Registered, since the fence may come from another package's copy of this module.
const CROSSING = Symbol.for("revl.crossing");

/** Give the fence the call's declaration, where a host that logs `step` does not see it. */
export function attachCrossing(step: Step, crossing: Declaration): Step {
  return Object.defineProperty(step, CROSSING, { value: crossing });
}

export function getCrossing(step: Step): Declaration | undefined {
  return Object(step)[CROSSING];
}

/** A lookup gets its forward's key, and `on abort` counts as a forward. */
export function stepOf(
  id: string,
  purpose: string,
  rest: Omit<Step, "id" | "key" | "direction">,
): Step {
  const keyed = purpose === "undo" || purpose === "read" ? purpose : "do";
  return { id, key: `${id}:${keyed}`, direction: purpose === "lookup" ? "read" : keyed, ...rest };
}

/** The function at the end of `path`, with its `this`. */
export function findHost(hosts: object, path: string[], fallback?: unknown): Host | undefined {
  let holder: unknown;
  let found: unknown = hosts;
  for (const name of path) [holder, found] = [found, Object(found)[name]];
  const host = found ?? fallback;
  return typeof host === "function" ? (...args) => host.apply(holder, args) : undefined;
}

/**
 * The function for each crossing's name, and for `RESIDUE_SINK`. Throws a `TypeError` now for
 * every one that could not be called later.
 */
export function findHosts(
  crossings: Declaration[],
  hosts: object,
  defaults: ReadonlyMap<string, unknown>,
): Map<string, Host> {
  const found = new Map<string, Host>();
  const missing: string[] = [];
  const sink = { activity: RESIDUE_SINK, host: ["recordResidue"] };
  for (const { activity, host: path } of [...crossings, sink]) {
    const host = findHost(hosts, path, defaults.get(activity));
    if (host) found.set(activity, host);
    else missing.push(`\`${path.join(".")}\` is missing`);
  }
  if (missing.length) {
    throw new TypeError(`the hosts do not fit interfaces.ts: ${missing.join("; ")}`);
  }
  return found;
}

/** A host may have a `Rejected` of its own, so that it need not import ours. */
export function isRejection(error: unknown): boolean {
  const { name, type } = Object(error);
  for (let each = Object(error); each; each = Object.getPrototypeOf(each)) {
    if (each.constructor?.name === REJECTED) return true;
  }
  return name === REJECTED || type === REJECTED;
}

/** Anything can be thrown, and not everything can be made a string. */
export function messageOf(error: unknown): string {
  try {
    return String(Object(error).message || error);
  } catch {
    return "the host failed";
  }
}
