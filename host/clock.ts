import { steadyNow } from "./steady_clock.ts";

/** `setTimeout` stands still during a suspend, so this is how late a timer can be after one. */
const LONGEST_SLEEP_MS = 30_000;

/** Cancelling a timer that has fired does nothing. */
export interface Timer extends Disposable {
  cancel(): void;
}

/** A listener's timers, on one `setTimeout`. They all count the time that the machine spends suspended. */
export class Clock {
  readonly #pending = new Set<{ msLeft(): number; callback(): void }>();
  #timeout?: ReturnType<typeof setTimeout>;
  #isDisposed = false;

  now(): number {
    return Date.now();
  }

  /** Fires when the wall clock reaches `time`, however the clock is set meanwhile. */
  at(time: number, callback: () => void): Timer {
    return this.#add(() => time - this.now(), callback);
  }

  /** Setting the wall clock back does not delay this one. */
  after(ms: number, callback: () => void): Timer {
    const time = steadyNow() + ms;
    return this.#add(() => time - steadyNow(), callback);
  }

  /** Fires once for any number of periods that were missed. */
  every(ms: number, callback: () => void): Timer {
    const repeat = (): void => {
      next = this.after(ms, repeat);
      callback();
    };
    let next = this.after(ms, repeat);
    return timerOf(() => next.cancel());
  }

  async sleep(ms: number, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    using _timer = this.after(ms, resolve);
    await promise.finally(() => signal?.removeEventListener("abort", abort));
  }

  /** Fires the timers that are due, the most overdue first. Call it when the wall clock may have jumped. */
  runDue(): void {
    const due = [...this.#pending].map((entry) => ({ entry, ms: entry.msLeft() })).filter(({ ms }) => ms <= 0);
    try {
      for (const { entry } of due.sort((a, b) => a.ms - b.ms)) if (this.#pending.delete(entry)) entry.callback();
    } finally {
      this.#arm();
    }
  }

  cancelAll(): void {
    this.#pending.clear();
    this.#arm();
  }

  /** No timer fires afterwards, even one that is set later. */
  [Symbol.dispose](): void {
    this.#isDisposed = true;
    this.cancelAll();
  }

  #add(msLeft: () => number, callback: () => void): Timer {
    const entry = { msLeft, callback };
    if (!this.#isDisposed) this.#pending.add(entry);
    this.#arm();
    return timerOf(() => this.#pending.delete(entry));
  }

  #arm(): void {
    clearTimeout(this.#timeout);
    const ms = this.#pending.values().reduce((least, { msLeft }) => Math.min(least, msLeft()), LONGEST_SLEEP_MS);
    if (this.#pending.size > 0) this.#timeout = setTimeout(() => this.runDue(), Math.max(0, ms));
  }
}

function timerOf(cancel: () => void): Timer {
  return { cancel, [Symbol.dispose]: cancel };
}
