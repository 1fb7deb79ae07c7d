/**
 * JSON whose integers keep all their digits. One that a `number` would round is held as a
 * `JSON.rawJSON` object, which `JSON.stringify` writes out unchanged.
 */

export interface RawInteger {
  readonly rawJSON: string;
}

// TypeScript's ES2022 library does not declare these.
const { isRawJSON, rawJSON } = JSON as unknown as {
  isRawJSON(value: unknown): boolean;
  rawJSON(text: string): RawInteger;
};

export function isRawInteger(value: unknown): value is RawInteger {
  return isRawJSON(value);
}

export function toJsonInteger(value: bigint): number | RawInteger {
  return Number.isSafeInteger(Number(value)) ? Number(value) : rawJSON(String(value));
}

/** `convert` gets the digits of each integer that `JSON.parse` would round. */
export function parseJson<T>(text: string, convert: (digits: string) => unknown = rawJSON): T {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value, { source = "" }: { source?: string } = {}) => {
    const isRounded = /^-?\d{16,}$/.test(source) && String(value) !== source;
    return isRounded ? convert(source) : value;
  });
}
