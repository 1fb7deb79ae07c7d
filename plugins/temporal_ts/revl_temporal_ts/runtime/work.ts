/**
 * Counting the work of pure code, so that a run stops before its worker gives up.
 *
 * A unit is about one operation. Each function but `spend` charges for a value by its size, and
 * gives it back. Each run has its own copy of this module's variables.
 */

import { countCodePoints } from "./pure.js";

const LIMIT = 10_000_000;
/** What is left after the limit, for the arguments of steps that are in flight. */
const RESERVE = 1_000_000;
/** A longer text or list uses up the limit at once, before it can use up memory. */
const LONGEST = 2 ** 24;

/** The run's pure code has done all the work that it may. */
export class Exhausted extends Error {}

let left = Infinity;
let ask: (() => boolean) | null = null;

/** Begin counting. `isEnforced` is asked once, when the limit is reached. */
export function start(isEnforced: () => boolean): void {
  left = LIMIT;
  ask = isEnforced;
}

export function spend(units: number): void {
  left -= units;
  if (left >= 0 || units === 0) return;
  if (ask) {
    left = ask() ? RESERVE : Infinity;
    ask = null;
    if (left === Infinity) return;
  }
  throw new Exhausted("pure code did more than 10,000,000 units of work");
}

export function text(value: string): string {
  if (value.length < 32) return value;
  const isAscii = !/[\u0080-\uffff]/.test(value);
  spend(isAscii ? units(value.length, 128) : units(countCodePoints(value), 32));
  return value;
}

export function copied<T>(value: T[]): T[] {
  spend(units(value.length, 8));
  return value;
}

export function items<T extends unknown[] | Map<string, unknown>>(value: T): T {
  spend(units(Array.isArray(value) ? value.length : value.size, 1));
  return value;
}

export function deep<T>(value: T): T {
  spend(8);
  spendInside(value);
  return value;
}

function spendInside(value: unknown): void {
  if (typeof value === "string") {
    text(value);
  } else if (typeof value === "object" && value !== null) {
    const inner = value instanceof Map ? [...value.values()] : Object.values(value);
    spend(8 * inner.length);
    inner.forEach(spendInside);
  }
}

function units(size: number, perUnit: number): number {
  return size <= LONGEST ? Math.floor(size / perUnit) : LIMIT + 1;
}
