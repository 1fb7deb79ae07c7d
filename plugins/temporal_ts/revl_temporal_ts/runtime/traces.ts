/**
 * The SDK takes a stack trace for every promise, from a bare `new Error()`. That is most of what
 * a saga costs to replay, and a long run could outlast its workflow task. A saga has no use for
 * them: its reports and its status name lines of the source.
 */

/** Each run has globals of its own, so the worker's other workflows keep their traces. */
export function skipPromiseTraces(): void {
  globalThis.Error = new Proxy(Error, {
    construct: (real, args, wanted) =>
      wanted === Error && args.length === 0
        ? Object.create(real.prototype)
        : Reflect.construct(real, args, wanted),
  });
}
