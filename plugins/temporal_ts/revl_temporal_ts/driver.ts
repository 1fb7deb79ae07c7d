/**
 * The worker process of `revl run` and `revl verify`. It runs inside an emitted package, and
 * `revl_temporal.bridge` describes its messages.
 */

import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Context } from "@temporalio/activity";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import type { ActivityInterceptorsFactory } from "@temporalio/worker";
import { payloadCodecs } from "./codec.js";
import { CROSSINGS } from "./crossings.js";
import { Rejected, type Hosts, type Report, type Step } from "./interfaces.js";
import type { Declaration } from "./runtime/calls.js";
import { connectionSettings } from "./runtime/connection.js";
import { parseJson } from "./runtime/json.js";
import * as serving from "./runtime/serving.js";

const MESSAGES = 3;

type Generated = typeof import("./worker.js");

interface Mode {
  taskQueue: string;
  serve: "both" | "workflows" | "activities";
  cache: boolean;
  stickyTimeoutMs: number;
  omit: string[];
  machine: string | null;
  lingers: boolean;
}

interface Answer {
  id: number;
  reply?: unknown;
  rejected?: string;
  error?: string;
}

const waiting = new Map<number, (answer: Answer) => void>();
let lastId = 0;
let lingers = false;

function tell(message: object): void {
  writeFileSync(MESSAGES, `${JSON.stringify(message)}\n`);
}

async function ask(question: object, signal?: AbortSignal): Promise<unknown> {
  const id = ++lastId;
  const answered = new Promise<Answer>((resolve, reject) => {
    waiting.set(id, resolve);
    signal?.addEventListener("abort", () => {
      if (waiting.delete(id)) tell({ type: "abandoned", id });
      if (!lingers) reject(signal.reason);
    });
  });
  tell({ id, workflowId: Context.current().info.workflowExecution?.workflowId, ...question });
  const { reply, rejected, error } = await answered;
  if (rejected !== undefined) throw new Rejected(rejected);
  if (error !== undefined) throw new Error(error);
  return reply;
}

/** A local activity has its id after its arguments, where no host sees it. */
const activityIds = new WeakMap<Context, unknown>();
const noteActivityId: ActivityInterceptorsFactory = (context) => ({
  inbound: {
    execute(input, next) {
      activityIds.set(context, context.info.isLocal ? input.args.at(-1) : context.info.activityId);
      return next(input);
    },
  },
});

function hostFunction(crossing: Declaration) {
  return async (...values: unknown[]) => {
    const step = values.at(-1) as Step;
    const question = {
      type: "call",
      activityId: activityIds.get(Context.current()),
      call: crossing.activity,
      args: crossing.params.map((codec, at) => codec.encode(values[at])),
      attempt: step.attempt,
      stepId: step.id,
      key: step.key,
      runId: step.runId,
    };
    const reply = await ask(question, step.signal);
    try {
      return crossing.reply.decode(reply);
    } catch {
      return () => "a function fits no type";
    }
  };
}

function bridgedHosts(omit: string[]): Hosts {
  const hosts = { recordResidue: (report: Report) => ask({ type: "residue", report }) };
  for (const crossing of CROSSINGS.filter(({ activity }) => !omit.includes(activity))) {
    const holder = crossing.host.slice(0, -1).reduce((on, key) => (on[key] ??= {}), Object(hosts));
    holder[String(crossing.host.at(-1))] = hostFunction(crossing);
  }
  return hosts as unknown as Hosts;
}

/** Bundling takes seconds, and a folder may be served by one worker after another. */
async function bundle({ bundleWorkflows }: Generated): Promise<{ codePath: string }> {
  const codePath = join(__dirname, "workflows.bundle.js");
  if (!existsSync(codePath)) {
    const { code } = await bundleWorkflows({ logger: Runtime.instance().logger });
    writeFileSync(`${codePath}.${process.pid}`, code);
    renameSync(`${codePath}.${process.pid}`, codePath);
  }
  return { codePath };
}

async function workerFor(mode: Mode): Promise<Worker> {
  // Loaded only now, so that a syntax error in a `@ts` body is reported without a stack trace.
  const generated: Generated = require("./worker");
  const { createActivities, withHosts } = generated;
  const { connectionOptions, namespace } = connectionSettings();
  const options = {
    connection: await NativeConnection.connect(connectionOptions),
    namespace,
    taskQueue: mode.taskQueue,
    stickyQueueScheduleToStartTimeout: mode.stickyTimeoutMs,
    interceptors: { activity: [noteActivityId] },
    ...(mode.cache ? {} : { maxCachedWorkflows: 0 }),
  };
  const hosts = bridgedHosts(mode.omit);
  lingers = mode.lingers;
  if (mode.serve === "activities")
    return Worker.create({ ...options, activities: createActivities(hosts) });
  const withWorkflows = { ...options, workflowBundle: await bundle(generated) };
  if (mode.serve === "workflows") return Worker.create(withWorkflows);
  // With the cache off, a test wants a replay at every task, also with local calls.
  const served = { ...withHosts(hosts), hasLocalCalls: false };
  const machine = mode.machine ?? undefined;
  return serving.workerFor(served, payloadCodecs, { ...withWorkflows, machine });
}

async function serve(mode: Mode): Promise<void> {
  Runtime.install({ logger: new DefaultLogger("WARN") });
  const running = (await workerFor(mode)).run();
  tell({ type: "ready" });
  await running;
}

function fail(error: unknown): never {
  console.error(String(error));
  process.exit(1);
}

const parent = createInterface({ input: process.stdin });
parent.on("close", () => process.exit(0));
parent.once("line", (mode) => {
  parent.on("line", (line) => {
    const answer: Answer = parseJson(line);
    waiting.get(answer.id)?.(answer);
    waiting.delete(answer.id);
  });
  serve(JSON.parse(mode)).then(() => process.exit(0), fail);
});
