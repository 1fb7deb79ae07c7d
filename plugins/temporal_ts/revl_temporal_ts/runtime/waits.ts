/** The steps that wait for a person, a webhook or the clock. */

import { condition, log } from "@temporalio/workflow";
import { COUNT_SIGNALS } from "./calls.js";
import { createInternalCall, Delivery } from "./delivery.js";
import { LATE_MESSAGE } from "./engine.js";
import { Abort } from "./frame.js";
import type { Wait } from "./protocol.js";
import { Failure } from "./rounds.js";
import type { Gate, Received } from "./run.js";
import { Scope } from "./scope.js";
import { INT, type Json } from "./wire.js";

export class Waits extends Scope {
  async sleep(duration: number): Promise<void> {
    await this.wait("sleep", null, duration, () => false);
  }

  /** The oldest such signal, or null if none comes in time. */
  async signal<T>(
    name: string,
    { within, where }: { within: number; where?: (payload: T) => boolean },
  ): Promise<T | null> {
    const run = this.shared;
    let [cursor = run.signalCount] = run.signals.keys();
    const [firstNew, expiresAt] = [run.signalCount, Date.now() + within];
    let taken: Received | undefined;
    let mayBeLate = false;
    let timelyCount: number | undefined;
    const faults: unknown[] = [];

    // A signal is claimed as soon as it is seen, before a wait in another branch can count on it.
    const isFound = () => {
      for (; !taken && !faults.length && cursor < run.signalCount; cursor++) {
        const received = run.signals.get(cursor);
        if (received?.name !== name || received.isClaimed) continue;
        try {
          if (where && !where(received.value as T)) continue;
        } catch (fault) {
          faults.push(fault); // Thrown from inside the SDK's `condition`, it would hang the run.
          break;
        }
        // The SDK delivers a task's signals before its timers.
        const isOverdue = cursor >= firstNew && received.deliveredAt >= expiresAt;
        mayBeLate = isOverdue && run.engine.follows(LATE_MESSAGE);
        if (mayBeLate && received.ordinal >= (timelyCount ?? 0)) return true;
        received.isClaimed = true;
        run.unreadBytes -= received.size;
        taken = received;
        break;
      }
      return taken !== undefined || faults.length > 0;
    };

    try {
      const isDone = () => !this.frame.pendingStop() && (mayBeLate || isFound());
      await this.wait("signal", name, within, isDone);
    } catch (stop) {
      // A run that is stopping leaves the signal unread.
      if (taken) taken.isClaimed = false;
      run.unreadBytes += taken?.size ?? 0;
      throw stop;
    }
    if (mayBeLate) {
      timelyCount = await this.countSignals(name, expiresAt);
      isFound();
    }
    if (faults.length) throw faults[0];
    if (!taken) return null;
    run.signals.delete(cursor);
    return taken.value as T;
  }

  async approval(
    name: string,
    { fields = {}, within }: { fields?: Json; within?: number } = {},
  ): Promise<{ by: string; note: string }> {
    this.checkpoint();
    const { shared: run, place: at, step } = this;
    const expiresAt = Date.now() + (within ?? Infinity);
    const isClosing = this.frame.pendingStop;
    const gate: Gate = (run.gate = { name, at, fields, isClosing, expiresAt });
    run.attention.noteGate(step, name);
    try {
      await this.wait("approval", name, within, () => gate.decision !== undefined);
    } finally {
      run.gate = null;
      run.attention.noteGate(step, null);
    }
    if (!gate.decision) throw new Abort("expired", `nobody decided on \`${name}\` in time`, { at });
    const { approve, by, note } = gate.decision;
    if (!approve) {
      const message = `\`${name}\` was denied by ${by}${note ? `: ${note}` : ""}`;
      throw new Abort("denied", message, { at });
    }
    return { by, note: note ?? "" };
  }

  /** Returns 0 if the server cannot be asked, so that no late signal counts. */
  private async countSignals(name: string, before: number): Promise<number> {
    const { shared: run } = this;
    const call = createInternalCall(COUNT_SIGNALS, [name, before], INT);
    const delivery = new Delivery(run, call, this.step, this.place, "read");
    delivery.isOwed = true; // It gives up if no worker serves the call.
    if (!run.room.hasRoom(1)) throw this.historyIsFull();
    const slot = run.room.request(call);
    await slot.decided.wait();
    const count = await delivery.firstRound();
    run.room.release(slot);
    this.checkpoint();
    if (!(count instanceof Failure)) return Number(count);
    log.warn(`the signal ${name} is treated as late: ${count.message}`);
    return 0;
  }

  private async wait(
    kind: Wait["kind"],
    name: string | null,
    limit: number | undefined,
    isDone: () => boolean,
  ): Promise<void> {
    const { shared: run, step } = this;
    const { room } = run;
    const isOver = () => isDone() || run.expired.has(step) || this.frame.pendingStop() !== null;

    if (!isOver() && room.hasRoom(1)) {
      const timer = limit === undefined ? null : run.startTimer(step, limit);
      run.waits.set(step, { kind, step, at: this.place, name });
      room.openTimers++;
      run.attention.show();
      // Signals fill the history too, even those that are dropped.
      await condition(() => isOver() || !room.hasRoom());
      room.openTimers--;
      run.waits.delete(step);
      timer?.cancel();
      run.expireOverdueDeadline();
      run.attention.show();
    }
    this.checkpoint();
    if (!isOver()) throw this.historyIsFull();
  }
}
