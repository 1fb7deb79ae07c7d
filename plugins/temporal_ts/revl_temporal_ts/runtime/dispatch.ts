/** Making one round of a call as an activity. */

import type { RetryPolicy } from "@temporalio/common";
import { ActivityCancellationType, CancellationScope, condition } from "@temporalio/workflow";
import { patched, proxyActivities, proxyLocalActivities, workflowInfo } from "@temporalio/workflow";
import { Activity } from "./activity.js";
import { NOT_FOUND, REJECTED, RUN_CANCELLED, type Call } from "./calls.js";
import { DEADLINE_CONDITION, MIN_UNCHECKED_MS, UNCHECKED_SINCE } from "./calls.js";
import type { Capacity } from "./capacity.js";
import { LIMITS, type Engine } from "./engine.js";
import { RAW_REPLY } from "./payloads.js";
import type { Round } from "./rounds.js";
import { sizeOf } from "./wire.js";

/** The server starts a workflow task again after this, and its local calls with it. */
const LONGEST_TASK = 30 * 60_000;
/** A server takes 400, which must hold what a codec makes of it. */
const MAX_SUMMARY_BYTES = 120;
const HEARTBEAT_TIMEOUT = 5_000;
const MACHINE_PATIENCE = 10_000;
const LONG_MACHINE_PATIENCE = 30 * 60_000;

type Proxied = (...args: unknown[]) => Promise<unknown>;

export class Dispatcher {
  private readonly engine: Engine;
  private readonly capacity: Capacity;
  private hasHosts = true;
  /** By workflow task, when its first local call started. */
  private readonly groupStarts = new Map<number, number>();
  private checks = 0;
  private isChecked = false;
  private checking: Promise<void> | undefined;

  constructor(engine: Engine, capacity: Capacity) {
    this.engine = engine;
    this.capacity = capacity;
  }

  /**
   * What to await before `call` runs locally, if anything: a look at whether this worker has hosts.
   * A keyed call gets none, since runs that made such calls without one must replay.
   */
  readyForLocal({ name, crossing }: Call): Promise<void> | undefined {
    if (this.isChecked || !this.hasHosts || (crossing.keyed && !crossing.fenced)) return undefined;
    return (this.checking ??= this.checkHosts(name));
  }

  start(round: Round): Activity {
    return this.mayBeLocal(round) ? this.startLocal(round) : this.startQueued(round);
  }

  private mayBeLocal({ local, timeout }: Round): boolean {
    if (!(local && this.hasHosts && this.capacity.canRunLocally)) return false;
    return timeout < LONGEST_TASK || !this.engine.follows(LIMITS);
  }

  /**
   * The SDK refuses a local activity that its worker lacks, but only after other branches have
   * moved, which no replay could repeat. So ask with a call that is cancelled before it starts.
   */
  private async checkHosts(name: string): Promise<void> {
    const marker = `revl-queue-${++this.checks}`;
    const scope = new CancellationScope();
    const ask = proxyLocalActivities({ startToCloseTimeout: LONGEST_TASK })[name] as Proxied;
    let answer: unknown;
    scope.cancel();
    scope.run(ask).catch((error) => (answer = error));
    await condition(() => answer !== undefined);
    if (answer instanceof ReferenceError || workflowInfo().unsafe.isReplaying) {
      this.hasHosts = !patched(marker);
    }
    this.isChecked = true;
    this.checking = undefined;
  }

  private startLocal(round: Round): Activity {
    const { name, args } = round.call;
    const most = Math.floor(LONGEST_TASK / round.timeout) - 1;
    const attempts = Math.max(Math.min(round.attempts ?? 1, most), 1);
    const host = proxyLocalActivities(optionsOf(round, attempts))[name] as Proxied;
    const task = workflowInfo().historyLength;
    if (!this.groupStarts.has(task)) this.groupStarts.set(task, Date.now());
    // This SDK numbers local activities itself, so their id travels after the arguments.
    const reply = host(...args, round.id);
    return new Activity(this.engine, this.capacity, { ...round, attempts }, reply, null);
  }

