import type { Details } from "../../../host/listener/scope.ts";
import { UserError } from "../../../host/user_error.ts";

const SAMPLES_KEPT = 500;

function blank() {
  return {
    received: 0,
    triggered: 0,
    skipped: 0,
    replyBatches: 0,
    sentMessages: 0,
    streamedMessages: 0,
    progressMessages: 0,
    progressErrors: 0,
    reactions: 0,
    reactionErrors: 0,
    errors: 0,
  };
}

type Counter = keyof ReturnType<typeof blank>;
type Latest =
  & Record<"lastFirstResponseMs" | "lastFirstActivityMs", number | null>
  & Record<"lastError" | "lastReactionError", string | null>;

/** Counts for each scope's place, and how long the stages of an answer take. */
export class Statistics {
  readonly #places = new Map<string, Record<Counter, number> & Latest>();
  readonly #samples = new Map<string, number[]>();

  of(place: string): Record<Counter, number> & Latest {
    return this.#places.getOrInsertComputed(place, () => (
      { ...blank(), lastFirstResponseMs: null, lastFirstActivityMs: null, lastError: null, lastReactionError: null }
    ));
  }

  count(place: string, counter: Counter, cause?: unknown): void {
    const counts = this.of(place);
    counts[counter]++;
    if (counter === "errors") counts.lastError = `${cause}`;
    if (counter === "reactionErrors" && cause instanceof UserError) counts.lastReactionError = cause.message;
  }

  time(stage: string, ms: number): number {
    const samples = this.#samples.getOrInsert(stage, []);
    if (samples.push(ms) > SAMPLES_KEPT) samples.shift();
    return Math.round(ms);
  }

  /** Oldest first. */
  samplesOf(stage: string): number[] {
    return this.#samples.get(stage)?.map(Math.round) ?? [];
  }

  get timings(): Details["common"]["timings"] {
    return Object.fromEntries([...this.#samples].map(([stage, samples]) => {
      const sorted = samples.toSorted((a, b) => a - b);
      const at = (share: number): number => Math.round(sorted[Math.ceil(share * sorted.length) - 1] ?? 0);
      return [stage, { count: sorted.length, medianMs: at(0.5), p95Ms: at(0.95) }];
    }));
  }
}
