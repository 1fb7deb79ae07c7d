/** Telling the sink what a run has left. A sink that is down delays nothing for long. */

import { log } from "@temporalio/workflow";
import type { Activity } from "./activity.js";
import { Call, FIRST_PAUSE, LONGEST_PAUSE, RESIDUE_SINK, type Declaration } from "./calls.js";
import { LIMITS } from "./engine.js";
import { Latch } from "./latch.js";
import type { Phase, Report } from "./protocol.js";
import { fitted, LISTS, PAGE_BYTES, pages, withShortValues } from "./report.js";
import { reportOf } from "./reporting.js";
import type { Failure } from "./rounds.js";
import type { Run } from "./run.js";
import { hurried, timeout } from "./settings.js";
import { IGNORED, sizeOf, type Json } from "./wire.js";

const SINK: Declaration = {
  activity: RESIDUE_SINK,
  host: [],
  params: [],
  reply: IGNORED,
  timeout: 60_000,
  retry: null,
};
const WINDOW = 20 * 60_000;
const SHORT_VALUE_BYTES = 100;

export class Sink {
  /** The retries of a report that did not arrive, if there are any. */
  retries: Promise<void> | null = null;
  private readonly run: Run;
  private turn: Latch | null = null;
  private asked = 0;
  private told = 0;
  private phase: Phase = "holding";
  private pending: Activity | null = null;
  private isOutdated = false;

  constructor(run: Run) {
    this.run = run;
  }

  /** Make one attempt. A report with anything outstanding is retried meanwhile. */
  async tell(phase: Phase, { local = false } = {}): Promise<void> {
    const { run } = this;
    const number = ++this.asked;
    this.phase = phase;
    while (this.turn) await this.turn.wait();
    if (this.told >= number) return; // A report that was made since has said it all.
    const turn = (this.turn = new Latch());
    this.told = this.asked;
    this.stop();
    if (this.retries) await this.retries;
    this.retries = null;
    const report = reportOf(run, this.phase) as Report;
    const hasResidue = report.outstanding.length > 0;
    const end = Date.now() + hurried(run.settings, WINDOW);
    const failed: Report[] = [];
    for (const page of this.pages(report)) {
      const failure = await this.send(page, 1, WINDOW, local && !hasResidue);
      if (!failure) continue;
      log.warn(`${run.name}: the residue sink failed`);
      if (failure.kind !== "missing" && !failure.isFinal) failed.push(page);
    }
    if (failed.length && hasResidue && !run.holds.mustEnd && run.finishes()) {
      this.isOutdated = false;
      this.retries = this.retry(failed, end);
    }
    this.turn = null;
    turn.set();
  }

  stop(): void {
    this.isOutdated = true;
    if (this.retries) this.pending?.stop();
  }

  private async retry(failed: Report[], end: number): Promise<void> {
    for (const page of failed) {
      const left = end - Date.now();
      if (this.isOutdated || left <= 0 || this.run.room.reportBytes() < sizeOf(page)) return;
      await this.send(page, null, left, false);
    }
  }

  private async send(
    page: Report,
    attempts: number | null,
    window: number,
    local: boolean,
  ): Promise<Failure | null> {
    const { settings, dispatcher } = this.run;
    const call = new Call(SINK, [page as unknown as Json]);
    if (local) await dispatcher.readyForLocal(call);
    const activity = (this.pending = dispatcher.start({
      call,
      id: "residue",
      timeout: timeout(settings, SINK.timeout),
      attempts,
      firstPause: hurried(settings, FIRST_PAUSE),
      longestPause: hurried(settings, LONGEST_PAUSE),
      window,
      local,
    }));
    try {
      activity.replied(await activity.reply);
      return null;
    } catch (error) {
      return activity.failed(error);
    } finally {
      this.pending = null;
    }
  }

  private pages(report: Report): Report[] {
    const room = this.run.room.reportBytes();
    const size = sizeOf(report);
    if (size <= Math.min(room, PAGE_BYTES)) return [report];
    if (!this.run.engine.follows(LIMITS)) return pages(asFirstReleased(report));
    const short = size > room ? withShortValues(report, SHORT_VALUE_BYTES) : report;
    return pages(sizeOf(short) <= room ? short : fitted(short));
  }
}

/** An earlier run must send as many pages on replay, so they must be as large. */
function asFirstReleased(report: Report): Report {
  const added = ["id", "run", "phase", "unread", "step", "stepId", "key", "reversed"];
  const earlier = (record: object) =>
    Object.fromEntries(Object.entries(record).filter(([name]) => !added.includes(name)));
  const lists = LISTS.filter((name) => name !== "operator").map((name) => [
    name,
    report[name].map(earlier),
  ]);
  return earlier({ ...report, ...Object.fromEntries(lists) }) as unknown as Report;
}
