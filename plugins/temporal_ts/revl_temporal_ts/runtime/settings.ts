/** The options that the package was emitted with. Durations are in milliseconds. */

const TEST_CLOCK_SPEED = 50;

export interface Settings {
  historyLimit: number;
  /** If it is not named, a run holds, unless it began before holding was the default. */
  residue?: "hold" | "report";
  compensationBudget?: number;
  /** By default half of what a server takes, so that a codec may double a payload. */
  payloadLimit: number;
  /** Only for tests: caps timeouts, hurries retries, and lets timers be skipped. */
  testClock?: number;
}

export function timeout(settings: Settings, declared: number): number {
  return Math.min(declared, settings.testClock ?? declared);
}

export function hurried(settings: Settings, declared: number): number {
  return settings.testClock ? Math.ceil(declared / TEST_CLOCK_SPEED) : declared;
}
