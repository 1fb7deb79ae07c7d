/** Where this package is. `__filename` and `import.meta` each work in one module system only. */

import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import { fileURLToPath } from "node:url";

function thisFile(): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = 1;
    Error.prepareStackTrace = (_, frames) => frames[0]?.getFileName();
    const file = String(new Error().stack);
    return file.startsWith("file:") ? fileURLToPath(file) : file;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** The path of one of the package's modules: its source, or what `tsc` made of it. */
export function modulePath(name: string): string {
  const file = thisFile();
  return join(dirname(file), "..", name + extname(file));
}

/** A `require` that resolves from the package's folder. */
export function packageRequire(): NodeJS.Require {
  return createRequire(modulePath("worker"));
}
