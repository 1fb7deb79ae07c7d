/** Making a report fit: in pages for the sink, and cut short for a failure or query. */

import type { Report } from "./protocol.js";
import { length, substring } from "./pure.js";
import { sizeOf, type Json } from "./wire.js";

export const PAGE_BYTES = 1_000_000;
export const WHOLE_REPORT_BYTES = 500_000;
export const CUT_LIST_BYTES = 80_000;
const CUT_VALUE_BYTES = 1_000;
const MAX_MESSAGE_LENGTH = 2_000n;

export const LISTS = ["compensated", "outstanding", "committed", "unread", "operator"] as const;

export function cutText(text: string, limit = MAX_MESSAGE_LENGTH): string {
  const characters = length(text);
  if (characters <= limit) return text;
  return `${substring(text, 0n, limit)} <cut: ${characters} characters>`;
}

export function cutValue(value: Json, limit = CUT_VALUE_BYTES): Json {
  const size = sizeOf(value);
  return size <= limit ? value : `<cut: ${size} bytes>`;
}

/** As many of the first items as fit. */
export function cutList<T>(items: T[]): T[] {
  let room = CUT_LIST_BYTES;
  const count = items.findIndex((item) => (room -= sizeOf(item)) < 0);
  return count < 0 ? items : items.slice(0, count);
}

/** Every entry, with no argument, message or payload of over `limit` bytes. */
export function withShortValues(report: Report, limit: number): Report {
  const short = (value: Json) => cutValue(value, limit);
  return {
    ...report,
    outstanding: report.outstanding.map((entry) => ({
      ...entry,
      args: entry.args.map(short),
      message: cutText(entry.message, BigInt(limit)),
    })),
    unread: report.unread.map(({ name, payload }) => ({ name, payload: short(payload) })),
    result: cutValue(report.result, CUT_LIST_BYTES),
  };
}

/** The report, or a shorter one whose `cut` counts what is left out. */
export function fitted(report: Report): Report {
  if (sizeOf(report) <= WHOLE_REPORT_BYTES) return report;
  const cut: Record<string, number> = {};
  const short = { ...withShortValues(report, CUT_VALUE_BYTES), cut };
  for (const [name, whole] of listsOf(short)) {
    const kept = cutList(whole);
    Object.assign(short, { [name]: kept });
    cut[name] = whole.length - kept.length;
  }
  return short;
}

/** Reports that hold every entry between them, and each fit one payload. */
export function pages(report: Report): Report[] {
  if (sizeOf(report) <= PAGE_BYTES) return [report];
  const lists = listsOf(report);
  const blank = (result: Json): Report => ({
    ...report,
    ...Object.fromEntries(lists.map(([name]) => [name, []])),
    result,
  });
  let page = blank(report.result);
  let room = PAGE_BYTES - sizeOf(page);
  const all = [page];
  for (const [name, entries] of lists) {
    for (const entry of entries) {
      const size = sizeOf(entry) + 1;
      if (size > room) {
        all.push((page = blank(null)));
        room = PAGE_BYTES;
      }
      (page[name] as unknown[]).push(entry);
      room -= size;
    }
  }
  return all.map((each, index) => ({ ...each, page: index + 1, pages: all.length }));
}

function listsOf(report: Report): [(typeof LISTS)[number], unknown[]][] {
  return LISTS.filter((name) => name in report).map((name) => [name, report[name] ?? []]);
}
