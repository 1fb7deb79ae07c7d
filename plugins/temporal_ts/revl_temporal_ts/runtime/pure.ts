/** revl's operators and builtins, where JavaScript's own would give another answer. */

const SURROGATE = /[\ud800-\udfff]/;
const MAX_REPEAT_LENGTH = 2n ** 24n;
const MAX_RANGE_LENGTH = 1_000_000n;
const MAX_DURATION = 36_500n * 86_400_000n;
const OVERFLOW = "revl: Int overflow";
const DIVISION_BY_ZERO = "revl: division by zero";
const SPACE = " \t\n\r";

/** Pure code has no value to give, so the saga aborts. */
export class Fault extends Error {}

export type Result<T, E> = { tag: "Ok"; value: T } | { tag: "Err"; value: E };

export function ok<T, E = never>(value: T): Result<T, E> {
  return { tag: "Ok", value };
}

export function err<T, E>(value: E): Result<T, E> {
  return { tag: "Err", value };
}

/** An `Opt` that the type checker will not narrow to what it happens to hold. */
export function some<T>(value: T): T | null {
  return value;
}

export function none<T>(): T | null {
  return null;
}

export function assert(condition: boolean): void {
  if (!condition) throw new Fault("revl: assertion failed");
}

/** By structure. NaN differs from itself at any depth. */
export function equal(left: unknown, right: unknown): boolean {
  if (typeof left !== "object" || typeof right !== "object" || !left || !right) {
    return left === right;
  }
  if (Array.isArray(left) || Array.isArray(right)) {
    if (!Array.isArray(left) || !Array.isArray(right)) return false;
    return left.length === right.length && left.every((each, at) => equal(each, right[at]));
  }
  const ours = asMap(left);
  const theirs = asMap(right);
  return (
    ours.size === theirs.size &&
    [...ours].every(([key, each]) => theirs.has(key) && equal(each, theirs.get(key)))
  );
}

function asMap(value: object): Map<string, unknown> {
  return value instanceof Map ? value : new Map(Object.entries(value));
}

/** `record?.name` for a Unit, which JavaScript's `?.` could not tell from None. */
export function unitField<K extends string>(
  record: Record<K, undefined | null> | null,
  name: K,
): undefined | null {
  return record === null ? null : record[name];
}

export function isSome(value: unknown): boolean {
  return value !== null;
}

export function isNone(value: unknown): boolean {
  return value === null;
}

export function isInt64(number: bigint): boolean {
  return BigInt.asIntN(64, number) === number;
}

export function int64(number: bigint): bigint {
  if (!isInt64(number)) throw new Fault(OVERFLOW);
  return number;
}

function divisor(number: bigint): bigint {
  if (number === 0n) throw new Fault(DIVISION_BY_ZERO);
  return number;
}

/** Has the sign of `left`. */
export function remainder(left: bigint, right: bigint): bigint {
  return left % divisor(right);
}

/** Never negative. */
export function mod(left: bigint, right: bigint): bigint {
  const rest = remainder(left, right);
  return rest >= 0n ? rest : rest + (right < 0n ? -right : right);
}

export function divTrunc(left: bigint, right: bigint): bigint {
  return int64(left / divisor(right));
}

export function divFloor(left: bigint, right: bigint): bigint {
  const wasRoundedUp = remainder(left, right) * right < 0n;
  return divTrunc(left, right) - (wasRoundedUp ? 1n : 0n);
}

export function divEuclid(left: bigint, right: bigint): bigint {
  return divTrunc(left - mod(left, right), right);
}

export function checked(number: bigint): Result<bigint, string> {
  return isInt64(number) ? ok(number) : err(OVERFLOW);
}

export function checkedDivTrunc(left: bigint, right: bigint): Result<bigint, string> {
  return right ? ok(divTrunc(left, right)) : err(DIVISION_BY_ZERO);
}

export function checkedDivFloor(left: bigint, right: bigint): Result<bigint, string> {
  return right ? ok(divFloor(left, right)) : err(DIVISION_BY_ZERO);
}

export function checkedDivEuclid(left: bigint, right: bigint): Result<bigint, string> {
  return right ? ok(divEuclid(left, right)) : err(DIVISION_BY_ZERO);
}

export function checkedMod(left: bigint, right: bigint): Result<bigint, string> {
  return right ? ok(mod(left, right)) : err(DIVISION_BY_ZERO);
}

export function floor(number: number): bigint {
  if (!Number.isFinite(number)) throw new Fault(OVERFLOW);
  return int64(BigInt(Math.floor(number)));
}

export function ceil(number: number): bigint {
  return floor(Math.ceil(number));
}

/** A tie rounds away from zero. */
export function round(number: number): bigint {
  return floor(Math.sign(number) * Math.round(Math.abs(number)));
}

/** In milliseconds, as `unit` is. */
export function duration(times: bigint, unit: number): number {
  const total = times * BigInt(unit);
  if (total > MAX_DURATION) throw new Fault("revl: duration too long");
  return total > 0n ? Number(total) : 0;
}

