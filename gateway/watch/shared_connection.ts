import type { OwnConnection, OwnConnectionOptions } from "./own_connection.ts";

/** Questions often come in a row, and Discord limits how often a bot may connect. */
const LINGER_MS = 60_000;
/** How long a connection that gave up is left before another is tried. */
const RETRY_MS = 60_000;

/** A claim on the connection, which stays open until every claim is disposed of. */
export interface ConnectionLease extends Disposable {
  /** The connection, which from now on includes that server or, with none, DMs. */
  connection(guildId: string | undefined): Promise<OwnConnection>;
}

/** One bot's own Gateway connection, which is open, and its library loaded, only while something needs it. */
export class SharedConnection {
  #current?: { opening: Promise<OwnConnection>; closing: AbortController; startedAt: number };
  #leases = 0;
  #linger?: ReturnType<typeof setTimeout>;

  constructor(private readonly options: OwnConnectionOptions) {
    options.signal.addEventListener("abort", () => this.#close());
  }

  lease(): ConnectionLease {
    this.#leases++;
    clearTimeout(this.#linger);
    return {
      connection: async (guildId) => {
        const connection = await this.#open();
        connection.include(guildId);
        return connection;
      },
      [Symbol.dispose]: () => {
        if (--this.#leases > 0 || this.options.signal.aborted) return;
        this.#linger = setTimeout(() => this.#close(), LINGER_MS);
      },
    };
  }

  async #open(): Promise<OwnConnection> {
    this.options.signal.throwIfAborted();
    const current = this.#current ??= this.#start();
    const connection = await current.opening;
    if (!connection.failure || performance.now() - current.startedAt < RETRY_MS) return connection;
    if (this.#current === current) this.#close();
    return this.#open();
  }

  #start(): { opening: Promise<OwnConnection>; closing: AbortController; startedAt: number } {
    const closing = new AbortController();
    const opening = import("./own_connection.ts")
      .then(({ OwnConnection }) => new OwnConnection({ ...this.options, signal: closing.signal }));
    return { opening, closing, startedAt: performance.now() };
  }

  #close(): void {
    clearTimeout(this.#linger);
    this.#current?.closing.abort();
    this.#current = undefined;
  }
}
