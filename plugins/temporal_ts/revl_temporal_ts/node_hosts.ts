/**
 * The process of `--host hosts.ts`. It runs inside an emitted package, and node_hosts.py describes
 * its messages.
 */

import { existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { CROSSINGS } from "./crossings.js";
import { REJECTED, RESIDUE_SINK } from "./runtime/calls.js";
import { findHost, findHosts, isRejection, messageOf, stepOf } from "./runtime/hosts.js";
import type { Host } from "./runtime/hosts.js";
import { parseJson } from "./runtime/json.js";
import { TypeMismatch } from "./runtime/wire.js";

interface Request {
  call: string;
  args: unknown[];
  direction: string;
  attempt: number;
  stepId: string;
  runId: string;
  workflowId: string;
}

type Question = { id: number } & (
  | { type: "load"; path: string; name: string }
  | { type: "call"; request: Request }
  | { type: "hook"; name: string; args: unknown[] }
  | { type: "abandon" }
);

const ANSWERS = Number(process.argv[2]);
const HOOKS = ["resetWorld", "checkWorld", "recordResidue"];

const running = new Map<number, AbortController>();
let exported: Record<string, unknown>;
/** The hosts, or a class that makes them anew for each case. */
let named: unknown;
let hosts: object;
let functions: Map<string, Host>;

async function load(path: string, name: string): Promise<string[]> {
  const loaded = await import(pathToFileURL(path).href);
  // The exports of a CommonJS module are its default export.
  exported = { ...loaded, ...(loaded.default?.__esModule ? loaded.default : {}) };
  named = name ? exported[name] : (exported["hosts"] ?? exported["default"] ?? exported);
  if (!named) throw new TypeError(`it has no export \`${name}\``);
  make();
  return HOOKS.filter((each) => hook(each) || (each === "resetWorld" && isClass(named)));
}

function make(): void {
  const bodies = join(__dirname, "bodies.ts");
  const defaults: Map<string, unknown> = existsSync(bodies) ? require(bodies).BODIES : new Map();
  hosts = isClass(named) ? new named() : Object(named);
  functions = findHosts(CROSSINGS, hosts, new Map([...defaults, [RESIDUE_SINK, () => {}]]));
}

function isClass(value: unknown): value is new () => object {
  return typeof value === "function";
}

function hook(name: string): Host | undefined {
  return findHost(hosts, [name], exported[name]);
}

async function callHook(name: string, args: unknown[]): Promise<unknown> {
  if (name === "resetWorld" && isClass(named)) make();
  if (name === "checkWorld") {
    const ending = args[0] as { standing: Request[] };
    const stands = (call: string) => ending.standing.filter((each) => each.call === call).length;
    Object.assign(ending, { stands });
  }
  return (await hook(name)?.(...args)) !== false;
}

async function call(id: number, request: Request): Promise<object> {
  const crossing = CROSSINGS.find(({ activity }) => activity === request.call);
  const host = functions.get(request.call);
  if (!crossing || !host) throw new Error(`there is no call \`${request.call}\``);
  const controller = new AbortController();
  running.set(id, controller);
  const { stepId, direction, runId, attempt } = request;
  const workflowId = request.workflowId || runId;
  const step = stepOf(stepId, direction, {
    runId,
    workflowId,
    attempt,
    call: request.call,
    signal: controller.signal,
  });
  const reply = await host(...crossing.params.map((c, at) => c.decode(request.args[at])), step);
  try {
    return { reply: crossing.reply.encode(reply) };
  } catch (error) {
    if (!(error instanceof TypeMismatch)) throw error;
    return { badReply: { path: error.path, problem: error.problem } };
  }
}

async function answer(question: Exclude<Question, { type: "abandon" }>): Promise<object> {
  try {
    if (question.type === "load") return { reply: await load(question.path, question.name) };
    if (question.type === "hook") return { reply: await callHook(question.name, question.args) };
    return await call(question.id, question.request);
  } catch (error) {
    const type = isRejection(error) ? REJECTED : Object(error).constructor?.name || "Error";
    return { error: { type, message: messageOf(error), place: placeOf(error) } };
  } finally {
    running.delete(question.id);
  }
}

/** The newest line of the user's own code in an error's stack. */
function placeOf(error: unknown): string | null {
  const frames = String(Object(error).stack).matchAll(/^ +at .*?(\/[^()]+):(\d+):\d+\)?$/gm);
  for (const [frame, file = "", line] of frames) {
    const isTheirs = !file.startsWith(__dirname) && !/node_modules|\bnode:/.test(frame);
    if (isTheirs) return `${basename(file)}:${line}`;
  }
  return null;
}

const parent = createInterface({ input: process.stdin });
parent.on("close", () => process.exit(0));
parent.on("line", async (line) => {
  const question: Question = parseJson(line);
  if (question.type === "abandon") return running.get(question.id)?.abort();
  writeFileSync(ANSWERS, `${JSON.stringify({ id: question.id, ...(await answer(question)) })}\n`);
});
