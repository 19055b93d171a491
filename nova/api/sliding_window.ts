import { LRUCache } from "lru-cache";
import { growingTo } from "../../host/cache_limit.ts";

/** A rate limiter that counts each key's events within the last `ms` milliseconds. */
export class SlidingWindow {
  readonly #times = new LRUCache<string, number[]>(growingTo(20_000));

  constructor(private readonly ms: number) {}

  /**
   * The time at which `key` is next allowed an event, or undefined if it is allowed one now. `earlier` supplies the
   * event times from before a restart.
   */
  fullUntil(key: string, limit: number, earlier?: () => number[]): number | undefined {
    const until = (this.timesOf(key, earlier).at(-limit) ?? -Infinity) + this.ms;
    return until > Date.now() ? until : undefined;
  }

  /** The times of a key's events, oldest first. Some may be older than the window. */
  timesOf(key: string, earlier?: () => number[]): number[] {
    const times = this.#times.get(key) ?? earlier?.() ?? [];
    this.#times.set(key, times);
    return times;
  }

  /** Counts an event, unless that would pass the limit. Returns whether it was counted. */
  take(key: string, limit: number): boolean {
    const isAllowed = !this.fullUntil(key, limit);
    if (isAllowed) this.add(key);
    return isAllowed;
  }

  /** Takes back the latest event. */
  undo(key: string): void {
    this.#times.get(key)?.pop();
  }

  add(key: string): void {
    const recent = this.#times.get(key)?.filter((at) => Date.now() - at < this.ms) ?? [];
    this.#times.set(key, [...recent, Date.now()]);
  }
}
