/** What an operator can do about a held call: retry it, dismiss it, or resolve it. */

import type { Delivery } from "./delivery.js";
import { refusal } from "./engine.js";
import type { Hold } from "./holds.js";
import type { OperatorAction } from "./protocol.js";
import { cutList, cutText } from "./report.js";
import type { Run } from "./run.js";
import * as wire from "./wire.js";

export const ACTIONS = ["retry", "dismiss", "resolve"] as const;

interface Order {
  step: string | null;
  call?: string | null;
  all?: boolean | null;
  applied?: boolean;
  result?: unknown;
  by: string;
  note: string | null;
}

type Outcome = Pick<OperatorAction, "outcome" | "message" | "mayApplyTwice">;

export const SIGNED = { by: wire.STR, note: wire.opt(wire.STR) };
const ORDER = wire.record<Order>({
  step: wire.opt(wire.STR),
  call: wire.opt(wire.STR),
  all: wire.opt(wire.BOOL),
  ...SIGNED,
});
const RESOLUTION = wire.record<Order>({
  step: wire.STR,
  applied: wire.BOOL,
  result: wire.opt(wire.OPAQUE),
  ...SIGNED,
});

export function parse<T>(codec: wire.Codec<T>, args: unknown[]): T {
  try {
    return codec.decode(wire.onlyArgument(args), { strict: true });
  } catch (mismatch) {
    throw refusal(`the request is malformed: ${(mismatch as wire.TypeMismatch).message}`);
  }
}

export class Orders {
  private readonly run: Run;
  private readonly action: OperatorAction["action"];

  constructor(run: Run, action: OperatorAction["action"]) {
    this.run = run;
    this.action = action;
  }

  /** Refuses a request, or gives the work that carries it out. */
  check(args: unknown[]): () => Promise<OperatorAction | OperatorAction[]> {
    const { run, action } = this;
    const order = parse(action === "resolve" ? RESOLUTION : ORDER, args);
    if ([order.step, order.call, order.all].filter(Boolean).length !== 1) {
      throw refusal("give exactly one of `step`, `call` and `all`");
    }
    if (!order.step) {
      const chosen = run.holds.listed.filter(
        ({ name, hasOrder, delivery }) =>
          (order.call ?? name) === name && !hasOrder && (delivery || action !== "retry"),
      );
      if (!chosen.length) throw refusal(`nothing is held that \`${action}\` could settle`);
      return () => this.applyToAll(order, chosen);
    }
    const hold = run.holds.open.get(order.step);
    if (!hold?.isListed) throw refusal(`step ${cutText(order.step)} is not held for an operator`);
    if (hold.hasOrder) throw refusal(`step ${hold.step} is being retried or settled already`);
    if (action === "retry" && !hold.delivery) {
      throw refusal(`\`${hold.name}\` has no arguments to retry with`);
    }
    if (action === "resolve") order.result = resultOf(hold, order);
    return async () => {
      const record = await this.carryOut(order, hold);
      if (record.outcome === "refused") throw refusal(record.message);
      return record;
    };
  }

  private async applyToAll(order: Order, holds: Hold[]): Promise<OperatorAction[]> {
    const records = await Promise.all(holds.map((hold) => this.carryOut(order, hold)));
    if (cutList(records) === records) return records;
    // A reply has a size limit. The report's `operator` has them all.
    const rank = ({ outcome }: OperatorAction) => Number(outcome !== "failed");
    return cutList(records.sort((left, right) => rank(left) - rank(right)));
  }

  private async carryOut(order: Order, hold: Hold): Promise<OperatorAction> {
    const { action } = this;
    hold.hasOrder = true;
    await hold.pause();
    let outcome: Outcome;
    if (hold.ending) outcome = this.overtaken(hold);
    else if (action === "retry") outcome = await retry(hold, Boolean(order.step));
    else outcome = await settle(hold, order);
    const signed = { by: cutText(order.by), note: cutText(order.note ?? "") };
    const record = { action, step: hold.step, call: hold.name, at: hold.at, ...signed, ...outcome };
    this.run.holds.log.push(record);
    hold.hasOrder = false;
    hold.resume();
    return record;
  }

  /** The hold ended while its last attempt was awaited. */
  private overtaken(hold: Hold): Outcome {
    const hasSucceeded = hold.ending?.kind === "succeeded";
    if (hasSucceeded && this.action === "retry") return plain(success(hold));
    const how = hasSucceeded ? "succeeded" : "was settled";
    return { ...plain("refused"), message: `\`${hold.name}\` ${how} in the meantime` };
  }
}

async function retry(hold: Hold, isUrgent: boolean): Promise<Outcome> {
  const delivery = hold.delivery as Delivery;
  const { mayApplyTwice } = delivery;
  hold.take(await delivery.onceMore({ isUrgent }));
  if (delivery.failure) return { outcome: "failed", message: hold.message, mayApplyTwice };
  return { ...plain(success(hold)), mayApplyTwice };
}

async function settle(hold: Hold, { applied, result }: Order): Promise<Outcome> {
  await hold.delivery?.settle();
  const kind = applied === undefined ? "dismissed" : applied ? "applied" : "not-applied";
  hold.end({ kind, value: result });
  return plain(kind);
}

function plain(outcome: Outcome["outcome"]): Outcome {
  return { outcome, message: "", mayApplyTwice: false };
}

function success(hold: Hold): Outcome["outcome"] {
  return hold.kind === "inverse" ? "reversed" : "succeeded";
}

function resultOf(hold: Hold, { applied, result }: Order): unknown {
  if (!hold.result) throw refusal(`\`${hold.name}\` is an inverse: retry it or dismiss it`);
  try {
    return applied ? hold.result.decode(result) : null;
  } catch (mismatch) {
    const why = (mismatch as wire.TypeMismatch).message;
    throw refusal(`give the result of step ${hold.step}, as its type says: ${why}`);
  }
}
