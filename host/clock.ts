import { steadyNow } from "./steady_clock.ts";

/** `setTimeout` stands still during a suspend, so this is how late a timer can be after one. */
const LONGEST_SLEEP_MS = 30_000;

/** Cancelling a timer that has fired does nothing. */
export interface Timer extends Disposable {
  cancel(): void;
}

interface PendingTimer {
  /** Which clock `time` is by. */
  clock: "wall" | "steady" | "awake";
  time: number;
  callback(): void;
}

/** A listener's timers, on one `setTimeout`. All but `afterAwake` count the time of a suspend. */
export class Clock {
  readonly #pending = new Set<PendingTimer>();
  #timeout?: ReturnType<typeof setTimeout>;
  #isDisposed = false;

  now(): number {
    return Date.now();
  }

  /** Fires when the wall clock reaches `time`, however the clock is set meanwhile. */
  at(time: number, callback: () => void): Timer {
    return this.#add({ clock: "wall", time, callback });
  }

  /** Setting the wall clock back does not delay this one. */
  after(ms: number, callback: () => void): Timer {
    return this.#add({ clock: "steady", time: steadyNow() + ms, callback });
  }

  /** For a limit on work, which cannot go on while the machine is suspended. */
  afterAwake(ms: number, callback: () => void): Timer {
    return this.#add({ clock: "awake", time: performance.now() + ms, callback });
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
    const due = this.#timesLeft().filter(({ ms }) => ms <= 0);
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

  #add(entry: PendingTimer): Timer {
    if (!this.#isDisposed) this.#pending.add(entry);
    this.#arm();
    return timerOf(() => this.#pending.delete(entry));
  }

  /** Each clock is read once, so that timers of the same length fire in the order in which they were set. */
  #timesLeft(): { entry: PendingTimer; ms: number }[] {
    const now = { wall: this.now(), steady: steadyNow(), awake: performance.now() };
    return [...this.#pending].map((entry) => ({ entry, ms: entry.time - now[entry.clock] }));
  }

  #arm(): void {
    clearTimeout(this.#timeout);
    const ms = this.#timesLeft().reduce((least, { ms }) => Math.min(least, ms), LONGEST_SLEEP_MS);
    if (this.#pending.size > 0) this.#timeout = setTimeout(() => this.runDue(), Math.max(0, ms));
  }
}

function timerOf(cancel: () => void): Timer {
  return { cancel, [Symbol.dispose]: cancel };
}
