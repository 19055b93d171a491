import { steadyNow } from "../../host/steady_clock.ts";

/** Discord accepts one identify for each bucket in this time, and answers a second with "invalid session". */
export const IDENTIFY_WINDOW_MS = 5000;
/** One identify can take longer than the next to reach Discord. */
const MARGIN_MS = 250;

export type Sleep = (ms: number, signal: AbortSignal) => Promise<void>;

/** Spaces the identifies of shards that share a bucket. The library's throttler has a wait that cannot be cancelled. */
export class IdentifyBuckets {
  /** By bucket, when its next identify may be sent. */
  readonly #freeAt = new Map<number, number>();

  constructor(private readonly sleep: Sleep) {}

  /** Returns when the shard may identify, which it must then do at once. A shard that gives up takes no turn. */
  async take(shardId: number, maxConcurrency: number, signal: AbortSignal): Promise<void> {
    const bucket = shardId % maxConcurrency;
    for (let ms; (ms = (this.#freeAt.get(bucket) ?? 0) - steadyNow()) > 0;) await this.sleep(ms, signal);
    signal.throwIfAborted();
    this.note(bucket);
  }

  note(bucket: number): void {
    this.#freeAt.set(bucket, steadyNow() + IDENTIFY_WINDOW_MS + MARGIN_MS);
  }
}
