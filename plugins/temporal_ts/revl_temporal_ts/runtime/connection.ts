/** Reaching the Temporal server. */

import { Client, Connection, type ClientOptions, type ConnectionLike } from "@temporalio/client";
import type { PayloadCodec } from "@temporalio/common";
import { loadClientConnectConfig, type ClientConnectConfig } from "@temporalio/envconfig";

interface Connections {
  /** Those that were made from `connectionSettings`. */
  configured: WeakSet<ConnectionLike>;
  /** By task queue, that of this process's worker, if it was made in the same way. */
  workerConnections: Map<string, ConnectionLike>;
  /** By a worker's connection and task queue, whether it is known to be unversioned. */
  eagerQueues?: WeakMap<ConnectionLike, Map<string, boolean>>;
}

// Each package has its own copy of this module, and they may share a client and a worker.
const KEY = Symbol.for("revl.connections");
const connections: Connections = (Object(globalThis)[KEY] ??= {
  configured: new WeakSet(),
  workerConnections: new Map(),
});
const { configured, workerConnections } = connections;
const eagerQueues = (connections.eagerQueues ??= new WeakMap());

/** What Temporal's environment variables and profile say. */
export function connectionSettings(): ClientConnectConfig {
  try {
    return loadClientConnectConfig();
  } catch (error) {
    // The SDK trips over a settings file that has no profile in it.
    if (!(error instanceof TypeError) || process.env["TEMPORAL_PROFILE"]) throw error;
    return loadClientConnectConfig({ disableFile: true });
  }
}

export async function clientFor(codecs: PayloadCodec[], options: ClientOptions): Promise<Client> {
  const { connectionOptions, namespace } = connectionSettings();
  const connection = options.connection ?? (await Connection.connect(connectionOptions));
  if (!options.connection) configured.add(connection);
  const dataConverter = { payloadCodecs: codecs, ...options.dataConverter };
  return new Client({ ...(namespace && { namespace }), ...options, connection, dataConverter });
}

export function offerEagerStart(taskQueue: string, connection: ConnectionLike): void {
  workerConnections.set(taskQueue, connection);
}

/**
 * The server does not route an eager task by version, so it could start a run on a build that was
 * never made current. Only a worker that is known to be unversioned may take one.
 */
export function registerWorker(
  connection: ConnectionLike,
  queue: string,
  isVersioned: boolean,
): void {
  const queues = eagerQueues.get(connection) ?? new Map<string, boolean>();
  eagerQueues.set(connection, queues.set(queue, (queues.get(queue) ?? true) && !isVersioned));
}

/**
 * A client that can hand a run's first task straight to a worker in this process, if there is one.
 * The SDK does that only over the worker's own native connection.
 */
export function eagerClient(client: Client, taskQueue: string): Client | undefined {
  const isNative = !(client.connection instanceof Connection);
  const connection = isNative
    ? client.connection
    : configured.has(client.connection) && workerConnections.get(taskQueue);
  if (!(connection && eagerQueues.get(connection)?.get(taskQueue))) return undefined;
  return isNative ? client : new Client({ ...client.options, connection });
}
