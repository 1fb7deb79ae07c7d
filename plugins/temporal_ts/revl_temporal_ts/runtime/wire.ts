/** The wire format: typed values to JSON and back, checked in both directions. */

import { isRawInteger, parseJson, toJsonInteger } from "./json.js";
import { isInt64, substring, toInt, type Result } from "./pure.js";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** Temporal takes 2 MiB. The rest is for a codec, or a report around the value. */
export const MAX_PAYLOAD_BYTES = 2_000_000;

/** Far short of where either SDK's JSON gives up, which in a drain would hang the run. */
const MAX_OPAQUE_DEPTH = 100;

const LONE_SURROGATE = /[\ud800-\udfff]/u;

/** With all but ASCII escaped, as Python's SDK sends it, so that a limit is the same in both. */
export function sizeOf(value: unknown): number {
  const text = JSON.stringify(value);
  const escaped = text.length - text.replace(/[\x7f-\uffff]+/g, "").length;
  return text.length + 5 * escaped;
}

/** A value is not of its type. The message says where, and never holds the value. */
export class TypeMismatch extends Error {
  readonly problem: string;
  readonly path: string;

  constructor(problem: string, path = "") {
    super(path ? `\`${path.replace(/^\.+/, "")}\` ${problem}` : `it ${problem}`);
    this.problem = problem;
    this.path = path;
  }
}

interface Mode {
  encoding: boolean;
  /** A field that the type does not have is a mismatch. */
  strict: boolean;
  /** Leave out each absent field, which an older worker would refuse as unknown. */
  omitAbsent?: boolean;
}

export class Codec<T> {
  readonly convert: (value: unknown, mode: Mode) => unknown;
  /** No value of this type takes more than a few bytes. */
  readonly isSmall: boolean;
  /** A value of this type may hold integers that the SDK's `JSON.parse` would round. */
  readonly hasOpaque: boolean;
  isIgnored = false;

  constructor(
    convert: (value: unknown, mode: Mode) => unknown,
    isSmall = false,
    hasOpaque = false,
  ) {
    this.convert = convert;
    this.isSmall = isSmall;
    this.hasOpaque = hasOpaque;
  }

  encode(value: T, { strict = false, omitAbsent = false } = {}): Json {
    return this.convert(value, { encoding: true, strict, omitAbsent }) as Json;
  }

  decode(value: unknown, { strict = false } = {}): T {
    return this.convert(value, { encoding: false, strict }) as T;
  }

  inside(path: string, value: unknown, mode: Mode): unknown {
    try {
      return this.convert(value, mode);
    } catch (error) {
      throw error instanceof TypeMismatch
        ? new TypeMismatch(error.problem, path + error.path)
        : error;
    }
  }
}

export const INT = new Codec<bigint>((value, { encoding }) => {
  let number: bigint | null = null;
  if (typeof value === "string") number = toInt(value);
  else if (typeof value === "bigint" && isInt64(value)) number = value;
  else if (typeof value === "number" && Number.isSafeInteger(value)) number = BigInt(value);
  if (number === null) {
    throw new TypeMismatch("is not an Int (past 2^53-1 it travels as a decimal string)");
  }
  if (!encoding) return number;
  return Number.isSafeInteger(Number(number)) ? Number(number) : String(number);
}, true);

export const FLOAT = new Codec<number>((given, { encoding }) => {
  const isExact = typeof given === "bigint" && Number.isSafeInteger(Number(given));
  const value = isRawInteger(given) ? Number(given.rawJSON) : isExact ? Number(given) : given;
  const isNamed = value === "NaN" || value === "Infinity" || value === "-Infinity";
  if (!isNamed && !(typeof value === "number" && (encoding || Number.isFinite(value)))) {
    throw new TypeMismatch("is not a Float");
  }
  const number = Number(value);
  return encoding && !Number.isFinite(number) ? String(number) : number;
}, true);

export const STR = new Codec<string>((given) => {
  // A Date, a URL, a Temporal value and the decimal libraries' classes all give exact text.
  const hasText = typeof given === "object" && typeof Object(given).toJSON === "function";
  const value: unknown = hasText ? Object(given).toJSON() : given;
  if (typeof value !== "string" || LONE_SURROGATE.test(value))
    throw new TypeMismatch("is not a Str");
  return value;
});

export const BOOL = new Codec<boolean>((value) => {
  if (typeof value !== "boolean") throw new TypeMismatch("is not a Bool");
  return value;
}, true);

export const UNIT = new Codec<undefined>((value, { encoding }) => {
  if (value !== null && value !== undefined) throw new TypeMismatch("is not null");
  return encoding ? null : undefined;
}, true);

/** A reply that is declared `Unit`. */
export const IGNORED = new Codec<undefined>((_, mode) => UNIT.convert(null, mode), true);
IGNORED.isIgnored = true;

export const OPAQUE = new Codec<Json>(convertOpaque, false, true);

function convertOpaque(value: unknown): Json {
  let copy: Json;
  try {
    copy = parseJson(JSON.stringify(value ?? null, onlyJson));
  } catch {
    throw new TypeMismatch("is not JSON");
  }
  if (!nestsWithin(copy, MAX_OPAQUE_DEPTH)) {
    throw new TypeMismatch(`is nested more than ${MAX_OPAQUE_DEPTH} levels deep`);
  }
  return copy;
}

