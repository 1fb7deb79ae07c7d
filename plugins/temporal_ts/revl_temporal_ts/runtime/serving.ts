/** Putting one or more packages on a worker. */

import { hostname } from "node:os";
import type { PayloadCodec } from "@temporalio/common";
import { bundleWorkflowCode, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import type { BundleOptions, WorkerOptions, WorkflowBundleWithSourceMap } from "@temporalio/worker";
import { failureConverterFile, withScratchFiles, workflowsEntry } from "./bundling.js";
import { COUNT_SIGNALS, LOCATE, REPLAY, RESIDUE_SINK, type Declaration } from "./calls.js";
import { connectionSettings, offerEagerStart, registerWorker } from "./connection.js";
import { countSignals } from "./history.js";
import { hostActivity, logResidue, sinkActivity, unknownActivity } from "./hosting.js";
import type { Activity } from "./hosting.js";
import { findHosts, type Host } from "./hosts.js";
import { modulePath } from "./location.js";
import { createReplayActivity } from "./replay.js";

export type Activities = Record<string, Activity>;

/** A package with its hosts. Plain data, so that any other package can serve it. */
export interface Package {
  workflowsPath: string;
  activities: Map<string, Activity>;
  sinks: Map<string, Host>;
  scopes: string[];
  hasLocalCalls: boolean;
  hasSignals?: boolean;
  longestTimeout: number;
}

export interface ServeOptions extends Partial<WorkerOptions> {
  /** Other packages to serve, each from its own `withHosts`. */
  also?: Package[];
  /** Names this machine across restarts. Defaults to `REVL_MACHINE`, then to the host name. */
  machine?: string;
}

/** With the SDK's 100, the calls of one method that hangs would hold up all others. */
const SLOTS = {
  maxConcurrentActivityTaskExecutions: 5_000,
  maxConcurrentLocalActivityExecutions: 5_000,
};
/** A run keeps its workflow task while a local call waits. The SDK's 40 would soon be taken. */
const WORKFLOW_TASKS = 500;
const CACHE = 100;
const QUICK_RECOVERY = {
  // How long a run waits for a worker that has died, before another takes it.
  stickyQueueScheduleToStartTimeout: 2_000,
  // The SDK would hold a heartbeat back until its timeout is nearly up.
  maxHeartbeatThrottleInterval: 1_000,
};

export function packageOf(
  sagas: string[],
  crossings: Declaration[],
  hasLocalCalls: boolean,
  hosts: object,
  bodies: ReadonlyMap<string, unknown> = new Map(),
): Package {
  const found = findHosts(crossings, hosts, new Map([...bodies, [RESIDUE_SINK, logResidue]]));
  const host = (name: string) => found.get(name) as Host;
  return {
    workflowsPath: modulePath("workflows"),
    activities: new Map(crossings.map((c) => [c.activity, hostActivity(c, host(c.activity))])),
    sinks: new Map(sagas.map((saga) => [saga, host(RESIDUE_SINK)])),
    scopes: crossings.flatMap(({ scope }) => scope ?? []),
    hasLocalCalls,
    longestTimeout: Math.max(0, ...crossings.map(({ timeout }) => timeout)),
  };
}

/** Throws if two packages have a call or a saga of one name. */
export function activitiesOf(packages: Package[], machineQueue?: string): Activities {
  const scopes = machineQueue ? packages.flatMap(({ scopes }) => scopes) : [];
  return Object.fromEntries([
    ...merged(packages, "calls", ({ activities }) => activities),
    [RESIDUE_SINK, sinkActivity(merged(packages, "sagas", ({ sinks }) => sinks))],
    ...scopes.map((scope) => [LOCATE + scope, async () => machineQueue]),
    ...(packages.some(({ hasSignals }) => hasSignals) ? [[COUNT_SIGNALS, countSignals]] : []),
  ]);
}

export async function workerFor(
  own: Package,
  codecs: PayloadCodec[],
  { also = [], machine, ...options }: ServeOptions & { taskQueue: string },
): Promise<Worker> {
  const packages = [own, ...also];
  const machineQueue = packages.some(({ scopes }) => scopes.length)
    ? `${options.taskQueue}@${machine || process.env["REVL_MACHINE"] || hostname()}`
    : undefined;
  const paths = packages.map(({ workflowsPath }) => workflowsPath);
  const payloadCodecs = options.dataConverter?.payloadCodecs ?? codecs;
  const getBundle = async () => options.workflowBundle ?? bundleFor(paths, payloadCodecs, {});
  const activities = {
    default: unknownActivity,
    ...activitiesOf(packages, machineQueue),
    [REPLAY]: createReplayActivity(getBundle, payloadCodecs),
  };

  return withScratchFiles(async (write) => {
    const dataConverter = { payloadCodecs: codecs, ...options.dataConverter };
    const encodes = Boolean(dataConverter.payloadCodecs?.length);
    if (encodes || !options.workflowBundle) {
      dataConverter.failureConverterPath ??= await failureConverterFile(encodes, write);
    }
    const hasWorkflows = options.workflowBundle || "workflowsPath" in options;
    const chosen: WorkerOptions = {
      ...(hasWorkflows ? {} : { workflowsPath: await workflowsEntry(paths, write) }),
      ...(options.connection ? {} : await configuredConnection(options)),
      activities,
      // Most calls get one attempt, so a shutdown lets those that are running finish.
      shutdownGraceTime: Math.max(60_000, ...packages.map((each) => each.longestTimeout)),
      ...QUICK_RECOVERY,
      ...(options.tuner ? {} : SLOTS),
      ...options,
      dataConverter,
    };
    if (chosen.maxCachedWorkflows === 0 && packages.some((each) => each.hasLocalCalls)) {
      // With no cache, the SDK drops a run in mid-call as soon as another one arrives.
      const { logger } = Runtime.instance();
      logger.warn(`local calls need a workflow cache, so it keeps ${CACHE} runs`);
      chosen.maxCachedWorkflows = CACHE;
    }
    if (!chosen.tuner) {
      const cache = chosen.maxCachedWorkflows || Infinity;
      chosen.maxConcurrentWorkflowTaskExecutions ??= Math.min(WORKFLOW_TASKS, cache);
    }
    const worker = await Worker.create(chosen);
    const { workerDeploymentOptions: deployment, useVersioning } = worker.options;
    const isVersioned = Boolean(deployment?.useWorkerVersioning || useVersioning);
    if (chosen.connection) registerWorker(chosen.connection, options.taskQueue, isVersioned);
    if (!machineQueue) return worker;
    const { workflowsPath: _path, workflowBundle: _bundle, ...shared } = chosen;
    return withCompanion(worker, await Worker.create({ ...shared, taskQueue: machineQueue }));
  });
}

export function bundleFor(
  paths: string[],
  codecs: PayloadCodec[],
  options: Partial<BundleOptions>,
): Promise<WorkflowBundleWithSourceMap> {
  return withScratchFiles(async (write) =>
    bundleWorkflowCode({
      workflowsPath: options.workflowsPath ?? (await workflowsEntry(paths, write)),
      failureConverterPath: await failureConverterFile(codecs.length > 0, write),
      ...options,
    }),
  );
}

async function configuredConnection(options: Partial<WorkerOptions> & { taskQueue: string }) {
  const { connectionOptions, namespace } = connectionSettings();
  const connection = await NativeConnection.connect(connectionOptions);
  offerEagerStart(options.taskQueue, connection);
  return { connection, ...(namespace && { namespace }) };
}

/** `companion` polls the queue to which a run sends the calls that need this machine. */
function withCompanion(worker: Worker, companion: Worker): Worker {
  const [run, shutdown] = [worker.run.bind(worker), worker.shutdown.bind(worker)];
  worker.shutdown = () => {
    if (worker.getState() === "RUNNING") shutdown();
    if (companion.getState() === "RUNNING") companion.shutdown();
  };
  worker.run = async () => {
    const both = [run(), companion.run()].map((each) => each.finally(worker.shutdown));
    await Promise.allSettled(both);
    await Promise.all(both);
  };
  return worker;
}

function merged<T>(
  packages: Package[],
  kind: string,
  table: (from: Package) => Map<string, T>,
): Map<string, T> {
  const all = new Map<string, T>();
  for (const each of packages) {
    const clashes = [...table(each).keys()].filter((name) => all.has(name)).sort();
    if (clashes.length) {
      throw new Error(
        `two packages on one worker have ${kind} of the same name: \`${clashes.join("`, `")}\`. ` +
          "Rename them in one source, or give each package a worker of its own",
      );
    }
    table(each).forEach((value, name) => all.set(name, value));
  }
  return all;
}
