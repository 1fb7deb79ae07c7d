/**
 * Failures as a workflow must get them: small, and with nothing that it cannot decode.
 *
 * Every failure stays in the history, and a call that is being retried keeps its last one in the
 * run's state. The limits here keep one under 1,500 bytes. The log has it whole.
 */

import { ApplicationFailure, type ApplicationFailureOptions } from "@temporalio/common";
import type { Note } from "./attempts.js";
import { BAD_REPLY, FIRST_ATTEMPT, REJECTED, TIMED_OUT } from "./calls.js";
import { NOT_FOUND, RUN_CANCELLED, TOO_LARGE, WINDOW_CLOSED } from "./calls.js";
import { isRejection, messageOf } from "./hosts.js";
import { OPAQUE, sizeOf, type Json } from "./wire.js";

const MESSAGE_BYTES = 750;
const TYPE_BYTES = 80;
const TRACE_BYTES = 150;
const DETAIL_BYTES = 200;
const PAYLOAD_OVERHEAD = 30;

const OUR_TYPES = [BAD_REPLY, NOT_FOUND, RUN_CANCELLED, TIMED_OUT, TOO_LARGE, WINDOW_CLOSED];

/** A failure with no stack trace, whose last detail is `note`. */
export function failure(
  type: string,
  message: string,
  note: Note,
  options: ApplicationFailureOptions = {},
): ApplicationFailure {
  const details = [...(options.details ?? []), note];
  const short = { ...options, type, message: cut(message, MESSAGE_BYTES), details };
  return Object.assign(ApplicationFailure.create(short), { stack: "" });
}

/** What a host threw, as a failure. The SDK logs `hostError`, and does not send it. */
export function restated(error: unknown, note: Note, isFirst: boolean): ApplicationFailure {
  const message = messageOf(error);
  const { constructor, stack } = Object(error);
  let short: ApplicationFailure;
  if (isRejection(error)) {
    const details = isFirst ? [FIRST_ATTEMPT] : [];
    short = failure(REJECTED, message, note, { nonRetryable: true, details });
  } else if (error instanceof ApplicationFailure) {
    short = failure(hostType(error.type ?? "Error"), message, note, {
      nonRetryable: Boolean(error.nonRetryable),
      details: smallDetails(error),
      ...(error.nextRetryDelay ? { nextRetryDelay: error.nextRetryDelay } : {}),
      ...(error.category ? { category: error.category } : {}),
    });
  } else {
    short = failure(hostType(String(constructor?.name || "Error")), message, note);
  }
  const frame = typeof stack === "string" ? /^ +at (.*)$/m.exec(stack)?.[1] : undefined;
  const place = cut(frame?.replace(/[^\s(]*[/\\]/, "") ?? "", TRACE_BYTES);
  return Object.assign(short, { stack: place, hostError: error });
}

/** A host's error must not pass for one of the worker's own findings. */
function hostType(name: string): string {
  return OUR_TYPES.includes(name) ? `host.${name}` : cut(name, TYPE_BYTES);
}

function smallDetails(error: ApplicationFailure): Json[] {
  try {
    const details = OPAQUE.encode((error.details ?? []) as Json) as Json[];
    return sizeOf(details) + PAYLOAD_OVERHEAD * details.length <= DETAIL_BYTES ? details : [];
  } catch {
    return []; // They are not JSON: a bigint, perhaps.
  }
}

/** Measured as JSON, which is how a message travels when failures are encoded. */
function cut(text: string, limit: number): string {
  // The round trip mends half of a surrogate pair, which the server would refuse.
  const start = (length: number) => Buffer.from(text.slice(0, length)).toString();
  if (sizeOf(start(limit)) <= limit) return start(limit);
  const mark = ` <cut: ${text.length} characters>`;
  let length = limit;
  while (sizeOf(start(length) + mark) > limit) length = Math.floor((length * 15) / 16);
  return start(length) + mark;
}
