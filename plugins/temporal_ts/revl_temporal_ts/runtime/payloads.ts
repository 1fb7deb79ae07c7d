/** Reading raw payloads. One that the SDK cannot decode would hang the run. */

import { defaultPayloadConverter, RawValue, rawValueTypeInfo } from "@temporalio/common";
import type { Payload, PayloadTypeInfo, ProtoFailure } from "@temporalio/common";
import { parseJson } from "./json.js";

export const RAW_REPLY: PayloadTypeInfo = { outputType: rawValueTypeInfo };

/** One argument is expected. The others are here to be refused. */
export const RAW_ARGUMENTS = { inputTypes: Array.from({ length: 32 }, () => rawValueTypeInfo) };

/** Stands for a payload that cannot be read. It fits no type. */
const NOT_JSON = () => {};

export function read(value: unknown): unknown {
  try {
    return value instanceof RawValue ? readPayload(value.payload) : value;
  } catch {
    return NOT_JSON;
  }
}

/** As the SDK's default converter, except that no integer is rounded. */
export function readPayload(payload: Payload): unknown {
  const decoder = new TextDecoder();
  const isJson = decoder.decode(payload.metadata?.["encoding"]) === "json/plain";
  if (!(isJson && payload.data?.length)) return defaultPayloadConverter.fromPayload(payload);
  return parseJson(decoder.decode(payload.data));
}

export function payloadBytes(value: unknown): number {
  return value instanceof RawValue ? (value.payload.data?.length ?? 0) : 0;
}

export function failureBytes(failure: ProtoFailure | null | undefined): number {
  if (!failure) return 0;
  const text = new TextEncoder().encode(`${failure.message}${failure.stackTrace}`);
  const details = failure.applicationFailureInfo?.details?.payloads ?? [];
  const detailBytes = details.reduce((sum, detail) => sum + (detail.data?.length ?? 0), 0);
  return text.length + detailBytes + failureBytes(failure.cause);
}
