import { steadyNow } from "./steady_clock.ts";

/** `setTimeout` does not advance during a suspend, so this is the most that a timer can be late after one. */
const LONGEST_SLEEP_MS = 30_000;

/** Cancelling a timer that has fired does nothing. */
export interface Timer extends Disposable {
  cancel(): void;
}

interface PendingTimer {
  /** The clock that `time` is measured on. */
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

  /** Fires after `ms` of elapsed time. Setting the wall clock back does not delay the timer. */
  after(ms: number, callback: () => void): Timer {
    return this.#add({ clock: "steady", time: steadyNow() + ms, callback });
  }

  /** Fires after `ms`, not counting a suspend. Use it to limit work, which cannot go on during one. */
  afterAwake(ms: number, callback: () => void): Timer {
    return this.#add({ clock: "awake", time: performance.now() + ms, callback });
  }

  /** Fires every `ms`. If several periods are missed, the callback runs once for all of them. */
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

  /** Cancels every timer. Timers that are set afterwards never fire. */
  [Symbol.dispose](): void {
    this.#isDisposed = true;
    this.cancelAll();
  }

  #add(entry: PendingTimer): Timer {
    if (!this.#isDisposed) this.#pending.add(entry);
    this.#arm();
    return timerOf(() => this.#pending.delete(entry));
  }

  /**
   * How long each timer has left. Each clock is read once, so that timers of equal length fire in the order they were
   * set.
   */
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
