import PQueue from "p-queue";

export const REQUESTS_AT_ONCE = 10;
const REQUESTS_PER_SECOND = 50;

/** Keeps one bot within Discord's global limit, and within our own limit on open requests. */
export class Pacer {
  readonly #open = new PQueue({ concurrency: REQUESTS_AT_ONCE });
  readonly #thisSecond = new PQueue({ concurrency: REQUESTS_PER_SECOND });

  /**
   * A request holds its place until a second after its answer. Discord counted it at some moment before that
   * answer, so no window of Discord's can hold more than the limit, whatever the latency does.
   */
  run<Result>(send: () => Promise<Result>, signal: AbortSignal, priority: number): Promise<Result> {
    return new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason), { once: true });
      this.#thisSecond.add(async () => {
        if (signal.aborted) return reject(signal.reason);
        await this.#open.add(send, { priority }).then(resolve, reject);
        await new Promise((done) => setTimeout(done, 1000));
      }, { priority });
    });
  }
}
