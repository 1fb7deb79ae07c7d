/** What a run needs from a person, kept where a list of runs can show it. */

import { setCurrentDetails } from "@temporalio/workflow";
import type { Hold } from "./holds.js";
import type { Report } from "./protocol.js";
import { cutValue } from "./report.js";
import type { Run } from "./run.js";

const MAX_NEEDS = 20;

interface Need {
  kind: "gate" | "held" | "residue";
  name: string | null;
  reason: string | null;
  retrying: boolean;
  canResolve: boolean;
}

/** The steps that need the same thing. */
interface Alike {
  need: Need;
  steps: Set<string | null>;
  since: number;
}

const PLAIN = { reason: null, retrying: false, canResolve: false };

export class Attention {
  private readonly run: Run;
  private readonly needs = new Map<string, Alike>();
  private readonly needOf = new Map<unknown, string>();
  private flagged = "[]";
  private isDue = false;

  constructor(run: Run) {
    this.run = run;
  }

  note(hold: Hold): void {
    const { name, reason, isRetrying: retrying } = hold;
    const need: Need = { kind: "held", name, reason, retrying, canResolve: hold.result !== null };
    this.set(hold, hold.step, hold.isListed ? need : null, hold.since);
  }

  noteGate(step: string, name: string | null): void {
    this.set(step, step, name ? { kind: "gate", name, ...PLAIN } : null);
  }

  /** A step that an operator has dismissed needs nobody any more. */
  noteEnd(report: Report | null): void {
    const { engine, holds, name: saga, phase } = this.run;
    const orders = holds.log.filter(({ outcome }) => outcome === "dismissed");
    const dismissed = new Set<string | null>(orders.map(({ step }) => step));
    const counts = new Map<string, number>();
    for (const item of report?.outstanding ?? []) {
      const { step, call: name, reason } = item;
      counts.set(reason, (counts.get(reason) ?? 0) + 1);
      if (dismissed.has(step) && reason !== "unfinished") continue;
      this.set(item, step, { kind: "residue", name, ...PLAIN, reason });
    }
    this.publish();
    engine.count("revl_runs", 1, { saga, outcome: phase });
    for (const [reason, count] of counts) engine.count("revl_outstanding", count, { saga, reason });
  }

  show(): void {
    const { waits, phase, gate, progress } = this.run;
    const isHeld = [...this.needs.values()].some(({ need }) => need.kind === "held");
    const parts = [`Phase: ${isHeld ? "holding" : waits.size ? "waiting" : phase}`];
    if (gate) parts.push(`Gate: \`${gate.name}\` at \`${gate.at}\``);
    // An indented line is code to Markdown, so the value stays text.
    if (progress !== null) parts.push(`Progress:\n\n    ${JSON.stringify(cutValue(progress))}`);
    setCurrentDetails(parts.join("\n\n"));
  }

  private set(source: unknown, step: string | null, need: Need | null, since = Date.now()): void {
    const earlier = this.needOf.get(source) ?? "";
    const steps = this.needs.get(earlier)?.steps;
    if (steps?.delete(step) && !steps.size) this.needs.delete(earlier);
    this.needOf.delete(source);
    if (need) {
      const key = JSON.stringify(need);
      const alike = this.needs.get(key) ?? { need, steps: new Set(), since };
      alike.steps.add(step);
      alike.since = Math.min(alike.since, since);
      this.needs.set(key, alike);
      this.needOf.set(source, key);
    }
    // Each change costs an event, so changes that come together go as one.
    if (!this.isDue) void Promise.resolve().then(() => this.publish());
    this.isDue = true;
  }

  private publish(): void {
    this.isDue = false;
    const needs = [...this.needs.values()].slice(0, MAX_NEEDS).map(({ need, steps, since }) => ({
      ...need,
      step: steps.size === 1 ? [...steps][0] : null,
      since: new Date(since).toISOString(),
    }));
    const text = JSON.stringify(needs);
    if (text !== this.flagged) this.run.engine.flag(this.run.name, needs);
    this.flagged = text;
    this.show();
  }
}
