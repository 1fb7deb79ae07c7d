/** A run from start to end: check the input, run the body, and roll back or finish. */

import { condition, log } from "@temporalio/workflow";
import { Drain, failedRelease } from "./drain.js";
import { DECLARED_ID, LIMITS } from "./engine.js";
import { Abort } from "./frame.js";
import { Handlers } from "./handlers.js";
import type { Phase, Report } from "./protocol.js";
import { recoveryOf, takeOver, type Recovery } from "./recovery.js";
import { cutValue, fitted, WHOLE_REPORT_BYTES } from "./report.js";
import { reportOf, RESET } from "./reporting.js";
import { DEADLINE, Run, type Kept } from "./run.js";
import { Saga } from "./saga.js";
import { describe } from "./scope.js";
import type { Settings } from "./settings.js";
import { entries } from "./stack.js";
import { IGNORED, onlyArgument, sizeOf, type Codec, type Json, type TypeMismatch } from "./wire.js";
import * as work from "./work.js";

export interface Component<C> {
  name: string;
  settings: Settings;
  body: (saga: Saga, config: C) => Promise<unknown>;
  config: Codec<C>;
  result?: Codec<unknown>;
  getId?: (config: C) => string;
  deadline?: number | ((config: C) => number);
  signals?: Record<string, Codec<unknown>>;
  onCompensated?: [(config: C, kept: Kept) => unknown, Codec<unknown>];
}

/** How a run ended. A refusal holds only names and lines, never an argument. */
export type End =
  { refusal: string } | { phase: Phase; result: Json; report: Report | null; cause: Abort | null };

/** One run. It calls `onEnd` when it is over. */
export class Execution<C> {
  readonly run: Run;
  private readonly component: Component<C>;
  private readonly onEnd: (end: End) => void;
  private readonly handlers: Handlers;
  private config: C | undefined;

  constructor(component: Component<C>, onEnd: (end: End) => void) {
    this.component = component;
    this.onEnd = onEnd;
    this.run = new Run(component.name, component.settings);
    this.handlers = new Handlers(this.run, component.signals ?? {}, (cause) => this.abandon(cause));
  }

  /** `refusal` is why the run must not start, whatever its input. */
  start(args: unknown[], refusal: string | null): void {
    const { run } = this;
    let recovery: Recovery | null = null;
    try {
      const argument = args.length ? onlyArgument(args) : {};
      recovery = recoveryOf(argument);
      if (!recovery) this.config = this.component.config.decode(argument, { strict: true });
    } catch (mismatch) {
      refusal = `${run.name} cannot take this input: ${(mismatch as TypeMismatch).message}`;
    }
    if (!recovery) refusal ??= this.checkId();
    if (refusal) {
      run.phase = "invalid-input";
      run.attention.noteEnd(null);
      return this.onEnd({ refusal });
    }
    void run.engine.spawn(() => (recovery ? this.recover(recovery) : this.go()));
  }

  /** Why the run must not start under its workflow id, if it must not. */
  private checkId(): string | null {
    const { run, component } = this;
    if (!component.getId) return null;
    work.start(() => true);
    let problem = "was started under another id than the `id` that it declares";
    try {
      if (component.getId(this.config as C) === run.engine.workflowId) return null;
    } catch (error) {
      problem = `cannot compute its \`id\`: ${describe(error)}`;
    }
    // A run that started before its source declared this `id` continues.
    return run.engine.follows(DECLARED_ID) ? `${run.name} ${problem}` : null;
  }

  private async go(): Promise<void> {
    void this.handlers.watchStraySignals();
    await this.runBody();
    if (!this.run.isAbandoned) await this.close();
  }

  private async runBody(): Promise<void> {
    const { run, component } = this;
    const config = this.config as C;
    run.attention.show();
    work.start(() => run.engine.follows(LIMITS));
    const saga = new Saga(run, run.root, run.root.stack);
    try {
      const { deadline, result: codec = IGNORED } = component;
      if (deadline !== undefined && !run.root.cause) {
        const delay = typeof deadline === "number" ? deadline : deadline(config);
        run.deadlineAt = Date.now() + delay;
        run.startTimer(DEADLINE, delay);
      }
      const result = (codec as Codec<unknown>).encode(await component.body(saga, config));
      saga.checkSize(sizeOf(result), "the result");
      saga.checkpoint();
      run.hasSucceeded = true;
      run.returned = result;
    } catch (error) {
      saga.stopFor(error);
    }
  }

