import { setTimeout } from "node:timers/promises";

export function wait(ms: number, signal: AbortSignal): Promise<void> {
  return setTimeout(ms, undefined, { signal });
}

/** Doubles with each attempt. The jitter keeps many requests that failed together from returning together. */
export function backOffMs(attempt: number): number {
  return Math.min(250 * 2 ** attempt, 8000) * (1 + Math.random() / 4);
}

/** Stops waiting for work that cannot itself be stopped. */
export function aborting<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}
