/** The files from which the SDK bundles workflows and loads a failure converter. */

import { existsSync } from "node:fs";
import { mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { packageRequire } from "./location.js";

/** Writes a file that lasts as long as the work that it was handed to, and gives its path. */
export type WriteFile = (name: string, text: string) => Promise<string>;

export async function withScratchFiles<T>(work: (write: WriteFile) => Promise<T>): Promise<T> {
  let folder: string | undefined;
  try {
    return await work(async (name, text) => {
      folder ??= await mkdtemp(join(tmpdir(), "revl-"));
      await writeFile(join(folder, name), text);
      return join(folder, name);
    });
  } finally {
    if (folder) await rm(folder, { recursive: true });
  }
}

/** One module that exports the workflows of all of `paths`. */
export async function workflowsEntry(paths: string[], write: WriteFile): Promise<string> {
  const lost = paths.find((path) => !existsSync(path));
  if (lost) {
    throw new Error(
      `${lost} does not exist. If this program is itself bundled, build the workflows ` +
        "with `bundleWorkflows` and pass them as `workflowBundle`",
    );
  }
  if (paths.length === 1) return String(paths[0]);
  const lines = paths.map((path) => `export * from ${JSON.stringify(path)};\n`);
  const entry = await write("workflows.mjs", lines.join(""));
  // The SDK's bundler looks for the SDK from the entry's folder.
  const sdk = packageRequire().resolve("@temporalio/workflow");
  const packages = sdk.slice(0, sdk.lastIndexOf(join("@temporalio", "workflow")));
  await symlink(packages, join(dirname(entry), "node_modules"), "junction");
  return entry;
}

/**
 * A converter that survives details which it cannot decode, where the SDK's would hang the run.
 * With `encodes`, a codec also sees messages and stack traces. It is written out because the SDK
 * loads it with `require`, which cannot take a module of ours under every toolchain.
 */
export function failureConverterFile(encodes: boolean, write: WriteFile): Promise<string> {
  const common = JSON.stringify(packageRequire().resolve("@temporalio/common"));
  return write(
    "failure-converter.cjs",
    `const { DefaultFailureConverter } = require(${common});

class Tolerant extends DefaultFailureConverter {
  failureToError(failure, payloads, ...more) {
    const details = failure.applicationFailureInfo?.details?.payloads ?? [];
    details.forEach((detail, at) => {
      try {
        payloads.fromPayload(detail, ...more);
      } catch {
        // In place, since the failure goes on to the client as a cause.
        details[at] = payloads.toPayload(null, ...more);
      }
    });
    return super.failureToError(failure, payloads, ...more);
  }
}

exports.failureConverter = new Tolerant({ encodeCommonAttributes: ${encodes} });
`,
  );
}
