/** The keys that a run has used. A provider silently drops a second call with one. */

import type { Call } from "./calls.js";
import { equal } from "./pure.js";
import type { Entry } from "./stack.js";

export class Keys {
  private readonly uses = new Map<string, { call: Call; at: string; hasInverse: boolean }>();

  /** Gives what is wrong, if the provider would take `call` for another. */
  claim(call: Call, entry: Entry): string | null {
    const key = keyOf(call);
    if (key === null) return null;
    const hasInverse = entry.inverseCrossing !== null;
    const first = this.uses.get(key) ?? { call, at: entry.at, hasInverse };
    this.uses.set(key, first);
    if (first.call === call) return null;
    if (!(first.hasInverse || hasInverse) && equal(first.call.args, call.args)) return null;
    return `\`${call.name}\` would get a key that it gets at ${first.at}`;
  }

  /** `call` has applied nothing, and will not be made again. */
  free(call: Call): void {
    const key = keyOf(call);
    if (key !== null && this.uses.get(key)?.call === call) this.uses.delete(key);
  }
}

function keyOf({ name, args, crossing: { key } }: Call): string | null {
  return key === undefined ? null : JSON.stringify([name, args[key]]);
}
