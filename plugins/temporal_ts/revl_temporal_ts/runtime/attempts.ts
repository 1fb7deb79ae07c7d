/**
 * What a worker knows of a call's earlier attempts, and whether it may make another.
 *
 * The server hands each attempt the last heartbeat of the one before. A note in that heartbeat
 * carries what is known, and the same note ends every failure.
 */

import type { Context, Info } from "@temporalio/activity";
import type { Declaration } from "./calls.js";

const SAME_MOMENT = 50;

interface Facts {
  attempt: number;
  first: number;
  reported: boolean;
  missing?: boolean;
  tried?: boolean;
}

export interface Note {
  revl: Facts;
}

export class Attempt {
  readonly info: Info;
  /** By `performance.now()`. */
  readonly startedAt = performance.now();
  /** No host can have seen this call before. */
  readonly isFirst: boolean;
  /** When the first attempt started, or a time before that. */
  private readonly first: number;
  /** Every earlier attempt is known to have ended. */
  private readonly followsReports: boolean;
  private readonly heartbeat: (details: unknown) => void;
  /** The details of the host's own last heartbeat. */
  private details: unknown;
  private isOver = false;

  constructor(context: Context) {
    const info = (this.info = context.info);
    const carried = Object(info.heartbeatDetails);
    const note: Facts | null = typeof carried.revl?.first === "number" ? carried.revl : null;
    const isNext = note?.attempt === info.attempt - 1;
    // An operator's reset counts from 1 again, but is scheduled anew. A local call counts from 1
    // again after its worker dies.
    const delay = info.currentAttemptScheduledTimestampMs - info.scheduledTimestampMs;
    this.isFirst = note
      ? isNext && note.tried === false
      : info.attempt === 1 && delay <= SAME_MOMENT && !info.isLocal;
    this.first = this.isFirst ? Date.now() : (note?.first ?? info.scheduledTimestampMs);
    this.followsReports = this.isFirst || (isNext && note.reported);

    // The host sees only its own details, and its heartbeats keep our note.
    this.heartbeat = context.heartbeat;
    this.details = note ? carried.details : info.heartbeatDetails;
    Object.assign(context, {
      info: note ? { ...info, heartbeatDetails: this.details } : info,
      heartbeat: (details: unknown) => {
        this.details = details;
        this.beat();
      },
    });
  }

  /** Tell the server that the attempt is still running. */
  beat(): void {
    if (!this.isOver) this.send(this.note(false));
  }

  /** Leave the last note for the next attempt, and give it. */
  end(hasEnded: boolean, more: Partial<Facts> = {}): Note {
    const note = this.close(hasEnded, more);
    this.send(note);
    return note;
  }

  /** Give the last note, and send nothing. */
  close(hasEnded: boolean, more: Partial<Facts> = {}): Note {
    this.isOver = true;
    return this.note(hasEnded, more);
  }

  isPastWindow({ retry }: Declaration): boolean {
    const { attempt, isLocal, scheduleToCloseTimeoutMs, startToCloseTimeoutMs } = this.info;
    const mayBeLater = !this.isFirst && (attempt > 1 || !isLocal);
    if (mayBeLater && retry?.window && Date.now() - this.first > retry.window) return true;
    // The workflow gives a later round what is left of the window, plus one timeout.
    const left = scheduleToCloseTimeoutMs - startToCloseTimeoutMs;
    return left > 0 && Date.now() > this.info.scheduledTimestampMs + left;
  }

  private note(hasEnded: boolean, more: Partial<Facts> = {}): Note {
    const reported = hasEnded && this.followsReports;
    return { revl: { attempt: this.info.attempt, first: this.first, reported, ...more } };
  }

  private send(note: Note): void {
    if (!this.info.isLocal) this.heartbeat({ ...note, details: this.details });
  }
}