  private startQueued(round: Round): Activity {
    const { call, queue, timeout, window } = round;
    const scheduleToStartTimeout = getScheduleToStartTimeout(round);
    const groupStartedAt = this.groupStarts.get(workflowInfo().historyLength);
    const conditions = encodeConditions(round, groupStartedAt);
    const host = proxyActivities({
      ...optionsOf(round, round.attempts, conditions),
      activityId: round.id,
      // An eager task has no retry policy, and so no conditions.
      allowEagerDispatch: !mayHaveStopped(round, groupStartedAt),
      cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
      // The worker turns away an attempt that would not have its whole timeout.
      ...(window !== null && { scheduleToCloseTimeout: window + timeout }),
      ...(queue && { taskQueue: queue }),
      ...(scheduleToStartTimeout < Infinity && { scheduleToStartTimeout }),
      ...(call.crossing.fenced && { heartbeatTimeout: HEARTBEAT_TIMEOUT }),
    })[call.name] as Proxied;
    const scope = new CancellationScope();
    let reply!: Promise<unknown>;
    void scope.run(async () => void (reply = host(...call.args)));
    this.isChecked = false; // Another worker may have the run by the time that it ends.
    return new Activity(this.engine, this.capacity, round, reply, scope);
  }
}

/** A run sees no cancel after `groupStartedAt`, while it makes local calls. */
function encodeConditions(round: Round, groupStartedAt: number | undefined): string[] {
  const { isCancellable, startDeadline = Infinity } = round;
  if (!isCancellable) return [];
  return [
    RUN_CANCELLED,
    ...(startDeadline < Infinity ? [`${DEADLINE_CONDITION}${Math.floor(startDeadline)}`] : []),
    ...(groupStartedAt ? [`${UNCHECKED_SINCE}${groupStartedAt}`] : []),
  ];
}

/** Whether a worker must check the conditions even if it gets the call at once. */
function mayHaveStopped(round: Round, groupStartedAt = Infinity): boolean {
  const isOverdue = Date.now() >= (round.startDeadline ?? Infinity);
  const isStale = Date.now() - groupStartedAt >= MIN_UNCHECKED_MS;
  return Boolean(round.isCancellable) && (isOverdue || isStale);
}

function optionsOf(round: Round, attempts: number | null, conditions: string[] = []) {
  const { call, at } = round;
  return {
    // Raw, since a reply that the SDK cannot decode would hang the run.
    activityTypeInfo: { [call.name]: RAW_REPLY },
    startToCloseTimeout: round.timeout,
    retry: policyOf(round, attempts, conditions),
    ...(at && { summary: shortened(`${call.name} at ${at}`) }),
  };
}

function shortened(summary: string): string {
  if (sizeOf(summary) <= MAX_SUMMARY_BYTES) return summary;
  const characters = [...summary];
  const kept = Math.floor((characters.length * 3) / 8);
  return shortened([...characters.slice(0, kept), "...", ...characters.slice(-kept)].join(""));
}

function getScheduleToStartTimeout(round: Round): number {
  const { queue, waitsForHost, startDeadline = Infinity } = round;
  const machineTimeout = waitsForHost ? LONG_MACHINE_PATIENCE : MACHINE_PATIENCE;
  // The server reads zero as no timeout.
  return Math.min(queue ? machineTimeout : Infinity, Math.max(startDeadline - Date.now(), 1));
}

function policyOf(round: Round, attempts: number | null, endsRound: string[]): RetryPolicy {
  if (attempts === 1) return { maximumAttempts: 1, nonRetryableErrorTypes: endsRound };
  return {
    maximumAttempts: attempts ?? Infinity,
    initialInterval: round.firstPause,
    maximumInterval: round.longestPause,
    nonRetryableErrorTypes: [REJECTED, ...endsRound, ...(round.waitsForHost ? [] : [NOT_FOUND])],
  };
}
