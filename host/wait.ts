import { setTimeout } from "node:timers/promises";

export function wait(ms: number, signal: AbortSignal): Promise<void> {
  return setTimeout(ms, undefined, { signal });
}

/**
 * The delay before a retry, which doubles with each attempt. Jitter keeps requests that failed together from retrying
 * together.
 */
export function backOffMs(attempt: number): number {
  return Math.min(250 * 2 ** attempt, 8000) * (1 + Math.random() / 4);
}

/** Rejects as soon as `signal` aborts, for work that cannot itself be cancelled. */
export function abortable<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}
