/** The connection that a fenced host gets. It cannot end the fence's transaction. */

const NOT_CODE = /--[^\n]*|\/\*.*?\*\/|\b[eE]'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|(\$\w*\$).*?\1/gs;
const TRANSACTION_CONTROL =
  /(?:^|;)\s*(?:begin|start\s+transaction|commit|end|abort|prepare\s+transaction|rollback(?!\s+(?:work\s+|transaction\s+)?to\b))\b/i;
const PLAIN_CONTROL =
  /^\s*(begin|start|commit|end|rollback|abort)(?:\s+(?:work|transaction))?[\s;]*$/i;
const SAVEPOINT = "SAVEPOINT revl_host";

interface Queryable {
  query(...args: never[]): unknown;
}

/** Runs a host's own `BEGIN`, `COMMIT` and `ROLLBACK` as a savepoint, and refuses the rest. */
export class Guard<D extends Queryable> {
  readonly db: D;
  readonly #client: D;
  #hasSavepoint = false;
  #isClosed = false;
  #violation: Error | undefined;

  constructor(client: D) {
    this.#client = client;
    const overrides = { query: this.#query.bind(this), release: () => {} };
    this.db = new Proxy(client, {
      get: (target, name) =>
        name === "query" || name === "release" ? overrides[name] : Reflect.get(target, name),
    });
  }

  /** Throws if `work` broke a rule, even if it caught the error. */
  async run<R>(work: (db: D) => Promise<R>): Promise<R> {
    try {
      const result = await work(this.db);
      if (this.#hasSavepoint) this.#refuse("it left a nested transaction open");
      if (this.#violation) throw this.#violation;
      return result;
    } catch (error) {
      throw this.#violation ?? error; // A library may have wrapped it in a vaguer one.
    } finally {
      this.#isClosed = true;
    }
  }

  /** `pg` takes a text or a config, then perhaps values, then perhaps a callback. */
  #query(query: unknown, ...rest: unknown[]): unknown {
    const send = (first: unknown) =>
      Reflect.apply(this.#client.query, this.#client, [first, ...rest]);
    // The end of a nested comment is left over, and a statement may follow it.
    const code = String(Object(query).text ?? query)
      .replace(NOT_CODE, " ")
      .replaceAll("*/", ";");
    if (!this.#isClosed && !TRANSACTION_CONTROL.test(code)) return send(query);
    const replacement = this.#translate(code);
    if (typeof replacement !== "string") {
      const callback = rest.at(-1);
      return typeof callback === "function" ? callback(replacement) : Promise.reject(replacement);
    }
    const sent = send(replacement);
    // After a failed statement the commit fails too, and the host may still roll back.
    const isCommit = replacement.startsWith("RELEASE");
    if (isCommit && sent instanceof Promise) sent.catch(() => (this.#hasSavepoint = true));
    return sent;
  }

  #translate(code: string): string | Error {
    if (this.#isClosed) return new Error("the fenced call has ended, and so has its transaction");
    const word = PLAIN_CONTROL.exec(code)?.[1]?.toLowerCase();
    if (!word) return this.#refuse("send a plain BEGIN, COMMIT or ROLLBACK, one at a time");
    const isBegin = word === "begin" || word === "start";
    if (isBegin === this.#hasSavepoint) {
      return this.#refuse(
        isBegin ? "a nested transaction is open already" : `${word} has no BEGIN`,
      );
    }
    this.#hasSavepoint = isBegin;
    if (isBegin) return SAVEPOINT;
    const isCommit = word === "commit" || word === "end";
    return `${isCommit ? "" : `ROLLBACK TO ${SAVEPOINT}; `}RELEASE ${SAVEPOINT}`;
  }

  #refuse(cause: string): Error {
    const message = `the host would end the fence's transaction, so nothing was applied: ${cause}`;
    return (this.#violation ??= new Error(message));
  }
}
