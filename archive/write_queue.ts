import { UserError } from "../host/user_error.ts";
import { isLocked, LOCK_RETRY_MS } from "./file.ts";

/** With more writes waiting than this, syncing the server again is cheaper than keeping its events. */
const MAX_WAITING = 10_000;

export interface WriteQueueOptions {
  /** Called before each new try, with how long the archive has been locked. */
  onBlocked(forMs: number): void;
  /** Called when every delayed write has been made. */
  onCaughtUp(): void;
  onError(error: unknown): void;
}

/**
 * Runs the listener's writes at once or, while another process has the archive locked, later and in order. Never blocks
 * the event loop. A write that meets the lock is run again from its start, so it must be safe to repeat.
 */
export class WriteQueue implements Disposable {
  readonly #waiting: (() => unknown)[] = [];
  #blockedSince?: number;
  #timer?: ReturnType<typeof setTimeout>;
  #isRunning = false;
  #isClosed = false;

  constructor(private readonly options: WriteQueueOptions) {}

  add(write: () => unknown): void {
    if (this.#enqueue(write) && this.#timer === undefined && !this.#isRunning) this.#run();
  }

  [Symbol.dispose](): void {
    this.#isClosed = true;
    this.#waiting.length = 0;
    clearTimeout(this.#timer);
  }

  #enqueue(write: () => unknown): boolean {
    if (this.#isClosed) return false;
    if (this.#waiting.length < MAX_WAITING) return this.#waiting.push(write) > 0;
    this.options.onError(new UserError("Another program has kept the archive locked for too long."));
    return false;
  }

  #run(): void {
    this.#timer = undefined;
    this.#isRunning = true;
    const started = performance.now();
    while (this.#timer === undefined && this.#waiting[0]) {
      // Yield regularly, so that a long backlog does not block the event loop.
      if (performance.now() - started > LOCK_RETRY_MS) this.#timer = setTimeout(() => this.#run());
      else if (this.#attempt(this.#waiting[0])) this.#waiting.shift();
      else this.#retrySoon();
    }
    this.#isRunning = false;
    if (this.#waiting.length > 0 || this.#blockedSince === undefined || this.#isClosed) return;
    this.#blockedSince = undefined;
    this.options.onCaughtUp();
  }

  /** Returns false if the write met the lock. A write that meets it after an `await` goes to the back of the queue. */
  #attempt(write: () => unknown): boolean {
    try {
      Promise.resolve(write()).catch((error) => {
        if (!isLocked(error)) this.options.onError(error);
        else if (this.#enqueue(write)) this.#retrySoon();
      });
    } catch (error) {
      if (isLocked(error)) return false;
      this.options.onError(error);
    }
    return true;
  }

  #retrySoon(): void {
    this.options.onBlocked(performance.now() - (this.#blockedSince ??= performance.now()));
    this.#timer ??= setTimeout(() => this.#run(), LOCK_RETRY_MS);
  }
}