export function range(stop: bigint): bigint[] {
  if (stop > MAX_RANGE_LENGTH) throw new Fault("revl: range too long");
  const numbers = [];
  for (let next = 0n; next < stop; next++) numbers.push(next);
  return numbers;
}

export function toChar(number: bigint): string {
  const isScalar = number >= 0 && number <= 0x10ffff && (number < 0xd800 || number > 0xdfff);
  return isScalar ? String.fromCodePoint(Number(number)) : "";
}

const RECENT: [string, string | string[]][] = [];

/** Something to count and index by code point. Most strings are that already. */
function codePoints(text: string): string | string[] {
  const isLong = text.length > 64;
  const known = isLong && RECENT.find((pair) => pair[0] === text);
  if (known) return known[1];
  const points = SURROGATE.test(text) ? Array.from(text) : text;
  // A loop over the characters of a long text would otherwise take quadratic time.
  if (isLong && RECENT.unshift([text, points]) > 4) RECENT.pop();
  return points;
}

export function countCodePoints(text: string): number {
  if (!SURROGATE.test(text)) return text.length;
  let count = text.length;
  for (let at = 0; at < text.length; at++) {
    if ((text.charCodeAt(at) & 0xfc00) === 0xdc00) count--;
  }
  return count;
}

export function length(text: string): bigint {
  return BigInt(codePoints(text).length);
}

/** Negative if `left` comes first by code point. JavaScript's `<` goes by UTF-16 unit. */
export function compare(left: string, right: string): number {
  if (left === right) return 0;
  if (!SURROGATE.test(left) && !SURROGATE.test(right)) return left < right ? -1 : 1;
  let at = 0;
  while (left.charCodeAt(at) === right.charCodeAt(at)) at++;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}

export function item<T>(items: ArrayLike<T>, index: bigint): T {
  if (index < 0 || index >= items.length) throw new Fault("revl: index out of range");
  return items[Number(index)] as T;
}

export function charAt(text: string, index: bigint): string {
  return item(codePoints(text), index);
}

export function codePointAt(text: string, index: bigint): bigint {
  return BigInt(charAt(text, index).codePointAt(0) ?? 0);
}

export function substring(text: string, start: bigint, stop: bigint): string {
  const part = codePoints(text).slice(Number(start), Number(stop));
  return typeof part === "string" ? part : part.join("");
}

export function find(text: string, wanted: string): bigint {
  const at = text.indexOf(wanted);
  return at < 0 ? -1n : BigInt(countCodePoints(text.slice(0, at)));
}

export function split(text: string, separator: string): string[] {
  return separator ? text.split(separator) : Array.from(text);
}

export function repeat(text: string, times: bigint): string {
  if (length(text) * times > MAX_REPEAT_LENGTH) throw new Fault("revl: Str too long");
  return text && times > 0 ? text.repeat(Number(times)) : "";
}

export function trim(text: string): string {
  let start = 0;
  let stop = text.length;
  while (start < stop && isSpace(text.charAt(start))) start++;
  while (start < stop && isSpace(text.charAt(stop - 1))) stop--;
  return text.slice(start, stop);
}

export function isDigit(text: string): boolean {
  return /^[0-9]$/.test(text);
}

export function isAlpha(text: string): boolean {
  return /^[A-Za-z]$/.test(text);
}

export function isAlnum(text: string): boolean {
  return isDigit(text) || isAlpha(text);
}

export function isSpace(text: string): boolean {
  return text.length === 1 && SPACE.includes(text);
}

export function toInt(text: string): bigint | null {
  if (!/^-?[0-9]+$/.test(text) || text.replace(/^-?0*/, "").length > 19) return null;
  const number = BigInt(text);
  return isInt64(number) ? number : null;
}

export function sublist<T>(items: T[], start: bigint, stop: bigint): T[] {
  return items.slice(Number(start), Number(stop));
}

export function indexOf(items: unknown[], wanted: unknown): bigint {
  if (typeof wanted !== "object") return BigInt(items.indexOf(wanted));
  return BigInt(items.findIndex((each) => equal(each, wanted)));
}

export function entry<T>(entries: Map<string, T>, key: string): T {
  if (!entries.has(key)) throw new Fault("revl: key not found");
  return entries.get(key) as T;
}

export function lookup<T>(entries: Map<string, T>, key: string): T | null {
  return entries.has(key) ? entry(entries, key) : null;
}

export function keys(entries: Map<string, unknown>): string[] {
  return [...entries.keys()].sort(compare);
}

export function withEntry<T>(
  entries: Map<string, T>,
  key: string,
  value: NoInfer<T>,
): Map<string, T> {
  return new Map(entries).set(key, value);
}

export function without<T>(entries: Map<string, T>, key: string): Map<string, T> {
  const rest = new Map(entries);
  rest.delete(key);
  return rest;
}
