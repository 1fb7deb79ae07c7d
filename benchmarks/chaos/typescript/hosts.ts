/** Every host is one request to the ledger. See ../ledger.py. */

import { Socket } from "node:net";
import { Rejected, type Step } from "./orders/interfaces.js";

async function send(message: object, signal?: AbortSignal): Promise<unknown> {
  const socket = new Socket({ signal }).connect(Number(process.env["LEDGER_PORT"]), "127.0.0.1");
  socket.write(`${JSON.stringify(message)}\n`);
  let line = "";
  for await (const chunk of socket) line += chunk;
  if (!line) throw new Error("the connection dropped");
  const reply = JSON.parse(line);
  if (reply.rejected) throw new Rejected(reply.rejected);
  return reply.value;
}

export function request(
  method: string,
  order: string,
  what: string,
  { id = "", key = `${order} ${method} ${what}`, signal }: Partial<Step> = {},
): Promise<any> {
  const [variant, sent] = [order.split("-")[0], Date.now() / 1_000];
  return send({ variant, method, order, what, id, key, sent }, signal);
}

const ledger = {
  apply: request.bind(null, "apply"),
  apply_without_key: request.bind(null, "apply_without_key"),
  reverse: request.bind(null, "reverse"),
  find: request.bind(null, "find"),
};

export const hosts = {
  fenced: ledger,
  settled: ledger,
  keyed: ledger,
  bare: ledger,
  recordResidue: async (report: object) => void (await send({ report })),
};
