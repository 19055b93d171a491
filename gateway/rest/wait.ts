import { setTimeout } from "node:timers/promises";

export function wait(ms: number, signal: AbortSignal): Promise<void> {
  return setTimeout(ms, undefined, { signal });
}

/** Doubles with each attempt. The jitter keeps many requests that failed together from returning together. */
export function backOffMs(attempt: number): number {
  return Math.min(250 * 2 ** attempt, 8000) * (1 + Math.random() / 4);
}
