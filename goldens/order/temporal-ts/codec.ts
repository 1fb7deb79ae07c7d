/**
 * Your payload codecs. revl wrote this file once, and will not touch it again.
 *
 * Add one to encrypt or compress what Temporal stores. `connect` and `createWorker` both use
 * them, also for the messages and stack traces of failures.
 */

import type { PayloadCodec } from "@temporalio/common";

export const payloadCodecs: PayloadCodec[] = [];