  private abandon(cause: Abort): void {
    const { run } = this;
    // The body must still register its first group.
    if (run.root.at === null) return run.root.stop(cause);
    run.isAbandoned = true;
    run.phase = "draining";
    run.abandon(cause, Date.now());
    // A sub-saga was being rolled back.
    for (const entry of entries(run.root.stack).filter((each) => each.is("reversing"))) {
      entry.move("owed", { reason: "inverse-failed", message: cause.message });
    }
    run.holds.giveUp();
    run.room.abandon();
    void run.engine.spawn(() => this.close());
  }

  private async recover(recovery: Recovery): Promise<void> {
    const { run } = this;
    run.phase = "draining";
    const saved = await this.handlers.snapshots.whole(recovery.pages);
    if ("input" in saved) {
      // Only a local group can have begun, and the body registers that first.
      run.stepsOf = run.seed = recovery.runId;
      run.root.stop(recovery.cause);
      try {
        this.config = this.component.config.decode(saved.input, { strict: true });
        await this.runBody();
      } catch {
        // The run would have refused this input, and done nothing.
      }
    } else {
      await takeOver(run, recovery, saved);
    }
    this.config = undefined; // What `on compensated` would look at is gone.
    await this.close();
  }

  private async close(): Promise<void> {
    const { run } = this;
    const { cause, stack } = run.root;
    run.phase = "draining";
    run.attention.show();
    if (!cause) {
      run.drop(stack, (entry) => entry.kind !== "finally" && !entry.doubt);
      for (const entry of entries(stack)) {
        if (entry.kind !== "finally") entry.inverse = entry.inverseCrossing = null;
      }
    }
    const drain = new Drain(run, { finallyOnly: !cause });
    if (entries(stack).length) await drain.unwind(stack);
    this.workOutResult();
    const failed = cause ? null : failedRelease(entries(stack));
    run.setback ??= failed;
    if (run.holds.open.size) {
      await run.holds.announce();
      run.wasDrained = true;
      await condition(() => run.holds.open.size === 0);
      this.workOutResult();
    }

    const phase = this.lastPhase();
    if (run.wasReset) run.setback ??= new Abort("reset", RESET);
    run.setback ??= firstDoubt(run);
    if (cause || failed || (run.setback && run.finishes())) {
      const isQuick = run.hasFencedGroup && drain.isRecorded;
      await run.sink.tell(phase, { local: isQuick && !run.holds.wereNeeded });
      run.wasDrained = true;
      await run.sink.retries;
    }
    run.phase = phase;
    const report = reportOf(run, phase);
    run.attention.noteEnd(report);
    this.onEnd({ phase, result: run.returned, report: report && fitted(report), cause });
  }

  private lastPhase(): Phase {
    const { root, unfinished } = this.run;
    if (!root.cause) return "completed";
    const isClean = !entries(root.stack).some((entry) => entry.isUnreversed);
    return root.cause.kind === "cancelled" && isClean && !unfinished.size ? "cancelled" : "aborted";
  }

  private workOutResult(): void {
    const { run, config, component } = this;
    if (!(component.onCompensated && run.root.cause) || config === undefined) return;
    const [handler, codec] = component.onCompensated;
    work.start(() => true);
    try {
      run.result = cutValue(codec.encode(handler(config, run.kept)), WHOLE_REPORT_BYTES);
    } catch (error) {
      log.warn(`\`on compensated\` failed: ${describe(error)}`);
      run.result = null;
    }
  }
}

/** A call that succeeded when it was asked again may have applied twice. */
function firstDoubt(run: Run): Abort | null {
  for (const { forward, doubt, at } of entries(run.root.stack)) {
    if (forward && doubt) return new Abort("step-failed", doubt, { at, call: forward.call.name });
  }
  return null;
}
