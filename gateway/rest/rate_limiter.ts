import { setTimeout } from "node:timers/promises";
import PQueue from "p-queue";
import { abortable } from "../../host/wait.ts";

export const REQUESTS_AT_ONCE = 10;

/** Keeps one bot token within Discord's global limit, and within our own limit on open requests. */
export class RateLimiter {
  readonly #open = new PQueue({ concurrency: REQUESTS_AT_ONCE });
  readonly #perSecond = new PQueue({ concurrency: 50 });
  /** Background requests get at most 20 of the 50 slots, so answers have room even if all 20 hang. */
  readonly #background = new PQueue({ concurrency: 20 });

  /** Among the requests that wait for a slot, the highest `priority` goes first. */
  run(send: () => Promise<Response>, signal: AbortSignal, priority: number, isBackground: boolean): Promise<Response> {
    // A request keeps its slot until a second after its response. Discord counted it at some moment before that
    // response, so no window of Discord's can hold more than the limit, whatever the latency.
    const inSlot = (queue: PQueue, work: typeof send): Promise<Response> =>
      new Promise((resolve, reject) => {
        const hold = (): Promise<void> => work().then(resolve, reject).then(() => setTimeout(1000));
        queue.add(() => signal.aborted ? reject(signal.reason) : hold(), { priority });
      });
    if (isBackground) return abortable(inSlot(this.#background, () => inSlot(this.#perSecond, send)), signal);
    return abortable(inSlot(this.#perSecond, () => this.#open.add(send, { priority })), signal);
  }
}