function nestsWithin(value: Json, levels: number): boolean {
  if (typeof value !== "object" || value === null || isRawInteger(value)) return true;
  return levels > 0 && Object.values(value).every((inner) => nestsWithin(inner, levels - 1));
}

/** Throws for what `JSON.stringify` would silently turn into something else. */
function onlyJson(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return toJsonInteger(value);
  if (value instanceof Map && [...value.keys()].every((key) => typeof key === "string")) {
    return Object.fromEntries(value);
  }
  const isLost =
    typeof value === "number"
      ? !Number.isFinite(value)
      : typeof value === "function" || (typeof value === "object" && !isPlain(value));
  if (isLost) throw new TypeError();
  return value;
}

function isPlain(value: unknown): boolean {
  return value === null || Array.isArray(value) || isObject(value) || isRawInteger(value);
}

class Opt<T> extends Codec<T | null> {}

export function opt<T>(item: Codec<T>): Codec<T | null> {
  return new Opt<T>(
    (value, mode) => (value === null || value === undefined ? null : item.convert(value, mode)),
    item.isSmall,
    item.hasOpaque,
  );
}

export function listOf<T>(item: Codec<T>): Codec<T[]> {
  function convert(value: unknown, mode: Mode): unknown {
    if (!Array.isArray(value)) throw new TypeMismatch("is not a list");
    return Array.from(value, (each, at) => item.inside(`[${at}]`, each, mode));
  }

  return new Codec(convert, false, item.hasOpaque);
}

export function mapOf<T>(item: Codec<T>): Codec<Map<string, T>> {
  function convert(value: unknown, mode: Mode): unknown {
    const given = value instanceof Map ? [...value] : Object.entries(asObject(value));
    const entries = given.map(
      ([key, each]) => [STR.inside("[key]", key, mode), item.inside("[...]", each, mode)] as const,
    );
    return mode.encoding ? Object.fromEntries(entries) : new Map(entries);
  }

  return new Codec(convert, false, item.hasOpaque);
}

export function record<T>(
  fields: Record<string, Codec<unknown>>,
  defaults: Record<string, unknown> = {},
): Codec<T> {
  const codecs = Object.entries(fields);
  const omitted = new Map<string, unknown>(Object.entries(defaults));
  for (const [name, codec] of codecs) {
    if (codec instanceof Opt && !omitted.has(name)) omitted.set(name, null);
  }

  function convert(value: unknown, mode: Mode): unknown {
    const given = asObject(value);
    if (mode.strict) {
      const [unknown] = Object.keys(given)
        .filter((name) => !Object.hasOwn(fields, name))
        .sort();
      if (unknown !== undefined) {
        const shown = substring(unknown, 0n, 100n).split(LONE_SURROGATE).join("?");
        throw new TypeMismatch("is not a known field", `.${shown}`);
      }
    }
    for (const [name] of codecs) {
      if (!has(given, name) && !omitted.has(name)) throw new TypeMismatch("is missing", `.${name}`);
    }
    return Object.fromEntries(
      codecs.flatMap(([name, codec]) => {
        const isGiven = has(given, name) && given[name] !== undefined;
        const field = isGiven ? given[name] : omitted.get(name);
        const isAbsent = isGiven ? field === null && omitted.get(name) === null : omitted.has(name);
        return mode.omitAbsent && isAbsent ? [] : [[name, codec.inside(`.${name}`, field, mode)]];
      }),
    );
  }

  return new Codec(
    convert,
    codecs.every(([, codec]) => codec.isSmall),
    codecs.some(([, codec]) => codec.hasOpaque),
  );
}

export function variant<T>(cases: Record<string, Codec<unknown> | null>): Codec<T> {
  const byTag = new Map<unknown, Codec<unknown>>(
    Object.entries(cases).map(([tag, value]) => [
      tag,
      record(value ? { tag: STR, value } : { tag: STR }),
    ]),
  );

  function convert(value: unknown, mode: Mode): unknown {
    const codec = byTag.get(asObject(value)["tag"]);
    if (!codec) throw new TypeMismatch(`is not one of ${Object.keys(cases).join(", ")}`, ".tag");
    return codec.convert(value, mode);
  }

  return new Codec(
    convert,
    Object.values(cases).every((codec) => codec?.isSmall ?? true),
    Object.values(cases).some((codec) => codec?.hasOpaque),
  );
}

export function result<T, E>(ok: Codec<T>, err: Codec<E>): Codec<Result<T, E>> {
  return variant({ Ok: ok, Err: err });
}

/** A getter of the value's class counts. What every object inherits does not. */
function has(object: object, name: string): boolean {
  return name in Object.prototype ? Object.hasOwn(object, name) : name in object;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]" && !isRawInteger(value);
}

function asObject(value: unknown): Record<string, unknown> {
  if (!isObject(value)) throw new TypeMismatch("is not an object");
  return value;
}

export function onlyArgument(args: unknown[]): unknown {
  if (args.length !== 1) throw new TypeMismatch("is not one argument");
  return args[0];
}
