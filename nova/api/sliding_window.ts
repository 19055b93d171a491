import { LRUCache } from "lru-cache";

/** Counts what each of many has done within the last so long. */
export class SlidingWindow {
  readonly #times = new LRUCache<string, number[]>({ max: 20_000 });

  constructor(private readonly ms: number) {}

  /** When one more is allowed, if not now. `earlier` gives the times from before a restart. */
  fullUntil(key: string, limit: number, earlier?: () => number[]): number | undefined {
    const times = this.#times.get(key) ?? earlier?.() ?? [];
    this.#times.set(key, times);
    const until = (times.at(-limit) ?? -Infinity) + this.ms;
    return until > Date.now() ? until : undefined;
  }

  /** Counts one more, unless that would pass the limit. */
  take(key: string, limit: number): boolean {
    const isAllowed = !this.fullUntil(key, limit);
    if (isAllowed) this.add(key);
    return isAllowed;
  }

  add(key: string): void {
    const recent = this.#times.get(key)?.filter((at) => Date.now() - at < this.ms) ?? [];
    this.#times.set(key, [...recent, Date.now()]);
  }
}
