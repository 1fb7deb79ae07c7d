/** Values that differ from run to run, and are the same whenever one run repeats. */

import { Scope } from "./scope.js";
import { sha256 } from "./sha256.js";

export class Recorded extends Scope {
  runId(): string {
    return this.shared.seed;
  }

  /** It depends on where it is asked for, never on the order of branches. */
  uuid(site: number): string {
    const hex = sha256(`${this.shared.seed}:${this.stepId(site)}`);
    const variant = ((parseInt(hex.charAt(16), 16) & 3) | 8).toString(16);
    const middle = [hex.slice(8, 12), `4${hex.slice(13, 16)}`, variant + hex.slice(17, 20)];
    return this.record(site, [hex.slice(0, 8), ...middle, hex.slice(20, 32)].join("-"));
  }

  now(site: number): bigint {
    return BigInt(this.record(site, Date.now()));
  }

  private record<T extends string | number>(site: number, value: T): T {
    if (this.shared.settings.testClock) this.shared.recorded[this.stepId(site)] = value;
    return value;
  }
}
