import { SlidingWindow } from "../../api/sliding_window.ts";

/** So many times what one address may try is allowed to all together. */
const ADDRESSES = 10;

/** Limits tries from each address, so that one stranger locks nobody else out, and from all, since one can have many. */
export class AttemptLimit {
  readonly #byClient: SlidingWindow;
  readonly #overall: SlidingWindow;

  constructor(private readonly maxEach: number, ms: number) {
    [this.#byClient, this.#overall] = [new SlidingWindow(ms), new SlidingWindow(ms)];
  }

  /** Counts a try, unless that would pass a limit. Returns whether it was counted. */
  take(client: string): boolean {
    if (this.#byClient.fullUntil(client, this.maxEach)) return false;
    if (!this.#overall.take("all", this.maxEach * ADDRESSES)) return false;
    this.#byClient.add(client);
    return true;
  }

  /** Takes back a try that succeeded. */
  undo(client: string): void {
    this.#byClient.undo(client);
    this.#overall.undo("all");
  }
}
