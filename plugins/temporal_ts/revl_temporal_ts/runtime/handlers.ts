/** The run's queries, updates and signals. */

import { condition, defineQuery, defineSignal, defineUpdate } from "@temporalio/workflow";
import {
  ApplicationFailure,
  log,
  proxySinks,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import { REPLAY } from "./calls.js";
import { LATE_MESSAGE, LIMITS, refusal } from "./engine.js";
import { Abort } from "./frame.js";
import { ACTIONS, Orders, parse, SIGNED } from "./orders.js";
import { payloadBytes, RAW_ARGUMENTS, read } from "./payloads.js";
import { cutText } from "./report.js";
import { DEADLINE, type Decision, type Run } from "./run.js";
import { Snapshots } from "./snapshot.js";
import { statusOf } from "./status.js";
import * as wire from "./wire.js";

const DECISION = wire.record<Decision>({ gate: wire.STR, approve: wire.BOOL, ...SIGNED });
/** More is a flood, and the run must roll back before it fills the history. */
const MAX_UNREAD_BYTES = 10_000_000;
/** A workflow task that adds less to the history is not worth a look. */
const NOTABLE_BYTES = 50_000;

/** Checks a request, which changes nothing, and gives the work that carries it out. */
type Update = (args: unknown[], isValidator?: boolean) => () => unknown;

export class Handlers {
  readonly snapshots: Snapshots;
  private readonly run: Run;
  private readonly abandon: (cause: Abort) => void;

  constructor(
    run: Run,
    signals: Record<string, wire.Codec<unknown>>,
    abandon: (cause: Abort) => void,
  ) {
    this.run = run;
    this.abandon = abandon;
    this.snapshots = new Snapshots(run);
    run.engine.onCancel(() => run.noticeStop());
    setHandler(defineQuery<unknown>("revl:status"), () => statusOf(run));
    setHandler(defineQuery<unknown, [unknown]>("revl:snapshot"), (n) => this.snapshots.page(n));
    this.onUpdate("revl:decide", (args, isValidator) => this.checkDecision(args, isValidator));
    for (const action of ACTIONS) {
      this.onUpdate(`revl:${action}`, (args) => new Orders(run, action).check(args));
    }
    this.onSignal("revl:page", (args) => this.snapshots.receive(wire.onlyArgument(args)));
    if (workflowInfo().taskQueue.startsWith(REPLAY)) this.answerAfterLastTask();
    if (run.settings.testClock) {
      this.onSignal("revl:skip", (args) => this.skip(wire.STR.decode(wire.onlyArgument(args))));
    }
    for (const [name, codec] of Object.entries(signals)) {
      this.onSignal(name, (args, size) => this.buffer(name, codec, args, size));
    }
  }

  /**
   * Signals of other names fill the history too. A handler for them would hang the run on one that
   * the SDK cannot decode, so they show only as workflow tasks that bring the run nothing.
   */
  async watchStraySignals(): Promise<never> {
    const { run } = this;
    const now = () => ({ wakeUps: run.engine.wakeUps, size: workflowInfo().historySize });
    let before = now();
    let latest = before;
    const isNotable = () => {
      if (workflowInfo().historySize !== latest.size) before = latest;
      latest = now();
      const growth = latest.size - before.size;
      return growth > NOTABLE_BYTES || (growth > 0 && run.room.isTight);
    };
    for (;;) {
      await condition(isNotable);
      let looks = 0;
      await condition(() => looks++ > 0); // The task's calls and timers have had their turn.
      if (run.engine.wakeUps === before.wakeUps) {
        run.unreadBytes += latest.size - before.size;
        this.checkFlood();
      }
      before = latest = now();
    }
  }

  /** For replay.ts, whose history ends with the signal `REPLAY` or with the run's own end. */
  private answerAfterLastTask(): void {
    let isLast = false;
    setHandler(defineSignal(REPLAY), () => void (isLast = true));
    const activator = Object(globalThis).__TEMPORAL_ACTIVATOR__;
    activator.interceptors.internals.push({
      concludeActivation: (input: unknown, next: (input: unknown) => unknown) => {
        if (isLast || activator.completed) this.answerReplay();
        return next(input);
      },
    });
  }

  /** Give the answers to both queries to the activity that is replaying this run. */
  private answerReplay(): void {
    const first = this.snapshots.page(0);
    const pages = Array.from({ length: first.pages }, (_, index) => this.snapshots.page(index));
    const answers = { "revl:status": [statusOf(this.run)], "revl:snapshot": pages };
    proxySinks<{ revl: { answer(text: string): void } }>().revl.answer(JSON.stringify(answers));
  }

  private onUpdate(name: string, check: Update): void {
    const { engine } = this.run;
    const apply = (...args: unknown[]) => {
      engine.wakeUps++;
      return engine.spawn(async () => check(args)());
    };
    const update = defineUpdate<unknown, unknown[]>(name, { typeInfo: RAW_ARGUMENTS });
    setHandler(update, (...raw) => apply(...raw.map(read)), {
      validator: (...raw) => void check(raw.map(read), true),
    });
    // A run has only so many updates, and must never run out of orders.
    this.onSignal(name, (args) => void apply(...args).catch(ignoreRefusal));
  }

  private onSignal(name: string, take: (args: unknown[], size: number) => void): void {
    setHandler(defineSignal<unknown[]>(name, { typeInfo: RAW_ARGUMENTS }), (...raw) => {
      const size = raw.reduce((sum: number, each) => sum + payloadBytes(each), 0);
      this.run.engine.wakeUps++;
      try {
        take(raw.map(read), size);
      } catch (error) {
        if (!(error instanceof wire.TypeMismatch)) throw error;
        log.warn(`dropped the signal ${name}: ${error.message}`);
      }
      this.checkFlood();
    });
  }

  private buffer(name: string, codec: wire.Codec<unknown>, args: unknown[], size: number): void {
    const { run } = this;
    run.unreadBytes += size;
    const ordinal = run.signalCountsByName.get(name) ?? 0;
    run.signalCountsByName.set(name, ordinal + 1);
    const value = codec.decode(args.length ? wire.onlyArgument(args) : null);
    const received = { name, value, payload: codec.encode(value), size };
    run.signals.set(run.signalCount++, { ...received, ordinal, deliveredAt: Date.now() });
  }

  private checkFlood(): void {
    const { run } = this;
    const isHeavy = run.unreadBytes > MAX_UNREAD_BYTES && !run.root.isPastCommit;
    if (run.holds.mustEnd || (!isHeavy && run.room.hasRoom())) return;
    if (!run.engine.follows(LIMITS)) return;
    run.holds.mustEnd = true;
    run.sink.stop();
    run.holds.noticeStop();
    if (run.phase === "running") {
      const why = "signals left the history only enough room to roll back";
      this.abandon(new Abort("limit", why, { at: run.root.at }));
    }
  }

  private skip(step: string): void {
    const { run } = this;
    if (step === DEADLINE || run.waits.has(step)) return run.expire(step);
    if (run.settling.has(step)) return run.settling.get(step)?.set();
    for (const delivery of [...run.calling].filter((each) => each.step === step && each.failure)) {
      delivery.notAfter = Date.now();
      delivery.stop();
    }
  }

  private checkDecision(args: unknown[], isValidator = false): () => void {
    const decision = parse(DECISION, args);
    const { gate } = this.run;
    if (gate?.name !== decision.gate || gate.decision || gate.isClosing()) {
      throw refusal(`the gate \`${cutText(decision.gate)}\` is not open`);
    }
    // The SDK delivers a task's updates before its timers. A validator never runs on replay.
    if (Date.now() >= gate.expiresAt && (isValidator || this.run.engine.follows(LATE_MESSAGE))) {
      throw refusal(`the gate \`${cutText(decision.gate)}\` is not open: it has expired`);
    }
    return () => void (gate.decision = decision);
  }
}

/** A signal has nobody to answer. */
function ignoreRefusal(error: unknown): void {
  if (!(error instanceof ApplicationFailure)) throw error;
}
